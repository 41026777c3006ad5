#include "cli/shared_options.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <limits>

#include "base/environment.h"
#include "base/text.h"
#include "formats/catalog.h"
#include "model/option_values.h"

namespace tracekit::cli {
namespace {

constexpr int64_t kMaxJobs = 1024;

/// More readers than this only add memory: the disk is the limit by then.
constexpr int kMaxDefaultJobs = 8;

size_t DefaultJobs() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return kMaxDefaultJobs;
  return static_cast<size_t>(std::clamp(CPU_COUNT(&allowed), 1, kMaxDefaultJobs));
}

std::vector<std::string> NameList(const std::string& text) {
  std::vector<std::string> names;
  for (const std::string& name : Split(text, ',')) names.emplace_back(Trim(name));
  return names;
}

}  // namespace

void OutputChoice::SetFormat(std::string_view name) {
  const OutputFormat& chosen = OutputFormatNamed(name);
  if (format != nullptr && format != &chosen) {
    throw Error(
        fmt::format("the formats {} and {} were both asked for (choose one)", format->name, name));
  }
  format = &chosen;
}

const OutputFormat* OutputChoice::NamedFormat() const {
  return format != nullptr ? format : OutputFormatOfPath(path.value_or("-"));
}

OptionGroup InputOptions(RunOptions& run) {
  run.jobs = DefaultJobs();
  return {
      std::string(kInputGroup),
      {{.name = "from",
        .value_name = "FORMAT",
        .help =
            "Read the input as this format; in a directory, read only the files of this format.",
        .choices = ReadableFormatNames(),
        .set = [&](const std::string& name) { run.from = &InputFormatNamed(name); }},
       {.name = "salvage",
        .help = "Keep what is readable of a damaged file, and say what was lost.",
        .set = [&](const std::string&) { run.salvage = true; }},
       {.name = "jobs",
        .letter = 'j',
        .value_name = "N",
        .help = "Read with up to N threads. The default is one for each CPU, up to 8. The output "
                "does not depend on it.",
        .set = [&](const std::string& count) {
          run.jobs = static_cast<size_t>(ParseCount("--jobs", count, 1, kMaxJobs));
        }}}};
}

OptionGroup StoreOptions(StoreChoice& store) {
  store.path = Environment("TRACEKIT_DB", "tracekit.db");
  return {std::string(kStoreGroup),
          {{.name = "db",
            .value_name = "FILE",
            .help = "The store of runs; the default is $TRACEKIT_DB, else ./tracekit.db.",
            .set = [&](const std::string& path) {
              store.path = path;
              store.is_named = true;
            }}}};
}

void ReportTo(Console& console, RunOptions& run) {
  run.progress = &console.StartProgress();
  run.store.on_long_wait = [&console](const std::string& path) {
    console.PrintNotice(path + ": waiting for another process that is using it");
  };
}

Option GetOption(OutputChoice& output) {
  return {.name = "get",
          .value_name = "KEY",
          .help = "Print one exact value of the summary, and nothing else.",
          .set = [&](const std::string& key) { output.summary_key = key; }};
}

Option SqlOption(std::string_view tables, OutputChoice& output) {
  return {.name = "sql",
          .value_name = "QUERY",
          .help = fmt::format("Write the result of one SELECT in place of the table. {}", tables),
          .set = [&](const std::string& query) { output.sql = query; }};
}

OptionGroup RowSelection(RowOptions& rows) {
  return {
      "Rows, in the order in which these apply",
      {{.name = "filter",
        .value_name = "REGEX",
        .help = "Keep the rows whose name matches; the syntax is RE2's, so (?i) ignores case.",
        .set =
            [&](const std::string& pattern) { rows.filter = CompileFilter("--filter", pattern); }},
       {.name = "sort",
        .value_name = "[-]COLUMN",
        .help = "Sort by a column, descending with a minus; more columns may follow, after commas.",
        .set = [&](const std::string& names) { rows.sort = NameList(names); }},
       {.name = "columns",
        .value_name = "A,B",
        .help = "Write only these columns, in this order.",
        .set = [&](const std::string& names) { rows.columns = NameList(names); }},
       {.name = "no-duplicates",
        .help = "Keep the first of rows that are equal but for their source.",
        .set = [&](const std::string&) { rows.has_no_duplicates = true; }},
       {.name = "top",
        .value_name = "N",
        .help = "Keep the first N rows.",
        .set = [&](const std::string& count) {
          rows.top = ParseCount("--top", count, 0, std::numeric_limits<int64_t>::max());
        }}}};
}

OptionGroup OutputOptions(OutputChoice& output) {
  return {
      "Output",
      {{.name = "output",
        .letter = 'o',
        .value_name = "FILE",
        .help =
            "Write to FILE, which appears whole or not at all. A name that ends in .gz or .zst is "
            "compressed.",
        .set = [&](const std::string& path) { output.path = path; }},
       {.name = "format",
        .value_name = "FORMAT",
        .help = "The output format; the default follows from the output's extension.",
        .choices = OutputFormatNames(),
        .set = [&](const std::string& name) { output.SetFormat(name); }},
       {.name = "no-formula-guard",
        .help = "Put no apostrophe before CSV and TSV cells that a spreadsheet would run.",
        .set = [&](const std::string&) { output.has_formula_guard = false; }}}};
}

std::vector<Section> ReferenceSections(const std::string& status_1) {
  Section statuses{
      "Exit status",
      {{"0", "success"}, {"2", "an error; an existing output file is left as it was"}}};
  if (!status_1.empty()) statuses.entries.insert(statuses.entries.begin() + 1, {"1", status_1});
  Section inputs{"Input formats"};
  for (const InputFormat* const format : ReadableFormats()) {
    inputs.entries.push_back({std::string(format->name), std::string(format->description)});
  }
  Section outputs{"Output formats"};
  for (const OutputFormat& format : OutputFormats()) {
    outputs.entries.push_back({std::string(format.name), std::string(format.description)});
  }
  return {inputs,
          outputs,
          statuses,
          {"Environment",
           {{"TRACEKIT_DB", "the store, unless --db names another"},
            {"NO_COLOR", "if set and not empty, tables have no colour"},
            {"COLUMNS", "the width of a table, in place of the terminal's"},
            {"TMPDIR", "where large tables and piped databases are held; the default is /tmp"}}}};
}

}  // namespace tracekit::cli
