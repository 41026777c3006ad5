/// A run's events in memory, with the links between them but without their arguments.
///
/// Each event has a number. That of an event in the table `events` is its row there, which is how
/// the table and the timeline select each other. The events that the options leave out follow.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "analysis/timed/selection.h"
#include "analysis/timed/timeline.h"
#include "frame.h"
#include "run/run.h"

namespace tracekit::view {

struct Recording {
  Timeline timeline;
  Selection selection;
  std::vector<uint32_t> numbers;  ///< By SliceId.

  uint32_t NumberOf(const Slice& slice) const { return numbers[static_cast<size_t>(slice.id)]; }
};

/// The options of the report `events` that choose its rows.
struct EventChoice {
  SelectionOptions selection;
  std::optional<Side> side;
};

struct Recordings {
  struct Place {
    uint32_t recording;
    SliceId slice;
  };

  std::deque<Recording> all;
  std::vector<Place> places;  ///< By number.
  uint32_t rows = 0;          ///< The events with a lower number are in the table.
};

Recordings ReadRecordings(const Run& run, const EventChoice& choice);

/// Of some rows of the table `events`. They are only for drawing, and have no `places`.
Recordings RecordingsIn(const Frame& events);

}  // namespace tracekit::view
