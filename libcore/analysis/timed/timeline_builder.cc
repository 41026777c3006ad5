#include "analysis/timed/timeline_builder.h"

#include <algorithm>

#include "analysis/timed/bad_records.h"
#include "base/error.h"
#include "base/near_sort.h"

namespace tracekit {
namespace {

Fingerprint KeyOfTrack(std::string_view pid, std::string_view tid) {
  return FingerprintOf(0, {pid, tid});
}

}  // namespace

TimelineBuilder::Draft& TimelineBuilder::DraftOf(std::optional<std::string_view> source) {
  if (!source && unnamed_draft_ != nullptr) return *unnamed_draft_;
  const std::string_view name = source.value_or(source_);
  if (last_draft_ == nullptr || last_draft_->timeline.source_ != name) {
    const auto position = static_cast<size_t>(sources_.Intern(name));
    if (position == drafts_.size()) drafts_.emplace_back().timeline.source_ = name;
    last_draft_ = &drafts_[position];
  }
  if (!source) unnamed_draft_ = last_draft_;
  return *last_draft_;
}

KindId TimelineBuilder::InternKind(const Event& event, Draft& draft) {
  const bool is_on_mesh = event.pid == kMeshProcess;
  const uint64_t labels = (uint64_t{static_cast<uint8_t>(event.side)} << 16U) |
                          (uint64_t{static_cast<uint8_t>(event.role)} << 8U) |
                          (is_on_mesh ? 1U : 0U);
  const Fingerprint key = FingerprintOf(labels, {event.device, event.category, event.name});

  std::vector<EventKind>& kinds = draft.timeline.kinds_;
  const auto [entry, is_new] = draft.kinds.try_emplace(key, static_cast<KindId>(kinds.size()));
  if (is_new) {
    kinds.push_back({event.side, event.role, is_on_mesh, std::string(event.device),
                     std::string(event.category), std::string(event.name)});
  }
  return entry->second;
}

TrackId TimelineBuilder::InternTrack(const Event& event, Draft& draft) {
  Timeline& timeline = draft.timeline;
  const auto [entry, is_new] = draft.tracks.try_emplace(
      KeyOfTrack(event.pid, event.tid), static_cast<TrackId>(timeline.tracks_.size()));
  if (is_new) {
    timeline.tracks_.push_back({entry->second, std::string(event.pid), std::string(event.tid)});
    timeline.slices_.emplace_back();
  }
  return entry->second;
}

void TimelineBuilder::OnEvent(const Event& event) {
  Draft& draft = DraftOf(event.source);
  if (draft.events == UINT32_MAX) throw Error("a file has more than four billion events");
  const SliceId id{draft.events++};

  Timeline& timeline = draft.timeline;
  const auto track = static_cast<size_t>(InternTrack(event, draft));
  timeline.slices_[track].Append({.start_ns = event.start_ns.value_or(Slice::kAbsent),
                                  .duration_ns = event.duration_ns.value_or(Slice::kAbsent),
                                  .correlation = event.correlation.value_or(Slice::kAbsent),
                                  .kind = InternKind(event, draft),
                                  .id = id});

  for (const auto& [attribute, value] : event.attributes) {
    const int64_t number =
        HoldsInteger(attribute)
            ? std::get<int64_t>(value)
            : static_cast<int64_t>(timeline.attribute_texts_->Intern(TextIn(value)));
    timeline.attributes_[static_cast<size_t>(attribute)].emplace_back(id, number);
  }
}

void TimelineBuilder::OnFlow(const Flow& flow) {
  DraftOf(flow.source)
      .flows.push_back({.arrow = {.kind = flow.kind,
                                  .ends_at_next_event = flow.ends_at_next_event,
                                  .from_ns = flow.from.time_ns,
                                  .to_ns = flow.to.time_ns},
                        .from_track = KeyOfTrack(flow.from.pid, flow.from.tid),
                        .to_track = KeyOfTrack(flow.to.pid, flow.to.tid)});
}

void TimelineBuilder::SortSlices(Timeline& timeline) {
  // A lambda is inlined, where a pointer to the function is not.
  const auto is_before = [](const Slice& left, const Slice& right) {
    return IsOuterOrEarlier(left, right);
  };
  timeline.track_starts_ = {0};
  for (GrowingList<Slice>& track : timeline.slices_) {
    SortNearlySorted(track, is_before);
    timeline.track_starts_.push_back(timeline.track_starts_.back() +
                                     static_cast<uint32_t>(track.size()));
  }
}

void TimelineBuilder::DropImpossibleTimes(Timeline& timeline) {
  timeline.bad_records_ = FindBadRecords(timeline);
  const BadRecords& bad = timeline.bad_records_;
  if (bad.without_start.empty() && bad.overlong.empty()) return;

  IdMap<bool> has_real_start;
  for (const Slice& slice : bad.without_start)
    has_real_start[static_cast<int64_t>(slice.id)] = false;
  for (const Slice& slice : bad.overlong) has_real_start[static_cast<int64_t>(slice.id)] = true;
  for (GrowingList<Slice>& track : timeline.slices_) {
    for (Slice& slice : track) {
      const bool* const keeps_start = FindIn(has_real_start, static_cast<int64_t>(slice.id));
      if (keeps_start == nullptr) continue;
      slice.duration_ns = Slice::kAbsent;
      if (!*keeps_start) slice.start_ns = Slice::kAbsent;
    }
  }
  SortSlices(timeline);
  timeline.ForgetLinks();
}

// A flow with an end on a track without events links nothing.
void TimelineBuilder::AddArrows(Draft& draft) {
  for (WaitingFlow& flow : draft.flows) {
    const TrackId* const from = FindIn(draft.tracks, flow.from_track);
    const TrackId* const to = FindIn(draft.tracks, flow.to_track);
    if (from == nullptr || to == nullptr) continue;
    flow.arrow.from_track = *from;
    flow.arrow.to_track = *to;
    draft.timeline.arrows_.push_back(flow.arrow);
  }
}

void TimelineBuilder::AddWhatFileStates(Timeline& timeline) const {
  timeline.devices_ = devices_;
  for (Track& track : timeline.tracks_) {
    track.process_name = track_names_.OfProcess(track.pid);
    track.thread_name = track_names_.OfThread(track.pid, track.tid);
  }

  const RecordingProperties* stated = FindIn(properties_, std::optional(timeline.source_));
  if (stated == nullptr) stated = FindIn(properties_, std::optional<std::string>());
  if (stated != nullptr) timeline.properties_ = *stated;
}

std::vector<Timeline> TimelineBuilder::Finish() {
  std::vector<Timeline> timelines;
  timelines.reserve(drafts_.size());
  for (Draft& draft : drafts_) {
    if (draft.events == 0) continue;
    Timeline& timeline = draft.timeline;
    SortSlices(timeline);
    DropImpossibleTimes(timeline);
    AddArrows(draft);
    AddWhatFileStates(timeline);
    timeline.FindSteps();
    timeline.FindProcesses();
    timeline.NumberSteps();
    if (std::ranges::count(timeline.kinds_, Role::kOperator, &EventKind::role) == 0)
      timeline.operator_role_ = Role::kRange;
    timelines.push_back(std::move(timeline));
  }
  last_draft_ = unnamed_draft_ = nullptr;
  drafts_.clear();
  return timelines;
}

}  // namespace tracekit
