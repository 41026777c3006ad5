/// What an exported page holds of a run's events, when it has no room for them all.
#pragma once

#include <vector>

#include "base/json_writer.h"
#include "frame.h"
#include "open_timeline.h"

namespace tracekit::view {

/// The longest events, in the order of the file. The device and the host each get half of the
/// room, and whatever the other leaves.
std::vector<uint32_t> LongestEvents(const Frame& events, size_t most);

/// The members `timeline`, with every lane at a fixed resolution, `longest_gaps`, by their cause,
/// and `linked`, with these rows.
void WriteWholeTimeline(OpenTimeline& timeline, std::span<const uint32_t> rows, bool is_exact,
                        JsonWriter& json);

}  // namespace tracekit::view
