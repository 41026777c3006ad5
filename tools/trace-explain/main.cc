// trace-explain: why a run is slow, and what to change first.

#include "cli/report_list.h"
#include "cli/run_report.h"
#include "cli/tool.h"
#include "model/flame_graph.h"
#include "reports/all.h"
#include "run/open.h"

namespace tracekit {
namespace {

struct Arguments {
  RunOptions run;
  cli::ReportChoice report;
  cli::OutputChoice output;
};

/// Its own reports, and then those to which a finding may point.
const Catalog& OwnReports() {
  static const Catalog catalog =
      Reports().For({}, {"findings", "idle", "syncs", "tree", "critical-path", "shapes",
                         "collectives", "allocations", "summary", "operators", "devices", "steps",
                         "ranks", "input_pipeline_analyzer"});
  return catalog;
}

cli::Command Define(Arguments& arguments) {
  std::vector<cli::Section> sections =
      cli::ReferenceSections("a finding has a cause of --fail-on, or a peak is over --max-bytes");
  const cli::OptionGroup of_reports = cli::OptionsOfKinds(OwnReports(), arguments.report.options);
  sections.insert(sections.begin(), cli::KindsSection(OwnReports(), of_reports));
  return {
      .name = "trace-explain",
      .purpose = "say why a run is slow, and what to change first",
      .operands = "INPUT",
      .examples =
          {{"trace-explain trace.json", "Where a step's time goes, and what to do about it."},
           {"trace-explain trace.json --report idle --steps 1:",
            "What the host was doing while the device had no work, without the warm-up step."},
           {"trace-explain trace.json --report tree --by module",
            "Device time by nn.Module class."},
           {"trace-explain trace.json -o flame.svg", "A flame graph of device time by call path."},
           {"trace-explain trace.json --fail-on input,sync",
            "A CI gate against a slow data loader and against blocking calls."}},
      .common_options = {{"report", "The analysis to run"},
                         {"list-reports", "The reports of INPUT, and what each answers"},
                         {"steps", "Only these steps; 1: leaves out the first"},
                         {"within", "Only what happens in the ranges of this name"},
                         {"by", "Add up a tree by module, source or range"},
                         {"fail-on", "Exit 1 if a finding has such a cause"},
                         {"format", "table, csv, json, markdown, xlsx and more"},
                         {"output", "Write to a file"}},
      .paragraphs =
          {"INPUT is any timed run: a trace of PyTorch, Nsight Systems, JAX, TensorFlow or "
           "TT-Metal, a directory with one for each rank, - for stdin, or @NAME for a stored run."},
      .groups = {cli::ReportSelection(OwnReports(), arguments.report, arguments.output), of_reports,
                 cli::RowSelection(arguments.output.rows), cli::OutputOptions(arguments.output),
                 cli::InputOptions(arguments.run), cli::StoreOptions(arguments.run.store)},
      .sections = sections};
}

const ReportKind& ChooseReport(const Run& run, const Arguments& arguments) {
  if (arguments.report.kind != nullptr) return *arguments.report.kind;
  const OutputFormat* const format = arguments.output.NamedFormat();
  const bool wants_tree = (format != nullptr && IsFlameFormat(format->name)) ||
                          ValueGivenFor("by", arguments.report.options);
  const GivenOptions& given = arguments.report.options;
  if (ValueGivenFor("max-bytes", given) || ValueGivenFor("device", given) ||
      (wants_tree && !run.Gives(Content::kEvents)))
    return OwnReports().Named("allocations");
  return OwnReports().Named(wants_tree ? "tree" : "findings");
}

int Explain(Arguments& arguments, const std::vector<std::string>& operands, cli::Console& console) {
  if (arguments.report.lists_reports)
    return cli::ListReports(OwnReports(), operands, arguments.run);
  if (operands.empty()) throw Error("give an INPUT: a trace, or a directory of them (see --help)");
  if (operands.size() > 1)
    throw Error("give one INPUT (for several ranks, give their directory; for an output, use -o)");

  cli::ReportTo(console, arguments.run);
  Diagnostics diagnostics;
  const Run run = OpenRun(operands.front(), arguments.run, diagnostics);
  if (arguments.output.sql)
    return cli::RunQuery(run, arguments.report.options, arguments.output, diagnostics, console);
  return cli::RunReport({OwnReports(),
                         ChooseReport(run, arguments),
                         {.runs = {run}},
                         arguments.report.options,
                         diagnostics},
                        arguments.output, diagnostics, console);
}

}  // namespace
}  // namespace tracekit

int main(int argc, char** argv) {
  tracekit::Arguments arguments;
  return tracekit::cli::RunTool(
      argc, argv, [&] { return WithListing(Define(arguments), arguments.report); },
      [&](const auto& operands, auto& console) {
        return tracekit::Explain(arguments, operands, console);
      });
}
