// nvtx-parse: NVTX ranges with their CPU and GPU time, from Nsight Systems.

#include "cli/report_list.h"
#include "cli/run_report.h"
#include "cli/tool.h"
#include "cvcuda_pipeline.h"
#include "formats/nsys/family.h"
#include "model/option_values.h"
#include "reports/all.h"
#include "reports/shared_options.h"
#include "run/open.h"

namespace tracekit {
namespace {

constexpr std::string_view kBenchmark = "benchmark";

/// nsys writes 0 bytes when it has nothing to report. But an empty export or capture is a profile
/// that failed.
const InputFormat* ReportIfEmpty(const Probe& probe, std::string_view path) {
  const bool is_named_as_profile =
      path.ends_with(".sqlite") || path.ends_with(".nsys-rep") || path.ends_with(".qdrep");
  const bool is_report = probe.container == Probe::Container::kEmpty && !is_named_as_profile;
  return is_report ? &nsys::kTraceReportFormat : nullptr;
}

/// It opens the folders of its input itself, and writes files of its own. Its report is only a
/// headline.
class BenchmarkReporter final : public Reporter {
 public:
  explicit BenchmarkReporter(const cli::OutputChoice& output) : output_(output) {}

  std::vector<Option> Options() override {
    return {NameGroupingOption(ranges_.grouping),
            AnyThreadOption(ranges_.takes_any_thread),
            {.name = "warmup",
             .value_name = "N",
             .help = "The batches to leave out at each end of a benchmark; the default is 1.",
             .set = [this](const std::string& count) {
               warmup_ = ParseCount("--warmup", count, 0, INT32_MAX);
             }}};
  }

  Report Compute(const Request& request, Diagnostics& diagnostics) const override {
    const Run& run = request.run();
    return {
        .headline = cvcuda::RunPipeline(
            {run.origin, output_.path.value_or(""), warmup_, run.options, ranges_}, diagnostics)};
  }

