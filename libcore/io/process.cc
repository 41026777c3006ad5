#include "io/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "base/environment.h"
#include "base/error.h"
#include "io/stop_request.h"

namespace tracekit {

namespace {

std::optional<pid_t> Spawn(std::vector<std::string> words, const File& log) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, log.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, log.descriptor(), STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;  // We block the requests to stop, and it must not inherit that.
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, arguments.front(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (failure == ENOENT) return std::nullopt;
  if (failure != 0) ThrowSystemError(words.front(), "run", failure);
  return child;
}

}  // namespace

std::optional<int> RunProgram(std::vector<std::string> words, const File& log) {
  const StopDelay until_it_has_ended;
  const std::optional<pid_t> child = Spawn(std::move(words), log);
  if (!child) return std::nullopt;
  int status = 0;
  while (waitpid(*child, &status, WNOHANG) == 0) {
    if (IsStopRequested()) kill(*child, SIGTERM);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return status;
}

void OpenInBrowser(const std::string& url) {
  // Without a desktop, xdg-open would start a text browser.
  if ((Environment("BROWSER") + Environment("DISPLAY") + Environment("WAYLAND_DISPLAY")).empty())
    return;
  const std::string program = Environment("BROWSER", "xdg-open");
  std::thread([program, url] {
    try {
      const File log = File::CreateScratch();
      std::optional<pid_t> child = Spawn({program, url}, log);
      if (!child) child = Spawn({"xdg-open", url}, log);
      if (child) waitpid(*child, nullptr, 0);
    } catch (const Error&) {
      return;  // The address has been printed.
    }
  }).detach();
}

}  // namespace tracekit
