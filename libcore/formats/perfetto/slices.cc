#include "formats/perfetto/slices.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/near_sort.h"
#include "base/text.h"
#include "model/kineto_labels.h"

namespace tracekit::perfetto {
namespace {

using Type = TrackEvent::Type;

/// PyTorch describes each GPU as a process of such a name.
std::optional<std::string> GpuOf(const Tracks& tracks, int64_t track) {
  constexpr std::string_view kPrefix = "GPU ";
  const std::string& name = tracks[tracks[track].parent].name;
  if (!name.starts_with(kPrefix) || !ParseInteger(name.substr(kPrefix.size()))) return std::nullopt;
  return name.substr(kPrefix.size());
}

}  // namespace

bool IsWanted(const EventRequest& request, std::string_view key) {
  return request.args &&
         (request.only_args.empty() || std::ranges::count(request.only_args, key) > 0);
}

Slices::Head Slices::HeadOf(const TrackEvent& event, TrackMarks& track) {
  Head head{.name = texts_.Intern(event.name),
            .category = texts_.Intern(event.category),
            .args = no_args_,
            .type = event.type};
  for (const Annotation& annotation : event.annotations) {
    if (annotation.Name() != "correlation") continue;
    const std::optional<int64_t> id = annotation.Integer();
    head.correlation = id.value_or(0);
    head.has_correlation = id.has_value();
    break;
  }
  if (!request_.args && event.type != Type::kCounter) return head;
  args_.clear();
  JsonWriter json(args_);
  json.BeginObject();
  if (event.type == Type::kCounter) {
    const Track& described = tracks_[event.track];
    track.counter = event.counter_value + (described.has_incremental_counter ? track.counter : 0);
    if (IsWanted(request_, "value"))
      json.Key("value").Real(track.counter * static_cast<double>(described.counter_multiplier));
    if (event.name.empty()) head.name = texts_.Intern(described.name);
  }
  for (const Annotation& annotation : event.annotations) {
    const std::string_view key = annotation.Name();
    if (IsWanted(request_, key)) annotation.WriteValue(json.Key(key));
  }
  json.EndObject();
  if (args_ != "{}") head.args = texts_.Intern(args_);
  return head;
}

void Slices::Add(const TrackEvent& event) {
  TrackMarks& track = by_track_[event.track];
  if (event.type == Type::kEnd && (event.annotations.empty() || !request_.args))
    return track.marks.push_back({event.time_ns, kNoHead});
  if (heads_.size() >= kNoHead) throw BadRecord("there are over four billion slices");
  const Head& head = heads_.emplace_back(HeadOf(event, track));
  track.marks.push_back({event.time_ns, static_cast<uint32_t>(heads_.size() - 1)});
  has_frames_ |= event.category == "python_function";
  // The flows of a launch only repeat its correlation.
  if (!request_.flows || head.has_correlation) return;
  for (const int64_t id : event.flows) flows_.push_back({id, event.time_ns, event.track, false});
  for (const int64_t id : event.ending_flows)
    flows_.push_back({id, event.time_ns, event.track, true});
}

Slices::Place Slices::PlaceOf(int64_t track) const {
  const std::optional<int64_t> pid = tracks_.PidOf(track);
  const std::optional<int64_t> tid = tracks_[track].tid;
  return {pid ? std::to_string(*pid) : "",
          tid ? std::to_string(*tid) : fmt::format("track {}", static_cast<uint64_t>(track))};
}

void Slices::PushEvent(const Place& place, const Mark& start, std::optional<int64_t> end_ns,
                       EventSink& sink) {
  const Head& head = heads_[start.head];
  Event event{.pid = place.pid,
              .tid = place.tid,
              .category = texts_[head.category],
              .name = texts_[head.name],
              .start_ns = start.time_ns,
              .args = texts_[head.args]};
  if (head.has_correlation) event.correlation = head.correlation;
  if (!end_ns) {
    event.role = head.type == Type::kBegin ? Role::kUnclosed : Role::kInstant;
    if (head.type == Type::kCounter) event.role = Role::kCounter;
    return sink.OnEvent(event);
  }
  event.duration_ns = *end_ns - start.time_ns;
  LabelByKinetoCategory(event, /*is_collective=*/false);
  if (event.side != Side::kHost) {
    event.device = event.pid;
  } else if (IsKinetoStep(event)) {
    has_doubtful_steps_ |= has_frames_;
    if (!has_frames_) event.role = Role::kStep;
  }
  sink.OnEvent(event);
}

void Slices::AddArgsOfEnd(const Mark& begin, const Mark& end) {
  StringId& args = heads_[begin.head].args;
  const std::string_view first = texts_[args];
  const std::string_view more = texts_[heads_[end.head].args];
  if (more.empty()) return;
  args = first.empty()
             ? heads_[end.head].args
             : texts_.Intern(fmt::format("{},{}", WithoutSuffix(first, "}"), more.substr(1)));
}

void Slices::PushTrack(int64_t track, std::vector<Mark> marks, EventSink& sink) {
  /// What PyTorch puts on a GPU's tracks is that GPU's waiting. Its work is in render stages.
  struct GpuWaits final : EventFilter {
    GpuWaits(EventSink& next, std::string number) : EventFilter(next), gpu(std::move(number)) {}

    void OnEvent(const Event& event) override {
      Event wait = event;
      if (event.role == Role::kOther) {
        wait.side = Side::kDerived;
        wait.role = Role::kWait;
        wait.device = gpu;
      }
      EventFilter::OnEvent(wait);
    }

    std::string gpu;
  };
  const std::optional<std::string> gpu = GpuOf(tracks_, track);
  GpuWaits waits(sink, gpu.value_or(""));
  EventSink& out = gpu ? waits : sink;

  const Place place = PlaceOf(track);
  if (const std::string& name = tracks_[track].name; !name.empty())
    sink.OnTrackName(place.pid, place.tid, name);
  const auto is_earlier = [](const Mark& left, const Mark& right) {
    return left.time_ns < right.time_ns;
  };
  SortNearlySorted(marks, is_earlier);
  std::vector<const Mark*> open;
  for (const Mark& mark : marks) {
    const Type type = mark.head != kNoHead ? heads_[mark.head].type : Type::kEnd;
    if (type == Type::kBegin) {
      open.push_back(&mark);
    } else if (type != Type::kEnd) {
      PushEvent(place, mark, std::nullopt, out);
    } else if (open.empty()) {
      ++unmatched_ends_;
    } else {
      if (mark.head != kNoHead) AddArgsOfEnd(*open.back(), mark);
      PushEvent(place, *open.back(), mark.time_ns, out);
      open.pop_back();
    }
  }
  unclosed_begins_ += std::ssize(open);
  for (const Mark* const begin : open) PushEvent(place, *begin, std::nullopt, out);
}

/// The events that share an id form a chain, in order of time.
void Slices::PushFlows(EventSink& sink) {
  std::ranges::stable_sort(flows_, {},
                           [](const FlowMark& mark) { return std::pair(mark.id, mark.time_ns); });
  for (size_t i = 1; i < flows_.size(); ++i) {
    const FlowMark& from = flows_[i - 1];
    const FlowMark& to = flows_[i];
    if (from.id != to.id || from.is_last) continue;
    const Place source = PlaceOf(from.track);
    const Place target = PlaceOf(to.track);
    sink.OnFlow({.from = {source.pid, source.tid, from.time_ns},
                 .to = {target.pid, target.tid, to.time_ns}});
  }
}

void Slices::Push(ReadContext& context, EventSink& sink) {
  std::map<int64_t, std::string_view> process_names;
  for (const auto& [uuid, track] : tracks_.all()) {
    if (track.pid && !track.tid && !track.name.empty()) process_names[*track.pid] = track.name;
  }
  for (const auto& [pid, name] : process_names)
    sink.OnTrackName(std::to_string(pid), std::nullopt, name);
  for (auto& [track, held] : by_track_) PushTrack(track, std::move(held.marks), sink);
  PushFlows(sink);

  if (unmatched_ends_ > 0 || unclosed_begins_ > 0)
    context.Warn("unmatched_phases",
                 fmt::format("{} without a begin and {} without an end are part of no total",
                             Counted(unmatched_ends_, "end"), Counted(unclosed_begins_, "begin")));
  if (has_frames_)
    context.Warn(
        "mispaired_slices",
        fmt::format("this format cannot hold Python frames that overlap other host events, "
                    "so some host times are wrong{}; device times are exact (export JSON, "
                    "or record without with_stack)",
                    has_doubtful_steps_ ? ", and the step markers are not used" : ""));
}

}  // namespace tracekit::perfetto
