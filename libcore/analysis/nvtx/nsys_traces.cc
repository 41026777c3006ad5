// nsys's two reports with a row for each range.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "analysis/nvtx/by_thread.h"
#include "analysis/nvtx/nsys_columns.h"
#include "analysis/nvtx/resolved.h"
#include "base/checked.h"
#include "base/large_list.h"
#include "base/ordered_map.h"
#include "model/parallel_rows.h"

namespace tracekit::nvtx {
namespace {

/// The cells that both reports end with: Lvl, NumChild, RangeId, ParentId and RangeStack.
class Ancestry {
 public:
  Ancestry(const Recording& recording, const Nesting& nesting)
      : recording_(recording), nesting_(nesting) {}

  void Fill(RangeIndex index, int64_t children, std::span<Cell> cells) {
    way_.clear();
    for (RangeIndex i = index; i != kNoParent; i = nesting_.ParentOf(i))
      way_.push_back(recording_.ranges[i].id);
    stack_.clear();
    for (const int64_t id : std::views::reverse(way_)) {
      const fmt::format_int digits(id);
      (stack_ += ':').append(digits.data(), digits.size());
    }
    std::ranges::copy(std::to_array<Cell>({nesting_.LevelOf(index), children, way_.front(),
                                           way_.size() > 1 ? Cell(way_[1]) : Cell(), stack_}),
                      cells.begin());
  }

