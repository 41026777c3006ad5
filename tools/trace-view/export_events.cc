#include "export_events.h"

#include <algorithm>
#include <numeric>

#include "analysis/explain/cause.h"
#include "steps.h"

namespace tracekit::view {

std::vector<uint32_t> LongestEvents(const Frame& events, size_t most) {
  std::vector<uint32_t> device;
  std::vector<uint32_t> others;
  for (const uint32_t row : Sorted(events, kDurationColumn, /*is_descending=*/true).rows) {
    const bool is_device = TextIn((*events.columns[kSideColumn])[row]) == NameOf(Side::kDevice);
    (is_device ? device : others).push_back(row);
  }
  device.resize(std::min(device.size(), most - std::min(others.size(), most / 2)));
  others.resize(std::min(others.size(), most - device.size()));
  device.insert(device.end(), others.begin(), others.end());
  std::ranges::sort(device);
  return device;
}

void WriteWholeTimeline(OpenTimeline& timeline, std::span<const uint32_t> rows, bool is_exact,
                        JsonWriter& json) {
  constexpr size_t kPixelsOfAllLanes = 240'000;
  constexpr size_t kLeastPixels = 1200;
  Window window{.lanes = std::vector<size_t>(timeline.lanes().size()), .has_marks = true};
  std::iota(window.lanes.begin(), window.lanes.end(), 0);
  const size_t pixels =
      std::max(kPixelsOfAllLanes / std::max<size_t>(window.lanes.size(), 1), kLeastPixels);
  window.pixels = is_exact ? INT64_MAX : static_cast<int64_t>(pixels);
  timeline.Write(window, json.Key("timeline"));

  // The findings lead to these gaps.
  std::vector<uint32_t> numbers(rows.begin(), rows.end());
  json.Key("longest_gaps").Object([&] {
    for (const std::string_view cause : explain::kCauseNames) {
      const std::optional<uint32_t> gap = timeline.LongestGap(cause);
      if (!gap) continue;
      numbers.push_back(*gap);
      json.Key(cause).Integer(*gap);
    }
  });
  timeline.WriteLinked(numbers, /*most_work=*/0, json.Key("linked"));
}

}  // namespace tracekit::view
