#include "formats/hlo/instructions.h"

#include "formats/hlo/parts.h"
#include "io/protobuf.h"

namespace tracekit::hlo {

const Shape* InstructionContext::InternShape(std::string_view message) {
  const std::scoped_lock lock(shapes_mutex_);
  if (const Shape* const* const known = FindIn(shapes_, message)) return *known;
  const Shape* const shape = &module_.shapes.emplace_back(DecodeShape(message));
  shapes_.emplace(message, shape);
  return shape;
}

void InstructionBatch::Decode(InstructionContext& context) {
  ids.clear();
  link_ids.clear();
  lines.clear();
  scoped_vmem = {};
  for (Index position = 0; position < instructions.size(); ++position) Decode(position, context);
}

void InstructionBatch::Decode(Index position, InstructionContext& context) {
  Instruction& instruction = instructions[position];
  operand_ids_.clear();
  callee_ids_.clear();
  std::string_view shape;
  int64_t id = 0;
  for (ProtoFields field(instruction.message); field.Next();) {
    switch (field.number()) {
      case 1:
        instruction.name = field.Bytes();
        break;
      case 2:
        // Analyses compare every opcode. With few copies, those stay in the CPU's cache.
        instruction.opcode = *known_opcodes_.insert(field.Bytes()).first;
        break;
      case 3:
        shape = field.Bytes();
        break;
      case 7:
        DecodeMetadata(field.Bytes(), context.frame_count(), instruction);
        break;
      case 35:
        id = field.Integer();
        break;
      case 36:
        field.AppendIntegers(operand_ids_);
        break;
      case 38:
        field.AppendIntegers(callee_ids_);
        break;
      case 43:
        NoteScopedVmem(field.Bytes(), position);
        break;
      case 99:
        // Many instructions may share a config, and only the first of them can raise the most.
        if (const std::string_view config = PayloadOf(field.Bytes(), context.payloads());
            !config.empty() && seen_configs_.insert(config.data()).second)
          NoteScopedVmem(config, position);
        break;
      default:
        break;
    }
  }
  const Shape*& known = known_shapes_[shape];
  if (known == nullptr) known = context.InternShape(shape);
  instruction.shape = known;
  instruction.operands = Link(operand_ids_);
  instruction.callees = Link(callee_ids_);
  ids.push_back(id);
}

void InstructionBatch::DecodeMetadata(std::string_view message, size_t frame_count,
                                      Instruction& instruction) {
  SourceLine source;
  for (ProtoFields field(message); field.Next();) {
    if (field.number() == 2) instruction.scope = field.Bytes();
    if (field.number() == 3) source.file = field.Bytes();
    if (field.number() == 4) source.line = field.Integer();
    if (field.number() == 15 && static_cast<size_t>(field.Integer()) <= frame_count)
      instruction.frame = static_cast<Index>(field.Integer());
  }
  if (source.file.empty()) return;
  lines.push_back(source);
  instruction.line = static_cast<Index>(lines.size());
}

void InstructionBatch::NoteScopedVmem(std::string_view backend_config, Index position) {
  const int64_t bytes = ScopedVmemBytes(backend_config);
  if (bytes > scoped_vmem.bytes) scoped_vmem = {bytes, position};
}

Links InstructionBatch::Link(const Integers& linked) {
  const Links links{static_cast<Index>(link_ids.size()), static_cast<Index>(linked.size())};
  for (const int64_t id : linked) link_ids.push_back(id);
  return links;
}

}  // namespace tracekit::hlo
