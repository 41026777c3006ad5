#include "cli/shared_options.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <limits>

#include "base/environment.h"
#include "base/text.h"
#include "cli/values.h"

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

StepRange ParseStepRange(const std::string& text) {
  const auto position = [&text](const std::string& part) -> std::optional<int64_t> {
    const std::optional<int64_t> number = ParseInteger(part);
    if (number || part.empty()) return number;
    throw Error(
        fmt::format("--steps: '{}' is not a range of positions such as 1:, 2:5 or :-1", text));
  };
  const size_t colon = text.find(':');
  if (colon != std::string::npos)
    return {position(text.substr(0, colon)), position(text.substr(colon + 1))};
  const std::optional<int64_t> only = position(text.empty() ? "?" : text);
  if (only == -1 || only == std::numeric_limits<int64_t>::max()) return {only, std::nullopt};
  return {only, only.value_or(0) + 1};
}

}  // namespace

Option ByOption(ReportOptions& options) {
  const std::vector<std::string> groupings = {"name", "short-name"};
  std::vector<std::string> keys = groupings;
  keys.insert(keys.end(), hlo::BufferKeyNames().begin(), hlo::BufferKeyNames().end());
  return {.name = "by",
          .value_name = "KEY",
          .help =
              "Group times by name or by short-name; that drops a kernel's template and call "
              "arguments, "
              "and a range's counters. Group a module's memory by buffer, source line, scope or "
              "opcode; user-source is the nearest line outside installed packages.",
          .choices = keys,
          .set = [&options, keys, first_of_memory = groupings.size()](const std::string& name) {
            const size_t key = ParseChoice("--by", "grouping", name, keys);
            if (key < first_of_memory) {
              options.grouping = static_cast<NameGrouping>(key);
            } else {
              options.memory.by = static_cast<hlo::BufferKey>(key - first_of_memory);
            }
          }};
}

Option StepsOption(SelectionOptions& selection) {
  return {.name = "steps",
          .value_name = "A:B",
          .help =
              "Cover only these steps. Positions count from 0 and B is excluded, so 1: skips a "
              "warm-up and :-1 the last step.",
          .set = [&](const std::string& text) { selection.steps = ParseStepRange(text); }};
}

Option WithinOption(SelectionOptions& selection) {
  return {.name = "within",
          .value_name = "NAME",
          .help =
              "Cover only what starts or is launched inside host ranges of this name, or from "
              "such a signpost to the next.",
          .set = [&](const std::string& name) { selection.within = name; }};
}

Option SideOption(std::optional<Side>& side) {
  const std::vector<std::string> sides = {"device", "host"};
  return {
      .name = "side",
      .value_name = "SIDE",
      .help = "Take device time, or the host's self time. The default is device, if there is any.",
      .choices = sides,
      .set = [&side, sides](const std::string& name) {
        side = SideNamed(sides[ParseChoice("--side", "side", name, sides)]);
      }};
}

Option AnyThreadOption(bool& takes_any_thread) {
  return {.name = "any-thread",
          .help =
              "Give an NVTX range the GPU work that any thread of its process launches meanwhile, "
              "as in PyTorch's backward pass.",
          .set = [&](const std::string&) { takes_any_thread = true; }};
}

Option FullArgumentsOption(ReportOptions& options) {
  return {.name = "full-arguments",
          .help =
              "Keep each argument's whole text; by default tensors, memory configs and type "
              "names are shortened.",
          .set = [&](const std::string&) { options.argument_style = ArgumentStyle::kFull; }};
}

Option L1BanksOption(std::optional<int64_t>& banks) {
  constexpr int64_t kMaxBanks = int64_t{CoreRange::kMaxSide} * CoreRange::kMaxSide;
  return {.name = "l1-banks",
          .value_name = "N",
          .help =
              "The chip's number of L1 banks; L1 per core needs it for captures of 2025 that "
              "have interleaved L1 buffers.",
          .set = [&](const std::string& count) {
            banks = ParseCount("--l1-banks", count, 1, kMaxBanks);
          }};
}

OptionGroup TimeOptions(ReportOptions& options) {
  return {"Selection and grouping",
          {StepsOption(options.selection), WithinOption(options.selection), ByOption(options)}};
}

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
      "Input",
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
  return {"Store",
          {{.name = "db",
            .value_name = "FILE",
            .help = "The store of runs; the default is $TRACEKIT_DB, else ./tracekit.db.",
            .set = [&](const std::string& path) { store.path = path; }}}};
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
  return {"Output",
          {{.name = "output",
            .letter = 'o',
            .value_name = "FILE",
            .help = "Write to FILE, which appears whole or not at all. A name that ends in .gz is "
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
