#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <unordered_map>

#include "analysis/nvtx/busy_time.h"
#include "analysis/nvtx/resolved.h"
#include "base/checked.h"
#include "base/interval.h"
#include "base/sort.h"
#include "base/statistics.h"
#include "base/symbol.h"
#include "base/text.h"
#include "base/units.h"
#include "model/row_buffer.h"

namespace tracekit::nvtx {
namespace {

/// Names can hold `/`, so a path is a place in a tree and not a string.
struct Path {
  StringId name{};
  std::vector<uint32_t> children;
  std::vector<int64_t> cpu_times_ns;
  std::vector<int64_t> gpu_spans_ns;
  int64_t cpu_ns = 0;
  int64_t cpu_self_ns = 0;
  int64_t gpu_span_ns = 0;
  int64_t gpu_busy_ns = 0;
  int64_t gpu_sum_ns = 0;
  int64_t gpu_ops = 0;
  int64_t gpu_self_ns = 0;
  double gpu_self_squares = 0;
};

/// The mean, and three percentiles by nearest rank.
std::array<Cell, 4> FiguresOf(std::vector<int64_t>& times_ns, int64_t total_ns) {
  SortIntegers(times_ns);
  return {static_cast<double>(total_ns) / static_cast<double>(times_ns.size()),
          Percentile(times_ns, 50), Percentile(times_ns, 90), Percentile(times_ns, 99)};
}

class PathTree {
 public:
  explicit PathTree(const Job& job) : job_(job) {}

  void Add(const SourceName& source, Recording& recording) {
    const Resolved resolved = Resolved::ForPaths(recording, source, job_);
    RequireShallow(resolved.nesting, source);
    const std::vector<RangeIndex>& order = resolved.nesting.order();
    ++recordings_;
    ranges_ += std::ssize(order);
    other_ranges_ += std::ranges::count_if(recording.ranges, [](const Range& range) {
      return range.style == Style::kStartEnd || range.style == Style::kCrossThread;
    });
    if (!order.empty()) {
      knows_self_ &= recording.is_export || recording.has_push_pop_report;
      knows_span_ &= resolved.knows_gpu();
    }
    knows_operations_ &= resolved.knows_operations();

    std::vector<uint32_t> path_of(recording.ranges.size());
    std::vector<int64_t> gpu_self_ns(recording.ranges.size());
    std::vector<std::optional<StringId>> names(recording.range_names.size());
    // Going through a range's operations is quickest, until too many ranges hold the same ones.
    constexpr int64_t kVisitsPerOperation = 16;
    int64_t visits_left = kVisitsPerOperation * std::ssize(recording.operations);
    std::vector<RangeIndex> without_busy_time;
    for (const RangeIndex index : order) {
      const Range& range = recording.ranges[index];
      const RangeIndex parent = resolved.nesting.ParentOf(index);
      std::optional<StringId>& name = names[static_cast<size_t>(range.name)];
      if (!name) name = NameFor(recording.NameOf(range));
      path_of[index] = ChildOf(parent == kNoParent ? 0 : path_of[parent], *name);
      const Work work = resolved.projection.WorkOf(index);
      Path& path = paths_[path_of[index]];
      AddInstance(path, range, work);
      visits_left -= work.operations;
      if (work.operations <= 1) {
        path.gpu_busy_ns += work.sum_ns;
      } else if (visits_left >= 0) {
        path.gpu_busy_ns += BusyTime(range, resolved.projection);
      } else {
        without_busy_time.push_back(index);
      }
      gpu_self_ns[index] = work.sum_ns;
      if (parent == kNoParent) continue;
      paths_[path_of[parent]].cpu_self_ns -= range.duration_ns();
      gpu_self_ns[parent] = std::max<int64_t>(0, gpu_self_ns[parent] - work.sum_ns);
    }
    for (const RangeIndex index : order) {
      paths_[path_of[index]].gpu_self_ns += gpu_self_ns[index];
      paths_[path_of[index]].gpu_self_squares +=
          std::pow(static_cast<double>(gpu_self_ns[index]), 2);
    }
    const std::vector<int64_t> busy_ns =
        BusyTimesOf(without_busy_time, recording, resolved.projection);
    for (size_t i = 0; i < busy_ns.size(); ++i)
      paths_[path_of[without_busy_time[i]]].gpu_busy_ns += busy_ns[i];
    AddGpuTotals(resolved);
    const RecordFaults& faults = resolved.projection.faults();
    launched_ops_ += std::ssize(recording.operations) + faults.lost_launches;
    lost_ops_ +=
        std::ssize(faults.without_start) + std::ssize(faults.overlong) + faults.lost_launches;
  }

