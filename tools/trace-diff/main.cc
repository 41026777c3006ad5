// trace-diff: what got slower, bigger or different between two runs; a CI gate.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "analysis/diff/verdict.h"
#include "base/text.h"
#include "cli/dump_options.h"
#include "cli/report_list.h"
#include "cli/run_report.h"
#include "cli/shared_options.h"
#include "cli/tool.h"
#include "model/option_values.h"
#include "reports/all.h"
#include "reports/layers_diff.h"
#include "reports/query.h"
#include "run/open.h"

namespace tracekit {
namespace {

using Inputs = diff::Sides<std::vector<std::string>>;

struct Arguments {
  RunOptions run;
  cli::OutputChoice output;
  const ReportKind* mode = nullptr;  ///< Null if it follows from the inputs.
  GivenOptions options;
  Inputs inputs;
  cli::NamedDumps dumps;
  std::optional<std::vector<Verdict>> fail_on;
  bool fails_on_plain_difference = false;
};

Option FailOnOption(Arguments& arguments) {
  std::vector<std::string> choices(kVerdictNames.begin(), kVerdictNames.end());
  choices.insert(choices.end(), {"none", "culprit"});
  const auto add = [&arguments, choices](const std::string& list) {
    std::vector<Verdict> verdicts = arguments.fail_on.value_or(std::vector<Verdict>());
    for (const std::string& name : Split(list, ',')) {
      const size_t choice = ParseChoice("--fail-on", "verdict", Trim(name), choices);
      if (choice < kVerdictNames.size()) verdicts.push_back(static_cast<Verdict>(choice));
      if (choices[choice] != "culprit") continue;
      // This is no verdict. It changes when the mode `tensors` gives these two.
      verdicts.insert(verdicts.end(), {Verdict::kDifferent, Verdict::kInconclusive});
      arguments.options.push_back({"fail-on", "culprit"});
    }
    arguments.fail_on = verdicts;
    const auto has = [&list](std::string_view word) {
      return list.find(word) != std::string::npos;
    };
    arguments.fails_on_plain_difference |= has("different") && !has("culprit");
    // Given on its own, `different` means the default gate, which `culprit` would turn off.
    if (arguments.fails_on_plain_difference && ValueGivenFor("fail-on", arguments.options))
      arguments.options.push_back({"fail-on", "different"});
  };
  return {.name = "fail-on",
          .value_name = "A,B",
          .help =
              "The verdicts that exit 1, or none; the default is regressed,different. With "
              "culprit, layer dumps fail if one layer is to blame, or if most have no partner. It "
              "may be given again.",
          .choices = choices,
          .arity = Option::Arity::kRepeated,
          .set = add};
}

cli::OptionGroup GateOptions(Arguments& arguments) {
  return {
      "Gate",
      {cli::KindOption(Comparisons(),
                       "What to compare; see the list below. The default follows from the inputs.",
                       arguments.mode),
       FailOnOption(arguments), cli::TableOption(Comparisons(), arguments.output),
       cli::GetOption(arguments.output),
       cli::SqlOption(
           "The mode's first table is diff, and its others are diff_TABLE. The verdict stays.",
           arguments.output)}};
}

cli::OptionGroup SideOptions(Arguments& arguments) {
  const auto repeats = [](std::string name, std::string help, std::vector<std::string>& inputs) {
    return Option{.name = std::move(name),
                  .value_name = "INPUT...",
                  .help = std::move(help),
                  .arity = Option::Arity::kList,
                  .set = [&inputs](const std::string& input) { inputs.push_back(input); }};
  };
  std::vector<Option> options = {
      repeats("base", "Repeats of BASE; time is then tested across runs.", arguments.inputs.base),
      repeats("new", "Repeats of NEW.", arguments.inputs.next)};
  std::ranges::move(cli::DumpOptions(arguments.dumps), std::back_inserter(options));
  return {"Other ways to name BASE and NEW", options};
}

cli::Command Define(Arguments& arguments) {
  std::vector<cli::Section> sections = cli::ReferenceSections("a verdict that --fail-on names");
  cli::OptionGroup of_modes = cli::OptionsOfKinds(Comparisons(), arguments.options);
  std::erase_if(of_modes.options, [](const Option& option) { return option.name == "fail-on"; });
  sections.insert(sections.begin(), cli::KindsSection(Comparisons(), of_modes));
  return {
      .name = "trace-diff",
      .purpose = "say what got slower, bigger or numerically wrong between two runs",
      .operands = "BASE NEW",
      .examples = {{"trace-diff base.json new.json",
                    "Did a step or a kernel get slower, and which?"},
                   {"trace-diff baseline.csv new.json --threshold 10% -o diff.xml",
                    "A gate against a saved --report baseline, with JUnit XML for the CI server."},
                   {"trace-diff @nightly new.json --steps 1: --format markdown",
                    "Against a stored run and without the warm-up step, for a pull request."},
                   {"trace-diff --side host --base base*.json --new new*.json",
                    "Host time is noisy, so it takes repeats."},
                   {"trace-diff capture.json capture2.json",
                    "Which TT-NN calls changed, and in which field?"},
                   {"trace-diff capture.json capture2.json --mode memory --max-bytes 12GiB",
                    "Did the peak grow, and is it within the budget?"},
                   {"trace-diff float/ int8/ --layer-info artifacts/ --fail-on culprit",
                    "Did one layer break the quantised model, and how?"}},
      .common_options = {{"mode", "Compare time, work, memory, calls or tensors"},
                         {"steps", "Only these steps; 1: leaves out the first"},
                         {"threshold", "The least change that counts"},
                         {"base", "Repeats of BASE"},
                         {"new", "Repeats of NEW"},
                         {"fail-on", "The verdicts that exit 1"},
                         {"format", "table, csv, json, markdown, xlsx and more"},
                         {"output", "Write to a file"}},
      .paragraphs =
          {"BASE and NEW are each a file, a directory, - for stdin, or @NAME for a stored "
           "run. The verdict is same, improved, regressed, different or inconclusive. "
           "Runs that cannot be compared are an error, never a pass.",
           "The time of a step decides first, and then the time of the kernels, together and by "
           "name. From one run a side, a change must be too large for noise: 20% in a step, the "
           "threshold in all kernels, and a doubling on the host. With repeats it must be "
           "significant. @NAME~1..3 stands for three stored runs."},
      .groups = {GateOptions(arguments), SideOptions(arguments), of_modes,
                 cli::RowSelection(arguments.output.rows), cli::OutputOptions(arguments.output),
                 cli::InputOptions(arguments.run), cli::StoreOptions(arguments.run.store)},
      .sections = sections};
}

/// `@nightly~3..5` stands for `@nightly~3`, `@nightly~4` and `@nightly~5`.
std::vector<std::string> WithRangesSpelledOut(const std::vector<std::string>& inputs) {
  constexpr int64_t kMostRuns = 1000;
  std::vector<std::string> spelled;
  for (const std::string& input : inputs) {
    const size_t tilde = input.rfind('~');
    const size_t dots = input.find("..", tilde);
    const bool may_be_range = input.starts_with('@') && dots != std::string::npos;
    const auto first =
        may_be_range ? ParseInteger(input.substr(tilde + 1, dots - tilde - 1)) : std::nullopt;
    const auto last = may_be_range ? ParseInteger(input.substr(dots + 2)) : std::nullopt;
    if (!first || !last) {
      spelled.push_back(input);
      continue;
    }
    if (*first < 0 || *last < *first || *last - *first >= kMostRuns)
      throw Error(
          fmt::format("{}: is not a range of up to {} runs, such as @NAME~1..3", input, kMostRuns));
    for (int64_t back = 0; back <= *last - *first; ++back)
      spelled.push_back(fmt::format("{}~{}", input.substr(0, tilde), *first + back));
  }
  return spelled;
}

void TakeOperands(const std::vector<std::string>& operands, Inputs& inputs) {
  if (inputs.base.empty() && inputs.next.empty()) {
    if (operands.size() != 2) {
      throw Error(fmt::format(
          "give two runs, BASE and NEW, not {} (see --help; repeats go after --base and --new)",
          operands.size()));
    }
    inputs = {{operands.front()}, {operands.back()}};
  } else if (inputs.base.empty() || inputs.next.empty() || !operands.empty()) {
    throw Error("--base and --new go together, and take the place of BASE and NEW");
  }
  inputs = {WithRangesSpelledOut(inputs.base), WithRangesSpelledOut(inputs.next)};
  if (std::ranges::count(inputs.base, "-") + std::ranges::count(inputs.next, "-") > 1)
    throw Error("stdin can be read only once");
}

bool IsPipe(const std::string& input) {
  std::error_code error;
  return input == "-" || std::filesystem::is_fifo(input, error);
}

/// Whether the input cannot tell us the mode: a pipe cannot be looked at twice, and a missing or
/// empty file has nothing to look at. The other side then decides.
bool MayBeOfAnyMode(const std::string& input) {
  std::error_code error;
  return IsPipe(input) || (!input.starts_with('@') && (!std::filesystem::exists(input, error) ||
                                                       std::filesystem::is_empty(input, error)));
}

/// If two pipes were taken for traces only because nothing told the mode, an error says so.
Run OpenSide(const std::string& input, const Arguments& arguments, Diagnostics& diagnostics) {
  try {
    return OpenRun(input, arguments.run, diagnostics);
  } catch (const Damage&) {
    throw;
  } catch (const Error& error) {
    if (arguments.mode != nullptr || !IsPipe(arguments.inputs.base.front()) ||
        !IsPipe(arguments.inputs.next.front()))
      throw;
    throw Error(fmt::format(
        "{}; two pipes are read as traces, so for layer dumps add --mode tensors", error.what()));
  }
}

/// An option of layer dumps does not make a file a dump. Any bytes can be read as floats, so only
/// `--dtype` and `--mode` do that.
void RequireDump(const std::string& input, const GivenOption& option, const Arguments& arguments) {
  if (IsPipe(input) || HoldsLayerDumps(input)) return;
  const std::string name = option.name == "fail-on" ? "fail-on culprit" : option.name;
  try {
    Diagnostics unused;
    OpenRun(input, arguments.run, unused);
  } catch (const Error&) {
    std::error_code error;
    if (ValueGivenFor("dtype", arguments.options) ||
        !std::filesystem::is_regular_file(input, error))
      return;
    throw Error(fmt::format(
        "{}: is no known kind of layer dump, which --{} needs (if it holds raw values, name their "
        "type, such as --dtype float32)",
        input, name));
  }
  throw Error(fmt::format("--{} is for layer dumps, but {} is a trace or a table", name, input));
}

bool IsOfLayers(const Arguments& arguments) {
  const ReportKind* const layers = &Comparisons().Named(kLayersMode);
  if (arguments.mode != nullptr && arguments.mode != layers && arguments.dumps.has_any()) {
    throw Error(fmt::format("--traceRef, --traceTest and --tracesFolder apply to --mode {}, not {}",
                            kLayersMode, arguments.mode->name));
  }
  if (arguments.mode != nullptr) return arguments.mode == layers;
  if (arguments.dumps.has_any()) return true;

  const std::string& base = arguments.inputs.base.front();
  const std::string& next = arguments.inputs.next.front();
  for (const GivenOption& option : arguments.options) {
    if (std::ranges::count(ModesChosenBy({option}), layers) == 0) continue;
    for (const std::string& input : {base, next}) RequireDump(input, option, arguments);
    return true;
  }
  return HoldsLayerDumps(base) ? MayBeOfAnyMode(next) || HoldsLayerDumps(next)
                               : MayBeOfAnyMode(base) && HoldsLayerDumps(next);
}

std::vector<Run> OpenRepeats(const std::vector<std::string>& inputs, bool is_of_layers,
                             const Arguments& arguments, Diagnostics& diagnostics) {
  std::vector<Run> runs;
  std::set<FileIdentity> files;
  for (const std::string& input : inputs) {
    const Run& run = runs.emplace_back(is_of_layers ? UnopenedRun(input, arguments.run)
                                                    : OpenSide(input, arguments, diagnostics));
    if (!is_of_layers && !run.stored && !files.insert(run.sources.front().input.identity()).second)
      throw Error(input + ": is given twice, which is no repeat");
  }
  return runs;
}

/// Marks the checks that fail the gate, and returns whether the verdict does.
bool ApplyGate(const Arguments& arguments, Report& report) {
  const std::vector<Verdict> failing =
      arguments.fail_on.value_or(std::vector{Verdict::kRegressed, Verdict::kDifferent});
  const Verdict verdict = report.checks.front().verdict;
  const bool fails = std::ranges::count(failing, verdict) > 0;
  for (Check& check : report.checks) check.fails = fails && check.verdict == verdict;
  return fails;
}

int Compare(Arguments& arguments, std::vector<std::string> operands, cli::Console& console) {
  const auto& [ref, test, shared_folder] = arguments.dumps;
  if (ref || shared_folder)
    operands.insert(operands.begin(), ref ? *ref : shared_folder.value_or(""));
  if (test || shared_folder) operands.push_back(test ? *test : shared_folder.value_or(""));
  TakeOperands(operands, arguments.inputs);
  cli::ReportTo(console, arguments.run);

  Diagnostics diagnostics;
  const bool is_of_layers = IsOfLayers(arguments);
  Request request;
  request.base_runs = OpenRepeats(arguments.inputs.base, is_of_layers, arguments, diagnostics);
  request.runs = OpenRepeats(arguments.inputs.next, is_of_layers, arguments, diagnostics);
  const ReportKind* mode = is_of_layers ? &Comparisons().Named(kLayersMode) : arguments.mode;
  if (mode == nullptr) mode = &DefaultComparison(request, arguments.options);

  ReportTask task(Comparisons(), *mode, std::move(request), arguments.options, diagnostics);
  cli::ReportOutput output(task, arguments.output);
  Report report = output.Compute(diagnostics);
  const bool fails = ApplyGate(arguments, report);
  if (arguments.output.sql)
    QueryComparison(report, task.plan().tables, *arguments.output.sql, diagnostics);
  output.Deliver(std::move(report), diagnostics, console);
  return fails ? cli::kExitDifference : cli::kExitSuccess;
}

}  // namespace
}  // namespace tracekit

int main(int argc, char** argv) {
  tracekit::Arguments arguments;
  return tracekit::cli::RunTool(
      argc, argv, [&] { return tracekit::Define(arguments); },
      [&](const auto& operands, auto& console) {
        return tracekit::Compare(arguments, operands, console);
      });
}
