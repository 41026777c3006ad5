/// Why a run is slow, and what to change first.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/explain/evidence.h"

namespace tracekit::explain {

struct Finding {
  Cause cause;
  std::string name;
  std::optional<int64_t> lost_ns;
  std::string evidence;
  std::string advice;
  std::string options;         ///< Those of trace-explain that show more.
  std::optional<int64_t> row;  ///< The row that it is about in the table that those show, from 1.
};

/// The span, divided so that no moment counts twice. What the causes leave is compute.
class TimeBudget {
 public:
  explicit TimeBudget(const Evidence& evidence);

  int64_t operator[](Cause cause) const { return times_ns_[static_cast<size_t>(cause)]; }
  int64_t lost_ns() const;

  /// Nothing if all causes together take too little to matter. A straggler's time counts as
  /// communication here.
  std::optional<Cause> main_cause() const { return main_cause_; }

 private:
  int64_t& at(Cause cause) { return times_ns_[static_cast<size_t>(cause)]; }
  void AgreeWithOverview(const Evidence& evidence);

  std::array<int64_t, kCauseNames.size()> times_ns_{};
  std::optional<Cause> main_cause_;
};

struct Diagnosis {
  std::optional<Cause> main_cause;
  std::string headline;
  std::vector<std::string> details;
  std::vector<Finding> findings;  ///< The largest loss first.
};

Diagnosis Diagnose(const Evidence& evidence);

}  // namespace tracekit::explain
