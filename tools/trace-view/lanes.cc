#include "lanes.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/sort.h"
#include "base/string_pool.h"
#include "base/symbol.h"
#include "base/text.h"

namespace tracekit::view {
namespace {

constexpr size_t kMostLanesPerTrack = 128;
constexpr uint32_t kNoLane = UINT32_MAX;

/// Narrower bars are merged with their neighbours.
constexpr int64_t kNarrowestPixels = 3;

/// Times may lie further apart than an int64 holds.
int64_t Saturated(__int128_t value) {
  return static_cast<int64_t>(std::clamp<__int128_t>(value, INT64_MIN, INT64_MAX));
}

/// In the words of the classes of the critical path.
std::string_view MeaningOf(const EventKind& kind) {
  if (kind.side != Side::kDevice || IsMark(kind.role)) return "";
  if (kind.role == Role::kComm) return "communication";
  return kind.role == Role::kCopy ? "copy" : "compute";
}

std::string NameOrId(const std::string& name, const std::string& id) {
  return Trim(name).empty() ? id : std::string(Trim(name));
}

std::string DeviceTitle(const std::string& device) {
  return device.empty() ? "device" : "device " + device;
}

std::string ProcessTitle(const Track& track, const EventKind& of_an_event) {
  if (of_an_event.side == Side::kHost || of_an_event.device.empty())
    return NameOrId(track.process_name, track.pid);
  return DeviceTitle(of_an_event.device);
}

int64_t EndOrStartOf(const Slice& slice) {
  return slice.is_timed() ? slice.end_ns() : slice.start_ns;
}

/// Writes a lane's bars, of which neighbours that are too narrow to see become one.
class LaneWriter {
 public:
  LaneWriter(const Window& window, int64_t span_ns)
      : from_ns_(window.from_ns),
        to_ns_(window.to_ns.value_or(span_ns)),
        narrowest_ns_(
            Saturated((__int128_t{to_ns_} - from_ns_) * kNarrowestPixels / window.pixels)),
        search_(window.search) {}

  void WriteBars(const Lane& lane, JsonWriter& json) {
    ForEachGroup(lane, [&](std::span<const Bar> bars) {
      json.Integer(bars.front().start_ns);
      json.Integer(bars.back().end_ns - bars.front().start_ns);
      json.Integer(NumberOf(bars.front().label->name));
      json.Integer(std::ssize(bars));
      json.Integer(bars.front().number);
    });
  }

  void WriteFills(const Lane& lane, JsonWriter& json) {
    ForEachGroup(lane, [&](std::span<const Bar> bars) {
      int64_t covered_ns = 0;
      int64_t matches = 0;
      const Bar* longest = &bars.front();
      for (const Bar& bar : bars) {
        covered_ns += bar.end_ns - bar.start_ns;
        matches += search_.Matches(*bar.label) ? 1 : 0;
        if (bar.end_ns - bar.start_ns > longest->end_ns - longest->start_ns) longest = &bar;
      }
      json.Integer(covered_ns);
      json.Integer(NumberOf(longest->label->meaning));
      json.Integer(matches);
    });
  }

  void WriteNames(JsonWriter& json) const {
    for (uint32_t id = 0; id < names_.size(); ++id) json.String(names_[StringId{id}]);
  }

 private:
  template <typename Visit>
  void ForEachGroup(const Lane& lane, const Visit& visit) const {
    auto next = std::ranges::lower_bound(lane, from_ns_, {}, &Bar::end_ns);
    while (next != lane.end() && next->start_ns <= to_ns_) {
      const auto first = next;
      const int64_t reach_ns = Saturated(__int128_t{first->start_ns} + narrowest_ns_);
      next = std::ranges::upper_bound(first + 1, lane.end(), reach_ns, {}, &Bar::end_ns);
      visit(std::span(first, next));
    }
  }

  int64_t NumberOf(std::string_view text) { return static_cast<int64_t>(names_.Intern(text)); }

