/// The reports that are open, and the frames made of them. When they grow too large, those that
/// were not used for longest are closed, and the page opens them again if it needs them.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "frame.h"
#include "lanes.h"
#include "model/report.h"

namespace tracekit::view {

/// A report, and what the page may choose next to it.
struct Computed {
  Report report;
  std::vector<std::string> modules;  ///< If the report is of one among several.
  std::string module;
};

using Take = std::function<void(Computed)>;

/// What to show.
struct Subject {
  /// Equal for subjects that give the same. Empty if it may never be taken from the cache.
  std::string key;

  /// Calls its second argument once, which may read the tables' rows.
  std::function<void(Diagnostics&, const Take&)> compute;
};

struct OpenReport {
  Computed computed;  ///< Without tables, and its document cannot be written.
  std::vector<FramePointer> tables;
  std::string graph;  ///< DOT.
  Diagnostics diagnostics;
  bool is_whole = true;  ///< Else it has the first rows of the first table, while the rest is read.
};

using ReportPointer = std::shared_ptr<const OpenReport>;

/// Any thread may call it.
class ReportCache {
 public:
  /// With `accepts_part`, it does not wait for all the rows of a long table.
  ReportPointer Open(const Subject& subject, bool accepts_part = false);

  /// The frame is kept for as long as the report, unless very many others are made.
  int64_t NumberOf(const FramePointer& frame, const ReportPointer& report);
  int64_t Derive(int64_t from, Frame frame);

  /// These throw a Refusal if it is gone.
  FramePointer FrameNumbered(int64_t number);
  std::shared_ptr<const Lanes> LanesOf(int64_t number);
  std::shared_ptr<const std::vector<uint32_t>> DistinctRowsOf(int64_t number,
                                                              const std::vector<size_t>& columns);

 private:
  class Reading;

  struct Numbered {
    int64_t number;
    FramePointer frame;
    std::weak_ptr<const OpenReport> report;
    std::shared_ptr<const Lanes> lanes;

    /// The last that were asked for, since they are fetched a page at a time.
    std::vector<size_t> distinct_in;
    std::shared_ptr<const std::vector<uint32_t>> distinct_rows;
  };

  std::shared_ptr<Reading> FindOrStart(const Subject& subject);
  void MakeRoom();
  Numbered& Use(int64_t number);

  std::mutex mutex_;
  std::list<std::shared_ptr<Reading>> readings_;  ///< The most recently used first.
  std::list<Numbered> frames_;                    ///< Likewise.
  int64_t next_number_ = 1;
};

}  // namespace tracekit::view
