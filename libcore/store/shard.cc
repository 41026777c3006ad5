#include "store/shard.h"

#include <fmt/format.h>

#include "base/text.h"

namespace tracekit::store {

std::optional<Shard> ParseShard(std::string_view text) {
  constexpr int64_t kMostParts = 1'000'000;
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const Shard shard{ParseInteger(text.substr(0, slash)).value_or(-1),
                    ParseInteger(text.substr(slash + 1)).value_or(0)};
  const bool is_valid = shard.index >= 0 && shard.index < shard.count && shard.count <= kMostParts;
  return is_valid ? std::optional(shard) : std::nullopt;
}

std::optional<PartId> PartId::Of(std::string_view uid) {
  const size_t colon = uid.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::optional<Shard> shard = ParseShard(uid.substr(colon + 1));
  if (!shard) return std::nullopt;
  return PartId{std::string(uid.substr(0, colon)), *shard};
}

std::string PartId::uid() const { return fmt::format("{}:{}/{}", whole, shard.index, shard.count); }

std::string WithPart(const std::string& name, std::string_view uid) {
  const std::optional<PartId> id = PartId::Of(uid);
  return id ? fmt::format("{}, part {}/{}", name, id->shard.index, id->shard.count) : name;
}

}  // namespace tracekit::store
