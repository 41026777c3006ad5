/// The last steps of each tool that writes one report.
#pragma once

#include "cli/destination.h"
#include "reports/task.h"

namespace tracekit::cli {

/// Opens the output of a task, and computes the report with only what that output will show.
class ReportOutput {
 public:
  ReportOutput(ReportTask& task, const OutputChoice& choice);

  Report Compute(Diagnostics& diagnostics) { return task_.Compute(needs_, diagnostics); }
  void Deliver(Report report, const Diagnostics& diagnostics, Console& console) {
    destination_.Deliver(std::move(report), diagnostics, console);
  }

 private:
  ReportTask& task_;
  Destination destination_;
  OutputNeeds needs_;
};

/// Computes and writes the report, and returns the exit status.
int RunReport(ReportTask task, const OutputChoice& choice, Diagnostics& diagnostics,
              Console& console);

/// The same for `--sql`, which takes the place of a report.
int RunQuery(const Run& run, const GivenOptions& given, const OutputChoice& choice,
             Diagnostics& diagnostics, Console& console);

}  // namespace tracekit::cli
