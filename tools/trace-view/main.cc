// trace-view: runs, comparisons and layers in a local page.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "cli/dump_options.h"
#include "cli/report_list.h"
#include "cli/shared_options.h"
#include "cli/tool.h"
#include "export_page.h"
#include "io/output_file.h"
#include "io/process.h"
#include "layer_subject.h"
#include "model/option_values.h"
#include "reports/layers_diff.h"
#include "run/output_guard.h"
#include "server.h"
#include "sheets/options.h"
#include "subjects.h"

namespace tracekit::view {
namespace {

struct Arguments {
  RunOptions run;
  ServerOptions server;
  LayerSettings layers;
  std::vector<std::string> layer_options;  ///< The names of those that were given.
  OptionTexts layer_texts;                 ///< The values of those that name no file.
  cli::NamedDumps named_dumps;
  sheets::Account account;
  std::vector<std::string> compared;
  const ReportKind* mode = nullptr;
  GivenOptions mode_options;
  std::optional<std::string> export_to;
  bool opens_browser = true;
};

cli::OptionGroup ViewerOptions(Arguments& arguments) {
  return {"Viewer",
          {{.name = "diff",
            .value_name = "BASE NEW",
            .help = "Start at the comparison of two runs, or of two dumps of layers.",
            .arity = Option::Arity::kList,
            .set = [&](const std::string& input) { arguments.compared.push_back(input); }},
           {.name = "export",
            .value_name = "FILE",
            .help = "Write one self-contained HTML page, and start no server.",
            .set = [&](const std::string& path) { arguments.export_to = path; }}}};
}

std::vector<Option> ListeningOptions(Arguments& arguments) {
  return {
      {.name = "port",
       .value_name = "N",
       .help = "Listen on this port, or on the next free one; 0 takes any. The default is 5000.",
       .set =
           [&](const std::string& text) {
             arguments.server.port = static_cast<int>(ParseCount("--port", text, 0, UINT16_MAX));
           }},
      {.name = "no-browser",
       .help = "Only print the address.",
       .set = [&](const std::string&) { arguments.opens_browser = false; }},
      {.name = "max-upload",
       .value_name = "SIZE",
       .help = "Refuse a larger upload; the default is 16GiB.",
       .set = [&](const std::string& text) {
         arguments.server.most_upload_bytes = ParseBytes("--max-upload", text);
       }}};
}

/// All of trace-diff's but `--fail-on`, since no verdict changes the exit status here.
cli::OptionGroup OptionsOfLayers(Arguments& arguments) {
  std::vector<Option> options = LayerOptions(arguments.layers);
  std::erase_if(options, [](const Option& option) { return option.name == "fail-on"; });
  for (Option& option : options) {
    option.set = [&arguments, plain = option](const std::string& value) {
      plain.set(value);
      arguments.layer_options.push_back(plain.name);
      if (plain.takes_path()) return;
      std::string& text = arguments.layer_texts[plain.name];
      if (plain.arity == Option::Arity::kRepeated) {
        AppendValue(text, value);
      } else {
        text = plain.takes_value() ? value : "1";
      }
    };
  }
  std::ranges::move(cli::DumpOptions(arguments.named_dumps), std::back_inserter(options));
  return {"Layers", options};
}

cli::OptionGroup OptionsOfDiff(Arguments& arguments) {
  std::vector<Option> options = RunComparisons().Options(arguments.mode_options);
  options.insert(options.begin(),
                 cli::KindOption(RunComparisons(), "What to compare first.", arguments.mode));
  return {"With --diff of two runs, as in trace-diff", options};
}

/// Has these options warn with `--export`.
std::vector<Option> ForServer(std::vector<Option> options, const Arguments& arguments) {
  for (Option& option : options) {
    option.why_unused = [&arguments] {
      return arguments.export_to ? "--export starts no server" : "";
    };
  }
  return options;
}

cli::Command Define(Arguments& arguments) {
  return {
      .name = "trace-view",
      .purpose = "show runs, comparisons and layer outputs in a local page",
      .operands = "[INPUT...]",
      .examples = {{"trace-view", "Browse the store, and upload traces to it."},
                   {"trace-view trace.json dump/", "Look at files without storing them."},
                   {"trace-view --diff @nightly new.json --export diff.html",
                    "A comparison as one page, to keep as a CI artefact."},
                   {"trace-view --traceRef float/ --traceTest int8/ --traceInfo artifacts/",
                    "Plot each layer's error, as TI's Layer Trace Inspector does."}},
      .common_options = {{"diff", "Start at a comparison"},
                         {"export", "Write one HTML page, and start no server"},
                         {"port", "The port; the default is 5000"},
                         {"no-browser", "Only print the address"},
                         {"db", "The store; the default is ./tracekit.db"}},
      .paragraphs =
          {"It prints the page's address as the first line of stdout, opens the browser, and "
           "serves until Ctrl-C. It listens only on 127.0.0.1, and the address holds a secret. "
           "To look at another machine's runs, forward the port with ssh -L.",
           "An INPUT is a file, a directory, - for stdin, or @NAME for a stored run."},
      .groups = {ViewerOptions(arguments),
                 {"Server", ForServer(ListeningOptions(arguments), arguments)},
                 OptionsOfDiff(arguments),
                 OptionsOfLayers(arguments),
                 {"Google Sheets", ForServer(sheets::AccountOptions(arguments.account), arguments)},
                 cli::InputOptions(arguments.run),
                 cli::StoreOptions(arguments.run.store)},
      .sections = {{"Exit status", {{"0", "the page was exported"}, {"2", "an error"}}},
                   {"Environment",
                    {{"TRACEKIT_DB", "the store"},
                     {"BROWSER", "the program that opens the page; the default is xdg-open"},
                     {"TMPDIR", "where uploads and exports wait"}}}}};
}

/// Moves the dumps out of `--diff` and the inputs, wherever the command line has them.
DumpChoice TakeDumps(Arguments& arguments, std::vector<std::string>& inputs) {
  DumpChoice dumps = arguments.layers.dumps;
  dumps.ref = arguments.named_dumps.ref.value_or("");
  dumps.test = arguments.named_dumps.test.value_or("");
  std::optional<std::string> shared = arguments.named_dumps.shared_folder;
  std::vector<std::string> paths;
  for (std::vector<std::string>* const given : {&arguments.compared, &inputs}) {
    if (!std::ranges::all_of(*given, HoldsLayerDumps)) continue;
    std::ranges::move(std::exchange(*given, {}), std::back_inserter(paths));
  }
  std::error_code error;
  if (paths.size() == 1 && dumps.ref.empty() && dumps.test.empty() && !shared &&
      std::filesystem::is_directory(paths.front(), error))
    shared = std::exchange(paths, {}).front();

  auto next = paths.begin();
  for (std::string* const side : {&dumps.ref, &dumps.test}) {
    if (side->empty()) *side = next != paths.end() ? *next++ : shared.value_or("");
  }
  if (next != paths.end())
    throw Error(*next + ": is a third dump of layers (name the folder that holds them all)");
  return dumps;
}

void ChooseMode(const Arguments& arguments, Workspace& workspace) {
  if (workspace.compared.empty())
    throw Error("the options of trace-diff need --diff with two runs");
  if (arguments.mode != nullptr) workspace.mode.name = arguments.mode->name;
  // The page takes an empty text for an option that is not set, so a flag gets a value.
  for (const auto& [name, value] : arguments.mode_options)
    workspace.mode.options[name] = value.empty() ? "1" : value;

  Diagnostics repeated_later;
  const Request sides = OpenSides(workspace, workspace.runs.Find(workspace.compared.front()),
                                  workspace.runs.Find(workspace.compared.back()), repeated_later);
  workspace.mode.name = ModesOf(sides, workspace.mode).front()->name;
}

void Export(Workspace& workspace, const std::string& path, cli::Console& console) {
  PageContents contents{
      .runs = workspace.named, .compared = workspace.compared, .mode = workspace.mode};
  if (!workspace.folders.empty())
    contents.dumps = ExportedDumps{.options = workspace.folders.options()};
  if (contents.runs.empty() && contents.compared.empty() && !contents.dumps)
    throw Error("--export needs an INPUT, --diff or layer dumps (a stored run is @NAME)");
  if (path.empty()) throw Error("the output's name is empty (is a shell variable unset?)");
  RequireSafeToWrite(path, "html", {});
  OutputFile file(path);
  Diagnostics diagnostics;
  file.Write(ExportPage(workspace, contents, diagnostics));
  file.Finish();
  file.Commit();
  console.Print(diagnostics);
}

int View(Arguments& arguments, std::vector<std::string> inputs, cli::Console& console) {
  std::vector<std::string>& compared = arguments.compared;
  if (compared.size() == 1) throw Error("--diff takes two runs, BASE and NEW");
  for (; compared.size() > 2; compared.pop_back()) inputs.insert(inputs.begin(), compared.back());
  if (std::ranges::count(inputs, "-") + std::ranges::count(compared, "-") > 1)
    throw Error("stdin can be read only once");

  Workspace workspace(arguments.run, TakeDumps(arguments, inputs));
  workspace.folders.set_options(arguments.layer_texts);
  for (const std::string& input : compared)
    workspace.compared.push_back(workspace.runs.AddInput(input));
  for (const std::string& input : inputs) workspace.named.push_back(workspace.runs.AddInput(input));
  if (arguments.mode != nullptr || !arguments.mode_options.empty())
    ChooseMode(arguments, workspace);
  if (workspace.folders.empty()) {
    for (const std::string& name : arguments.layer_options)
      console.PrintLater({UnusedOption(name, "no dumps of layers are given")});
  }
  if (arguments.export_to) {
    Export(workspace, *arguments.export_to, console);
    return cli::kExitSuccess;
  }

  workspace.most_upload_bytes = arguments.server.most_upload_bytes;
  workspace.runs.All();  // A file that is no store shows now.
  Routes routes(workspace, arguments.account);
  Serve(routes, arguments.server, [&](const std::string& url) {
    cli::PrintToStdout(url + "\n");
    console.PrintHeadline("serving until Ctrl-C");
    if (arguments.opens_browser) OpenInBrowser(url);
  });
  return cli::kExitSuccess;
}

}  // namespace
}  // namespace tracekit::view

int main(int argc, char** argv) {
  tracekit::view::Arguments arguments;
  return tracekit::cli::RunTool(
      argc, argv, [&] { return tracekit::view::Define(arguments); },
      [&](const auto& operands, auto& console) {
        return tracekit::view::View(arguments, operands, console);
      });
}
