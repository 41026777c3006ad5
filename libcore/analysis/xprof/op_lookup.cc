// OpTable::Resolve(): gives operations the category, text and costs of their instructions.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "analysis/hlo/cost.h"
#include "analysis/xprof/op_table.h"
#include "base/text.h"
#include "model/hlo_text.h"

namespace tracekit::xprof {
namespace {

/// `kLoop` makes a `loop fusion`.
std::string CategoryOf(const hlo::Instruction& instruction, const hlo::Attributes& attributes) {
  if (instruction.opcode == "copy" || instruction.opcode == "transpose" ||
      instruction.opcode == "reshape")
    return "data formatting";
  if (instruction.opcode != "fusion" || attributes.kind.empty())
    return std::string(instruction.opcode);
  return ToLower(attributes.kind.substr(1)) + " fusion";
}

void Describe(Op& op, const hlo::Module& module, const hlo::Instruction& instruction,
              const hlo::CostModel& costs) {
  const hlo::Attributes attributes = module.attributes_of(instruction);
  op.category = CategoryOf(instruction, attributes);
  op.expression = InstructionText(module, instruction);
  if (!instruction.scope.empty())
    op.framework_op = fmt::format("{}:{}", instruction.scope, attributes.op_type);
  op.deduplicated_name = attributes.deduplicated_name;
  op.source = module.SourceOf(instruction).Text();
  const hlo::Cost cost = costs.Of(instruction).value_or(hlo::Cost());
  const auto flops = static_cast<double>(cost.flops);
  const auto bytes = cost.are_bytes_known ? static_cast<double>(cost.bytes) : 0;
  op.each = {flops, flops, bytes, {bytes}, true};
}

/// The name that XLA gives the instruction's kernel.
std::string KernelNameOf(const hlo::Instruction& instruction) {
  std::string name(instruction.name);
  std::ranges::replace_if(name, std::not_fn(IsWordChar), '_');
  return name;
}

/// Gives each operation that is named by its kernel the name of its instruction, if exactly one
/// instruction fits.
void NameAfterInstructions(const std::vector<Op*>& ops, const hlo::Module& module) {
  std::unordered_map<std::string, std::vector<std::string_view>> candidates;
  for (const Op* const op : ops) {
    if (op->is_named_by_kernel) candidates.try_emplace(op->name);
  }
  if (candidates.empty()) return;

  const std::vector<hlo::Usage> usages = hlo::UsageOfComputations(module);
  for (const hlo::Instruction& instruction : module.instructions) {
    const hlo::Context context = usages[instruction.computation].context;
    if (context != hlo::Context::kEntry && context != hlo::Context::kCalled) continue;
    if (const auto found = candidates.find(KernelNameOf(instruction)); found != candidates.end())
      found->second.push_back(instruction.name);
  }
  for (Op* const op : ops) {
    if (!op->is_named_by_kernel || candidates[op->name].size() != 1) continue;
    op->name = candidates[op->name].front();
    op->is_named_by_kernel = false;
  }
}

/// An instruction may run both in a command buffer and outside. Its two operations become one, and
/// the other is left without occurrences.
std::unordered_map<std::string_view, Op*> JoinByInstruction(const std::vector<Op*>& ops) {
  std::unordered_map<std::string_view, Op*> by_instruction;
  for (Op* const op : ops) {
    if (op->is_named_by_kernel) continue;
    const auto [entry, is_new] = by_instruction.try_emplace(op->name, op);
    if (is_new) continue;
    entry->second->times += std::exchange(op->times, {});
    entry->second->uses_tensor_cores |= op->uses_tensor_cores;
  }
  return by_instruction;
}

/// The operations that get no costs, by the reason.
struct Uncosted {
  int64_t without_hlo = 0;
  int64_t without_instruction = 0;
  int64_t of_unknown_opcodes = 0;

  void Note(const Job& job) const {
    if (without_hlo > 0) {
      job.Say(
          Severity::kNote, "unresolved_ops",
          fmt::format("the profile lacks the HLO of {}, so those have no category, FLOPs or bytes",
                      Counted(without_hlo, "operation")));
    }
    if (without_instruction > 0) {
      job.Say(Severity::kNote, "unresolved_ops",
              fmt::format(
                  "the name does not tell the instruction of {} in command buffers, so those have "
                  "no category, FLOPs or bytes (add --xla_gpu_enable_command_buffer= to XLA_FLAGS)",
                  Counted(without_instruction, "kernel")));
    }
    if (of_unknown_opcodes > 0) {
      job.Say(Severity::kNote, "unknown_costs",
              fmt::format("the FLOPs and bytes leave out {} with an unknown opcode",
                          Counted(of_unknown_opcodes, "operation")));
    }
  }
};

void LookUpIn(const hlo::Module& module, const std::vector<Op*>& ops, Uncosted& uncosted) {
  NameAfterInstructions(ops, module);
  const std::unordered_map<std::string_view, Op*> by_instruction = JoinByInstruction(ops);
  const hlo::CostModel costs(module);
  for (const hlo::Instruction& instruction : module.instructions) {
    const auto op = by_instruction.find(instruction.name);
    if (op == by_instruction.end()) continue;
    Describe(*op->second, module, instruction, costs);
    if (!hlo::ArithmeticOf(instruction.opcode)) ++uncosted.of_unknown_opcodes;
  }
}

bool WasJoined(const Op& op) {
  return op.category.empty() && op.is_hlo && op.times.occurrences == 0;
}

}  // namespace

void OpTable::Resolve(const Job& job) {
  std::map<Program, std::vector<Op*>> by_program;
  for (Op& op : ops_) {
    if (op.is_hlo && op.category.empty()) by_program[op.program()].push_back(&op);
  }
  Uncosted uncosted;
  for (const auto& [program, ops] : by_program) {
    const hlo::ModulePointer module = job.module_of(program);
    if (module) LookUpIn(*module, ops, uncosted);
    for (Op* const op : ops) {
      if (!op->category.empty() || WasJoined(*op)) continue;
      op->category = "unknown";
      ++(module && op->is_named_by_kernel ? uncosted.without_instruction : uncosted.without_hlo);
    }
  }
  std::erase_if(ops_, WasJoined);
  uncosted.Note(job);
}

}  // namespace tracekit::xprof
