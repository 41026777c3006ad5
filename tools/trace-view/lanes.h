/// Events laid out for drawing: a track for each thread or stream, and in it lanes whose events do
/// not overlap. All times here count from the first event.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/json_writer.h"
#include "marks.h"
#include "recordings.h"

namespace tracekit::view {

/// What many bars have in common.
struct Label {
  uint32_t index;
  std::string name;
  std::string meaning;  ///< It decides the colour. Empty for the host's events.
};

/// An event or a mark.
struct Bar {
  int64_t start_ns;
  int64_t end_ns;
  const Label* label;
  uint32_t number;
};

using Lane = std::vector<Bar>;

/// Which names hold a text, in full or as the page shortens them. It ignores ASCII case.
class NameSearch {
 public:
  explicit NameSearch(std::string_view text);

  bool Matches(const Label& label);

 private:
  std::string text_;
  std::vector<std::optional<bool>> known_;  ///< By a label's index.
};

struct Window {
  int64_t from_ns = 0;
  std::optional<int64_t> to_ns;
  int64_t pixels = 1;
  std::vector<size_t> lanes;
  std::string search;
  bool has_marks = false;  ///< Otherwise their lanes come empty.
};

class Lanes {
 public:
  /// It leaves a lane for each owner of marks.
  explicit Lanes(const Recordings& recordings, std::span<const MarkOwner> owners = {});

  /// Draws some rows of the table `events`.
  explicit Lanes(const FramePointer& events) : Lanes(RecordingsIn(*events)) {}

  /// Numbers them from `first_number`. Other threads may meanwhile use all but the marks' lanes.
  void AddMarks(std::span<const Mark> marks, uint32_t first_number);

  size_t size() const { return lanes_.size(); }
  int64_t Offset(int64_t time_ns) const;
  size_t LaneOfOwner(uint32_t owner) const { return lanes_of_owners_[owner]; }
  /// Nothing for an event that is not drawn.
  std::optional<size_t> LaneOfEvent(uint32_t number) const;

  template <typename Visit>
  void ForEachEvent(const Visit& visit) const {
    for (size_t lane = 0; lane < lanes_.size(); ++lane) {
      if (holds_marks_[lane]) continue;
      for (const Bar& bar : lanes_[lane]) visit(bar);
    }
  }

  /// docs/viewer-routes.md describes the JSON. It has at most a few bars a pixel, at any zoom.
  void Write(const Window& window, JsonWriter& json) const;

 private:
  /// In the order in which they are drawn.
  enum class TrackKind : uint8_t { kPath, kIdle, kDevice, kFrames, kHost };

  struct Track {
    TrackKind kind;
    std::string process;
    std::string thread;
    uint32_t owner = 0;       ///< Of its marks.
    std::vector<Lane> lanes;  ///< Until the tracks are in order.
    size_t lane_count = 0;
    bool has_work = false;  ///< And not only instants, or what the profiler says of itself.
  };

  void FindOrigin(const Recordings& recordings);
  void AddTracks(const Recording& recording, uint32_t rows, const std::string& prefix);
  void Place(const Bar& bar, std::vector<int64_t>& ends_ns, Track& track);
  void NumberLanes(uint32_t rows);
  const Label* NewLabel(std::string_view name, std::string_view meaning);

  std::vector<Track> tracks_;
  std::vector<Lane> lanes_;
  std::vector<bool> holds_marks_;
  std::vector<size_t> lanes_of_owners_;
  std::vector<uint32_t> lanes_of_events_;
  std::deque<Label> labels_;
  int64_t origin_ns_ = INT64_MAX;
  int64_t span_ns_ = 0;
  int64_t untimed_ = 0;
  int64_t too_deep_ = 0;
  bool has_one_clock_ = true;
};

}  // namespace tracekit::view
