/// A large run can be added in parts, each with every Nth file, which a merge then joins. A part is
/// an ordinary run whose uid says where it belongs, so the schema knows nothing of parts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tracekit::store {

/// The files at the positions `index`, `index + count` and so on.
struct Shard {
  int64_t index = 0;
  int64_t count = 1;
};

/// `I/N`, with I from 0 and below N.
std::optional<Shard> ParseShard(std::string_view text);

/// The uid of a part is `WHOLE:I/N`, where WHOLE is the uid that the joined run will have.
struct PartId {
  std::string whole;
  Shard shard;

  /// Nothing for the uid of any other run.
  static std::optional<PartId> Of(std::string_view uid);

  std::string uid() const;
};

/// `job`, or `job, part 1/4`.
std::string WithPart(const std::string& name, std::string_view uid);

}  // namespace tracekit::store
