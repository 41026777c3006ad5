#include "open_timeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/timed/device_work.h"
#include "answers.h"
#include "base/sort.h"

namespace tracekit::view {
namespace {

/// Of the events with this name, the one that overlaps the time the most, or touches it.
const Slice* EventNamed(const Timeline& timeline, std::string_view name, Interval time) {
  std::vector<bool> has_name(timeline.kind_count());
  for (size_t id = 0; id < has_name.size(); ++id)
    has_name[id] = timeline.KindOf(static_cast<KindId>(id)).name == name;
  const Slice* best = nullptr;
  timeline.ForEach([&](const Slice& slice) {
    if (!has_name[static_cast<size_t>(slice.kind)] || !slice.is_timed() ||
        slice.end_ns() <= time.start || slice.start_ns > time.end)
      return;
    if (best == nullptr || slice.time().Overlap(time) > best->time().Overlap(time)) best = &slice;
  });
  return best;
}

void WriteLane(std::optional<size_t> lane, JsonWriter& json) {
  WriteCell(lane ? Cell(static_cast<int64_t>(*lane)) : Cell(), json.Key("lane"));
}

}  // namespace

OpenTimeline::OpenTimeline(const Run& run, EventChoice choice)
    : choice_(std::move(choice)),
      recordings_(ReadRecordings(run, choice_)),
      owners_(MarkOwnersOf(recordings_)),
      lanes_(recordings_, owners_) {}

void OpenTimeline::RequireLinks() {
  std::call_once(has_links_, [this] {
    for (const Recording& recording : recordings_.all) {
      const Timeline& timeline = recording.timeline;
      timeline.MakeAllLinks();
      std::vector<Launched>& all = launched_.emplace_back();
      timeline.ForEach([&](const Slice& work) {
        const Slice* const launch =
            IsDeviceWork(timeline.KindOf(work)) ? timeline.LaunchOf(work) : nullptr;
        if (launch != nullptr) all.push_back({timeline.TrackOf(*launch).id, launch, &work});
      });
      std::ranges::stable_sort(all, {}, &Launched::place);
    }
  });
}

void OpenTimeline::RequireMarks() {
  RequireLinks();
  std::call_once(has_marks_, [this] {
    marks_ = FindMarks(recordings_, choice_);
    lanes_.AddMarks(marks_, static_cast<uint32_t>(recordings_.places.size()));
  });
}

void OpenTimeline::Write(const Window& window, JsonWriter& json) {
  if (window.has_marks) RequireMarks();
  lanes_.Write(window, json);
}

std::optional<uint32_t> OpenTimeline::LongestGap(std::string_view cause,
                                                 const std::optional<std::string>& name) {
  RequireMarks();
  const auto length_of = [&](const Mark& mark) {
    const auto share = std::ranges::find_if(mark.largest_shares, [&](const LargestShare& one) {
      return one.cause == cause && one.name == name;
    });
    return share != mark.largest_shares.end() ? share->time_ns : 0;
  };
  const auto longest = std::ranges::max_element(marks_, {}, length_of);
  if (longest == marks_.end() || length_of(*longest) == 0) return std::nullopt;
  return static_cast<uint32_t>(std::ssize(recordings_.places) + (longest - marks_.begin()));
}

std::span<const OpenTimeline::Launched> OpenTimeline::LaunchedWithin(uint32_t recording,
                                                                     const Slice& slice) const {
  const Timeline& timeline = recordings_.all[recording].timeline;
  if (!slice.is_timed() || timeline.KindOf(slice).side != Side::kHost) return {};
  const std::vector<Launched>& all = launched_[recording];
  const TrackId track = timeline.TrackOf(slice).id;
  auto first =
      std::ranges::lower_bound(all, std::pair(track, slice.start_ns), {}, &Launched::place);
  auto last = std::ranges::upper_bound(all, std::pair(track, slice.end_ns()), {}, &Launched::place);
  // A launch that only touches the event, or that holds it, is not within it.
  const auto is_within = [&](const Launched& one) {
    const Slice* outer = one.launch;
    while (outer != nullptr && outer != &slice) outer = timeline.ParentOf(*outer);
    return outer != nullptr;
  };
  while (first != last && !is_within(*first)) ++first;
  while (first != last && !is_within(*(last - 1))) --last;
  return {first, last};
}

OpenTimeline::Links OpenTimeline::WriteEvent(uint32_t number, JsonWriter& json) const {
  const Recordings::Place place = recordings_.places[number];
  const Recording& recording = recordings_.all[place.recording];
  const Timeline& timeline = recording.timeline;
  const Slice& slice = timeline[place.slice];
  const EventKind& kind = timeline.KindOf(slice);
  json.Key("name").String(kind.name);
  json.Key("role").String(NameOf(kind.role));
  json.Key("is_row").Bool(number < recordings_.rows);
  WriteCell(slice.has_start() ? Cell(lanes_.Offset(slice.start_ns)) : Cell(), json.Key("from_ns"));
  WriteCell(slice.has_duration() ? Cell(slice.duration_ns) : Cell(), json.Key("duration_ns"));
  WriteLane(lanes_.LaneOfEvent(number), json);

  DeviceWork work;
  for (const Launched& one : LaunchedWithin(place.recording, slice)) work.Add(*one.work);
  json.Key("device_events").Integer(work.events);
  WriteCell(work.time_ns, json.Key("device_ns"));

  Links links;
  for (const auto& [name, other] : {std::pair("parent", timeline.ParentOf(slice)),
                                    std::pair("launch", timeline.LaunchOf(slice)),
                                    std::pair("operator", timeline.OperatorOf(slice)),
                                    std::pair("forward", timeline.ForwardOf(slice))}) {
    if (other != nullptr && other != &slice) links.emplace_back(name, recording.NumberOf(*other));
  }
  return links;
}

OpenTimeline::Links OpenTimeline::WriteMark(const Mark& mark, JsonWriter& json) const {
  const MarkOwner& owner = owners_[mark.owner];
  const Recording& recording = recordings_.all[owner.recording];
  json.Key("name").String(mark.name);
  json.Key("role").String(owner.kind == MarkKind::kGap ? "gap" : "path");
  json.Key("meaning").String(mark.meaning);
  json.Key("is_row").Bool(false);
  WriteCell(lanes_.Offset(mark.time.start), json.Key("from_ns"));
  WriteCell(mark.time.length(), json.Key("duration_ns"));
  WriteLane(lanes_.LaneOfOwner(mark.owner), json);

  Links links;
  if (const Slice* const event = EventNamed(recording.timeline, mark.name, mark.time))
    links.emplace_back("event", recording.NumberOf(*event));
  if (owner.kind != MarkKind::kGap) return links;
  const Interval after{mark.time.end, mark.time.end + 1};
  if (const Slice* const next = EventNamed(recording.timeline, mark.next, after))
    links.emplace_back("next", recording.NumberOf(*next));
  return links;
}

void OpenTimeline::WriteLinked(std::span<const uint32_t> numbers, size_t most_work,
                               JsonWriter& json) {
  const size_t events = recordings_.places.size();
  std::vector<uint32_t> waiting(numbers.begin(), numbers.end());
  for (const uint32_t number : numbers) {
    if (number < events) continue;
    RequireMarks();
    if (number >= events + marks_.size()) throw Error(fmt::format("there is no event {}", number));
  }

  RequireLinks();
  for (const uint32_t number : numbers) {
    if (number >= events) continue;
    const auto [position, slice] = recordings_.places[number];
    const Recording& recording = recordings_.all[position];
    const std::span<const Launched> work = LaunchedWithin(position, recording.timeline[slice]);
    for (const Launched& one : work.first(std::min(most_work, work.size())))
      waiting.push_back(recording.NumberOf(*one.work));
  }

  std::set<uint32_t> written;
  json.Array([&] {
    while (!waiting.empty()) {
      const uint32_t number = waiting.back();
      waiting.pop_back();
      if (!written.insert(number).second) continue;
      json.Object([&] {
        json.Key("number").Integer(number);
        for (const auto& [name, other] : number < events
                                             ? WriteEvent(number, json)
                                             : WriteMark(marks_[number - events], json)) {
          json.Key(name).Integer(other);
          waiting.push_back(other);
        }
      });
    }
  });
}

TimelineCache::Pointer TimelineCache::Find(const std::string& key,
                                           const std::function<Pointer()>& open) {
  constexpr size_t kMostKept = 3;
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else {
    entries_.push_front({key, std::async(std::launch::async, open).share()});
  }
  const std::shared_future<Pointer> timeline = entries_.front().timeline;
  // The last owner of a future waits for its thread, which must not happen under the lock.
  std::list<Entry> closed;
  if (entries_.size() > kMostKept) closed.splice(closed.end(), entries_, std::prev(entries_.end()));
  lock.unlock();
  try {
    return timeline.get();
  } catch (...) {
    lock.lock();
    entries_.remove_if([&key](const Entry& entry) { return entry.key == key; });
    lock.unlock();
    throw;
  }
}

}  // namespace tracekit::view
