// HloModuleProto: its computations, and what refers to what.

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <limits>

#include "base/large_list.h"
#include "base/ordered_map.h"
#include "base/pipeline.h"
#include "base/thread.h"
#include "formats/hlo/hlo.h"
#include "formats/hlo/instructions.h"
#include "formats/hlo/parts.h"
#include "formats/hlo/text.h"
#include "io/protobuf.h"

namespace tracekit::hlo {
namespace {

/// What one thread takes at a time.
constexpr size_t kInstructionsPerBatch = 1024;

class ModuleDecoder {
 public:
  ModuleDecoder(Module& module, std::string_view message, size_t threads)
      : module_(module), message_(message), threads_(threads) {}

  /// Afterwards the instructions lack only their links.
  void DecodeInstructions() {
    for (ProtoFields field(message_); field.Next();) {
      if (field.number() == 3) encoded_.push_back({field.Bytes()});
      if (field.number() == 6) entry_id_ = field.Integer();
      if (field.number() == 7) schedule_ = field.Bytes();
      if (field.number() == 17) module_.frames = DecodeFrames(field.Bytes());
      if (field.number() == 22) payloads_.push_back(field.Bytes());
    }
    constexpr size_t kBytesOfSmallInstruction = 100;
    ReserveLarge(module_.instructions, message_.size() / kBytesOfSmallInstruction);
    instruction_ids_.reserve(module_.instructions.capacity());
    module_.computations.reserve(encoded_.size());

    InstructionContext context(module_, payloads_);
    std::vector<InstructionBatch> batches;
    RunPipeline(
        threads_, batches, [this](InstructionBatch& batch) { return Fill(batch); },
        [&context](InstructionBatch& batch) { batch.Decode(context); },
        [this](const InstructionBatch& batch) { Append(batch); });
  }

  /// Turns ids into positions. It changes no instruction, so another thread may read those.
  void Link() {
    computations_by_id_.reserve(encoded_.size());
    for (Index i = 0; i < encoded_.size(); ++i) computations_by_id_[encoded_[i].id] = i;
    const std::vector<std::string_view> schedules = SchedulesIn(schedule_);
    module_.links.resize(link_ids_.size());

    const std::vector<Index> bounds = BoundsOfGroups();
    const auto link_group = [&](size_t group) {
      IdsAndIndices by_id;
      for (Index i = bounds[group]; i < bounds[group + 1]; ++i)
        LinkComputation(i, schedules[i], by_id);
      return group;
    };
    OrderedMap(bounds.size() - 1, threads_, link_group, [](size_t /*group*/) {});

    module_.entry = ComputationWithId(entry_id_, message_);
    heights_.resize(encoded_.size());
    for (Index i = 0; i < encoded_.size(); ++i) OrderAfterCallees(i, 0, encoded_[i].message);
  }

  const Integers& instruction_ids() const { return instruction_ids_; }
  const std::vector<std::string_view>& payloads() const { return payloads_; }

 private:
  using IdAndIndex = std::pair<int64_t, Index>;
  /// Sorted, and of one computation: a map of all would miss the cache.
  using IdsAndIndices = std::vector<IdAndIndex>;

  struct EncodedComputation {
    std::string_view message;
    int64_t id = 0;
    int64_t root_id = 0;
  };

  /// Lists the next instructions, and declares the computations that it passes on the way.
  bool Fill(InstructionBatch& batch) {
    std::vector<Computation>& computations = module_.computations;
    batch.instructions.clear();
    while (batch.instructions.size() < kInstructionsPerBatch) {
      if (!field_.Next()) {
        if (computations.size() == encoded_.size()) break;
        field_ = ProtoFields(encoded_[computations.size()].message);
        const Index first = computations.empty() ? 0 : computations.back().end;
        computations.push_back({.first = first, .end = first});
        continue;
      }
      const auto index = static_cast<Index>(computations.size() - 1);
      if (field_.number() == 1) computations[index].name = field_.Bytes();
      if (field_.number() == 5) encoded_[index].id = field_.Integer();
      if (field_.number() == 6) encoded_[index].root_id = field_.Integer();
      if (field_.number() != 2) continue;
      Instruction& instruction = batch.instructions.emplace_back();
      instruction.message = field_.Bytes();
      instruction.computation = index;
      ++computations[index].end;
      FetchAhead(instruction.message.data(), message_);
    }
    return !batch.instructions.empty();
  }