 private:
  const cli::OutputChoice& output_;
  RangeOptions ranges_;
  int64_t warmup_ = 1;
};

Catalog OwnReports(const cli::OutputChoice& output) {
  ReportKinds kinds = Reports().kinds();
  kinds.push_back({.name = std::string(kBenchmark),
                   .description = "CV-CUDA's benchmark.json files and benchmark_mean.json",
                   .contents = {Content::kRanges},
                   .create = [&output] { return std::make_unique<BenchmarkReporter>(output); },
                   .tolerates_other_options = true});
  return Catalog("report", kinds)
      .For({Content::kRanges, Content::kWholeExport},
           {"events", "summary", "operators", "devices", "ranks"});
}

struct Arguments {
  RunOptions run{.guess_format = ReportIfEmpty};
  cli::ReportChoice report;
  cli::OutputChoice output;
  Catalog reports = OwnReports(output);
};

cli::Command Define(Arguments& arguments) {
  std::vector<cli::Section> sections = cli::ReferenceSections();
  const cli::OptionGroup of_reports =
      cli::OptionsOfKinds(arguments.reports, arguments.report.options);
  sections.insert(sections.begin(), cli::KindsSection(arguments.reports, of_reports));
  return {
      .name = "nvtx-parse",
      .purpose = "NVTX and ROCTx ranges with their CPU and GPU time",
      .operands = "INPUT...",
      .examples = {{"nvtx-parse profile.sqlite",
                    "The tree of ranges, with CPU time, GPU span and GPU busy time."},
                   {"nvtx-parse profile.sqlite --any-thread --by short-name",
                    "For PyTorch: with the backward pass's kernels, and without op_id and seq."},
                   {"nvtx-parse profile.sqlite --report nvtx_gpu_proj_trace -o projection.csv",
                    "What nsys stats would write."},
                   {"nvtx-parse projection.csv --report range-map",
                    "Nested JSON, also from a report of any version."},
                   {"nvtx-parse --report benchmark cvcuda/ -o results/",
                    "The statistics of CV-CUDA's benchmark.py."}},
      .common_options = {{"report", "The analysis to run"},
                         {"list-reports", "The reports of INPUT, and what each answers"},
                         {"any-thread", "Also count what other threads launch"},
                         {"by", "With short-name, leave out counters in names"},
                         {"top", "Only the first N rows"},
                         {"sql", "A SELECT over the reports"},
                         {"format", "table, csv, json, markdown, xlsx and more"},
                         {"output", "Write to a file"}},
      .paragraphs =
          {"INPUT is an SQLite export, an .nsys-rep capture, the output of nsys stats, a "
           "directory, - for "
           "stdin, or @NAME for a stored run. The reports nvtx_pushpop_trace and "
           "nvtx_gpu_proj_trace of one "
           "capture are joined. A capture needs its export beside it, or nsys on the PATH.",
           "GPU work belongs to every range that holds the call that launched it, whenever it "
           "runs."},
      .groups = {cli::ReportSelection(arguments.reports, arguments.report, arguments.output),
                 of_reports, cli::RowSelection(arguments.output.rows),
                 cli::OutputOptions(arguments.output), cli::InputOptions(arguments.run),
                 cli::StoreOptions(arguments.run.store)},
      .sections = sections};
}

void RunBenchmark(const Arguments& arguments, const std::vector<std::string>& operands,
                  cli::Console& console) {
  const cli::OutputChoice& output = arguments.output;
  if (operands.size() != 1 || !output.path || output.path == "-" || output.format != nullptr ||
      output.summary_key || !output.rows.is_everything())
    throw Error(
        "the report benchmark writes several JSON files: nvtx-parse --report benchmark DIR -o "
        "OUTDIR");

  Diagnostics diagnostics;
  if (output.table) diagnostics.push_back(UnusedOption("table", "the benchmark has no tables"));
  ReportTask task(arguments.reports, *arguments.report.kind,
                  {.runs = {UnopenedRun(operands.front(), arguments.run)}},
                  arguments.report.options, diagnostics);
  const Report report = task.Compute({}, diagnostics);
  console.Print(diagnostics);
  console.PrintHeadline(report.headline);
}

const ReportKind& ChooseReport(const Run& run, const Arguments& arguments) {
  if (arguments.report.kind != nullptr) return *arguments.report.kind;
  if (arguments.output.format != nullptr && arguments.output.format->only_report == "events")
    return arguments.reports.Named("events");
  const auto is_summary = [](const Source& source) {
    return source.format->Gives(Content::kRanges) && source.format->Gives(Content::kSummaryTable);
  };
  return arguments.reports.Named(std::ranges::all_of(run.sources, is_summary) ? "summary"
                                                                              : "paths");
}

int Parse(Arguments& arguments, const std::vector<std::string>& operands, cli::Console& console) {
  if (arguments.report.lists_reports)
    return cli::ListReports(arguments.reports, operands, arguments.run);
  if (operands.empty())
    throw Error("give an INPUT: an export, a capture, or a report of nsys stats (see --help)");
  cli::ReportTo(console, arguments.run);
  if (arguments.report.kind != nullptr && arguments.report.kind->name == kBenchmark &&
      !arguments.output.sql) {
    RunBenchmark(arguments, operands, console);
    return cli::kExitSuccess;
  }

  Diagnostics diagnostics;
  const Run run = OpenRun(operands, arguments.run, diagnostics);
  if (arguments.output.sql)
    return cli::RunQuery(run, arguments.report.options, arguments.output, diagnostics, console);
  const ReportKind& kind = ChooseReport(run, arguments);
  return cli::RunReport(
      {arguments.reports, kind, {.runs = {run}}, arguments.report.options, diagnostics},
      arguments.output, diagnostics, console);
}

}  // namespace
}  // namespace tracekit

int main(int argc, char** argv) {
  tracekit::Arguments arguments;
  return tracekit::cli::RunTool(
      argc, argv, [&] { return WithListing(Define(arguments), arguments.report); },
      [&](const auto& operands, auto& console) {
        return tracekit::Parse(arguments, operands, console);
      });
}
