// nsys's summaries. Each is computed from single ranges or operations, or else repeats what a
// summary that was read has stated.

#include <algorithm>
#include <cmath>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "analysis/nvtx/lost_work.h"
#include "analysis/nvtx/nsys_columns.h"
#include "analysis/nvtx/range_kernels.h"
#include "analysis/nvtx/resolved.h"
#include "base/checked.h"
#include "base/sort.h"
#include "base/statistics.h"
#include "base/thread.h"
#include "model/row_buffer.h"

namespace tracekit::nvtx {
namespace {

using Of = Statistics::Of;

/// A long double holds ten times the value exactly, so 4639.95 goes the way of its binary value.
Cell ToTenths(std::optional<double> value) {
  return value ? Cell(static_cast<double>(std::round(*value * 10.0L)) / 10) : Cell();
}

class Group {
 public:
  void Add(int64_t time_ns) {
    times_ns_.push_back(time_ns);
    own_.total_ns = CheckedAdd(own_.total_ns, time_ns);
  }

  void AddStated(const Statistics& row) {
    if (stated_) {
      stated_->Add(row);
    } else {
      stated_ = row;
    }
  }

  /// For the sums that only projections have.
  Statistics& own() { return own_; }

  void SortTimes() {
    if (!std::ranges::is_sorted(times_ns_)) SortIntegers(times_ns_);
  }

  Statistics Finish() {
    if (times_ns_.empty()) return stated_.value_or(own_);
    SortTimes();
    const size_t count = times_ns_.size();
    own_.count = static_cast<int64_t>(count);
    own_.stddev_ns = StandardDeviation(times_ns_, own_.mean_ns());
    own_.median_ns = (static_cast<double>(times_ns_[(count - 1) / 2]) +
                      static_cast<double>(times_ns_[count / 2])) /
                     2;
    own_.min_ns = times_ns_.front();
    own_.max_ns = times_ns_.back();
    if (stated_) own_.Add(*stated_);
    return own_;
  }

 private:
  std::vector<int64_t> times_ns_;
  Statistics own_;
  std::optional<Statistics> stated_;
};

/// By name and style.
class Groups {
 public:
  Group& For(std::string_view name, Style style = Style::kPushPop) {
    const auto number = static_cast<size_t>(names_.Intern(name));
    return groups_[(2 * number) + (style == Style::kPushPop ? 0 : 1)];
  }

  /// Takes a summary's own rows. False if it has none of that kind.
  bool AddStated(const Recording& recording, Of of) {
    bool has_any = false;
    for (const Statistics& row : recording.statistics) {
      if (row.of != of) continue;
      For(row.name, row.style).AddStated(row);
      has_any = true;
    }
    return has_any;
  }

  /// Does the slow part of Finish() ahead.
  void SortTimes() {
    for (auto& [key, group] : groups_) group.SortTimes();
  }

  /// The largest total first.
  std::vector<Statistics> Finish() {
    std::vector<Statistics> rows;
    for (auto& [key, group] : groups_) {
      Statistics& row = rows.emplace_back(group.Finish());
      row.name = names_[static_cast<StringId>(key / 2)];
      row.style = key % 2 == 0 ? Style::kPushPop : Style::kStartEnd;
    }
    SortList(rows, {}, [](const Statistics& row) {
      return std::tuple(-row.total_ns, std::string_view(row.name), row.style);
    });
    return rows;
  }

 private:
  StringPool names_;
  std::unordered_map<size_t, Group> groups_;
};

/// Looks up each name of one recording only once.
class GroupsById {
 public:
  GroupsById(Groups& groups, const StringPool& names)
      : groups_(groups), names_(names), known_(names.size()) {}

  Group& operator[](StringId name) {
    Group*& group = known_[static_cast<size_t>(name)];
    if (group == nullptr) group = &groups_.For(names_[name]);
    return *group;
  }

