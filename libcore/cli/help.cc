#include <fmt/format.h>

#include <ranges>

#include "base/text.h"
#include "base/utf8.h"
#include "cli/manuals.h"

namespace tracekit::cli {
namespace {

constexpr size_t kWidth = 80;
constexpr size_t kTextColumn = 26;

/// Continues `line` with the words of `text`, indenting any further lines by `indent`.
std::string Wrapped(const std::string& start, std::string_view text, size_t indent) {
  return start + Join(WrappedLines(text, kWidth - indent), "\n" + std::string(indent, ' ')) + "\n";
}

std::string SectionText(const Section& section) {
  std::string out = fmt::format("\n{}:\n", section.title);
  for (const Definition& entry : section.entries) out += HelpEntry(entry.term, entry.text);
  return out;
}

std::string Term(const Option& option) {
  const std::string letter = option.letter != '\0' ? fmt::format("-{},", option.letter) : "";
  return fmt::format("{:4}--{} {}", letter, option.name, option.value_name);
}

std::string Opening(const Command& command, size_t most_examples) {
  std::string out = fmt::format("{} - {}\n\nExamples:\n", command.name, command.purpose);
  for (const Definition& example : command.examples | std::views::take(most_examples))
    out += fmt::format("  {}\n{}", example.term, Wrapped("      ", example.text, 6));
  return out + fmt::format("\nUsage: {} [OPTIONS] {}\n", command.name, command.operands);
}

}  // namespace

std::string HelpEntry(const std::string& term, std::string_view text) {
  const std::string margin(kTextColumn, ' ');
  if (term.size() + 3 > kTextColumn) return "  " + term + "\n" + Wrapped(margin, text, kTextColumn);
  return Wrapped(fmt::format("  {:{}}", term, kTextColumn - 2), text, kTextColumn);
}

std::string ShortHelpText(const Command& command) {
  constexpr size_t kMostExamples = 3;
  std::string out = Opening(command, kMostExamples);
  if (!command.verbs.empty()) out += Wrapped("Commands: ", Join(command.VerbNames(), ", "), 10);
  out += "\nCommon options:\n";
  for (const Definition& common : command.common_options) {
    for (const Option* const option : command.AllOptions()) {
      if (option->name == common.term) out += HelpEntry(Term(*option), common.text);
    }
  }
  return out + HelpEntry("    --help", "Everything else");
}

std::string HelpText(const Command& command) {
  std::string out = Opening(command, command.examples.size());
  for (const std::string& paragraph : command.paragraphs) out += "\n" + Wrapped("", paragraph, 0);
  if (!command.verbs.empty()) out += SectionText(command.VerbsSection());
  for (const OptionGroup& group : command.groups) {
    out += fmt::format("\n{}:\n", command.TitleOf(group));
    for (const Option& option : group.options) out += HelpEntry(Term(option), option.help);
  }
  for (const Section& section : command.sections) out += SectionText(section);
  return out;
}

}  // namespace tracekit::cli
