/// The reports that are open, and the frames made of them. When they grow too large, those that
/// were not used for longest are closed, but never one that a page holds in view.
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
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

  /// Calls its second argument, which may read the tables' rows. If reading them throws, it may
  /// call it again.
  std::function<void(Diagnostics&, const Take&)> compute;

  /// Makes `compute` fail soon. It is null where that cannot be done.
  std::function<void()> cancel;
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
  /// The caller may make up a `ticket`, by which to cancel.
  ReportPointer Open(const Subject& subject, bool accepts_part = false,
                     const std::string& ticket = "");

  /// It may come before Open(), since requests can overtake each other.
  void Cancel(const std::string& ticket);

  /// These frames and their reports stay open, in place of those that the page held before.
  void Hold(const std::string& page, std::vector<int64_t> frames);

  /// A report's own frame is kept for as long as the report. Of the derived ones that no page
  /// holds, only the most recently used are.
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
    bool is_derived = false;
    std::shared_ptr<const Lanes> lanes;

    /// The last that were asked for, since they are fetched a page at a time.
    std::vector<size_t> distinct_in;
    std::shared_ptr<const std::vector<uint32_t>> distinct_rows;
  };

  struct Holder {
    std::string page;
    std::vector<int64_t> frames;
  };

  std::shared_ptr<Reading> FindOrStart(const Subject& subject, const std::string& ticket);
  std::set<int64_t> HeldFrames() const;
  void MakeRoom();
  Numbered& Use(int64_t number);

  std::mutex mutex_;
  std::list<std::shared_ptr<Reading>> readings_;  ///< The most recently used first.
  std::list<Numbered> frames_;                    ///< Likewise.
  std::list<Holder> holders_;                     ///< Likewise.
  std::deque<std::string> cancelled_;             ///< The latest tickets.
  int64_t next_number_ = 1;
};

}  // namespace tracekit::view
