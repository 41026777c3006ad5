/// The reports on NVTX ranges.
#pragma once

#include <functional>
#include <string>

#include "base/diagnostics.h"
#include "model/nvtx.h"
#include "model/report.h"
#include "model/source_name.h"

namespace tracekit::nvtx {

using RecordingVisitor = std::function<void(const SourceName&, Recording&)>;

struct Job {
  /// Reads the run's recordings, one at a time. Call it once; a table may do so as it is written.
  std::function<void(const RecordingVisitor&)> read;
  size_t recordings = 0;  ///< How many that gives.

  bool takes_any_thread = false;
  bool has_short_names = false;
  size_t threads = 1;
  Diagnostics* diagnostics = nullptr;
};

/// Push/pop ranges by their path from the root.
Report PathsReport(const Job& job);

/// A row for each range, and the same as nested JSON objects.
Report RangesReport(const Job& job);
Report RangeMapReport(const Job& job);

/// These have the columns and numbers of nsys's reports of those names.
Report PushPopTraceReport(const Job& job);
Report ProjectionTraceReport(const Job& job);
Report RangeSummaryReport(const Job& job);
Report ProjectionSummaryReport(const Job& job);
Report RangeKernelSummaryReport(const Job& job);
Report KernelSummaryReport(const Job& job);
Report ApiSummaryReport(const Job& job);

}  // namespace tracekit::nvtx
