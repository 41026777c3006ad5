/// Runs another program from the PATH, without a shell.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace tracekit {

/// Waits for it, and returns its status as waitpid() does. Nothing if there is no such program.
/// All that it prints goes to `log`. A request to stop is passed on to it.
std::optional<int> RunProgram(std::vector<std::string> words, const File& log);

/// Asks the desktop to open the address, and does not wait. Without a desktop it does nothing.
void OpenInBrowser(const std::string& url);

}  // namespace tracekit
