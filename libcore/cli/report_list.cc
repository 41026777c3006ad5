#include "cli/report_list.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "cli/tool.h"
#include "cli/values.h"

namespace tracekit::cli {
namespace {

std::vector<std::string> AllTableNames(const std::vector<ReportKind>& kinds) {
  std::vector<std::string> names;
  for (const ReportKind& kind : kinds) {
    for (const std::string& table : kind.tables) {
      if (std::ranges::find(names, table) == names.end()) names.push_back(table);
    }
  }
  return names;
}

}  // namespace

OptionGroup ReportSelection(const std::vector<ReportKind>& kinds, ReportChoice& report,
                            OutputChoice& output) {
  std::vector<std::string> names;
  names.reserve(kinds.size());
  for (const ReportKind& kind : kinds) names.push_back(kind.name);
  return {"Report",
          {{.name = "report",
            .value_name = "NAME",
            .help = "The analysis to run; see the list below.",
            .choices = names,
            .set =
                [&, names](const std::string& name) {
                  report.kind = &kinds[ParseChoice("--report", "report", name, names)];
                }},
           {.name = "list-reports",
            .help = "Print the reports that the input supports.",
            .set = [&](const std::string&) { report.lists_reports = true; }},
           {.name = "table",
            .value_name = "NAME",
            .help = "The table of the report to write; the first is the default.",
            .choices = AllTableNames(kinds),
            .set = [&](const std::string& name) { output.table = name; }},
           GetOption(output)}};
}

Section ReportsSection(const std::vector<ReportKind>& kinds) {
  Section reports{"Reports"};
  for (const ReportKind& kind : kinds) {
    reports.entries.push_back({kind.name, kind.tables.size() <= 1
                                              ? kind.description
                                              : fmt::format("{} (tables: {})", kind.description,
                                                            Join(kind.tables, ", "))});
  }
  return reports;
}

int ListReports(const std::vector<ReportKind>& kinds, std::span<const std::string> inputs,
                const RunOptions& options) {
  Diagnostics of_no_interest;
  const std::optional<Run> run =
      inputs.empty() ? std::nullopt : std::optional(OpenRun(inputs, options, of_no_interest));
  std::string text;
  for (const ReportKind& kind : kinds) {
    if (run && !kind.Supports(*run)) continue;
    text += isatty(STDOUT_FILENO) != 0 ? fmt::format("{:21}{}\n", kind.name, kind.description)
                                       : kind.name + "\n";
  }
  PrintToStdout(text);
  return kExitSuccess;
}

}  // namespace tracekit::cli
