// trace-to-csv: any trace to a table.

#include <fmt/format.h>

#include "base/error.h"
#include "cli/report_list.h"
#include "cli/run_report.h"
#include "cli/shared_options.h"
#include "cli/tool.h"
#include "reports/all.h"
#include "run/open.h"

namespace tracekit {
namespace {

struct Arguments {
  RunOptions run;
  cli::ReportChoice report;
  cli::OutputChoice output;
};

cli::Command Define(Arguments& arguments) {
  arguments.output.is_csv_on_terminal = true;
  std::vector<cli::Section> sections =
      cli::ReferenceSections("a module or a capture is over --max-bytes");
  const cli::OptionGroup of_reports = cli::OptionsOfKinds(Reports(), arguments.report.options);
  sections.insert(sections.begin(), cli::KindsSection(Reports(), of_reports));
  cli::OptionGroup output = cli::OutputOptions(arguments.output);
  output.options.push_back(
      {.name = "group",
       .help = "Make OUTPUT a directory with a file for each name, or a workbook with a sheet for "
               "each.",
       .set = [&](const std::string&) { arguments.output.is_grouped = true; }});
  output.options.push_back(
      {.name = "csv", .help = "The same as --format ttnn-csv.", .set = [&](const std::string&) {
         arguments.output.SetFormat("ttnn-csv");
       }});
  return {
      .name = "trace-to-csv",
      .purpose = "turn a machine-learning accelerator's trace into a table",
      .operands = "INPUT [OUTPUT]",
      .examples = {{"trace-to-csv run/ out.csv",
                    "Every TT-NN call, or every timed event, of the traces below run/."},
                   {"trace-to-csv trace.json --report summary --format table",
                    "Where did the time go? Device work first."},
                   {"trace-to-csv trace.json --report operators --steps 1: --top 10",
                    "The ten operators with the most device time, without the warm-up step."},
                   {"trace-to-csv capture.json --report memory --format table",
                    "Peak L1 and DRAM, and the calls in which they are reached."},
                   {"trace-to-csv capture.json --report memory --get peak_total_per_core",
                    "One number, for a script."},
                   {"trace-to-csv run/ --filter '(?i)matmul' --no-duplicates --format jsonl",
                    "The distinct matrix multiplications, as JSON Lines."},
                   {"trace-to-csv capture.json ops/ --csv --group --no-duplicates",
                    "A file for each operation, as ttnn-trace-viewer writes them."}},
      .common_options = {{"report", "The analysis to run"},
                         {"list-reports", "The reports of INPUT, and what each answers"},
                         {"steps", "Only these steps; 1: leaves out the first"},
                         {"filter", "Only the rows whose name matches"},
                         {"sort", "Sort the rows; with a minus, the largest first"},
                         {"top", "Only the first N rows"},
                         {"sql", "A SELECT over the reports"},
                         {"format", "table, csv, json, markdown, xlsx and more"}},
      .paragraphs =
          {"INPUT is a file, a directory, a zip or a tar of one, - for stdin, or @NAME for a run "
           "that "
           "trace-store keeps. Its format is recognised by content, and gzip, zstd, xz, bzip2 and "
           "UTF-16 are read as they are. A directory is one run: every trace below it, "
           "in natural name order.",
           "The output is CSV on stdout, unless OUTPUT, its extension or --format says "
           "otherwise. A trace is "
           "never overwritten, and an error leaves an existing OUTPUT as it was."},
      .groups = {cli::ReportSelection(Reports(), arguments.report, arguments.output), of_reports,
                 cli::RowSelection(arguments.output.rows), output, cli::InputOptions(arguments.run),
                 cli::StoreOptions(arguments.run.store)},
      .sections = sections};
}

void TakeOperands(const std::vector<std::string>& operands, cli::OutputChoice& output) {
  if (operands.empty())
    throw Error("give an INPUT: a file, a directory, or - for stdin (see --help)");
  if (operands.size() > (output.path ? 1 : 2)) {
    throw Error(
        fmt::format("there is one INPUT and one OUTPUT, but {} names were given (to read "
                    "several traces, give their directory)",
                    operands.size() + (output.path ? 1 : 0)));
  }
  if (operands.size() == 2) output.path = operands.back();
}

/// Some formats hold one report only: Chrome's the table `events`, whole, and those of
/// ttnn-trace-viewer the table `calls`.
const ReportKind& ChooseReport(const Run& run, Arguments& arguments) {
  const ReportKind* const chosen = arguments.report.kind;
  cli::OutputChoice& output = arguments.output;
  const std::string_view only = output.format != nullptr ? output.format->only_report : "";

  if (only == "calls") {
    if ((chosen != nullptr && chosen->name != only) || output.table.value_or("calls") != only) {
      throw Error(fmt::format(
          "--format {} holds only the table of the report 'calls' (use --format csv or json)",
          output.format->name));
    }
    return Reports().Named(only);
  }
  if (only == "events" && (chosen == nullptr || chosen->output_resembles != "chrome")) {
    if ((chosen != nullptr && chosen->name != only) || !output.rows.columns.empty())
      throw Error("--format chrome holds only the report 'events', with all its columns");
    output.has_track_names = !output.is_grouped && !output.rows.top;
    return Reports().Named(only);
  }
  return chosen != nullptr ? *chosen : DefaultReport(run);
}

int Convert(Arguments& arguments, const std::vector<std::string>& operands, cli::Console& console) {
  if (arguments.report.lists_reports && (arguments.output.path || operands.size() > 1)) {
    throw Error("--list-reports prints to stdout, so it takes no OUTPUT");
  }
  if (arguments.report.lists_reports) return cli::ListReports(Reports(), operands, arguments.run);
  TakeOperands(operands, arguments.output);

  Diagnostics diagnostics;
  cli::ReportTo(console, arguments.run);
  const Run run = OpenRun(operands.front(), arguments.run, diagnostics);
  if (arguments.output.sql)
    return cli::RunQuery(run, arguments.report.options, arguments.output, diagnostics, console);

  const ReportKind& kind = ChooseReport(run, arguments);
  return cli::RunReport({Reports(), kind, {.runs = {run}}, arguments.report.options, diagnostics},
                        arguments.output, diagnostics, console);
}

}  // namespace
}  // namespace tracekit

int main(int argc, char** argv) {
  tracekit::Arguments arguments;
  return tracekit::cli::RunTool(
      argc, argv, [&] { return WithListing(Define(arguments), arguments.report); },
      [&](const auto& operands, auto& console) {
        return tracekit::Convert(arguments, operands, console);
      });
}
