#include "analysis/nvtx/resolved.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "analysis/nvtx/lost_work.h"
#include "base/error.h"
#include "base/text.h"
#include "base/thread.h"

namespace tracekit::nvtx {
namespace {

/// It reads no ranges until it is asked, so those can be nested meanwhile.
std::future<Projection> StartProjecting(const Recording& recording, ProjectionOptions options,
                                        const Job& job) {
  return StartBeside(job.threads, [&recording, options] { return Projection(recording, options); });
}

Resolved WithWarnings(const Recording& recording, Nesting nesting, Projection projection,
                      ImpossibleWork impossible, const SourceName& source, const Job& job) {
  const bool is_work_lost = WarnOfLostWork(recording, projection.faults(), impossible, source, job);
  return {recording, std::move(nesting), std::move(projection), is_work_lost};
}

}  // namespace

Nesting PushPopNesting(Recording& recording, const SourceName& source, const Job& job) {
  recording.EndUnclosedRanges(Style::kPushPop);
  Nesting nesting(recording, Style::kPushPop);
  if (const int64_t wrong = CountWrongParents(recording, nesting); wrong > 0) {
    job.diagnostics->push_back(
        {Severity::kWarning, "wrong_parents", source.in_messages,
         fmt::format("the ParentId of {} contradicts the times; went by the times",
                     Counted(wrong, "range"))});
  }
  return nesting;
}

Resolved Resolved::ForPaths(Recording& recording, const SourceName& source, const Job& job) {
  Require(recording.statistics.empty() || !recording.ranges.empty(), recording, source,
          "this needs the single ranges");
  Require(recording.is_export || !job.takes_any_thread, recording, source,
          "--any-thread needs the export");
  if (recording.has_projection_report && !recording.has_push_pop_report) {
    job.diagnostics->push_back(
        {Severity::kNote, "projection_only", source.in_messages,
         "has only the ranges with GPU work (give its nvtx_pushpop_trace too)"});
  }
  std::future<Projection> projection =
      StartProjecting(recording, {.takes_any_thread = job.takes_any_thread}, job);
  Nesting nesting = PushPopNesting(recording, source, job);
  // Without the export, a range's GPU time is the one that nsys stated.
  const ImpossibleWork impossible =
      recording.is_export ? ImpossibleWork::kLeftOut : ImpossibleWork::kCounted;
  return WithWarnings(recording, std::move(nesting), projection.get(), impossible, source, job);
}

Resolved Resolved::ForRanges(Recording& recording, const SourceName& source, const Job& job) {
  Resolved resolved = ForPaths(recording, source, job);
  if (std::ranges::find(recording.ranges, Style::kStartEnd, &Range::style) ==
      recording.ranges.end())
    return resolved;
  const Nesting of_both(recording, Style::kStartEnd);
  resolved.nesting.TakeParentsOf(Style::kStartEnd, of_both, recording);
  // The projection report alone keeps the parents that it states.
  if (!recording.is_export && !recording.has_push_pop_report) resolved.nesting = of_both;
  return resolved;
}

Resolved Resolved::ForNsys(Recording& recording, const SourceName& source, const Job& job) {
  recording.EndUnclosedRanges(Style::kStartEnd);
  std::future<Projection> projection = StartProjecting(
      recording, {.counts_whole_graphs = false, .counts_impossible_times = true}, job);
  Nesting nesting(recording, Style::kStartEnd);
  return WithWarnings(recording, std::move(nesting), projection.get(), ImpossibleWork::kCounted,
                      source, job);
}

void RequireShallow(const Nesting& nesting, const SourceName& source) {
  constexpr int64_t kMaxLevels = 10'000;
  if (std::ranges::none_of(nesting.order(), [&nesting](RangeIndex range) {
        return nesting.LevelOf(range) >= kMaxLevels;
      }))
    return;
  throw Error(
      fmt::format("{}: its ranges nest deeper than this report's limit of {} levels (is a pop "
                  "missing? --report ranges has no limit)",
                  source.in_messages, kMaxLevels));
}

void Require(bool has_it, const Recording& recording, const SourceName& source,
             std::string_view what) {
  const bool is_empty =
      recording.ranges.empty() && recording.operations.empty() && recording.statistics.empty();
  if (has_it || is_empty) return;
  throw Error(fmt::format("{}: is another report of nsys stats, and {}", source.in_messages, what));
}

}  // namespace tracekit::nvtx
