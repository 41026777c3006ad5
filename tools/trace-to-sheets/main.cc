// trace-to-sheets: tables to Google Sheets.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.h"
#include "cli/destination.h"
#include "cli/report_list.h"
#include "cli/table_choice.h"
#include "cli/tool.h"
#include "io/mapped_file.h"
#include "io/process.h"
#include "reports/all.h"
#include "reports/query.h"
#include "run/csv_run.h"
#include "run/open.h"
#include "run/run_name.h"
#include "sheets/options.h"

namespace tracekit {
namespace {

struct Arguments {
  RunOptions run;
  cli::ReportChoice report;
  cli::OutputChoice output;
  sheets::Account account;
  sheets::Target target;
  bool opens_browser = true;
  bool is_dry_run = false;
};

cli::OptionGroup SpreadsheetOptions(Arguments& arguments) {
  return {
      "Spreadsheet",
      {{.name = "spreadsheet",
        .value_name = "ID|URL",
        .help = "Write into this spreadsheet. Tabs with the names of ours are replaced, and the "
                "others left alone.",
        .set =
            [&](const std::string& text) { arguments.target.id = sheets::SpreadsheetIdIn(text); }},
       {.name = "group",
        .help = "Make a tab for each operation or name.",
        .set = [&](const std::string&) { arguments.output.is_grouped = true; }},
       {.name = "dry-run",
        .help = "Check Google's limits and list the tabs, without credentials or any request.",
        .set = [&](const std::string&) { arguments.is_dry_run = true; }},
       {.name = "no-browser",
        .help = "Only print the address for signing in.",
        .set = [&](const std::string&) { arguments.opens_browser = false; }}}};
}

cli::Command Define(Arguments& arguments) {
  cli::OptionGroup reports = cli::ReportSelection(Reports(), arguments.report, arguments.output);
  std::erase_if(reports.options, [](const Option& option) { return option.name == "get"; });
  std::ranges::find(reports.options, "table", &Option::name)->help =
      "Send only this table of the report.";
  // Only what shapes a table has a place here: no gate, no further files, and no graph.
  cli::OptionGroup of_reports = cli::OptionsOfKinds(Reports(), arguments.report.options);
  GivenOptions unused;
  const std::vector<Option> of_tables = Reports().Where(&ReportKind::has_tables).Options(unused);
  std::erase_if(of_reports.options, [&of_tables](const Option& option) {
    return option.name == "max-bytes" || option.takes_path() ||
           std::ranges::count(of_tables, option.name, &Option::name) == 0;
  });

  return {.name = "trace-to-sheets",
          .purpose = "write tables to Google Sheets",
          .operands = "INPUT [TITLE]",
          .examples = {{"trace-to-sheets ops/ \"ResNet ops\"",
                        "A new spreadsheet, with a tab for each CSV file."},
                       {"trace-to-sheets capture.json --group --no-duplicates",
                        "A tab for each TT-NN operation."},
                       {"trace-to-sheets trace.json --report summary --spreadsheet \"$SHEET\"",
                        "From CI, into a spreadsheet that is shared with a service account."},
                       {"trace-to-sheets trace.json --dry-run", "Would it fit?"}},
          .common_options = {{"spreadsheet", "Write into this spreadsheet"},
                             {"report", "The analysis to run"},
                             {"group", "A tab for each name"},
                             {"sql", "A SELECT over the reports"},
                             {"dry-run", "Only list the tabs"}},
          .paragraphs = {"INPUT is a CSV file, a directory of them, or any trace that trace-to-csv "
                         "reads; each table of "
                         "its report becomes a tab. Measurements are sent as numbers, and all else "
                         "as text that is "
                         "never run as a formula. It prints the spreadsheet's link.",
                         "The first use opens a browser to sign in, and saves the token in "
                         "~/.config/tracekit/google-token.json. sheets.md in the manual says how "
                         "to get credentials."},
          .groups = {SpreadsheetOptions(arguments),
                     {"Google Sheets", sheets::AccountOptions(arguments.account)},
                     reports,
                     of_reports,
                     cli::RowSelection(arguments.output.rows),
                     cli::InputOptions(arguments.run),
                     cli::StoreOptions(arguments.run.store)},
          .sections = {
              cli::KindsSection(Reports(), of_reports),
              {"Exit status",
               {{"0", "all rows were written"}, {"2", "an error, which says what was written"}}},
              {"Environment",
               {{"GOOGLE_APPLICATION_CREDENTIALS", "the credentials"},
                {"XDG_CONFIG_HOME", "takes the place of ~/.config"},
                {"BROWSER", "the program for signing in; the default is xdg-open"},
                {"https_proxy", "a proxy"}}}}};
}

std::vector<Table> TablesToSend(Report report, const cli::OutputChoice& output) {
  if (report.tables.empty())
    throw Error(
        fmt::format("the report '{}' is no table (choose another with --report)", report.name));
  cli::KeepChosenRows(report, output, true);
  return std::move(report.tables);
}

Report PlanOf(std::span<const sheets::Tab> tabs) {
  RowBuffer rows;
  for (const sheets::Tab& tab : tabs)
    rows.Append(std::to_array<Cell>({tab.title, tab.data_rows, tab.columns, tab.grid().cells()}));
  return {
      .name = "tabs",
      .headline = fmt::format("it would write {}, with {} of a spreadsheet's {} cells",
                              Counted(std::ssize(tabs), "tab"), CellsOf(tabs), sheets::kMostCells),
      .tables = {{.name = "tabs",
                  .columns = {{"tab"},
                              {"rows", Unit::kNumber},
                              {"columns", Unit::kNumber},
                              {"cells", Unit::kNumber}},
                  .name_column = "tab",
                  .rows = RowsOf(std::move(rows))}}};
}

void TakeOperands(const std::vector<std::string>& operands, sheets::Target& target) {
  if (operands.empty() || operands.size() > 2)
    throw Error(
        "give one INPUT, and perhaps a TITLE (for several files, give their directory; see "
        "--help)");
  if (operands.size() == 2 && target.id)
    throw Error("a TITLE names a new spreadsheet, so it does not go with --spreadsheet");
  target.title = operands.size() == 2 ? operands.back() : DefaultRunName(operands.front());
  if (target.title.empty()) throw Error("the title is empty (is a shell variable unset?)");
  std::error_code error;
  if (operands.size() == 1) return;
  if (target.title.find("://") != std::string::npos)
    throw Error(target.title +
                ": is a link, but stands where the TITLE goes (pass it with --spreadsheet)");
  const bool is_other_directory = std::filesystem::is_directory(target.title, error) &&
                                  IdentityOf(target.title) != IdentityOf(operands.front());
  if (std::filesystem::is_regular_file(target.title, error) || is_other_directory)
    throw Error(
        target.title +
        ": exists, but stands where the TITLE goes (there is one INPUT, which may be a directory)");
}

Report Compute(const Run& run, const Arguments& arguments, Diagnostics& diagnostics) {
  if (arguments.output.sql)
    return QueryReports(run, *arguments.output.sql, arguments.report.options, diagnostics);
  const ReportKind& kind =
      arguments.report.kind != nullptr ? *arguments.report.kind : DefaultReport(run);
  ReportTask task(Reports(), kind, {.runs = {run}}, arguments.report.options, diagnostics);
  return task.Compute({.tables = cli::WantedTablesOf(task, arguments.output, true)}, diagnostics);
}

int Send(Arguments& arguments, const std::vector<std::string>& operands, cli::Console& console) {
  if (arguments.report.lists_reports)
    return cli::ListReports(
        Reports(), std::span(operands).first(std::min<size_t>(operands.size(), 1)), arguments.run);
  TakeOperands(operands, arguments.target);
  Diagnostics diagnostics;
  cli::ReportTo(console, arguments.run);
  const bool is_unasked = arguments.report.kind == nullptr && arguments.run.from == nullptr;
  const Run run = is_unasked ? OpenCsvOrRun(operands.front(), arguments.run, diagnostics)
                             : OpenRun(operands.front(), arguments.run, diagnostics);

  const std::vector<sheets::Tab> tabs = sheets::TabsOf(
      TablesToSend(Compute(run, arguments, diagnostics), arguments.output), diagnostics);
  RequireMappedFilesUnchanged();
  if (arguments.is_dry_run) {
    cli::Destination({}, {}).Deliver(PlanOf(tabs), diagnostics, console);
    return cli::kExitSuccess;
  }

  console.StopProgress();
  console.Print(diagnostics);
  const sheets::User user{
      .tell = [&console](const std::string& line) { console.PrintHeadline(line); },
      .ask_to_sign_in =
          [&](const std::string& url) {
            console.PrintRequest("to sign in, open " + url);
            if (arguments.opens_browser) OpenInBrowser(url);
          }};
  cli::PrintToStdout(Publish(tabs, arguments.target, arguments.account, user) + "\n");
  return cli::kExitSuccess;
}

}  // namespace
}  // namespace tracekit

int main(int argc, char** argv) {
  tracekit::Arguments arguments;
  return tracekit::cli::RunTool(
      argc, argv, [&] { return WithListing(Define(arguments), arguments.report); },
      [&](const auto& operands, auto& console) {
        return tracekit::Send(arguments, operands, console);
      });
}
