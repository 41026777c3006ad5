/// A tool's command line, defined once. Parsing, `--help`, the man page and the completions all
/// come from it.
#pragma once

#include <string>
#include <vector>

#include "model/option.h"

namespace tracekit::cli {

struct OptionGroup {
  std::string title;
  std::vector<Option> options;
  std::vector<std::string> verbs;  ///< Those that it applies to. Empty for all.

  bool AppliesTo(const std::string& verb) const;
};

struct Definition {
  std::string term;
  std::string text;
};

struct Section {
  std::string title;
  std::vector<Definition> entries;
};

/// A first operand that says what to do.
struct Verb {
  std::string name;
  std::string operands;
  std::string help;
};

struct Command {
  std::string name;
  std::string purpose;   ///< One line, without a full stop.
  std::string operands;  ///< `INPUT [OUTPUT]`.

  std::vector<Verb> verbs;  ///< The first is meant where a command line names none.

  /// A command line and what it does. Tests run them all.
  std::vector<Definition> examples;

  /// For `-h`, which is one screen: the common options by name, each with a few words.
  std::vector<Definition> common_options;

  std::vector<std::string> paragraphs;
  std::vector<OptionGroup> groups;
  std::vector<Section> sections;

  std::vector<const Option*> AllOptions() const;
  std::vector<std::string> VerbNames() const;

  /// The verb that the first word names, or null.
  const Verb* VerbIn(const std::vector<std::string>& words) const;

  /// Only the examples and options of one verb.
  Command Narrowed(const Verb& verb) const;

  /// With the verbs that the group is for.
  std::string TitleOf(const OptionGroup& group) const;

  /// The verbs as a section of a manual.
  Section VerbsSection() const;
};

/// Calls the `set` of each option given, and returns the other words. An option that will have no
/// effect adds to `warnings`.
std::vector<std::string> ParseArguments(const Command& command, std::vector<std::string> words,
                                        Diagnostics& warnings);

}  // namespace tracekit::cli
