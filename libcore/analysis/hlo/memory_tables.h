/// The tables of the report `memory_viewer`.
#pragma once

#include <memory>

#include "analysis/hlo/origins.h"
#include "analysis/hlo/reports.h"

namespace tracekit::hlo {

/// A heap, with the module that it points into.
struct MemoryView {
  static MemoryView Of(const ModulePointer& module, int64_t space, size_t threads);

  ModulePointer module;
  Heap heap;
  Origins origins;
};

/// The buffers at the peak that have one name.
struct BufferGroup {
  std::string name;
  int64_t buffers = 0;
  int64_t bytes = 0;
  int64_t unpadded_bytes = 0;
  const LiveBuffer* largest = nullptr;
};

/// Never empty: where the module has no such name, it says what the buffer is.
std::string KeyOf(const MemoryView& view, const LiveBuffer& live, BufferKey key);

/// The largest first.
std::vector<BufferGroup> GroupPeak(const MemoryView& view, BufferKey key);

Table BuffersTable(const std::shared_ptr<const MemoryView>& view, const MemoryOptions& options);
Table TimelineTable(const std::shared_ptr<const MemoryView>& view);
Table SpacesTable(const ModulePointer& module);

}  // namespace tracekit::hlo
