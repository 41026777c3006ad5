/// One recording's events in memory, 32 bytes each, and all that is worked out from their times:
/// nesting, kernel to launch, launch to operator, and step membership. No reader does any of that.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/fingerprint.h"
#include "model/event.h"

namespace tracekit {

/// What many events have in common.
struct EventKind {
  Side side;
  Role role;
  bool is_on_mesh;
  std::string device;
  std::string category;
  std::string name;
};

enum class KindId : uint32_t {};

struct Slice {
  static constexpr int64_t kAbsent = std::numeric_limits<int64_t>::min();

  int64_t start_ns;
  int64_t duration_ns;
  int64_t correlation;
  KindId kind;
  uint32_t order;  ///< Its position in the file.

  bool has_start() const { return start_ns != kAbsent; }
  bool has_duration() const { return duration_ns != kAbsent; }
  bool is_timed() const { return has_start() && has_duration(); }
  int64_t end_ns() const { return start_ns + duration_ns; }
};

struct Launch {
  int64_t correlation;
  int64_t start_ns;

  /// The innermost operator that holds it on its thread. Where a recording has no operators at
  /// all, the innermost range.
  std::optional<KindId> caller;
};

class Timeline {
 public:
  void Add(const Event& event);

  /// Call once, after the last event and before anything below.
  void Resolve(std::optional<int64_t> rank);

  /// Its number in a job of several processes, if the file states it.
  std::optional<int64_t> rank() const { return rank_; }

  const EventKind& KindOf(KindId id) const { return kinds_[static_cast<size_t>(id)]; }
  const EventKind& KindOf(const Slice& slice) const { return KindOf(slice.kind); }
  size_t kind_count() const { return kinds_.size(); }
  size_t size() const { return size_; }

  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (const std::vector<Slice>& track : tracks_) {
      for (const Slice& slice : track) visit(slice);
    }
  }

  /// Self time is the duration less the union of the children inside it, so it is never negative,
  /// also where slices overlap in part. It is 0 for a slice without a duration.
  void ForEachWithSelfTime(const std::function<void(const Slice&, int64_t self_ns)>& visit) const;

  /// Null for host events, and for device events whose launch is not in the file.
  const Launch* LaunchOf(const Slice& slice) const;

  /// The time by which an event belongs to a step or a range: the start of its launch, on any
  /// thread, and not when it runs. Without a launch it is the event's own start, unless the event
  /// was launched before the recording began.
  std::optional<int64_t> AnchorOf(const Slice& slice) const;

  /// Whether there is device work that needs launches, but not a single launch.
  bool lacks_launches() const;

  /// In order of time.
  std::span<const Slice> steps() const { return steps_; }

 private:
  KindId Intern(const Event& event);
  std::vector<Slice>& TrackOf(const Event& event);
  void FindLaunches(std::span<const Slice> track, Role caller_role);

  std::deque<EventKind> kinds_;
  std::unordered_map<Fingerprint, KindId, Fingerprint::Hash> kind_ids_;
  std::vector<std::vector<Slice>> tracks_;
  std::unordered_map<Fingerprint, size_t, Fingerprint::Hash> track_ids_;
  std::string key_;
  size_t size_ = 0;
  std::optional<int64_t> rank_;
  std::vector<Launch> launches_;  ///< By correlation.
  std::vector<Slice> steps_;
};

/// Finds which of a set of slices holds a moment.
class SliceIndex {
 public:
  /// `slices` are timed and in order of start, and must outlive this.
  explicit SliceIndex(std::span<const Slice> slices);

  /// The position of the last to start among those that hold `time_ns`. An end is outside.
  std::optional<size_t> Find(int64_t time_ns) const;

 private:
  std::span<const Slice> slices_;

  /// For each slice, the nearest before it that ends later.
  std::vector<std::optional<size_t>> outlasted_by_;
};

/// Parents before their children: by start, then the longer first, then in the order of the file.
bool IsOuterOrEarlier(const Slice& left, const Slice& right);

}  // namespace tracekit