 private:
  const Recording& recording_;
  const Nesting& nesting_;
  std::vector<int64_t> way_;
  std::string stack_;
};

void VisitPushPop(const Recording& recording, const Nesting& nesting, const RowVisitor& visit) {
  const std::vector<Range>& ranges = recording.ranges;
  std::vector<RangeIndex> order = nesting.order();
  std::vector<int64_t> children(ranges.size());
  std::vector<int64_t> children_ns(ranges.size());
  for (const RangeIndex index : order) {
    const RangeIndex parent = nesting.ParentOf(index);
    if (parent == kNoParent) continue;
    ++children[parent];
    children_ns[parent] = CheckedAdd(children_ns[parent], ranges[index].duration_ns());
  }
  std::ranges::stable_sort(order, {}, [&ranges](RangeIndex i) {
    return std::pair(ranges[i].start_ns, -ranges[i].duration_ns());
  });

  Ancestry ancestry(recording, nesting);
  std::string tree;
  for (const RangeIndex index : order) {
    const Range& range = ranges[index];
    const std::string_view name = recording.range_names[range.name];
    tree.assign(static_cast<size_t>(2 * nesting.LevelOf(index)), '-').append(name);
    std::array<Cell, 14> cells = {range.start_ns,
                                  range.end_ns,
                                  range.duration_ns(),
                                  children_ns[index],
                                  range.duration_ns() - children_ns[index],
                                  name,
                                  int64_t{range.thread.pid},
                                  int64_t{range.thread.tid}};
    ancestry.Fill(index, children[index], std::span(cells).subspan(8));
    cells.back() = tree;
    visit(cells);
  }
}

struct Projected {
  int64_t start_ns;
  int64_t span_ns;
  uint32_t calls;
  RangeIndex range;
};

/// The ranges that have GPU work, in the order of the recording.
std::vector<Projected> ProjectAll(const Resolved& resolved, size_t threads) {
  constexpr size_t kRangesPerPiece = 16384;
  const std::vector<Range>& ranges = resolved.recording.ranges;
  const auto project_piece = [&](size_t piece) {
    std::vector<Projected> found;
    const size_t end = std::min((piece + 1) * kRangesPerPiece, ranges.size());
    for (auto index = static_cast<RangeIndex>(piece * kRangesPerPiece); index < end; ++index) {
      if (ranges[index].style > Style::kStartEnd) continue;
      const Work work = resolved.projection.WorkOf(index);
      if (!work.empty()) found.push_back({work.start_ns, work.span_ns(), work.calls, index});
    }
    return found;
  };
  std::vector<Projected> all;
  ReserveLarge(all, resolved.nesting.order().size());
  OrderedMap((ranges.size() + kRangesPerPiece - 1) / kRangesPerPiece, threads, project_piece,
             [&all](const std::vector<Projected>& found) {
               all.insert(all.end(), found.begin(), found.end());
             });
  return all;
}

void VisitProjection(const Resolved& resolved, size_t threads, const RowVisitor& visit) {
  const Recording& recording = resolved.recording;
  std::vector<Projected> rows = ProjectAll(resolved, threads);
  std::vector<uint32_t> children(recording.ranges.size());
  for (const Projected& row : rows) {
    if (const RangeIndex parent = resolved.nesting.ParentOf(row.range); parent != kNoParent)
      ++children[parent];
  }
  SortBy(rows, [&resolved](const Projected& row) {
    return std::tuple(row.start_ns, -row.span_ns, resolved.nesting.LevelOf(row.range));
  });

  const auto make_rows = [&](size_t first, size_t end, const RowVisitor& add) {
    Ancestry ancestry(recording, resolved.nesting);
    for (const Projected& row : std::span(rows).subspan(first, end - first)) {
      const Range& range = recording.ranges[row.range];
      std::array<Cell, 14> cells = {recording.range_names[range.name],
                                    row.start_ns,
                                    row.span_ns,
                                    range.start_ns,
                                    range.duration_ns(),
                                    NameOf(range.style),
                                    int64_t{range.thread.pid},
                                    int64_t{range.thread.tid},
                                    int64_t{row.calls}};
      ancestry.Fill(row.range, children[row.range], std::span(cells).subspan(9));
      add(cells);
    }
  };
  VisitRowsMadeInParallel(rows.size(), threads, make_rows, visit);
}

}  // namespace

Report PushPopTraceReport(const Job& job) {
  Table table{.name = "nvtx_pushpop_trace",
              .columns = {MomentColumn("Start"),
                          MomentColumn("End"),
                          TimeColumn("Duration"),
                          TimeColumn("DurChild"),
                          TimeColumn("DurNonChild"),
                          {"Name"},
                          NumberColumn("PID"),
                          NumberColumn("TID"),
                          NumberColumn("Lvl"),
                          NumberColumn("NumChild"),
                          NumberColumn("RangeId"),
                          NumberColumn("ParentId"),
                          {"RangeStack"},
                          {"NameTree"}},
              .name_column = "Name"};
  table.rows = [job](const RowVisitor& visit) {
    job.read([&](const SourceName& source, Recording& recording) {
      Require(recording.is_export || recording.has_push_pop_report, recording, source,
              "nvtx_pushpop_trace needs the export");
      const Nesting nesting = PushPopNesting(recording, source, job);
      RequireShallow(nesting, source);
      VisitPushPop(recording, nesting, visit);
    });
  };
  return {.name = table.name, .tables = {table}};
}

Report ProjectionTraceReport(const Job& job) {
  Table table{.name = "nvtx_gpu_proj_trace",
              .columns = {{"Name"},
                          MomentColumn("Projected Start"),
                          TimeColumn("Projected Duration"),
                          MomentColumn("Orig Start"),
                          TimeColumn("Orig Duration"),
                          {"Style"},
                          NumberColumn("PID"),
                          NumberColumn("TID"),
                          NumberColumn("NumGPUOps"),
                          NumberColumn("Lvl"),
                          NumberColumn("NumChild"),
                          NumberColumn("RangeId"),
                          NumberColumn("ParentId"),
                          {"RangeStack"}},
              .name_column = "Name"};
  table.rows = [job](const RowVisitor& visit) {
    job.read([&](const SourceName& source, Recording& recording) {
      Require(recording.is_export || recording.has_projection_report, recording, source,
              "nvtx_gpu_proj_trace needs the export");
      const Resolved resolved = Resolved::ForNsys(recording, source, job);
      RequireShallow(resolved.nesting, source);
      VisitProjection(resolved, job.threads, visit);
    });
  };
  return {.name = table.name, .tables = {table}};
}

}  // namespace tracekit::nvtx
