/// One recording's events in memory, and the links between them.
///
/// An event takes 32 bytes. Each kind of link is an array beside the events, which is made when it
/// is first asked for, so an analysis pays only for the links that it follows. For that reason only
/// one thread may use a timeline at a time, until MakeAllLinks() has been called.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/timed/host_ranges.h"
#include "analysis/timed/slice.h"
#include "base/id_map.h"
#include "base/large_list.h"
#include "base/string_pool.h"

namespace tracekit {

/// The attributes that Timeline::ForwardOf() goes by.
constexpr AttributeSet kForwardAttributes = {Attribute::kSequence, Attribute::kForwardThread};

/// One of a job's processes. A file may hold several, each with its own steps and device work.
struct Process {
  std::string pid;  ///< Empty if the timeline has no other process.
  std::optional<int64_t> rank;
  size_t steps = 0;
};

/// What is wrong with a profiler's records of device work. Each slice is as the file has it.
struct BadRecords {
  std::vector<Slice> without_start;  ///< The timeline has these without any time.
  std::vector<Slice> overlong;       ///< The timeline has these without a duration.
  std::vector<Slice> lost_launches;  ///< Calls that ran a kernel of which there is no record.
  /// Calls to copy or set memory that have no record. They get no warning, since they may be empty.
  std::vector<Slice> copies_without_record;
  bool has_graphs = false;  ///< One launch may then stand for many records.
};

/// TimelineBuilder makes it. A function that returns a pointer returns null where the recording
/// has no answer.
class Timeline {
 public:
  /// The recording's name, for the column `source`.
  const std::string& source() const { return source_; }
  const RecordingProperties& properties() const { return properties_; }
  /// What the file states of the device that events call by this name.
  const DeviceProperties* PropertiesOfDevice(std::string_view device) const;

  size_t size() const { return track_starts_.back(); }
  const Slice& operator[](SliceId id) const;

  size_t kind_count() const { return kinds_.size(); }
  const EventKind& KindOf(KindId id) const { return kinds_[static_cast<size_t>(id)]; }
  const EventKind& KindOf(const Slice& slice) const { return KindOf(slice.kind); }

  /// In order of their first event.
  std::span<const Track> tracks() const { return tracks_; }
  const Track& TrackOf(const Slice& slice) const;
  /// In the order of IsOuterOrEarlier().
  std::span<const Slice> SlicesOn(TrackId track) const {
    return slices_[static_cast<size_t>(track)];
  }

