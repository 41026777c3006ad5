// The routes of the timeline.

#include <algorithm>

#include "call.h"

namespace tracekit::view {
namespace {

void DrawTimeline(const Call& call) {
  constexpr int64_t kMostPixels = 20'000;
  const Fields& request = call.request;
  call.workspace.cache.LanesOf(call.FrameNumber())
      ->Write({.from_ns = request.CountIfAny("from_ns").value_or(0),
               .to_ns = request.CountIfAny("to_ns"),
               .pixels =
                   std::clamp<int64_t>(request.CountIfAny("pixels").value_or(1000), 1, kMostPixels),
               .first_lane = request.Count("first_lane", 0),
               .most_lanes = request.Count("lanes", SIZE_MAX)},
              call.json);
}

}  // namespace

std::vector<Route> TimelineRoutes() { return {{"timeline", DrawTimeline}}; }

}  // namespace tracekit::view