  void Append(const InstructionBatch& batch) {
    const auto first_link = static_cast<Index>(link_ids_.size());
    const auto lines_before = static_cast<Index>(module_.lines.size());
    if (batch.scoped_vmem.bytes > module_.scoped_vmem.bytes) {
      module_.scoped_vmem = batch.scoped_vmem;
      module_.scoped_vmem.instruction += static_cast<Index>(module_.instructions.size());
    }
    for (const Instruction& decoded : batch.instructions) {
      Instruction& instruction = module_.instructions.emplace_back(decoded);
      instruction.operands.first += first_link;
      instruction.callees.first += first_link;
      if (instruction.line != 0) instruction.line += lines_before;
    }
    instruction_ids_.insert(instruction_ids_.end(), batch.ids.begin(), batch.ids.end());
    for (const int64_t id : batch.link_ids) link_ids_.Append(id);
    module_.lines.insert(module_.lines.end(), batch.lines.begin(), batch.lines.end());
  }

  /// Cuts the computations into groups that are worth a thread. The last bound is their number.
  std::vector<Index> BoundsOfGroups() const {
    const std::vector<Computation>& computations = module_.computations;
    std::vector<Index> bounds = {0};
    for (Index i = 1; i < computations.size(); ++i) {
      if (computations[i].first - computations[bounds.back()].first > 8 * kInstructionsPerBatch)
        bounds.push_back(i);
    }
    bounds.push_back(static_cast<Index>(computations.size()));
    return bounds;
  }

  Index ComputationWithId(int64_t id, std::string_view user) const {
    if (const Index* const found = FindIn(computations_by_id_, id)) return *found;
    throw BadProtobuf(user, fmt::format("computation {} is used, but never defined", id));
  }

  void LinkComputation(Index index, std::string_view schedule, IdsAndIndices& by_id) {
    Computation& computation = module_.computations[index];
    const EncodedComputation& encoded = encoded_[index];
    by_id.clear();
    for (Index i = computation.first; i < computation.end; ++i)
      by_id.emplace_back(instruction_ids_[i], i);
    std::ranges::sort(by_id);
    if (const auto twin = std::ranges::adjacent_find(by_id, {}, &IdAndIndex::first);
        twin != by_id.end())
      throw BadProtobuf(encoded.message,
                        fmt::format("instruction {} is defined twice", twin->first));
    const auto instruction_with = [&](int64_t id, std::string_view user) {
      // XLA mostly numbers a computation's instructions without a gap.
      const uint64_t guess =
          by_id.empty() ? 0
                        : static_cast<uint64_t>(id) - static_cast<uint64_t>(by_id.front().first);
      if (guess < by_id.size() && by_id[guess].first == id) return by_id[guess].second;
      const auto found = std::ranges::lower_bound(by_id, id, {}, &IdAndIndex::first);
      if (found != by_id.end() && found->first == id) return found->second;
      throw BadProtobuf(
          user, fmt::format("instruction {} is used, but is not in '{}'", id, computation.name));
    };

    computation.root = instruction_with(encoded.root_id, encoded.message);
    for (const int64_t id : IntegersField(schedule, 1))
      computation.schedule.push_back(instruction_with(id, schedule));
    for (const Instruction& instruction : module_.InstructionsOf(computation)) {
      const auto& [operands, callees] = std::pair(instruction.operands, instruction.callees);
      for (Index i = operands.first; i < operands.first + operands.count; ++i)
        module_.links[i] = instruction_with(link_ids_[i], instruction.message);
      for (Index i = callees.first; i < callees.first + callees.count; ++i)
        module_.links[i] = ComputationWithId(link_ids_[i], instruction.message);
    }
  }