  Report Finish() {
    const auto if_known = [this](int64_t number) {
      return knows_operations_ ? Cell(number) : Cell();
    };
    const double lost_percent =
        100 * static_cast<double>(lost_ops_) / std::max(1.0, static_cast<double>(launched_ops_));
    Table table = PathsTable();
    table.rows = RowsOf(Rows());
    return {.name = "paths",
            .headline = Headline(),
            .details = Details(),
            .summary = {{"ranges", Unit::kNumber, ranges_},
                        {"paths", Unit::kNumber, std::ssize(paths_) - 1},
                        {"start_end_ranges", Unit::kNumber, other_ranges_},
                        {"gpu_ns", Unit::kNanoseconds, if_known(gpu_ns_)},
                        {"unattributed_gpu_ns", Unit::kNanoseconds, if_known(unattributed_ns_)},
                        {"unattributed_gpu_ops", Unit::kNumber, if_known(unattributed_ops_)},
                        {"lost_ops_percent", Unit::kPercent,
                         knows_operations_ ? Cell(lost_percent) : Cell()}},
            .tables = {table}};
  }

 private:
  StringId NameFor(std::string_view name) {
    return job_.has_short_names ? names_.Intern(ShortName(WithoutCounters(name)))
                                : names_.Intern(name);
  }

  uint32_t ChildOf(uint32_t parent, StringId name) {
    const uint64_t key = (uint64_t{parent} << 32U) | static_cast<uint32_t>(name);
    const auto [entry, is_new] = children_.try_emplace(key, static_cast<uint32_t>(paths_.size()));
    if (is_new) {
      paths_.push_back({.name = name});
      paths_[parent].children.push_back(entry->second);
    }
    return entry->second;
  }

  int64_t BusyTime(const Range& range, const Projection& projection) {
    intervals_.clear();
    projection.ForEachOperationOf(range, [this](const Operation& operation) {
      intervals_.push_back({operation.start_ns, operation.end_ns});
    });
    if (!std::ranges::is_sorted(intervals_, {}, &Interval::start))
      std::ranges::sort(intervals_, {}, &Interval::start);
    IntervalUnion busy;
    for (const Interval& interval : intervals_) busy.Add(interval);
    return busy.length();
  }

  static void AddInstance(Path& path, const Range& range, const Work& work) {
    path.cpu_times_ns.push_back(range.duration_ns());
    path.gpu_spans_ns.push_back(work.span_ns());
    path.cpu_ns = CheckedAdd(path.cpu_ns, range.duration_ns());
    path.cpu_self_ns += range.duration_ns();
    path.gpu_span_ns = CheckedAdd(path.gpu_span_ns, work.span_ns());
    path.gpu_sum_ns = CheckedAdd(path.gpu_sum_ns, work.sum_ns);
    path.gpu_ops += work.operations;
  }

  void AddGpuTotals(const Resolved& resolved) {
    for (const uint32_t index : resolved.projection.operations())
      gpu_ns_ = CheckedAdd(gpu_ns_, resolved.recording.operations[index].duration_ns());
    resolved.projection.ForEachUnattributed(
        [this](const Operation& operation, std::optional<Thread>) {
          unattributed_ns_ += operation.duration_ns();
          ++unattributed_ops_;
        });
  }

