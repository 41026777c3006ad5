/// The reports of XLA modules.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/hlo/heap.h"
#include "base/diagnostics.h"
#include "model/hlo.h"
#include "model/report.h"

namespace tracekit::hlo {

enum class BufferKey : uint8_t { kBuffer, kSource, kScope, kOpcode, kUserSource };

const std::vector<std::string>& BufferKeyNames();

struct MemoryOptions {
  std::optional<int64_t> space;
  std::optional<int64_t> max_bytes;
  std::optional<BufferKey> by;
  std::optional<int64_t> small_buffer_bytes;
  size_t threads = 1;
};

struct GraphOptions {
  std::optional<std::string> node;
  std::optional<int64_t> radius;
  bool merges_fusions = false;
};

/// Decodes the modules one after another, so that only one is in memory.
using ModuleReader = std::function<void(const std::function<void(const ModulePointer&)>&)>;

Report ModulesReport(const ModuleReader& read, const MemoryOptions& options,
                     Diagnostics& diagnostics);
Report MemoryViewerReport(const ModulePointer& module, const MemoryOptions& options,
                          Diagnostics& diagnostics);
Report InstructionsReport(const ModuleReader& read);
Report GraphReport(const ModulePointer& module, const GraphOptions& options);

/// XProf's PreprocessResult. Buffers below `small_bytes` become one entry.
void WritePreprocessResult(const Module& module, const Heap& heap, int64_t small_bytes,
                           const TextWriter& write);

/// For a heap whose peak is not known.
std::string WhyNoPeak(const Module& module);

/// Says so if the peak is only a lower bound, or more than is allocated.
void WarnOfUntraced(const Module& module, const Heap& heap, Diagnostics& diagnostics);

/// `, over the budget of 16.0 GiB`, or `within`.
std::string BudgetClause(int64_t bytes, int64_t max_bytes);

}  // namespace tracekit::hlo