  /// By computation.
  std::vector<std::string_view> SchedulesIn(std::string_view message) const {
    std::vector<std::string_view> schedules(module_.computations.size());
    for (ProtoFields entry(message); entry.Next();) {
      if (entry.number() != 1) continue;
      schedules[ComputationWithId(IntegerField(entry.Bytes(), 1), entry.Bytes())] =
          BytesField(entry.Bytes(), 2);
    }
    return schedules;
  }

  /// Returns the longest chain of calls from the computation, itself included.
  int OrderAfterCallees(Index index, int depth, std::string_view outermost) {
    if (depth + heights_[index] > kMaxDepth)
      throw BadProtobuf(outermost,
                        "computations call each other in a circle, or deeper than the limit of " +
                            std::to_string(kMaxDepth) + " levels");
    if (heights_[index] > 0) return heights_[index];
    int height = 0;
    for (const Instruction& instruction : module_.InstructionsOf(module_.computations[index])) {
      for (const Index callee : module_[instruction.callees])
        height = std::max(height, OrderAfterCallees(callee, depth + 1, outermost));
    }
    module_.callees_first.push_back(index);
    return heights_[index] = height + 1;
  }

  Module& module_;
  std::string_view message_;
  size_t threads_;
  std::vector<EncodedComputation> encoded_;
  int64_t entry_id_ = 0;
  std::string_view schedule_;
  std::vector<std::string_view> payloads_;
  ProtoFields field_{""};  ///< In the last computation that was declared.

  Integers instruction_ids_;
  GrowingList<int64_t> link_ids_;  ///< Parallel to the module's `links`.
  IdMap<Index> computations_by_id_;
  std::vector<int> heights_;
};

void DecodeInto(Module& module, const EncodedModule& encoded, size_t threads) {
  if (encoded.module.size() + encoded.assignment.size() > std::numeric_limits<Index>::max())
    throw BadProtobuf(encoded.module, "the module is larger than XLA can write");
  std::future<LooseAssignment> loose =
      StartBeside(threads, [&encoded] { return DecodeAssignment(encoded.assignment); });
  ModuleDecoder decoder(module, encoded.module, threads);
  decoder.DecodeInstructions();
  std::future<BufferAssignment> assignment = StartBeside(
      threads, [&] { return TieToInstructions(loose.get(), module, decoder.instruction_ids()); });
  decoder.Link();
  module.attributes_of = [file = encoded.file,
                          payloads = decoder.payloads()](const Instruction& instruction) {
    return DecodeIn(*file, [&] { return DecodeAttributes(instruction, payloads); });
  };

  if (encoded.assignment.empty()) {
    module.why_no_assignment =
        "has no buffer assignment (XLA makes it last, so use the dump whose name ends in "
        "after_optimizations.hlo.pb)";
    return;
  }
  try {
    module.assignment = assignment.get();
  } catch (const BadProtobuf& fault) {
    if (!encoded.is_snapshot) throw;
    // TensorFlow 2.11 pairs the unoptimised module with the assignment of the optimised one.
    module.why_no_assignment = fmt::format(
        "is a snapshot with the buffer assignment of another module: {} (use the dump whose name "
        "ends in after_optimizations.hlo.pb)",
        fault.what());
  }
}

}  // namespace

ModulePointer Decode(const EncodedModule& encoded, std::string label, size_t threads) {
  const auto module = std::make_shared<Module>();
  module->name = encoded.name;
  module->label = std::move(label);
  module->file = encoded.file->name();
  if (encoded.is_text) {
    DecodeTextInto(*module, encoded);
  } else {
    DecodeIn(*encoded.file, [&] { DecodeInto(*module, encoded, threads); });
  }
  return module;
}

}  // namespace tracekit::hlo