  std::string Headline() const {
    std::string line =
        ranges_ == 0 ? "no push/pop ranges"
                     : Counted(ranges_, "range") + " on " + Counted(std::ssize(paths_) - 1, "path");
    if (other_ranges_ > 0)
      line +=
          fmt::format(", and {} (see --report ranges)", Counted(other_ranges_, "start/end range"));
    return line;
  }

  std::vector<std::string> Details() const {
    if (!knows_operations_ || gpu_ns_ == 0) return {};
    return {fmt::format("{} of the GPU's {} is outside every range",
                        ReadableDuration(static_cast<double>(unattributed_ns_)),
                        ReadableDuration(static_cast<double>(gpu_ns_)))};
  }

  std::vector<Cell> CellsOf(Path& path, std::string_view text, int64_t depth) const {
    const auto known = [](bool is_known, const Cell& cell) { return is_known ? cell : Cell(); };
    const auto count = static_cast<double>(path.cpu_times_ns.size());
    std::vector<Cell> cells = {text,
                               std::ssize(path.cpu_times_ns),
                               path.cpu_ns,
                               known(knows_self_, path.cpu_self_ns),
                               known(knows_span_, path.gpu_span_ns),
                               known(knows_operations_, path.gpu_busy_ns),
                               known(knows_operations_, path.gpu_sum_ns),
                               known(knows_operations_, path.gpu_ops)};
    for (const Cell& cell : FiguresOf(path.cpu_times_ns, path.cpu_ns)) cells.push_back(cell);
    for (const Cell& cell : FiguresOf(path.gpu_spans_ns, path.gpu_span_ns))
      cells.push_back(known(knows_span_, cell));
    const Moments gpu_self =
        Moments::FromSums(count, static_cast<double>(path.gpu_self_ns), path.gpu_self_squares);
    cells.insert(cells.end(), {known(knows_operations_, path.gpu_self_ns),
                               known(knows_operations_ && count > 1, gpu_self.standard_deviation()),
                               depth, names_[path.name], recordings_});
    return cells;
  }

  /// Depth first, and the longest child first.
  RowBuffer Rows() {
    struct Visit {
      uint32_t path;
      int64_t depth;
      size_t parent_text_size;
    };
    RowBuffer rows;
    std::string text;
    for (std::vector<Visit> waiting = {{0, 0, 0}}; !waiting.empty();) {
      const Visit visit = waiting.back();
      waiting.pop_back();
      Path& path = paths_[visit.path];
      text.resize(visit.parent_text_size);
      if (visit.depth > 0) {
        text.append(visit.depth > 1 ? "/" : "").append(names_[path.name]);
        rows.Append(CellsOf(path, text, visit.depth));
      }
      std::ranges::sort(path.children, std::greater(), [this](uint32_t child) {
        return std::pair(-paths_[child].cpu_ns, names_[paths_[child].name]);
      });
      for (const uint32_t child : path.children)
        waiting.push_back({child, visit.depth + 1, text.size()});
    }
    return rows;
  }

  const Job& job_;
  StringPool names_;
  std::deque<Path> paths_ = std::deque<Path>(1);  ///< The first is above the roots.
  std::unordered_map<uint64_t, uint32_t> children_;
  std::vector<Interval> intervals_;  ///< BusyTime() reuses this memory.
  int64_t recordings_ = 0;
  int64_t ranges_ = 0;
  int64_t other_ranges_ = 0;
  int64_t gpu_ns_ = 0;
  int64_t unattributed_ns_ = 0;
  int64_t unattributed_ops_ = 0;
  int64_t launched_ops_ = 0;
  int64_t lost_ops_ = 0;  ///< Without a record, or with an impossible one.
  bool knows_self_ = true;
  bool knows_span_ = true;
  bool knows_operations_ = true;
};

}  // namespace

Report PathsReport(const Job& job) {
  PathTree tree(job);
  job.read(
      [&tree](const SourceName& source, Recording& recording) { tree.Add(source, recording); });
  return tree.Finish();
}

}  // namespace tracekit::nvtx
