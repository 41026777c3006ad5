#include "analysis/hlo/memory_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/sort.h"
#include "base/text.h"
#include "base/thread.h"
#include "model/parallel_rows.h"

namespace tracekit::hlo {
namespace {

using ViewPointer = std::shared_ptr<const MemoryView>;

Cell ShareOfPeak(int64_t bytes, const Heap& heap) {
  if (heap.peak.bytes == 0) return {};
  return 100 * static_cast<double>(bytes) / static_cast<double>(heap.peak.bytes);
}

/// Thousands of buffers share a few shapes.
using ShapeTexts = std::unordered_map<const Shape*, std::string>;

void VisitBuffer(const MemoryView& view, const LiveBuffer& live, ShapeTexts& shapes,
                 const RowVisitor& visit) {
  const Module& module = *view.module;
  const Buffer* const buffer = live.buffer;
  const Instruction origin =
      buffer != nullptr ? module.instructions[buffer->instruction] : Instruction();
  const std::string source =
      buffer != nullptr ? view.origins.SourceOf(buffer->instruction).Label() : "";
  const std::string scope =
      buffer != nullptr ? view.origins.ScopeOf(buffer->instruction).Label() : "";
  const std::string user_source =
      buffer != nullptr ? view.origins.UserSourceOf(buffer->instruction).Label() : "";
  std::string& shape = shapes[buffer != nullptr ? buffer->shape : nullptr];
  if (buffer != nullptr && shape.empty()) shape = buffer->shape->Text();
  visit(std::to_array<Cell>(
      {KeyOf(view, live, BufferKey::kBuffer), live.bytes, ShareOfPeak(live.bytes, view.heap),
       AbsentIfEmpty(source), AbsentIfEmpty(shape), live.group(), AbsentIfEmpty(scope),
       live.bytes - live.unpadded_bytes, live.unpadded_bytes, AbsentIfEmpty(origin.opcode),
       buffer != nullptr ? Cell(buffer->id) : Cell(), live.span ? Cell(live.span->start) : Cell(),
       live.span ? Cell(live.span->limit) : Cell(), AbsentIfEmpty(user_source)}));
}

void VisitBuffers(const MemoryView& view, const MemoryOptions& options, const RowVisitor& visit) {
  const int64_t small_bytes = options.small_buffer_bytes.value_or(0);
  BufferGroup small{.name = fmt::format("small (<{} bytes)", small_bytes)};
  std::vector<const LiveBuffer*> listed;
  for (const LiveBuffer& live : view.heap.at_peak) {
    if (live.bytes >= small_bytes) {
      listed.push_back(&live);
    } else {
      small.bytes += live.bytes;
      small.unpadded_bytes += live.unpadded_bytes;
    }
  }
  std::ranges::stable_sort(listed, std::greater(), &LiveBuffer::bytes);
  const auto make_rows = [&](size_t first, size_t end, const RowVisitor& add) {
    ShapeTexts shapes;
    for (size_t i = first; i < end; ++i) VisitBuffer(view, *listed[i], shapes, add);
  };
  VisitRowsMadeInParallel(listed.size(), options.threads, make_rows, visit);
  if (small.bytes == 0) return;
  visit(std::to_array<Cell>({small.name, small.bytes, ShareOfPeak(small.bytes, view.heap), Cell(),
                             Cell(), Cell(), Cell(), small.bytes - small.unpadded_bytes,
                             small.unpadded_bytes}));
}

Table GroupsTable(const ViewPointer& view, BufferKey key) {
  const std::string name = ReplaceAll(BufferKeyNames()[static_cast<size_t>(key)], "-", "_");
  const auto rows = [view, key](const RowVisitor& visit) {
    for (const BufferGroup& group : GroupPeak(*view, key)) {
      visit(std::to_array<Cell>({group.name, group.bytes, ShareOfPeak(group.bytes, view->heap),
                                 group.buffers, KeyOf(*view, *group.largest, BufferKey::kBuffer),
                                 group.bytes - group.unpadded_bytes, group.unpadded_bytes}));
    }
  };
  return {.name = "buffers",
          .columns = {{name, Unit::kPath},
                      {"size_bytes", Unit::kBytes},
                      {.name = "percent", .unit = Unit::kPercent, .has_bar = true},
                      {"buffers", Unit::kNumber},
                      {.name = "largest", .is_minor = true},
                      {.name = "padding_bytes", .unit = Unit::kBytes, .is_minor = true},
                      {"unpadded_bytes", Unit::kBytes}},
          .name_column = name,
          .is_ranked = true,
          .first_detail_column = "unpadded_bytes",
          .rows = rows};
}

}  // namespace

MemoryView MemoryView::Of(const ModulePointer& module, int64_t space, size_t threads) {
  std::future<Origins> origins = StartBeside(threads, [&module] { return Origins(*module); });
  return {module, ReplayHeap(*module, space), origins.get()};
}

const std::vector<std::string>& BufferKeyNames() {
  static const std::vector<std::string> names = {"buffer", "source", "scope", "opcode",
                                                 "user-source"};
  return names;
}

std::string KeyOf(const MemoryView& view, const LiveBuffer& live, BufferKey key) {
  const Module& module = *view.module;
  if (live.buffer == nullptr) return fmt::format("(allocation {})", live.allocation->id);
  const Instruction& origin = module.instructions[live.buffer->instruction];
  if (key == BufferKey::kBuffer) return module.NameOf(*live.buffer);
  if (key == BufferKey::kOpcode) return std::string(origin.opcode);
  const Index index = live.buffer->instruction;
  std::string name;
  if (key == BufferKey::kScope) name = view.origins.ScopeOf(index).Label();
  if (key == BufferKey::kSource) name = view.origins.SourceOf(index).Label();
  if (key == BufferKey::kUserSource) name = view.origins.UserSourceOf(index).Label();
  return name.empty() ? fmt::format("({})", ToLower(live.group())) : name;
}

std::vector<BufferGroup> GroupPeak(const MemoryView& view, BufferKey key) {
  std::vector<BufferGroup> groups;
  std::unordered_map<std::string, size_t> positions;
  for (const LiveBuffer& live : view.heap.at_peak) {
    const auto [entry, is_new] = positions.emplace(KeyOf(view, live, key), groups.size());
    if (is_new) groups.push_back({.name = entry->first, .largest = &live});
    BufferGroup& group = groups[entry->second];
    ++group.buffers;
    group.bytes += live.bytes;
    group.unpadded_bytes += std::min(live.unpadded_bytes, live.bytes);
    if (live.bytes > group.largest->bytes) group.largest = &live;
  }
  SortList(groups, std::greater(), &BufferGroup::bytes);
  return groups;
}

Table BuffersTable(const ViewPointer& view, const MemoryOptions& options) {
  const BufferKey key = options.by.value_or(BufferKey::kBuffer);
  if (key != BufferKey::kBuffer) return GroupsTable(view, key);
  return {
      .name = "buffers",
      .columns = {{"name"},
                  {"size_bytes", Unit::kBytes},
                  {.name = "percent", .unit = Unit::kPercent, .has_bar = true, .is_minor = true},
                  {"source", Unit::kPath},
                  {"shape"},
                  {.name = "group", .is_minor = true},
                  {.name = "scope", .unit = Unit::kPath, .is_minor = true},
                  {.name = "padding_bytes", .unit = Unit::kBytes, .is_minor = true},
                  {"unpadded_bytes", Unit::kBytes},
                  {"opcode"},
                  {"id", Unit::kNumber},
                  {"allocated_at", Unit::kNumber},
                  {"freed_at", Unit::kNumber},
                  {"user_source", Unit::kPath}},
      .name_column = "name",
      .is_ranked = true,
      .first_detail_column = "unpadded_bytes",
      .rows = [view, options](const RowVisitor& visit) { VisitBuffers(*view, options, visit); }};
}

Table TimelineTable(const ViewPointer& view) {
  const auto rows = [view](const RowVisitor& visit) {
    constexpr auto kKinds = std::to_array<std::string_view>({"allocate", "free", "share"});
    const auto& [module, heap, origins] = *view;
    if (!module->assignment) return;
    for (size_t i = 0; i < heap.timeline.size(); ++i) {
      std::vector<Cell> row = {static_cast<int64_t>(i), heap.timeline[i].bytes,
                               heap.timeline[i].unpadded_bytes};
      std::string name;
      std::string source;
      if (i < heap.events.size()) {
        const Buffer& buffer = module->assignment->buffers[heap.events[i].buffer];
        name = module->NameOf(buffer);
        source = origins.SourceOf(buffer.instruction).Label();
        row.insert(row.end(), {kKinds[static_cast<size_t>(heap.events[i].kind)], name, buffer.bytes,
                               AbsentIfEmpty(source)});
      }
      visit(row);
    }
  };
  return {.name = "timeline",
          .columns = {{"position", Unit::kNumber},
                      {.name = "heap_bytes", .unit = Unit::kBytes, .has_bar = true},
                      {.name = "unpadded_bytes", .unit = Unit::kBytes, .is_minor = true},
                      {"next_event"},
                      {"name"},
                      {"size_bytes", Unit::kBytes},
                      {"source", Unit::kPath}},
          .name_column = "name",
          .rows = rows};
}

Table SpacesTable(const ModulePointer& module) {
  const auto rows = [module](const RowVisitor& visit) {
    for (const int64_t space : SpacesOf(*module)) {
      const Heap heap = ReplayHeap(*module, space);
      visit(std::to_array<Cell>(
          {space, AbsentIfEmpty(SpaceName(space)), CellOrAbsent(heap.OfPeak(heap.peak.bytes)),
           CellOrAbsent(heap.OfPeak(heap.peak.unpadded_bytes)), heap.total_allocation_bytes,
           space == 1 ? Cell(module->scoped_vmem.bytes) : Cell()}));
    }
  };
  return {.name = "spaces",
          .columns = {{"space", Unit::kNumber},
                      {"name"},
                      {"peak_bytes", Unit::kBytes},
                      {"peak_unpadded_bytes", Unit::kBytes},
                      {"total_allocation_bytes", Unit::kBytes},
                      {"max_scoped_bytes", Unit::kBytes}},
          .name_column = "name",
          .rows = rows};
}

}  // namespace tracekit::hlo
