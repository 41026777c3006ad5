#include "model/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/sort.h"
#include "base/text.h"

namespace tracekit::xprof {

std::optional<int64_t> Stat::Integer() const {
  if (const auto* const integer = std::get_if<int64_t>(&value)) return *integer;
  if (const auto* const bits = std::get_if<uint64_t>(&value)) return static_cast<int64_t>(*bits);
  if (const auto* const text = std::get_if<std::string_view>(&value)) return ParseInteger(*text);
  const auto* const real = std::get_if<double>(&value);
  if (real != nullptr && std::abs(*real) < 0x1p63) return static_cast<int64_t>(*real);
  return std::nullopt;
}

std::optional<double> Stat::Real() const {
  if (const auto* const real = std::get_if<double>(&value)) return *real;
  if (const auto* const integer = std::get_if<int64_t>(&value))
    return static_cast<double>(*integer);
  if (const auto* const bits = std::get_if<uint64_t>(&value)) return static_cast<double>(*bits);
  return ParseNumber(Text());
}

std::string_view Stat::Text() const {
  if (const auto* const text = std::get_if<std::string_view>(&value)) return *text;
  const auto* const bytes = std::get_if<Bytes>(&value);
  return bytes != nullptr ? bytes->data : "";
}

std::string Stat::Spelling() const {
  if (const auto* const integer = std::get_if<int64_t>(&value)) return std::to_string(*integer);
  if (const auto* const bits = std::get_if<uint64_t>(&value)) return std::to_string(*bits);
  if (const auto* const real = std::get_if<double>(&value)) return fmt::format("{}", *real);
  if (std::holds_alternative<Bytes>(value)) return fmt::format("<{} bytes>", Text().size());
  return std::string(Text());
}

double Stats::Amount(std::string_view name) const {
  const Stat* const stat = Find(name);
  const double amount = stat != nullptr ? stat->Real().value_or(0) : 0;
  return std::isfinite(amount) ? amount : 0;
}

bool Line::is_derived() const {
  // The first id is 0xDEADBEEF, which writers have read as signed and as unsigned.
  constexpr int64_t kFirstSigned = -559038737;
  constexpr int64_t kFirstUnsigned = 0xDEADBEEF;
  constexpr int64_t kCount = 300;
  return (id >= kFirstSigned && id < kFirstSigned + kCount) ||
         (id >= kFirstUnsigned && id < kFirstUnsigned + kCount);
}

OpTimes OpTimes::Of(const Event& event) {
  const int64_t start_ps = event.stats.Integer(kDeviceOffsetStat).value_or(-1);
  const int64_t length_ps = event.stats.Integer(kDeviceDurationStat).value_or(-1);
  const auto is_sound = [](int64_t time_ps) { return time_ps >= 0 && time_ps <= kMaxTimePs; };
  if (!is_sound(start_ps) || !is_sound(length_ps)) return {event.type, event.time, event.time};
  return {event.type, event.time, {start_ps, start_ps + length_ps}};
}

bool Plane::DefinesStat(std::string_view stat) const {
  return std::ranges::find(stat_names, stat) != stat_names.end();
}

const Line* Plane::LineNamed(std::string_view line) const {
  const auto found = std::ranges::find_if(
      lines, [line](const Line& each) { return each.name == line && each.event_count > 0; });
  return found != lines.end() ? &*found : nullptr;
}

void Plane::Read(const Line* line, const EventVisitor& visit) const {
  if (line == nullptr) return;
  reader->Read(*line, [&visit](const Event& event) {
    if (!event.occurrences) visit(event);
  });
}

void Plane::ReadAll(const EventVisitor& visit) const {
  for (const Line& line : lines) {
    if (!line.is_derived()) Read(&line, visit);
  }
}

std::vector<const Plane*> Profile::PlanesOf(Plane::Kind kind) const {
  std::vector<const Plane*> chosen;
  for (const Plane& plane : planes) {
    if (plane.kind == kind) chosen.push_back(&plane);
  }
  SortList(chosen, {}, &Plane::ordinal);
  return chosen;
}

long double Profile::UnixOriginNs() const {
  const auto origin = static_cast<long double>(origin_ns);
  for (const Plane& plane : planes) {
    const std::optional<int64_t> start_ns = plane.stats().Integer("profile_start_time");
    if (start_ns && origin_ns < *start_ns / 2) return origin + static_cast<long double>(*start_ns);
  }
  return origin;
}

}  // namespace tracekit::xprof
