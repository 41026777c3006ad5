/// What other code needs of the reports on NVTX ranges.
#pragma once

#include "analysis/nvtx/reports.h"
#include "analysis/timed/timed_analysis.h"
#include "run/run.h"

namespace tracekit {

struct RangeOptions {
  bool takes_any_thread = false;
  NameGrouping grouping = NameGrouping::kName;
  bool skips_ranges = false;  ///< For a report on CUDA alone.
};

/// Every file of the run must give ranges. `diagnostics` must outlive the job, and any report of
/// it.
nvtx::Job NvtxJob(const Run& run, const RangeOptions& options, Diagnostics& diagnostics);

/// The report `paths`, from a run's ranges or from a saved table of them.
Report PathsReportOf(const Run& run, const RangeOptions& options, Diagnostics& diagnostics);

}  // namespace tracekit
