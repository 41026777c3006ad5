#include "cli/tool.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/diagnostic_codes.h"
#include "base/error.h"
#include "base/file.h"
#include "base/suggest.h"
#include "base/thread.h"
#include "cli/manuals.h"
#include "io/stop_request.h"
#include "io/temporary_path.h"

namespace tracekit::cli {
namespace {

/// A request to stop first removes the temporary files. This must run before any other thread
/// starts.
void TakeOverStopSignals() {
  sigset_t requests;
  sigemptyset(&requests);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&requests, number);  // nohup ignores SIGHUP.
  }
  pthread_sigmask(SIG_BLOCK, &requests, nullptr);
  StartThread([requests] {
    int number = 0;
    if (sigwait(&requests, &number) != 0) return;
    RequestStop();
    AbandonTemporaryPaths();
    pthread_sigmask(SIG_UNBLOCK, &requests, nullptr);
    std::raise(number);
  }).detach();
}

std::vector<std::string> ManualKinds() { return {"man", "bash", "zsh", "fish", "messages"}; }

std::string Manual(const Command& command, const std::string& kind) {
  if (kind == "man") return ManPage(command);
  if (kind == "bash") return BashCompletion(command);
  if (kind == "zsh") return ZshCompletion(command);
  if (kind == "fish") return FishCompletion(command);
  if (kind == "messages") return DiagnosticCodesPage();
  throw NoSuchChoice("--generate", "kind", kind, ManualKinds());
}

/// An option that asks for a text instead of a run puts it in `answer`.
OptionGroup GeneralOptions(const Command& command, Console& console, std::string& answer,
                           bool& wants_help) {
  return {
      "General",
      {{.name = "quiet",
        .letter = 'q',
        .help = "Print only errors and lost data on stderr.",
        .set = [&](const std::string&) { console.set_verbosity(Verbosity::kQuiet); }},
       {.name = "verbose",
        .letter = 'v',
        .help = "Name the skipped files, and print every warning.",
        .set = [&](const std::string&) { console.set_verbosity(Verbosity::kVerbose); }},
       {.name = "generate",
        .value_name = "KIND",
        .help = "Print the man page, a shell's completions, or the codes of the messages. KIND is "
                "man, bash, zsh, fish or messages.",
        .choices = ManualKinds(),
        .set = [&](const std::string& kind) { answer = Manual(command, kind); }},
       {.name = "version",
        .help = "Print the version.",
        .set =
            [&](const std::string&) {
              answer = fmt::format("{} (tracekit) {}\n", command.name, TRACEKIT_VERSION);
            }},
       {.name = "help",
        .letter = 'h',
        .help = "Print this help. -h prints only one screen of it.",
        .set = [&](const std::string&) { wants_help = true; }}}};
}

}  // namespace

void PrintToStdout(std::string_view text) { File::Duplicate(STDOUT_FILENO, "stdout").Write(text); }

int RunTool(int argc, char** argv, const std::function<Command()>& define,
            const ToolBody& body) noexcept {
  Command command = define();
  Console console(command.name);
  try {
    // A failed write then gives an error code rather than a signal.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);

    std::string answer;
    bool wants_help = false;
    command.groups.push_back(GeneralOptions(command, console, answer, wants_help));
    Diagnostics warnings;
    const std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
    const std::vector<std::string> operands = ParseArguments(command, words, warnings);
    if (wants_help) {
      const Verb* const verb = command.VerbIn(operands);
      const auto text_of = std::ranges::count(words, "--help") > 0 ? HelpText : ShortHelpText;
      answer = text_of(verb != nullptr ? command.Narrowed(*verb) : command);
    }
    if (!answer.empty()) {
      PrintToStdout(answer);
      return kExitSuccess;
    }

    TakeOverStopSignals();
    console.PrintLater(warnings);
    const int status = body(operands, console);
    console.Print({});
    return status;
  } catch (const ClosedPipe&) {
    return kExitSuccess;
  } catch (const std::bad_alloc&) {
    console.PrintError("out of memory");
  } catch (const std::exception& error) {
    console.PrintError(error.what());
  }
  return kExitError;
}

}  // namespace tracekit::cli