  /// Visits every slice, a track at a time.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (const GrowingList<Slice>& track : slices_) {
      for (const Slice& slice : track) visit(slice);
    }
  }

  /// The same, with children before their parent. Self time is a slice's duration less the union of
  /// its children, and 0 for a slice without a duration.
  void ForEachWithSelfTime(const std::function<void(const Slice&, int64_t self_ns)>& visit) const;

  /// The innermost slice of the same track that holds this one whole. An asynchronous slice is
  /// neither a parent nor a child.
  const Slice* ParentOf(const Slice& slice) const;

  /// For what is on a device's track, the host's call that started it: the launch with the same
  /// correlation, or else the slice from which a flow leads to it.
  const Slice* LaunchOf(const Slice& slice) const;

  /// The first launch with the slice's correlation. It needs no flows.
  const Slice* LaunchByCorrelation(const Slice& slice) const;

  /// The innermost operator that holds a host slice, which may be that slice itself. For device
  /// work it is the operator of its launch. In a recording without any operator, ranges take their
  /// place.
  const Slice* OperatorOf(const Slice& slice) const;

  /// For a slice of the backward pass, or device work launched there, the forward operator whose
  /// gradient it computes. It goes by flows, and without one by kForwardAttributes.
  const Slice* ForwardOf(const Slice& slice) const;

  /// The same, but only for a backward operator itself, and not for what it holds.
  const Slice* ForwardOfOperator(const Slice& slice) const;

  /// Those that mark steps, launch device work, or are named as ranks. There is at least one.
  std::span<const Process> processes() const { return processes_; }
  /// A position in processes(). Device work is of the process that launched it.
  std::optional<size_t> ProcessOf(const Slice& slice) const;
  /// If so, LaunchOf() and ProcessOf() cannot be trusted.
  bool HaveProcessesSameCorrelations() const;
  /// source(), followed by the process's `pid` if there are several.
  std::string NameOfProcess(size_t process) const;

  /// The host slices that mark steps, of all processes and in order of time. A marker within
  /// another of its process is a part of that step, unless they have one name and different
  /// threads.
  std::span<const Slice> steps() const { return steps_; }
  /// For a position in steps(), the position among the steps of its own process.
  size_t PositionInProcess(size_t step) const { return step_positions_[step]; }
  /// The position in steps() of the step that the slice belongs to; see HostRanges::Find().
  std::optional<size_t> StepOf(const Slice& slice) const;

  const BadRecords& bad_records() const { return bad_records_; }

  /// The moment at which the host caused the slice: the start of its launch, or without one its own
  /// start. Nothing for work that was launched before the recording began.
  std::optional<int64_t> AnchorOf(const Slice& slice) const;

  /// Whether there is device work that should have launches, but not a single launch.
  bool lacks_launches() const;

  /// Absent if the event lacks it, and also if the events were read without asking for it.
  Cell AttributeOf(const Slice& slice, Attribute attribute) const;
  bool HasAny(Role role) const;
  bool HasAny(Attribute attribute) const {
    return !attributes_[static_cast<size_t>(attribute)].empty();
  }

  /// Afterwards, any number of threads may use the timeline.
  void MakeAllLinks() const;

 private:
  friend class TimelineBuilder;

  /// A slice's position when the tracks are laid end to end. It takes half the room of a pointer.
  enum class Place : uint32_t { kNone = UINT32_MAX };
  /// Has an element for each slice, at its SliceId.
  using PlaceOfEach = std::vector<Place>;

  struct Arrow {
    FlowKind kind;
    bool ends_at_next_event;
    TrackId from_track;
    TrackId to_track;
    int64_t from_ns;
    int64_t to_ns;
  };

  /// An integer, or the StringId of a text.
  using AttributeColumn = std::vector<std::pair<SliceId, int64_t>>;

  // timeline.cc has the links within a track, timeline_links.cc those between tracks, and
  // timeline_processes.cc the processes and their steps.
  void ForgetLinks();
  void FindSteps();
  void FindProcesses();
  bool MayHaveSeveralProcesses() const;
  void NumberSteps();
  bool IsOperator(const EventKind& kind) const;
  bool IsLaunch(const Slice& slice) const;
  const std::vector<std::pair<int64_t, const Slice*>>& launches_by_correlation() const;
  const IdMap<const Slice*>& launches_by_flow() const;
  size_t TrackAt(Place place) const;
  const Slice* SliceAt(Place place) const;
  Place PlaceOf(SliceId id) const;
  PlaceOfEach FindHolders(const std::function<bool(const EventKind&)>& can_hold) const;
  const PlaceOfEach& operators() const;
  const Slice* HolderOf(const Slice& slice) const;
  const Slice* SliceAround(TrackId track, int64_t time_ns) const;
  std::pair<const Slice*, const Slice*> EndsOf(const Arrow& arrow) const;
  IdMap<const Slice*> FindForwardOperators() const;

  std::string source_;
  RecordingProperties properties_;
  std::vector<DeviceProperties> devices_;
  std::vector<EventKind> kinds_;
  std::vector<Track> tracks_;
  std::vector<GrowingList<Slice>> slices_;    ///< By track.
  std::vector<uint32_t> track_starts_ = {0};  ///< Each track's first Place, and then the size.
  std::vector<Slice> steps_;
  std::vector<size_t> step_positions_;
  std::vector<Process> processes_;
  std::vector<std::optional<size_t>> process_of_track_;  ///< Empty for a single process.
  BadRecords bad_records_;
  Role operator_role_ = Role::kOperator;
  std::vector<Arrow> arrows_;
  std::array<AttributeColumn, kAttributeCount> attributes_;
  std::unique_ptr<StringPool> attribute_texts_ = std::make_unique<StringPool>();

  mutable std::optional<PlaceOfEach> places_;
  mutable std::optional<PlaceOfEach> holders_;
  mutable std::optional<PlaceOfEach> operators_;
  /// Sorted.
  mutable std::optional<std::vector<std::pair<int64_t, const Slice*>>> launches_by_correlation_;
  mutable std::optional<IdMap<const Slice*>> launches_by_flow_;  ///< By the SliceId of the work.
  mutable std::optional<IdMap<const Slice*>>
      forward_operators_;  ///< By the backward one's SliceId.
  mutable std::optional<HostRanges> step_ranges_;
};

}  // namespace tracekit
