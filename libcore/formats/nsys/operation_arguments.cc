#include "formats/nsys/operation_arguments.h"

#include <algorithm>
#include <array>

#include "base/json_writer.h"

namespace tracekit::nsys {
namespace {

constexpr auto kKernelColumns =
    std::to_array<std::string_view>({"deviceId", "contextId", "streamId", "registersPerThread",
                                     "staticSharedMemory", "dynamicSharedMemory", "gridX", "gridY",
                                     "gridZ", "blockX", "blockY", "blockZ", "graphNodeId"});
constexpr auto kCopyColumns =
    std::to_array<std::string_view>({"deviceId", "contextId", "streamId", "bytes", "srcKind",
                                     "dstKind", "srcDeviceId", "dstDeviceId", "graphNodeId"});
constexpr auto kMemsetColumns = std::to_array<std::string_view>(
    {"deviceId", "contextId", "streamId", "bytes", "memKind", "graphNodeId"});
constexpr auto kGraphColumns =
    std::to_array<std::string_view>({"deviceId", "contextId", "streamId", "graphId"});

/// Each function takes the row's next columns, and writes nothing if one of them is NULL.
class ArgumentWriter {
 public:
  ArgumentWriter(Row row, JsonWriter& json) : row_(row), json_(json) {}

  void Number(std::string_view key) {
    if (const std::optional<int64_t> number = Next()) json_.Key(key).Integer(*number);
  }

  void SumOfTwo(std::string_view key) {
    const std::optional<int64_t> first = Next();
    const std::optional<int64_t> second = Next();
    if (int64_t sum = 0; first && second && !__builtin_add_overflow(*first, *second, &sum))
      json_.Key(key).Integer(sum);
  }

  void Dimensions(std::string_view key) {
    const std::array sizes = {Next(), Next(), Next()};
    if (std::ranges::find(sizes, std::optional<int64_t>()) != sizes.end()) return;
    json_.Key(key).ArrayOf(
        sizes, [this](std::optional<int64_t> size) { json_.Integer(size.value_or(0)); });
  }

  void MemoryKind(std::string_view key) {
    // By the numbers in an export's table ENUM_CUDA_MEM_KIND.
    constexpr auto kKinds = std::to_array<std::string_view>(
        {"pageable", "pinned", "device", "array", "managed", "device static", "managed static"});
    const std::optional<int64_t> kind = Next();
    if (!kind) return;
    const auto position = static_cast<size_t>(*kind);
    json_.Key(key).String(position < kKinds.size() ? kKinds[position] : "unknown");
  }

 private:
  std::optional<int64_t> Next() { return IntegerIn(row_[column_++]); }

  Row row_;
  size_t column_ = 0;
  JsonWriter& json_;
};

/// In the order of the kind's columns, after those of the place.
void WriteDetails(nvtx::Operation::Kind kind, ArgumentWriter& write) {
  switch (kind) {
    case nvtx::Operation::Kind::kKernel:
      write.Number("registers per thread");
      write.SumOfTwo("shared memory");
      write.Dimensions("grid");
      write.Dimensions("block");
      break;
    case nvtx::Operation::Kind::kCopy:
      write.Number("bytes");
      write.MemoryKind("source memory");
      write.MemoryKind("destination memory");
      write.Number("fromDevice");
      write.Number("toDevice");
      break;
    case nvtx::Operation::Kind::kMemset:
      write.Number("bytes");
      write.MemoryKind("destination memory");
      break;
    case nvtx::Operation::Kind::kGraph:
      write.Number("graph id");
      return;
  }
  write.Number("graph node id");
}

}  // namespace

std::span<const std::string_view> ArgumentColumnsOf(nvtx::Operation::Kind kind) {
  const std::array<std::span<const std::string_view>, 4> by_kind = {kKernelColumns, kCopyColumns,
                                                                    kMemsetColumns, kGraphColumns};
  return by_kind[static_cast<size_t>(kind)];
}

std::string ArgumentsOf(nvtx::Operation::Kind kind, Row row) {
  std::string text;
  JsonWriter json(text);
  ArgumentWriter write(row, json);
  json.BeginObject();
  for (const std::string_view key : {"device", "context", "stream"}) write.Number(key);
  const size_t size_of_place = text.size();
  WriteDetails(kind, write);
  if (text.size() == size_of_place) return "";
  json.EndObject();
  return text;
}

}  // namespace tracekit::nsys
