/// A run's timeline, ready to be drawn and to be asked about any of its events.
///
/// Events go by their numbers in `Recordings`, and the marks have the numbers after those.
#pragma once

#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lanes.h"
#include "marks.h"
#include "recordings.h"

namespace tracekit::view {

/// Any thread may call it.
class OpenTimeline {
 public:
  OpenTimeline(const Run& run, EventChoice choice);

  const Lanes& lanes() const { return lanes_; }

  void Write(const Window& window, JsonWriter& json);

  /// The gap with the most time of this cause, or of this name within the cause.
  std::optional<uint32_t> LongestGap(std::string_view cause,
                                     const std::optional<std::string>& name = std::nullopt);

  /// The events, and all that they are linked to. For each on the host, that includes up to
  /// `most_work` of the device's events that were launched within it.
  void WriteLinked(std::span<const uint32_t> numbers, size_t most_work, JsonWriter& json);

 private:
  /// A piece of device work and its launch.
  struct Launched {
    TrackId track;
    const Slice* launch;
    const Slice* work;

    std::pair<TrackId, int64_t> place() const { return {track, launch->start_ns}; }
  };

  using Links = std::vector<std::pair<std::string_view, uint32_t>>;

  void RequireLinks();
  void RequireMarks();
  std::span<const Launched> LaunchedWithin(uint32_t recording, const Slice& slice) const;
  Links WriteEvent(uint32_t number, JsonWriter& json) const;
  Links WriteMark(const Mark& mark, JsonWriter& json) const;

  const EventChoice choice_;
  const Recordings recordings_;
  const std::vector<MarkOwner> owners_;
  Lanes lanes_;

  std::once_flag has_marks_;
  std::vector<Mark> marks_;

  std::once_flag has_links_;
  std::vector<std::vector<Launched>> launched_;  ///< By recording, then by track and time.
};

/// The timelines that were used last. Any thread may call it.
class TimelineCache {
 public:
  using Pointer = std::shared_ptr<OpenTimeline>;

  /// Calls `open` unless it has a timeline of that key.
  Pointer Find(const std::string& key, const std::function<Pointer()>& open);

 private:
  struct Entry {
    std::string key;
    std::shared_future<Pointer> timeline;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;  ///< The most recently used first.
};

}  // namespace tracekit::view
