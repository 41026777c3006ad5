// BufferAssignmentProto: the buffers, the allocations that hold them, and the heap's traces.

#include <fmt/format.h>

#include <unordered_map>

#include "base/large_list.h"
#include "formats/hlo/parts.h"
#include "io/protobuf.h"

namespace tracekit::hlo {
namespace {

int64_t SizeIn(const ProtoFields& field, std::string_view message) {
  if (field.Integer() < 0) throw BadProtobuf(message, "a size is negative");
  if (field.Integer() > kMaxBufferBytes)
    throw BadProtobuf(message, "a size is over the limit of 1 PiB");
  return field.Integer();
}

class AssignmentDecoder {
 public:
  LooseAssignment Decode(std::string_view message) {
    size_t buffers = 0;
    for (ProtoFields field(message); field.Next();) buffers += field.number() == 1 ? 1U : 0U;
    ReserveLarge(assignment_.buffers, buffers);
    ReserveLarge(origins_, buffers);
    buffers_by_id_.reserve(buffers);
    for (ProtoFields field(message); field.Next();) {
      if (field.number() == 1) AddBuffer(field.Bytes());
    }
    for (ProtoFields field(message); field.Next();) {
      if (field.number() == 3) AddAllocation(field.Bytes());
      if (field.number() == 4) AddTrace(field.Bytes());
    }
    return {std::move(assignment_), std::move(origins_)};
  }

 private:
  void AddBuffer(std::string_view message) {
    Buffer buffer;
    std::string_view location;
    for (ProtoFields field(message); field.Next();) {
      if (field.number() == 1) buffer.id = field.Integer();
      if (field.number() == 2) buffer.bytes = SizeIn(field, message);
      if (field.number() == 3) location = field.Bytes();
      if (field.number() == 4) buffer.space = field.Integer();
    }
    LooseAssignment::Origin& origin = origins_.emplace_back(message);
    for (ProtoFields field(location); field.Next();) {
      if (field.number() == 2) origin.instruction_name = field.Bytes();
      if (field.number() == 3) field.AppendIntegers(buffer.shape_index);
      if (field.number() == 4) origin.instruction_id = field.Integer();
    }
    if (!buffers_by_id_.emplace(buffer.id, static_cast<Index>(assignment_.buffers.size())).second)
      throw BadProtobuf(message, fmt::format("buffer {} is defined twice", buffer.id));
    assignment_.buffers.push_back(std::move(buffer));
  }

  Index BufferWithId(int64_t id, std::string_view user) const {
    if (const Index* const found = FindIn(buffers_by_id_, id)) return *found;
    throw BadProtobuf(user, fmt::format("buffer {} is used, but never defined", id));
  }

  void AddAllocation(std::string_view message) {
    const auto position = static_cast<Index>(assignment_.allocations.size());
    Allocation& allocation = assignment_.allocations.emplace_back();
    for (ProtoFields field(message); field.Next();) {
      if (field.number() == 1) allocation.id = field.Integer();
      if (field.number() == 2) allocation.bytes = SizeIn(field, message);
      if (field.number() == 3) allocation.is_thread_local = field.Bool();
      if (field.number() == 5) allocation.is_parameter = field.Bool();
      if (field.number() == 7) allocation.is_output = field.Bool();
      if (field.number() == 8) allocation.space = field.Integer();
      if (field.number() == 11) allocation.is_tuple = field.Bool();
      if (field.number() == 12) allocation.is_constant = field.Bool();
      if (field.number() != 9) continue;
      const Index index = BufferWithId(IntegerField(field.Bytes(), 1), field.Bytes());
      allocation.buffers.push_back(index);
      assignment_.buffers[index].allocation = position;
      assignment_.buffers[index].offset = IntegerField(field.Bytes(), 2);
    }
  }

  HeapEvent DecodeEvent(std::string_view message) const {
    int64_t kind = 0;
    int64_t buffer = 0;
    int64_t shared_with = 0;
    for (ProtoFields field(message); field.Next();) {
      if (field.number() == 1) kind = field.Integer();
      if (field.number() == 2) buffer = field.Integer();
      if (field.number() == 5) shared_with = field.Integer();
    }
    if (kind < 0 || kind > static_cast<int64_t>(HeapEvent::Kind::kShare)) {
      throw BadProtobuf(message,
                        fmt::format("buffer {} has a heap event of an unknown kind", buffer));
    }
    HeapEvent event{static_cast<HeapEvent::Kind>(kind), BufferWithId(buffer, message)};
    if (event.kind == HeapEvent::Kind::kShare)
      event.shared_with = BufferWithId(shared_with, message);
    return event;
  }

  void AddTrace(std::string_view message) {
    HeapTrace& trace = assignment_.traces.emplace_back();
    for (ProtoFields field(message); field.Next();) {
      if (field.number() == 1) trace.push_back(DecodeEvent(field.Bytes()));
    }
  }

  BufferAssignment assignment_;
  std::vector<LooseAssignment::Origin> origins_;
  IdMap<Index> buffers_by_id_;
};

}  // namespace

LooseAssignment DecodeAssignment(std::string_view message) {
  return AssignmentDecoder().Decode(message);
}

BufferAssignment TieToInstructions(LooseAssignment loose, const Module& module,
                                   const Integers& instruction_ids) {
  // Few instructions have a buffer, so only those are put in a map.
  IdMap<std::optional<Index>> by_id;
  by_id.reserve(loose.origins.size());
  for (const LooseAssignment::Origin& origin : loose.origins) by_id[origin.instruction_id];
  for (Index i = 0; i < instruction_ids.size(); ++i) {
    if (const auto wanted = by_id.find(instruction_ids[i]); wanted != by_id.end())
      wanted.value() = i;
  }
  std::unordered_map<std::string_view, Index> by_name;
  const auto named = [&](std::string_view name) {
    if (by_name.empty()) {
      for (Index i = 0; i < module.instructions.size(); ++i)
        by_name.emplace(module.instructions[i].name, i);
    }
    const Index* const found = FindIn(by_name, name);
    return found != nullptr ? std::optional(*found) : std::nullopt;
  };
  for (size_t i = 0; i < loose.origins.size(); ++i) {
    const auto& [message, name, id] = loose.origins[i];
    Buffer& buffer = loose.assignment.buffers[i];
    const std::optional<Index> instruction = name.empty() ? by_id[id] : named(name);
    if (instruction) {
      buffer.instruction = *instruction;
      buffer.shape = module.instructions[*instruction].shape->At(buffer.shape_index);
    }
    if (buffer.shape != nullptr) continue;
    throw BadProtobuf(message,
                      fmt::format("buffer {} is of instruction {}, but the module has no such {}",
                                  buffer.id, name.empty() ? std::to_string(id) : std::string(name),
                                  instruction ? "part of it" : "instruction"));
  }
  return std::move(loose.assignment);
}

}  // namespace tracekit::hlo
