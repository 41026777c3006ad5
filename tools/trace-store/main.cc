// trace-store: keep runs in SQLite, and query them.

#include <fmt/format.h>

#include "base/suggest.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/tool.h"
#include "model/option_values.h"
#include "reports/shared_options.h"
#include "verbs.h"

namespace tracekit::trace_store {
namespace {

constexpr size_t kAny = SIZE_MAX;

struct Action {
  cli::Verb verb;
  size_t least_operands;
  size_t most_operands;
  void (*run)(const Arguments&, Operands, cli::Console&);
};

std::vector<Action> Actions() {
  return {
      {{"add", "INPUT [NAME]",
        "Store a run, and print its id. NAME defaults to the input's, and may repeat. The word add "
        "may be left out."},
       1,
       2,
       Add},
      {{"list", "", "List the runs, oldest first."}, 0, 0, List},
      {{"show", "RUN", "Show a run's tags, its files, and what was said when they were read."},
       1,
       1,
       Show},
      {{"rename", "RUN NAME", "Give a run another name."}, 2, 2, Rename},
      {{"delete", "RUN...", "Delete runs, and free their space."}, 1, kAny, Delete},
      {{"query", "SQL [INPUT...]",
        "Run a SELECT over the views runs, events, summaries, sources, csv_rows and parsers. SQL "
        "is the text, a file, or - for stdin. With INPUTs it runs over those, and needs no store."},
       1,
       kAny,
       Query},
      {{"history", "RUN_REGEX",
        "Follow one measure across the runs whose name matches, and say at which it shifted. "
        "--filter chooses the kernels or other names to measure."},
       1,
       1,
       History},
      {{"import", "FILE", "Add the uploads and parsers of ttnn-trace-viewer's traces.db."},
       1,
       1,
       Import},
      {{"merge", "STORE...",
        "Add the runs of other stores that this one lacks. The parts of a run become one run, and "
        "a missing part is an error."},
       1,
       kAny,
       Merge},
      {{"check", "", "Verify the store and every run in it, and print the schema's version."},
       0,
       0,
       Verify},
  };
}

Option PairOption(const std::string& name, std::string help,
                  std::map<std::string, std::string>& pairs) {
  const auto set = [name, &pairs](const std::string& pair) {
    const size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos || !IsUtf8(pair))
      throw Error(fmt::format("--{}: '{}' is not KEY=VALUE in UTF-8", name, pair));
    const std::string key = pair.substr(0, equals);
    if (!pairs.emplace(key, pair.substr(equals + 1)).second)
      throw Error(fmt::format("--{}: '{}' is given twice", name, key));
  };
  return {.name = name,
          .value_name = "KEY=VALUE",
          .help = std::move(help),
          .arity = Option::Arity::kRepeated,
          .set = set};
}

cli::OptionGroup For(std::vector<std::string> verbs, cli::OptionGroup group) {
  group.verbs = std::move(verbs);
  return group;
}

cli::OptionGroup HistoryOptions(diff::HistoryOptions& history) {
  return {"History",
          {{.name = "measure",
            .value_name = "COLUMN",
            .help = "A column of the report summary, such as count or p99_ns, or a total of work, "
                    "such as flops or peak_bytes. The default is "
                    "step_ns, the time a step.",
            .choices = diff::HistoryMeasures(),
            .set =
                [&](const std::string& name) {
                  ParseChoice("--measure", "measure", name, diff::HistoryMeasures());
                  history.measure = name;
                }},
           SideOption(history.side),
           {.name = "threshold",
            .value_name = "PERCENT",
            .help = "The least shift that counts; the default is 5%.",
            .set = [&](const std::string& text) {
              history.threshold = ParsePercent("--threshold", text);
            }}}};
}

cli::OptionGroup PartOfRunOptions(Arguments& arguments) {
  std::vector<Option> options = OptionsOfSelection(arguments.selection);
  for (Option& option : options) {
    option.set = [set = option.set, &arguments](const std::string& value) {
      set(value);
      arguments.has_selection = true;
    };
  }
  return {"Part of each run", options};
}

Option ShardOption(std::optional<store::Shard>& shard) {
  return {.name = "shard",
          .value_name = "I/N",
          .help =
              "Store only every Nth trace of a directory, starting at I, which counts from 0. "
              "merge joins the N parts.",
          .set = [&shard](const std::string& text) {
            shard = store::ParseShard(text);
            if (!shard)
              throw Error(fmt::format(
                  "--shard: '{}' is not I/N, with I from 0 to N - 1 and N up to a million", text));
          }};
}

Option PartialOption(bool& allows_missing_parts) {
  return {.name = "partial",
          .help = "A missing part is no error, because a later merge will bring it.",
          .set = [&](const std::string&) { allows_missing_parts = true; }};
}

std::vector<cli::OptionGroup> Options(Arguments& arguments) {
  const std::vector<std::string> with_tables = {"list", "show", "query", "history", "check"};
  return {
      cli::StoreOptions(arguments.run.store),
      For({"add"}, {"Tags",
                    {PairOption("tag", "Keep a fact with the run, such as its commit; repeatable.",
                                arguments.tags)}}),
      For({"add"}, {"Parts", {ShardOption(arguments.shard)}}),
      For({"merge"}, {"Merging", {PartialOption(arguments.allows_missing_parts)}}),
      For({"query"}, {"SQL",
                      {PairOption("param", "The text that :KEY stands for in the SQL; repeatable.",
                                  arguments.texts),
                       PairOption("number", "The same for a number.", arguments.numbers)}}),
      For({"add", "query", "import"}, cli::InputOptions(arguments.run)),
      For({"history"}, HistoryOptions(arguments.history)),
      For({"history"}, PartOfRunOptions(arguments)),
      For({"list", "show", "history", "check"}, {"Summary", {cli::GetOption(arguments.output)}}),
      For(with_tables, cli::RowSelection(arguments.output.rows)),
      For(with_tables, cli::OutputOptions(arguments.output)),
  };
}

cli::Command Define(Arguments& arguments) {
  cli::Command command{
      .name = "trace-store",
      .purpose = "keep runs in SQLite, and query them",
      .operands = "COMMAND [OPERANDS]",
      .examples = {{"trace-store add trace.json nightly --tag commit=4f2a9c1",
                    "Store a run. Every tool then reads it as @nightly."},
                   {"trace-store list", "The stored runs."},
                   {"trace-store show nightly",
                    "The newest run of that name; nightly~1 is the one before."},
                   {"trace-store query 'SELECT run, name, total_ns FROM summaries'",
                    "A question across all runs."},
                   {"trace-store query 'SELECT median(duration_ns) FROM events' trace.json",
                    "SQL straight on a trace."},
                   {"trace-store history nightly --filter gemm",
                    "When did those kernels get slower?"},
                   {"trace-store rename nightly release-1.4", "Keep it as a baseline."},
                   {"trace-store merge tracekit.db --db team.db",
                    "Copy its runs into another store."},
                   {"trace-store delete release-1.4", "Delete it."},
                   {"trace-store check", "Is everything whole?"},
                   {"trace-store import traces.db", "Come from ttnn-trace-viewer."}},
      .common_options = {{"db", "The store; the default is ./tracekit.db"},
                         {"tag", "With add: keep a fact with the run"},
                         {"filter", "Only the rows whose name matches"},
                         {"format", "table, csv, json, markdown, xlsx and more"},
                         {"output", "Write to a file"}},
      .paragraphs = {"A store is one SQLite file. A run is added whole or not at all, and any "
                     "number of jobs may add at once. Any report of a stored run equals that "
                     "report of its files.",
                     "INPUT is a file, a directory, - for stdin, or @RUN. RUN is a name, which "
                     "means the newest run of that name; NAME~1 for the one before; or an id."},
      .groups = Options(arguments),
      .sections = cli::ReferenceSections()};
  for (const Action& action : Actions()) command.verbs.push_back(action.verb);
  return command;
}

void RequireInput(const std::string& word, const std::vector<Action>& actions) {
  if (word == "-" || word.starts_with('@') || IdentityOf(word)) return;
  std::vector<std::string> verbs;
  verbs.reserve(actions.size());
  for (const Action& action : actions) verbs.push_back(action.verb.name);
  const std::optional<std::string> closest = ClosestChoice(word, verbs);
  throw Error(fmt::format("{}: is neither a command nor a file ({})", word,
                          closest ? fmt::format("did you mean {}?", *closest)
                                  : "the commands are " + Join(verbs, ", ")));
}

int Dispatch(Arguments& arguments, Operands operands, cli::Console& console) {
  if (operands.empty()) throw Error("give a command, such as add, list or query (see --help)");
  const std::vector<Action> actions = Actions();
  auto action = std::ranges::find(actions, operands.front(),
                                  [](const Action& known) { return known.verb.name; });
  if (action != actions.end()) {
    operands = operands.subspan(1);
  } else {
    RequireInput(operands.front(), actions);
    action = actions.begin();
  }
  if (operands.size() < action->least_operands || operands.size() > action->most_operands) {
    const cli::Verb& verb = action->verb;
    throw Error(fmt::format("{0} takes {1}, but got {2} (see trace-store {0} --help)", verb.name,
                            verb.operands.empty() ? "no operands" : verb.operands,
                            Counted(std::ssize(operands), "word")));
  }
  arguments.run.takes_any_csv = true;
  cli::ReportTo(console, arguments.run);
  action->run(arguments, operands, console);
  return cli::kExitSuccess;
}

}  // namespace
}  // namespace tracekit::trace_store

int main(int argc, char** argv) {
  using namespace tracekit::trace_store;
  Arguments arguments;
  return tracekit::cli::RunTool(
      argc, argv, [&] { return Define(arguments); },
      [&](const auto& operands, auto& console) { return Dispatch(arguments, operands, console); });
}
