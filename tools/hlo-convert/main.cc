// hlo-convert: XProf's analyses of XLA modules and profiles.

#include <algorithm>

#include "cli/report_list.h"
#include "cli/run_report.h"
#include "cli/tool.h"
#include "reports/all.h"
#include "run/modules.h"
#include "run/open.h"

namespace tracekit {
namespace {

struct Arguments {
  RunOptions run;
  cli::ReportChoice report;
  cli::OutputChoice output;
};

const Catalog& OwnReports() {
  static const Catalog catalog = Reports().For({Content::kModules, Content::kProfile},
                                               {"events", "summary", "devices", "steps", "ranks"});
  return catalog;
}

cli::Command Define(Arguments& arguments) {
  std::vector<cli::Section> sections = cli::ReferenceSections("a module is over --max-bytes");
  const cli::OptionGroup of_reports = cli::OptionsOfKinds(OwnReports(), arguments.report.options);
  sections.insert(sections.begin(), cli::KindsSection(OwnReports(), of_reports));
  cli::OptionGroup reports = cli::ReportSelection(OwnReports(), arguments.report, arguments.output);
  Option tool = reports.options.front();
  tool.name = "tool";
  tool.help = "XProf's word for --report.";
  reports.options.insert(reports.options.begin() + 1, tool);
  return {
      .name = "hlo-convert",
      .purpose = "say why an XLA program runs out of memory, and where its time goes",
      .operands = "INPUT...",
      .examples = {{"hlo-convert step.hlo.pb", "The peak of memory, and the buffers alive at it."},
                   {"hlo-convert step.hlo.pb --by source", "The same by line of the source code."},
                   {"hlo-convert dump/ --max-bytes 16GiB",
                    "A CI gate: does each module of a dump fit the device?"},
                   {"hlo-convert step.hlo.pb --report instructions --sort -flops --top 10",
                    "The instructions with the most FLOPs."},
                   {"hlo-convert step.hlo.pb --report graph_viewer -o step.dot",
                    "The graph, for dot -Tsvg."},
                   {"hlo-convert logs/", "A profile's steps: does the device wait for input?"},
                   {"hlo-convert logs/ --tool hlo_stats --format xprof -o hlo_stats.json",
                    "Time by instruction, as XProf's JSON."}},
      .common_options = {{"report", "The analysis to run"},
                         {"list-reports", "The reports of INPUT, and what each answers"},
                         {"module", "The module to look at, of several"},
                         {"by", "How to add up the rows, such as by source"},
                         {"max-bytes", "Exit 1 if a peak is higher"},
                         {"top", "Only the first N rows"},
                         {"format", "table, csv, json, markdown, xlsx and more"},
                         {"output", "Write to a file"}},
      .paragraphs =
          {"INPUT is an HloProto, a bare module, a snapshot, an .xplane.pb profile, a directory of "
           "those, - for stdin, or @NAME for a stored run. The default report is overview_page for "
           "a profile, memory_viewer for "
           "one module, and modules for several.",
           "XLA writes modules with XLA_FLAGS='--xla_dump_to=DIR --xla_dump_hlo_as_proto'. "
           "Compiling is enough, so that works for a program that is too large to run."},
      .groups = {reports, of_reports, cli::RowSelection(arguments.output.rows),
                 cli::OutputOptions(arguments.output), cli::InputOptions(arguments.run),
                 cli::StoreOptions(arguments.run.store)},
      .sections = sections};
}

/// Without `--report`, it is the first likely one that suits the input, the output and the options.
const ReportKind& ChooseReport(const Run& run, const Arguments& arguments) {
  if (arguments.report.kind != nullptr) return *arguments.report.kind;
  const GivenOptions& given = arguments.report.options;
  const Catalog& reports = OwnReports();
  const auto accepts = [&](const ReportKind& kind) { return reports.Accepts(kind, given); };
  const ReportKind& overview = reports.Named("overview_page");
  const ReportKind& modules = reports.Named("modules");
  const ReportKind& memory = reports.Named("memory_viewer");
  const ReportKind& graph = reports.Named("graph_viewer");

  const OutputFormat* const format = arguments.output.NamedFormat();
  if (format != nullptr && (format->name == "dot" || format->name == "svg")) return graph;
  if (format != nullptr && format->only_report == "events") return reports.Named("events");
  if (overview.Supports(run) && (ValueGivenFor("host", given) || accepts(overview)))
    return overview;
  if (ValueGivenFor("steps", given) || ValueGivenFor("within", given))
    return reports.Named("summary");
  if (format != nullptr && format->name == kXprofFormat && accepts(memory)) return memory;
  if (!accepts(modules)) return accepts(memory) ? memory : graph;
  if (!accepts(memory) || !modules.Supports(run)) return modules;

  Diagnostics repeated_later;
  const bool has_one_module =
      ChooseModules(run, ValueGivenFor("module", given), repeated_later).size() == 1;
  return has_one_module ? memory : modules;
}

int Convert(Arguments& arguments, const std::vector<std::string>& operands, cli::Console& console) {
  if (arguments.report.lists_reports)
    return cli::ListReports(OwnReports(), operands, arguments.run);
  if (operands.empty())
    throw Error("give an INPUT: a module, a profile, or a directory of those (see --help)");
  cli::ReportTo(console, arguments.run);
  Diagnostics diagnostics;
  const Run run = OpenRun(operands, arguments.run, diagnostics);
  if (arguments.output.sql)
    return cli::RunQuery(run, arguments.report.options, arguments.output, diagnostics, console);
  const ReportKind& kind = ChooseReport(run, arguments);
  return cli::RunReport(
      {OwnReports(), kind, {.runs = {run}}, arguments.report.options, diagnostics},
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
