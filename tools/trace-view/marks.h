/// What the timeline draws besides events: the rows of the reports `idle` and `critical-path`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/interval.h"
#include "recordings.h"

namespace tracekit::view {

enum class MarkKind : uint8_t { kGap, kPath };

/// What a line of marks is about: a device for gaps, and a process for the critical path.
struct MarkOwner {
  MarkKind kind;
  uint32_t recording;
  std::string name;

  auto operator<=>(const MarkOwner&) const = default;
};

/// Of all gaps of a recording, one holds the most time of a cause, or of a name within that cause.
struct LargestShare {
  std::string cause;
  std::optional<std::string> name;
  int64_t time_ns;
};

struct Mark {
  uint32_t owner;  ///< A position in MarkOwnersOf().
  Interval time;
  std::string meaning;  ///< The cause of a gap, or the class of a piece of the path.
  std::string name;
  std::string next;  ///< The work that ends a gap.
  std::vector<LargestShare> largest_shares;
};

/// Sorted. It is quick, so the timeline can leave room for marks before it has them.
std::vector<MarkOwner> MarkOwnersOf(const Recordings& recordings);

/// By owner and then by time.
std::vector<Mark> FindMarks(const Recordings& recordings, const EventChoice& choice);

}  // namespace tracekit::view
