#include "model/hlo.h"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace tracekit::hlo {

std::string SourceLine::Text() const {
  return file.empty() ? "" : fmt::format(FMT_COMPILE("{}:{}"), file, line);
}

const Instruction* Module::Operand(const Instruction& instruction, size_t position) const {
  const std::span<const Index> operands = (*this)[instruction.operands];
  return position < operands.size() ? &instructions[operands[position]] : nullptr;
}

SourceLine Module::SourceOf(const Instruction& instruction) const {
  if (instruction.line != 0) return lines[instruction.line - 1];
  return instruction.frame != 0 ? frames[instruction.frame - 1].source : SourceLine();
}

std::string Module::StackOf(const Instruction& instruction) const {
  std::string stack;
  Index next = instruction.frame;
  for (size_t depth = 0; next != 0 && depth < frames.size(); ++depth) {
    const auto& [source, parent] = frames[next - 1];
    if (depth > 0) stack += '\n';
    fmt::format_to(std::back_inserter(stack), "{}:{}:{}", source.file, source.line, source.column);
    next = parent;
  }
  return stack;
}

std::string Module::NameOf(const Buffer& buffer) const {
  const std::string_view instruction = instructions[buffer.instruction].name;
  if (buffer.shape_index.empty()) return std::string(instruction);
  return fmt::format("{}{{{}}}", instruction, fmt::join(buffer.shape_index, ","));
}

std::string_view SpaceName(int64_t space) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"HBM", "VMEM", "sync flags", "CMEM", "SMEM", "host", "SparseCore"});
  return space >= 0 && space < std::ssize(kNames) ? kNames[static_cast<size_t>(space)] : "";
}

std::string SpaceList() {
  std::vector<std::string> spaces;
  for (int64_t space = 0; !SpaceName(space).empty(); ++space)
    spaces.push_back(fmt::format("{} {}", space, ShellWord(ToLower(SpaceName(space)))));
  return Join(spaces, ", ");
}

int64_t ParseSpace(std::string_view text) {
  for (int64_t space = 0; !SpaceName(space).empty(); ++space) {
    if (ToLower(text) == ToLower(SpaceName(space))) return space;
  }
  if (const std::optional<int64_t> number = ParseInteger(text); number && *number >= 0)
    return *number;
  throw Error(fmt::format(
      "--memory-space: '{}' is neither a number nor a name such as hbm, vmem or host", text));
}

}  // namespace tracekit::hlo
