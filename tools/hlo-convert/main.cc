// hlo-convert: XProf's analyses of XLA modules and profiles.

#include <algorithm>

#include "catalog/module_reports.h"
#include "catalog/profile_reports.h"
#include "catalog/run_modules.h"
#include "cli/report_list.h"
#include "cli/run_report.h"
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

std::vector<ReportKind> OwnKinds() {
  std::vector<ReportKind> kinds = ModuleReportKinds();
  std::ranges::move(ProfileReportKinds(), std::back_inserter(kinds));
  for (const char* const name : {"events", "summary", "devices", "steps", "ranks"})
    kinds.push_back(ReportNamed(name));
  return kinds;
}

const std::vector<ReportKind>& Kinds() {
  static const std::vector<ReportKind> kinds = OwnKinds();
  return kinds;
}

cli::Command Define(Arguments& arguments) {
  std::vector<cli::Section> sections = cli::ReferenceSections("a module is over --max-bytes");
  sections.insert(sections.begin(), cli::ReportsSection(Kinds()));
  cli::OptionGroup reports = cli::ReportSelection(Kinds(), arguments.report, arguments.output);
  cli::Option tool = reports.options.front();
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
      .paragraphs =
          {"INPUT is an HloProto, a bare module, a snapshot, an .xplane.pb profile, a directory of "
           "those, - for stdin, or @NAME for a stored run. The default report is overview_page for "
           "a profile, memory_viewer for "
           "one module, and modules for several.",
           "XLA writes modules with XLA_FLAGS='--xla_dump_to=DIR --xla_dump_hlo_as_proto'. "
           "Compiling is enough, so that works for a program that is too large to run."},
      .groups = {reports, cli::ModuleOptions(arguments.analysis),
                 cli::TimeOptions(arguments.analysis), cli::RowSelection(arguments.output.rows),
                 cli::OutputOptions(arguments.output), cli::InputOptions(arguments.run),
                 cli::StoreOptions(arguments.run.store)},
      .sections = sections};
}

const ReportKind& ChooseReport(Run& run, const Arguments& arguments) {
  if (arguments.report.kind != nullptr) return *arguments.report.kind;
  const ReportOptions& options = arguments.analysis;
  const ReportKind& modules = ReportNamed("modules");
  const ReportKind& memory = ReportNamed("memory_viewer");
  const ReportKind& graph = ReportNamed("graph_viewer");
  const OutputFormat* const format = arguments.output.NamedFormat();
  const bool wants_picture = arguments.output.path.value_or("").ends_with(".svg");
  if (format != nullptr ? format->name == "dot" : wants_picture) return graph;
  if (format != nullptr && format->only_report == "events") return ReportNamed("events");
  const ReportKind& overview = ReportNamed("overview_page");
  if (overview.Supports(run) && (options.host || overview.Takes(options))) return overview;
  if (!options.selection.is_everything()) return ReportNamed("summary");
  if (format != nullptr && format->name == kXprofFormat && memory.Takes(options)) return memory;
  if (!modules.Takes(options)) return memory.Takes(options) ? memory : graph;
  if (!memory.Takes(options) || !modules.Supports(run)) return modules;
  Diagnostics repeated_later;
  return ChooseModules(run, options.module, repeated_later).size() == 1 ? memory : modules;
}

int Convert(Arguments& arguments, const std::vector<std::string>& operands, cli::Console& console) {
  if (arguments.report.lists_reports) return cli::ListReports(Kinds(), operands, arguments.run);
  if (operands.empty())
    throw Error("give an INPUT: a module, a profile, or a directory of those (see --help)");
  cli::ReportTo(console, arguments.run);
  Diagnostics diagnostics;
  Run run = OpenRun(operands, arguments.run, diagnostics);
  const ReportKind& kind = ChooseReport(run, arguments);
  cli::Destination destination = cli::DestinationFor(kind, run, arguments.output);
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
