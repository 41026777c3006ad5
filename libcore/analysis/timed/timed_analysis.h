/// The frame of the timed reports. Files are read and measured in parallel; each gives a function
/// that adds its figures to the report, and those are called in the order of the files. So memory
/// is bounded by the files in flight.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>

#include "analysis/timed/selection.h"
#include "analysis/timed/timeline.h"
#include "base/diagnostics.h"
#include "base/string_pool.h"
#include "model/report.h"

namespace tracekit {

/// Collects a file's events. A table of events can hold those of several recordings.
class TimelineSink final : public EventSink {
 public:
  struct Recording {
    std::string source;
    Timeline timeline;
  };

  explicit TimelineSink(std::string source) : source_(std::move(source)) {}

  void OnEvent(const Event& event) override;
  void OnRank(int64_t rank) override { rank_ = rank; }

  /// Resolved, in order of first appearance. Call once.
  std::deque<Recording> TakeRecordings();

  std::optional<int64_t> rank() const { return rank_; }

 private:
  std::string source_;
  std::optional<int64_t> rank_;
  StringPool sources_;
  std::deque<Recording> recordings_;
  Recording* last_ = nullptr;
};

class TimedAnalysis {
 public:
  using Contribution = std::function<void()>;

  virtual ~TimedAnalysis() = default;

  /// May run on any thread, so it must leave the analysis to the function that it returns.
  virtual Contribution Measure(const std::string& source, const Timeline& timeline,
                               const Selection& selection) = 0;

  /// Before Finish(). A recording that states no rank counts as one of its own.
  virtual void OnRanks(int64_t /*ranks*/) {}

  virtual Report Finish(Diagnostics& diagnostics) = 0;

  /// Whether a row has figures of several recordings.
  virtual bool adds_up_recordings() const { return false; }

  /// Whether the figures depend on who launched device work, or when.
  virtual bool needs_launches() const { return false; }
};

enum class NameGrouping : uint8_t { kName, kShortName };

/// Time by name: device work first, and on each side the largest first.
std::unique_ptr<TimedAnalysis> NewSummaryAnalysis(NameGrouping grouping);

/// Device work by the operator that launched it.
std::unique_ptr<TimedAnalysis> NewOperatorsAnalysis(NameGrouping grouping);

/// How each device's time splits into compute, exposed communication, exposed copies and idle.
std::unique_ptr<TimedAnalysis> NewDevicesAnalysis();

/// Each recording against the median of all, and the straggler.
std::unique_ptr<TimedAnalysis> NewRanksAnalysis();

/// Each step, with the device work that it launched.
std::unique_ptr<TimedAnalysis> NewStepsAnalysis();

}  // namespace tracekit
