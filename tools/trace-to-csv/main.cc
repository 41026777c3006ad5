// trace-to-csv: any trace to a table.

#include <fmt/format.h>

#include "base/error.h"
#include "catalog/reports.h"
#include "catalog/run.h"
#include "cli/report_list.h"
#include "cli/run_report.h"
#include "cli/shared_options.h"
#include "cli/tool.h"
#include "cli/xla_options.h"

namespace tracekit {
namespace {

struct Arguments {
  RunOptions run;
  cli::ReportChoice report;
  cli::OutputChoice output;
  ReportOptions analysis;
};

cli::OptionGroup TtnnOptions(Arguments& arguments) {
  return {"TT-NN",
          {cli::FullArgumentsOption(arguments.analysis),
           {.name = "csv",
            .help = "The same as --format ttnn-csv.",
            .set = [&](const std::string&) { arguments.output.SetFormat("ttnn-csv"); }},
           cli::L1BanksOption(arguments.analysis.l1_banks)}};
}

cli::Command Define(Arguments& arguments) {
  arguments.output.is_csv_on_terminal = true;
  std::vector<cli::Section> sections = cli::ReferenceSections("a module is over --max-bytes");
  sections.insert(sections.begin(), cli::ReportsSection(ReportKinds()));
  cli::OptionGroup output = cli::OutputOptions(arguments.output);
  output.options.push_back(
      {.name = "group",
       .help = "Make OUTPUT a directory with a file for each name, or a workbook with a sheet for "
               "each.",
       .set = [&](const std::string&) { arguments.output.is_grouped = true; }});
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
      .paragraphs = {"INPUT is a file, a directory, - for stdin, or @NAME for a run that "
                     "trace-store keeps. Its format is recognised by content, and gzip and "
                     "UTF-16 are read as they are. A directory is one run: every trace below it, "
                     "in natural name order.",
                     "The output is CSV on stdout, unless OUTPUT, its extension or --format says "
                     "otherwise. A trace is "
                     "never overwritten, and an error leaves an existing OUTPUT as it was."},
      .groups = {cli::ReportSelection(ReportKinds(), arguments.report, arguments.output),
                 cli::TimeOptions(arguments.analysis),
                 cli::RowSelection(arguments.output.rows),
                 output,
                 cli::InputOptions(arguments.run),
                 cli::StoreOptions(arguments.run.store),
                 TtnnOptions(arguments),
                 {"NVTX", {cli::AnyThreadOption(arguments.analysis.takes_any_thread)}},
                 cli::ModuleOptions(arguments.analysis)},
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

/// ttnn-trace-viewer's two formats are the table `calls` in a layout of their own.
void AdaptToLegacyFormat(const OutputFormat& format, const ReportKind& kind, Arguments& arguments) {
  if (format.only_report != "calls") return;
  if (kind.name != "calls" || arguments.output.table.value_or("calls") != "calls") {
    throw Error(fmt::format(
        "--format {} holds only the table of the report 'calls' (use --format csv or json)",
        format.name));
  }
  arguments.analysis.is_legacy_layout = true;
  if (format.name == "ttnn-json") arguments.analysis.argument_style = ArgumentStyle::kProcessedJson;
}

/// Some formats hold one report only. Chrome's is the table `events`, whole.
const ReportKind& ChooseReport(const Run& run, Arguments& arguments) {
  const ReportKind* const chosen = arguments.report.kind;
  const cli::OutputChoice& output = arguments.output;
  const std::string_view only = output.format != nullptr ? output.format->only_report : "";
  if (only != "events" || (chosen != nullptr && chosen->imitates == "chrome")) {
    if (chosen != nullptr) return *chosen;
    return only == "calls" ? ReportNamed(only) : DefaultReport(run);
  }
  if ((chosen != nullptr && chosen->name != "events") || !output.rows.columns.empty()) {
    throw Error("--format chrome holds only the report 'events', with all its columns");
  }
  arguments.analysis.has_track_names = !output.is_grouped && !output.rows.top;
  return ReportNamed("events");
}

int Convert(Arguments& arguments, const std::vector<std::string>& operands, cli::Console& console) {
  if (arguments.report.lists_reports && (arguments.output.path || operands.size() > 1)) {
    throw Error("--list-reports prints to stdout, so it takes no OUTPUT");
  }
  if (arguments.report.lists_reports)
    return cli::ListReports(ReportKinds(), operands, arguments.run);
  TakeOperands(operands, arguments.output);

  Diagnostics diagnostics;
  cli::ReportTo(console, arguments.run);
  Run run = OpenRun(operands.front(), arguments.run, diagnostics);

  const ReportKind& kind = ChooseReport(run, arguments);
  cli::Destination destination = cli::DestinationFor(kind, run, arguments.output);
  AdaptToLegacyFormat(destination.format(), kind, arguments);
  return cli::RunReport(kind, run, arguments.analysis, destination, diagnostics, console);
}

}  // namespace
}  // namespace tracekit

int main(int argc, char** argv) {
  tracekit::Arguments arguments;
  return tracekit::cli::RunTool(
      argc, argv, [&] { return tracekit::Define(arguments); },
      [&](const auto& operands, auto& console) {
        return tracekit::Convert(arguments, operands, console);
      });
}
