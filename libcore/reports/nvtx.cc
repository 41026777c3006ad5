#include "reports/nvtx.h"

#include <fmt/format.h>

#include "analysis/timed/as_ranges.h"
#include "analysis/timed/bad_records.h"
#include "analysis/timed/timeline_builder.h"
#include "base/checked.h"
#include "reports/shared_options.h"
#include "reports/timed_reporter.h"
#include "run/read.h"

namespace tracekit {
namespace {

using RangeAnalysis = Report (*)(const nvtx::Job&);

Report AnalyseRanges(RangeAnalysis analyse, const Run& run, const RangeOptions& options,
                     Diagnostics& diagnostics) {
  return BlameOverflowOn(run.name, [&] { return analyse(NvtxJob(run, options, diagnostics)); });
}

void VisitEventsAsRanges(const Run& run, const Source& source, const nvtx::RecordingVisitor& visit,
                         Diagnostics& diagnostics) {
  TimelineBuilder builder(source.name.in_run);
  ReadEvents(run, source, {.analysis = true, .flows = true}, builder, diagnostics);
  BlameOverflowOn(source.input.name(), [&] {
    for (const Timeline& timeline : builder.Finish()) {
      WarnOfBadRecords(timeline, source.input.name(), diagnostics);
      nvtx::Recording recording;
      ConvertToRanges(timeline, recording);
      visit(source.name, recording);
    }
  });
}

class PathsReporter final : public Reporter {
 public:
  std::vector<Option> Options() override {
    Option by = NameGroupingOption(options_.grouping);
    by.placeholder = "short-name";  // Only the viewer shows it, and that is its default.
    return {by, AnyThreadOption(options_.takes_any_thread)};
  }

  Report Compute(const Request& request, Diagnostics& diagnostics) const override {
    return PathsReportOf(request.run(), options_, diagnostics);
  }

 private:
  RangeOptions options_;
};

class RangesReporter final : public Reporter {
 public:
  /// nsys's own reports have no `--any-thread`, since their figures must be nsys's.
  RangesReporter(RangeAnalysis analyse, bool is_as_nsys, RangeOptions options = {})
      : analyse_(analyse), is_as_nsys_(is_as_nsys), options_(options) {}

  std::vector<Option> Options() override {
    if (is_as_nsys_) return {};
    return {AnyThreadOption(options_.takes_any_thread)};
  }

  Report Compute(const Request& request, Diagnostics& diagnostics) const override {
    return AnalyseRanges(analyse_, request.run(), options_, diagnostics);
  }

 private:
  RangeAnalysis analyse_;
  bool is_as_nsys_;
  RangeOptions options_;
};

/// A report with the name, the columns and the figures of one of `nsys stats`.
ReportKind AsNsys(const std::string& name, const std::string& rows, RangeAnalysis analyse,
                  Content content = Content::kRanges) {
  const RangeOptions options{.skips_ranges = name.starts_with("cuda_")};
  return {.name = name,
          .description = "as nsys's: " + rows,
          .tables = {name},
          .contents = {content},
          .needs = content == Content::kWholeExport
                       ? "an Nsight Systems export, or a run of rocprofv3"
                       : "an export or a fitting report of Nsight Systems",
          .create = [analyse,
                     options] { return std::make_unique<RangesReporter>(analyse, true, options); },
          .output_resembles = "nsys"};
}

}  // namespace

nvtx::Job NvtxJob(const Run& run, const RangeOptions& options, Diagnostics& diagnostics) {
  const auto read = [run = run.InTurn(), options,
                     &diagnostics](const nvtx::RecordingVisitor& visit) {
    if (run.sources.size() > 1) {
      diagnostics.push_back({Severity::kNote, "added_up", run.origin,
                             fmt::format("the report covers {} recordings", run.sources.size())});
    }
    for (const Source& source : run.sources) {
      if (!source.format->GivesAnyOf(std::array{Content::kRanges})) {
        VisitEventsAsRanges(run, source, visit, diagnostics);
        continue;
      }
      nvtx::Recording recording{.skips_ranges = options.skips_ranges};
      ReadRanges(run, source, recording, diagnostics);
      BlameOverflowOn(source.input.name(), [&] { visit(source.name, recording); });
    }
  };
  return {.read = read,
          .recordings = run.sources.size(),
          .takes_any_thread = options.takes_any_thread,
          .has_short_names = options.grouping == NameGrouping::kShortName,
          .threads = run.options.jobs,
          .diagnostics = &diagnostics};
}

Report PathsReportOf(const Run& run, const RangeOptions& options, Diagnostics& diagnostics) {
  // Nsight Systems' own files come first, since the other traces beside them repeat the same run.
  const std::array of_nsys = {Content::kRanges, Content::kPathsTable};
  const Run own =
      run.Gives(of_nsys[0]) || run.Gives(of_nsys[1])
          ? run.Narrowed(of_nsys, "the paths are taken from Nsight Systems' files", diagnostics)
          : run;
  if (!own.Gives(Content::kPathsTable))
    return AnalyseRanges(nvtx::PathsReport, own, options, diagnostics);
  return SavedReport(nvtx::PathsTable(), own, options.grouping != NameGrouping::kName, diagnostics);
}

ReportKinds DescribeNvtxReports() {
  const std::string needs = "the single ranges of Nsight Systems or rocprofv3";
  return {
      {.name = "paths",
       .description = "NVTX ranges, or any run's ranges, by their path, with CPU and GPU time",
       .tables = {"paths"},
       .contents = {Content::kRanges, Content::kPathsTable, Content::kEvents},
       .needs = "the single ranges or events",
       .create = Create<PathsReporter>},
      {.name = "ranges",
       .description = "every NVTX range with its parent, on the CPU and on the GPU",
       .tables = {"ranges"},
       .contents = {Content::kRanges},
       .needs = needs,
       .create = [] { return std::make_unique<RangesReporter>(nvtx::RangesReport, false); }},
      {.name = "range-map",
       .description = "every NVTX range as JSON objects, by process, thread and range id",
       .contents = {Content::kRanges},
       .needs = needs,
       .create = [] { return std::make_unique<RangesReporter>(nvtx::RangeMapReport, false); }},
      AsNsys("nvtx_gpu_proj_trace", "each range on the GPU", nvtx::ProjectionTraceReport),
      AsNsys("nvtx_pushpop_trace", "each push/pop range", nvtx::PushPopTraceReport),
      AsNsys("nvtx_sum", "CPU time by range", nvtx::RangeSummaryReport),
      AsNsys("nvtx_gpu_proj_sum", "GPU time by range", nvtx::ProjectionSummaryReport),
      AsNsys("nvtx_kern_sum", "kernels by range", nvtx::RangeKernelSummaryReport,
             Content::kWholeExport),
      AsNsys("cuda_gpu_kern_sum", "time by kernel", nvtx::KernelSummaryReport),
      AsNsys("cuda_api_sum", "time by CUDA call", nvtx::ApiSummaryReport),
  };
}

}  // namespace tracekit