 private:
  Groups& groups_;
  const StringPool& names_;
  std::vector<Group*> known_;
};

void AppendDistribution(const Statistics& row, std::vector<Cell>& cells) {
  cells.insert(cells.end(),
               {ToTenths(row.mean_ns()), ToTenths(row.median_ns), CellOrAbsent(row.min_ns),
                CellOrAbsent(row.max_ns), ToTenths(row.stddev_ns)});
}

void AppendDistributionColumns(const std::string& prefix, std::vector<Column>& columns) {
  columns.insert(columns.end(),
                 {WithDecimal(TimeColumn(prefix + "Avg")), WithDecimal(TimeColumn(prefix + "Med")),
                  TimeColumn(prefix + "Min"), TimeColumn(prefix + "Max"),
                  WithDecimal(TimeColumn(prefix + "StdDev"))});
}

Report ReportOf(std::string name, std::vector<Column> columns, std::string name_column,
                RowBuffer rows) {
  Table table{.name = name,
              .columns = std::move(columns),
              .name_column = std::move(name_column),
              .rows = RowsOf(std::move(rows))};
  return {.name = std::move(name), .tables = {table}};
}

/// The layout that the summaries of ranges, kernels and API calls share.
Report ShareReport(std::string name, Of of, Groups& groups) {
  const std::vector<Statistics> all = groups.Finish();
  double total_ns = 0;
  for (const Statistics& row : all) total_ns += static_cast<double>(row.total_ns);
  RowBuffer rows;
  for (const Statistics& row : all) {
    std::vector<Cell> cells = {
        total_ns > 0 ? ToTenths(100 * static_cast<double>(row.total_ns) / total_ns) : Cell(),
        row.total_ns, row.count};
    AppendDistribution(row, cells);
    if (of == Of::kRanges) cells.emplace_back(NameOf(row.style));
    // nsys drops a version of four digits, and keeps one of five.
    const std::string_view plain = WithoutVersion(row.name);
    const bool drops_version =
        of == Of::kApiCalls && row.name.size() == plain.size() + std::string_view("_v7000").size();
    cells.emplace_back(drops_version ? plain : std::string_view(row.name));
    rows.Append(cells);
  }
  std::vector<Column> columns = {WithDecimal({"Time (%)", Unit::kPercent}),
                                 TimeColumn("Total Time"),
                                 NumberColumn(of == Of::kApiCalls ? "Num Calls" : "Instances")};
  AppendDistributionColumns("", columns);
  if (of == Of::kRanges) columns.push_back({"Style"});
  const std::string label = of == Of::kRanges ? "Range" : "Name";
  columns.push_back({label, of == Of::kKernels ? Unit::kSymbol : Unit::kText});
  return ReportOf(std::move(name), std::move(columns), label, std::move(rows));
}

void AddProjections(const Resolved& resolved, Groups& groups) {
  const Recording& recording = resolved.recording;
  for (const RangeIndex index : resolved.nesting.order()) {
    const Work work = resolved.projection.WorkOf(index);
    if (work.empty()) continue;
    const Range& range = recording.ranges[index];
    Group& group = groups.For(recording.range_names[range.name], range.style);
    group.Add(work.span_ns());
    group.own().range_total_ns = CheckedAdd(group.own().range_total_ns, range.duration_ns());
    group.own().calls += work.calls;
    group.own().levels += static_cast<double>(resolved.nesting.LevelOf(index));
    if (const RangeIndex parent = resolved.nesting.ParentOf(index); parent != kNoParent) {
      const Range& outer = recording.ranges[parent];
      ++groups.For(recording.range_names[outer.name], outer.style).own().children;
    }
  }
}

RowBuffer RowsOfKernels(RangeKernels& kernels) {
  RowBuffer rows;
  for (const RangeKernels::Summary& row : kernels.Finish()) {
    std::vector<Cell> cells = {CellOrAbsent(row.range),
                               row.range ? Cell(NameOf(row.style)) : Cell(),
                               row.thread ? Cell(int64_t{row.thread->pid}) : Cell(),
                               row.thread ? Cell(int64_t{row.thread->tid}) : Cell(),
                               row.ranges,
                               row.kernels,
                               row.times.total_ns};
    AppendDistribution(row.times, cells);
    cells.emplace_back(row.kernel);
    rows.Append(cells);
  }
  return rows;
}

}  // namespace

Report RangeSummaryReport(const Job& job) {
  Groups groups;
  job.read([&](const SourceName& source, Recording& recording) {
    if (groups.AddStated(recording, Of::kRanges)) return;
    Require(recording.is_export || recording.has_push_pop_report, recording, source,
            "nvtx_sum needs the export or nvtx_pushpop_trace");
    recording.EndUnclosedRanges(Style::kMark);
    for (const Range& range : recording.ranges) {
      if (range.style != Style::kMark)
        groups.For(recording.range_names[range.name], range.style).Add(range.duration_ns());
    }
  });
  return ShareReport("nvtx_sum", Of::kRanges, groups);
}

Report KernelSummaryReport(const Job& job) {
  Groups groups;
  job.read([&](const SourceName& source, Recording& recording) {
    if (groups.AddStated(recording, Of::kKernels)) return;
    Require(recording.is_export || recording.has_gpu_report, recording, source,
            "cuda_gpu_kern_sum needs the export or cuda_gpu_trace");
    std::future<RecordFaults> faults = StartBeside(job.threads, [&recording] {
      return FindRecordFaults(recording, CorrelationOrder(recording));
    });
    GroupsById by_name(groups, recording.cuda_names);
    for (const Operation& operation : recording.operations) {
      if (operation.kind == Operation::Kind::kKernel)
        by_name[operation.name].Add(operation.duration_ns());
    }
    if (job.recordings == 1) groups.SortTimes();  // The other thread is still busy.
    WarnOfLostWork(recording, faults.get(), ImpossibleWork::kCounted, source, job);
  });
  return ShareReport("cuda_gpu_kern_sum", Of::kKernels, groups);
}

Report ApiSummaryReport(const Job& job) {
  Groups groups;
  job.read([&](const SourceName& source, Recording& recording) {
    if (groups.AddStated(recording, Of::kApiCalls)) return;
    Require(recording.is_export, recording, source, "cuda_api_sum needs the export");
    GroupsById by_name(groups, recording.cuda_names);
    for (const ApiCall& call : recording.calls) by_name[call.name].Add(call.end_ns - call.start_ns);
  });
  return ShareReport("cuda_api_sum", Of::kApiCalls, groups);
}

Report ProjectionSummaryReport(const Job& job) {
  Groups groups;
  job.read([&](const SourceName& source, Recording& recording) {
    if (groups.AddStated(recording, Of::kProjections)) return;
    Require(recording.is_export || recording.has_projection_report, recording, source,
            "nvtx_gpu_proj_sum needs the export or nvtx_gpu_proj_trace");
    AddProjections(Resolved::ForNsys(recording, source, job), groups);
  });
  RowBuffer rows;
  for (const Statistics& row : groups.Finish()) {
    if (row.count == 0) continue;
    const auto mean = [&row](double sum) { return ToTenths(sum / static_cast<double>(row.count)); };
    std::vector<Cell> cells = {row.name, NameOf(row.style), row.total_ns, row.range_total_ns,
                               row.count};
    AppendDistribution(row, cells);
    cells.insert(cells.end(), {row.calls, mean(static_cast<double>(row.calls)), mean(row.levels),
                               mean(row.children)});
    rows.Append(cells);
  }
  std::vector<Column> columns = {{"Range"},
                                 {"Style"},
                                 TimeColumn("Total Proj Time"),
                                 TimeColumn("Total Range Time"),
                                 NumberColumn("Range Instances")};
  AppendDistributionColumns("Proj ", columns);
  columns.insert(
      columns.end(),
      {NumberColumn("Total GPU Ops"), WithDecimal(NumberColumn("Avg GPU Ops")),
       WithDecimal(NumberColumn("Avg Range Lvl")), WithDecimal(NumberColumn("Avg Num Child"))});
  return ReportOf("nvtx_gpu_proj_sum", std::move(columns), "Range", std::move(rows));
}

Report RangeKernelSummaryReport(const Job& job) {
  RangeKernels kernels;
  size_t recordings = 0;
  job.read([&](const SourceName& source, Recording& recording) {
    Require(recording.is_export, recording, source, "nvtx_kern_sum needs the export");
    const Resolved resolved = Resolved::ForNsys(recording, source, job);
    RequireShallow(resolved.nesting, source);
    kernels.Add(resolved, ++recordings == job.recordings);
  });
  std::vector<Column> columns = {{"NVTX Range"},
                                 {"Style"},
                                 NumberColumn("PID"),
                                 NumberColumn("TID"),
                                 NumberColumn("NVTX Inst"),
                                 NumberColumn("Kern Inst"),
                                 TimeColumn("Total Time")};
  AppendDistributionColumns("", columns);
  columns.push_back({"Kernel Name", Unit::kSymbol});
  return ReportOf("nvtx_kern_sum", std::move(columns), "NVTX Range", RowsOfKernels(kernels));
}

}  // namespace tracekit::nvtx
