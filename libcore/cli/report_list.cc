#include "cli/report_list.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "cli/manuals.h"
#include "cli/tool.h"
#include "run/open.h"

namespace tracekit::cli {

Option KindOption(const Catalog& catalog, std::string help, const ReportKind*& kind) {
  return WithChoices({.name = catalog.noun(), .value_name = "NAME", .help = std::move(help)},
                     catalog.noun(), catalog.Names(),
                     [&](size_t choice) { kind = &catalog.kinds()[choice]; });
}

Option TableOption(const Catalog& catalog, OutputChoice& output) {
  std::vector<std::string> names;
  for (const ReportKind& kind : catalog.kinds()) {
    for (const std::string& table : kind.tables) {
      if (std::ranges::count(names, table) == 0) names.push_back(table);
    }
  }
  return {.name = "table",
          .value_name = "NAME",
          .help = "The table to write; the first is the default.",
          .choices = names,
          .set = [&](const std::string& name) { output.table = name; },
          .why_unused = [&output] { return output.sql ? "--sql names its own tables" : ""; }};
}

OptionGroup ReportSelection(const Catalog& catalog, ReportChoice& report, OutputChoice& output) {
  Option kind = KindOption(catalog, "The analysis to run; see the list below.", report.kind);
  kind.why_unused = [&output] { return output.sql ? "--sql names its own reports" : ""; };
  return {
      "Report",
      {kind,
       {.name = "list-reports",
        .help = "Print the reports that the input supports; on a terminal, also what each answers.",
        .set = [&](const std::string&) { report.lists_reports = true; }},
       TableOption(catalog, output),
       GetOption(output),
       SqlOption("Each report is a table of its own name, such as summary or critical_path, and "
                 "its other tables are REPORT_TABLE.",
                 output)}};
}

OptionGroup OptionsOfKinds(const Catalog& catalog, GivenOptions& given) {
  return {
      fmt::format("Options of the {0}s (the list of {0}s says which takes which)", catalog.noun()),
      catalog.Options(given)};
}

Section KindsSection(const Catalog& catalog, const OptionGroup& offered) {
  Section section{catalog.noun() == "mode" ? "Modes" : "Reports"};
  for (const ReportKind& kind : catalog.kinds()) {
    std::vector<std::string> options;
    for (const Option& option : kind.ListOptions()) {
      if (std::ranges::count(offered.options, option.name, &Option::name) > 0)
        options.push_back("--" + option.name);
    }

    std::vector<std::string> facts;
    if (kind.tables.size() > 1) facts.push_back("tables: " + Join(kind.tables, ", "));
    if (!options.empty()) facts.push_back("options: " + Join(options, ", "));
    section.entries.push_back(
        {kind.name, facts.empty() ? kind.description
                                  : fmt::format("{} ({})", kind.description, Join(facts, "; "))});
  }
  return section;
}

Command WithListing(Command command, const ReportChoice& report) {
  for (OptionGroup& group : command.groups) {
    if (group.title == kInputGroup || group.title == kStoreGroup) continue;
    for (Option& option : group.options) {
      if (option.name == "list-reports") continue;
      option.why_unused = [&report, otherwise = option.why_unused]() -> std::string {
        if (report.lists_reports) return "--list-reports makes no report";
        return otherwise ? otherwise() : "";
      };
    }
  }
  return command;
}

int ListReports(const Catalog& catalog, std::span<const std::string> inputs,
                const RunOptions& options) {
  Diagnostics of_no_interest;
  const std::optional<Run> run =
      inputs.empty() ? std::nullopt : std::optional(OpenRun(inputs, options, of_no_interest));
  const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  std::string text;
  for (const ReportKind& kind : catalog.kinds()) {
    if (run && !kind.Supports(*run)) continue;
    text += is_terminal ? HelpEntry(kind.name, kind.description) : kind.name + "\n";
  }
  PrintToStdout(text);
  return kExitSuccess;
}

}  // namespace tracekit::cli
