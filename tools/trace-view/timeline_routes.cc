// The routes of the timeline.

#include <algorithm>
#include <tuple>

#include "answers.h"
#include "base/text.h"
#include "call.h"
#include "subjects.h"

namespace tracekit::view {
namespace {

std::vector<size_t> AskedLanes(const Fields& request, size_t all) {
  std::vector<size_t> lanes;
  if (request.Has("lane_numbers")) {
    for (const std::string& number : request.Texts("lane_numbers"))
      lanes.push_back(ParseUnsigned(number).value_or(all));
    return lanes;
  }
  const size_t most = request.Count("lanes", all);
  for (size_t lane = request.Count("first_lane", 0); lane < all && lanes.size() < most; ++lane)
    lanes.push_back(lane);
  return lanes;
}

Window AskedWindow(const Fields& request, size_t lanes) {
  constexpr int64_t kMostPixels = 20'000;
  return {
      .from_ns = request.CountIfAny("from_ns").value_or(0),
      .to_ns = request.CountIfAny("to_ns"),
      .pixels = std::clamp<int64_t>(request.CountIfAny("pixels").value_or(1000), 1, kMostPixels),
      .lanes = AskedLanes(request, lanes),
      .search = request.TextIfAny("search").value_or(""),
      .has_marks = request.Flag("marks")};
}

void DrawTimeline(const Call& call) {
  if (call.request.Has("frame")) {
    const auto lanes = call.workspace.cache.LanesOf(call.FrameNumber());
    lanes->Write(AskedWindow(call.request, lanes->size()), call.json);
    return;
  }
  const auto timeline = TimelineOf(call.workspace, call.request.Object("subject"));
  timeline->Write(AskedWindow(call.request, timeline->lanes().size()), call.json);
}

void DescribeEvent(const Call& call) {
  constexpr size_t kMostWork = 50;
  const auto number =
      static_cast<uint32_t>(std::min<size_t>(call.request.Count("event", 0), UINT32_MAX));
  TimelineOf(call.workspace, call.request.Object("subject"))
      ->WriteLinked(std::array{number}, kMostWork, call.json);
}

/// The events whose name has the text, in order of time.
std::vector<const Bar*> Matching(const Lanes& lanes, std::string_view text) {
  NameSearch search(text);
  std::vector<const Bar*> found;
  lanes.ForEachEvent([&](const Bar& bar) {
    if (search.Matches(*bar.label)) found.push_back(&bar);
  });
  std::ranges::stable_sort(found, {},
                           [](const Bar* bar) { return std::pair(bar->start_ns, bar->number); });
  return found;
}

/// Where the search goes from the event `from`. Past either end it starts at the other.
size_t PositionAfterMove(std::span<const Bar* const> found, const Fields& request) {
  const std::string move = request.Text("move");
  if (move == "longest") {
    // A whole name is meant before a longer one that only holds it.
    const std::string text = request.Text("search");
    const auto rank_of = [&text](const Bar* bar) {
      return std::pair(bar->label->name == text, bar->end_ns - bar->start_ns);
    };
    return static_cast<size_t>(std::ranges::max_element(found, {}, rank_of) - found.begin());
  }
  const auto from = std::ranges::find(found, request.Count("from", SIZE_MAX), &Bar::number);
  const auto position = static_cast<size_t>(from - found.begin());
  if (move == "previous") return (position == 0 ? found.size() : position) - 1;
  if (move != "next") throw Error("the request's 'move' must be next, previous or longest");
  return position + 1 < found.size() ? position + 1 : 0;
}

void FindEvent(const Call& call) {
  const auto timeline = TimelineOf(call.workspace, call.request.Object("subject"));
  JsonWriter& json = call.json;
  json.Object([&] {
    if (call.request.Has("gap")) {
      if (const std::optional<uint32_t> gap =
              timeline->LongestGap(call.request.Text("gap"), call.request.TextIfAny("name")))
        json.Key("event").Integer(*gap);
      return;
    }
    const std::vector<const Bar*> found = Matching(timeline->lanes(), call.request.Text("search"));
    json.Key("matches").Integer(std::ssize(found));
    if (found.empty()) return;
    const size_t position = PositionAfterMove(found, call.request);
    json.Key("position").Integer(static_cast<int64_t>(position));
    json.Key("event").Integer(found[position]->number);
  });
}

void FindRow(const Call& call) {
  const FramePointer frame = call.AskedFrame();
  const auto found = std::ranges::find(frame->rows, call.request.Count("position", SIZE_MAX));
  call.json.Object([&] {
    if (found != frame->rows.end()) call.json.Key("offset").Integer(found - frame->rows.begin());
  });
}

}  // namespace

std::vector<Route> TimelineRoutes() {
  return {{"timeline", DrawTimeline},
          {"event", DescribeEvent},
          {"find-event", FindEvent},
          {"find-row", FindRow}};
}

}  // namespace tracekit::view
