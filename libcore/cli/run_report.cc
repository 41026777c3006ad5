#include "cli/run_report.h"

#include "cli/table_choice.h"
#include "cli/tool.h"
#include "reports/query.h"

namespace tracekit::cli {

ReportOutput::ReportOutput(ReportTask& task, const OutputChoice& choice)
    : task_(task), destination_(choice, task.plan().inputs, task.kind().output_resembles) {
  const OutputFormat& format = destination_.format();
  needs_ = {
      .tables = WantedTablesOf(task, choice, format.shape >= OutputFormat::Shape::kWholeReport),
      .format = format.name,
      .has_track_names = choice.has_track_names};
}

int RunReport(ReportTask task, const OutputChoice& choice, Diagnostics& diagnostics,
              Console& console) {
  ReportOutput output(task, choice);
  Report report = output.Compute(diagnostics);
  const bool fails_gate = report.fails_gate;
  output.Deliver(std::move(report), diagnostics, console);
  return fails_gate ? kExitDifference : kExitSuccess;
}

int RunQuery(const Run& run, const GivenOptions& given, const OutputChoice& choice,
             Diagnostics& diagnostics, Console& console) {
  std::vector<GuardedInput> inputs;
  AppendInputsOf(run, inputs);
  Destination destination(choice, std::move(inputs));
  Report report = QueryReports(run, choice.sql.value_or(""), given, diagnostics);
  const bool fails_gate = report.fails_gate;
  destination.Deliver(std::move(report), diagnostics, console);
  return fails_gate ? kExitDifference : kExitSuccess;
}

}  // namespace tracekit::cli
