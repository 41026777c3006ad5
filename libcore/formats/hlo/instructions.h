/// HloInstructionProto. Instructions are decoded in batches, on any thread, and still refer to each
/// other by their ids.
#pragma once

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <mutex>
#include <string_view>
#include <vector>

#include "model/hlo.h"

namespace tracekit::hlo {

/// What the decoders of one module share.
class InstructionContext {
 public:
  /// `payloads` are the module's backend configs. Its frames must be decoded already.
  InstructionContext(Module& module, const std::vector<std::string_view>& payloads)
      : module_(module), payloads_(payloads) {}

  /// A module of a million instructions has a few hundred distinct shapes.
  const Shape* InternShape(std::string_view message);

  size_t frame_count() const { return module_.frames.size(); }
  const std::vector<std::string_view>& payloads() const { return payloads_; }

 private:
  Module& module_;
  const std::vector<std::string_view>& payloads_;
  std::mutex shapes_mutex_;
  tsl::robin_map<std::string_view, const Shape*> shapes_;
};

/// Its links, lines and positions count from the start of the batch. It must be given a module's
/// batches in their order, though not all of them.
class InstructionBatch {
 public:
  /// The caller sets the `message` and the `computation` of each.
  std::vector<Instruction> instructions;

  /// Fills in the rest of the instructions, and the members below. Throws BadProtobuf.
  void Decode(InstructionContext& context);

  Integers ids;
  Integers link_ids;
  std::vector<SourceLine> lines;
  ScopedMemory scoped_vmem;

 private:
  void Decode(Index position, InstructionContext& context);
  void DecodeMetadata(std::string_view message, size_t frame_count, Instruction& instruction);
  void NoteScopedVmem(std::string_view backend_config, Index position);
  Links Link(const Integers& linked);

  tsl::robin_map<std::string_view, const Shape*> known_shapes_;
  tsl::robin_set<std::string_view> known_opcodes_;
  tsl::robin_set<const char*> seen_configs_;
  Integers operand_ids_;
  Integers callee_ids_;
};

}  // namespace tracekit::hlo