  int64_t from_ns_;
  int64_t to_ns_;
  int64_t narrowest_ns_;
  NameSearch search_;
  StringPool names_;
};

}  // namespace

NameSearch::NameSearch(std::string_view text) : text_(ToLower(Trim(text))) {}

bool NameSearch::Matches(const Label& label) {
  if (text_.empty()) return false;
  if (label.index >= known_.size()) known_.resize(label.index + 1);
  std::optional<bool>& matches = known_[label.index];
  const auto holds_text = [this](std::string_view name) {
    return ToLower(name).find(text_) != std::string::npos;
  };
  if (!matches) matches = holds_text(label.name) || holds_text(CompactName(label.name));
  return *matches;
}

Lanes::Lanes(const Recordings& recordings, std::span<const MarkOwner> owners)
    : lanes_of_owners_(owners.size()) {
  const auto prefix_of = [&recordings](const Recording& recording) {
    return recordings.all.size() > 1 ? recording.timeline.source() + ": " : "";
  };
  FindOrigin(recordings);
  for (const Recording& recording : recordings.all)
    AddTracks(recording, recordings.rows, prefix_of(recording));
  for (uint32_t number = 0; number < owners.size(); ++number) {
    const MarkOwner& owner = owners[number];
    Track& track = tracks_.emplace_back(
        owner.kind == MarkKind::kPath
            ? Track{TrackKind::kPath, owner.name, "Critical path"}
            : Track{TrackKind::kIdle,
                    prefix_of(recordings.all[owner.recording]) + DeviceTitle(owner.name), "Idle"});
    track.owner = number;
    track.lanes.emplace_back();
  }
  NumberLanes(recordings.rows);
}

void Lanes::FindOrigin(const Recordings& recordings) {
  for (const Recording& recording : recordings.all) {
    has_one_clock_ &= recording.timeline.properties().clock_base_ns ==
                      recordings.all.front().timeline.properties().clock_base_ns;
    recording.timeline.ForEach([&](const Slice& slice) {
      if (slice.has_start() && recording.NumberOf(slice) < recordings.rows)
        origin_ns_ = std::min(origin_ns_, slice.start_ns);
    });
  }
  if (origin_ns_ == INT64_MAX) origin_ns_ = 0;
}

int64_t Lanes::Offset(int64_t time_ns) const { return Saturated(__int128_t{time_ns} - origin_ns_); }

const Label* Lanes::NewLabel(std::string_view name, std::string_view meaning) {
  labels_.push_back(
      {static_cast<uint32_t>(labels_.size()), std::string(name), std::string(meaning)});
  return &labels_.back();
}

void Lanes::AddTracks(const Recording& recording, uint32_t rows, const std::string& prefix) {
  const Timeline& timeline = recording.timeline;
  std::vector<const Label*> labels;
  for (size_t id = 0; id < timeline.kind_count(); ++id) {
    const EventKind& kind = timeline.KindOf(static_cast<KindId>(id));
    labels.push_back(NewLabel(kind.name, MeaningOf(kind)));
  }

  for (const tracekit::Track& source : timeline.tracks()) {
    const std::span<const Slice> slices = timeline.SlicesOn(source.id);
    const EventKind& first = timeline.KindOf(slices.front());
    Track events{first.side == Side::kHost ? TrackKind::kHost : TrackKind::kDevice,
                 prefix + ProcessTitle(source, first), NameOrId(source.thread_name, source.tid)};
    // Python's frames nest so deep that they would push all else out of sight.
    Track frames{TrackKind::kFrames, events.process, events.thread};
    std::array<std::vector<int64_t>, 2> ends_ns;
    for (const Slice& slice : slices) {
      if (recording.NumberOf(slice) >= rows) continue;
      if (!slice.has_start()) {
        ++untimed_;
        continue;
      }
      const Role role = timeline.KindOf(slice).role;
      const bool is_frame = role == Role::kFrame;
      events.has_work |= role != Role::kOverhead && !IsMark(role);
      Place({Offset(slice.start_ns), Offset(EndOrStartOf(slice)),
             labels[static_cast<size_t>(slice.kind)], recording.NumberOf(slice)},
            ends_ns[is_frame ? 1 : 0], is_frame ? frames : events);
    }
    frames.has_work = true;
    for (Track* const track : {&frames, &events}) {
      if (!track->lanes.empty()) tracks_.push_back(std::move(*track));
    }
  }
}

void Lanes::Place(const Bar& bar, std::vector<int64_t>& ends_ns, Track& track) {
  span_ns_ = std::max(span_ns_, bar.end_ns);
  size_t lane = 0;
  while (lane < ends_ns.size() && ends_ns[lane] > bar.start_ns) ++lane;
  if (lane == kMostLanesPerTrack) {
    ++too_deep_;
    return;
  }
  if (lane == ends_ns.size()) {
    ends_ns.emplace_back();
    track.lanes.emplace_back();
  }
  ends_ns[lane] = bar.end_ns;
  track.lanes[lane].push_back(bar);
}

void Lanes::NumberLanes(uint32_t rows) {
  const auto section_of = [](const Track& track) {
    if (track.kind == TrackKind::kPath) return 0;
    if (track.kind <= TrackKind::kDevice) return 1;
    return track.has_work ? 2 : 3;
  };
  SortList(tracks_, [&](const Track& left, const Track& right) {
    if (section_of(left) != section_of(right)) return section_of(left) < section_of(right);
    if (left.process != right.process) return CompareNaturally(left.process, right.process) < 0;
    if (left.kind == TrackKind::kIdle || right.kind == TrackKind::kIdle)
      return left.kind < right.kind;
    return CompareNaturally(left.thread, right.thread) < 0;
  });

  lanes_of_events_.assign(rows, kNoLane);
  for (Track& track : tracks_) {
    const bool holds_marks = track.kind <= TrackKind::kIdle;
    if (holds_marks) lanes_of_owners_[track.owner] = lanes_.size();
    track.lane_count = track.lanes.size();
    for (Lane& lane : std::exchange(track.lanes, {})) {
      for (const Bar& bar : lane) lanes_of_events_[bar.number] = static_cast<uint32_t>(size());
      lanes_.push_back(std::move(lane));
      holds_marks_.push_back(holds_marks);
    }
  }
}

void Lanes::AddMarks(std::span<const Mark> marks, uint32_t first_number) {
  std::map<std::pair<std::string_view, std::string_view>, const Label*> labels;
  for (uint32_t number = first_number; const Mark& mark : marks) {
    const Label*& label = labels[{mark.name, mark.meaning}];
    if (label == nullptr) label = NewLabel(mark.name, mark.meaning);
    // The steps of two threads may overlap, and so repeat a stretch of the critical path.
    Lane& lane = lanes_[LaneOfOwner(mark.owner)];
    const int64_t start_ns =
        std::max(Offset(mark.time.start), lane.empty() ? 0 : lane.back().end_ns);
    const Bar bar{start_ns, Offset(mark.time.end), label, number++};
    if (bar.end_ns > bar.start_ns) lane.push_back(bar);
  }
}

std::optional<size_t> Lanes::LaneOfEvent(uint32_t number) const {
  if (number >= lanes_of_events_.size() || lanes_of_events_[number] == kNoLane) return std::nullopt;
  return lanes_of_events_[number];
}

void Lanes::Write(const Window& window, JsonWriter& json) const {
  constexpr auto kKindNames =
      std::to_array<std::string_view>({"path", "idle", "device", "frames", "host"});
  const auto write_track = [&](const Track& track) {
    json.Object([&] {
      json.Key("process").String(track.process);
      json.Key("thread").String(track.thread);
      json.Key("lanes").Integer(static_cast<int64_t>(track.lane_count));
      json.Key("kind").String(kKindNames[static_cast<size_t>(track.kind)]);
    });
  };
  std::vector<size_t> shown = window.lanes;
  std::erase_if(shown, [this](size_t lane) { return lane >= size(); });
  LaneWriter writer(window, span_ns_);
  const auto write_lanes = [&](std::string_view key, auto write) {
    json.Key(key).ArrayOf(shown, [&](size_t lane) {
      json.Array([&] {
        if (window.has_marks || !holds_marks_[lane]) std::invoke(write, writer, lanes_[lane], json);
      });
    });
  };

  json.Object([&] {
    json.Key("span_ns").Integer(span_ns_);
    json.Key("untimed").Integer(untimed_);
    json.Key("too_deep").Integer(too_deep_);
    json.Key("tracks").ArrayOf(tracks_, write_track);
    json.Key("first_lane").Integer(static_cast<int64_t>(shown.empty() ? size() : shown.front()));
    write_lanes("lanes", &LaneWriter::WriteBars);
    write_lanes("fills", &LaneWriter::WriteFills);
    json.Key("names").Array([&] { writer.WriteNames(json); });
    json.Key("lane_numbers").ArrayOf(shown, [&json](size_t lane) {
      json.Integer(static_cast<int64_t>(lane));
    });
    json.Key("origin_ns").QuotedInteger(origin_ns_);
    json.Key("has_one_clock").Bool(has_one_clock_);
  });
}

}  // namespace tracekit::view
