/// What Nsight Systems recorded: NVTX ranges, CUDA calls and the GPU work that those launched. A
/// report of `nsys stats` has only a part of that, or figures derived from it.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/string_pool.h"
#include "model/event.h"
#include "model/table.h"

namespace tracekit::nvtx {

struct Thread {
  uint32_t pid = 0;
  uint32_t tid = 0;

  auto operator<=>(const Thread&) const = default;
};

enum class Style : uint8_t {
  kPushPop,
  kStartEnd,
  kCrossThread,  ///< A start/end range that another thread ended. It holds nothing.
  kMark,
};

/// As nsys spells it.
constexpr std::string_view NameOf(Style style) {
  return style == Style::kPushPop ? "PushPop" : "StartEnd";
}

struct Range {
  int64_t start_ns;
  int64_t end_ns;
  int64_t id;  ///< nsys's RangeId: its row in the export.
  Thread thread;
  StringId name;
  Style style;
  bool is_unclosed = false;

  int64_t duration_ns() const { return end_ns - start_ns; }
};

constexpr int64_t kNoCorrelation = -1;

struct ApiCall {
  int64_t start_ns;
  int64_t end_ns;
  int64_t correlation;  ///< Unique only within a process.
  Thread thread;
  StringId name;  ///< With any version at its end: `cudaMemcpy_v3020`.
};

struct Operation {
  /// nsys's own reports leave out graphs that were traced whole.
  enum class Kind : uint8_t { kKernel, kCopy, kMemset, kGraph };

  int64_t start_ns;
  int64_t end_ns;
  int64_t correlation;
  uint32_t pid;
  uint32_t stream;
  StringId name;
  uint16_t device;
  Kind kind;

  int64_t duration_ns() const { return end_ns - start_ns; }
};

/// The GPU work of a range, or of any set of calls.
struct Work {
  int64_t start_ns = INT64_MAX;
  int64_t end_ns = INT64_MIN;
  int64_t sum_ns = 0;
  uint32_t operations = 0;
  uint32_t calls = 0;

  bool empty() const { return calls == 0; }
  int64_t span_ns() const { return empty() ? 0 : end_ns - start_ns; }
  void Add(const Work& other);
};

/// A row of one of nsys's summaries.
struct Statistics {
  enum class Of : uint8_t { kRanges, kProjections, kKernels, kApiCalls, kOtherOperations };

  Of of{};
  std::string name;
  Style style{};
  int64_t count = 0;
  int64_t total_ns = 0;
  std::optional<double> median_ns;
  std::optional<double> stddev_ns;
  std::optional<int64_t> min_ns;
  std::optional<int64_t> max_ns;

  /// Of projections: sums over the ranges.
  int64_t range_total_ns = 0;
  int64_t calls = 0;
  double levels = 0;
  double children = 0;

  double mean_ns() const { return static_cast<double>(total_ns) / static_cast<double>(count); }

  /// Medians do not add up, so the result has none.
  void Add(const Statistics& other);
};

struct Recording {
  /// Set by the caller of a reader: whether to fill `operation_arguments`.
  bool wants_arguments = false;
  bool skips_kernel_arguments = false;  ///< No attribute is among those.
  bool skips_ranges = false;            ///< An export's ranges are then checked, but not kept.

  /// What it was made from. An export has everything.
  bool is_export = false;
  bool has_push_pop_report = false;
  bool has_projection_report = false;
  bool has_gpu_report = false;

  /// A report in milliseconds or seconds is too coarse to nest by.
  bool has_exact_times = true;

  /// As nsys spells them today: `domain:text`, or `:text` in the default domain.
  StringPool range_names;
  StringPool cuda_names;

  std::vector<Range> ranges;  ///< By id.
  std::vector<ApiCall> calls;
  std::vector<Operation> operations;

  /// For each operation, a JSON object or an empty text. Empty unless an export was asked for them.
  std::vector<StringId> operation_arguments;
  StringPool argument_texts;

  /// What reports say of each range; empty if they do not. A parent is an id, or 0.
  std::vector<int64_t> stated_parents;
  std::vector<Work> stated_work;

  std::vector<Statistics> statistics;

  std::vector<DeviceProperties> devices;
  std::optional<int64_t> clock_base_ns;  ///< Added to any of its times, it gives Unix time.

  /// `text` or `domain:text`.
  std::string_view NameOf(const Range& range) const {
    const std::string_view name = range_names[range.name];
    return name.substr(name.starts_with(':') ? 1 : 0);
  }

  /// Ends each range that was never closed at the last time among those of the styles up to
  /// `widest`, or up to its own. Each of nsys's reports looks at other styles.
  void EndUnclosedRanges(Style widest);
};

/// `cudaMemcpy` for `cudaMemcpy_v3020`.
std::string_view WithoutVersion(std::string_view api_name);

enum PathColumn : uint8_t {
  kPath,
  kPathCount,
  kPathCpu,
  kPathCpuSelf,
  kPathGpuSum = 6,
  kPathGpuSelf = 16,
  kPathGpuSelfStddev,
  kPathDepth,
  kPathName,
  kPathRecordings,
};

/// The table `paths`, without rows.
Table PathsTable();

}  // namespace tracekit::nvtx
