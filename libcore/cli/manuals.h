/// The texts that are generated from a Command.
#pragma once

#include <string>

#include "cli/command.h"

namespace tracekit::cli {

std::string HelpText(const Command& command);
/// For `-h`.
std::string ShortHelpText(const Command& command);
/// A term and its text, laid out as in the help.
std::string HelpEntry(const std::string& term, std::string_view text);

std::string ManPage(const Command& command);
std::string BashCompletion(const Command& command);
std::string ZshCompletion(const Command& command);
std::string FishCompletion(const Command& command);

}  // namespace tracekit::cli
