// nvtx-parse: NVTX ranges with their CPU and GPU time, from Nsight Systems.

#include "catalog/nvtx_reports.h"
#include "cli/report_list.h"
#include "cli/run_report.h"
#include "cli/tool.h"
#include "cli/values.h"
#include "cvcuda_pipeline.h"

namespace tracekit {
namespace {

constexpr std::string_view kBenchmark = "benchmark";

struct Arguments {
  RunOptions run{.takes_empty_as_nsys = true};
  cli::ReportChoice report;
  cli::OutputChoice output;
  ReportOptions analysis;
  std::optional<int64_t> warmup;
};

std::vector<ReportKind> OwnKinds() {
  std::vector<ReportKind> kinds = NvtxReportKinds();
  kinds.push_back({.name = std::string(kBenchmark),
                   .description = "CV-CUDA's benchmark.json files and benchmark_mean.json",
                   .supports = ReportNamed("ranges").supports});
  for (const char* const name : {"events", "summary", "operators", "devices", "ranks"})
    kinds.push_back(ReportNamed(name));
  return kinds;
}

const std::vector<ReportKind>& Kinds() {
  static const std::vector<ReportKind> kinds = OwnKinds();
  return kinds;
}

cli::Command Define(Arguments& arguments) {
  std::vector<cli::Section> sections = cli::ReferenceSections();
  sections.insert(sections.begin(), cli::ReportsSection(Kinds()));
  const cli::OptionGroup ranges{
      "Ranges",
      {cli::AnyThreadOption(arguments.analysis.takes_any_thread),
       {.name = "warmup",
        .value_name = "N",
        .help = "For the report benchmark, the batches to leave out at each end; the default is 1.",
        .set = [&](const std::string& count) {
          arguments.warmup = cli::ParseCount("--warmup", count, 0, INT32_MAX);
        }}}};
  return {
      .name = "nvtx-parse",
      .purpose = "NVTX ranges with their CPU and GPU time, from Nsight Systems",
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
      .paragraphs =
          {"INPUT is an SQLite export, an .nsys-rep capture, the output of nsys stats, a "
           "directory, - for "
           "stdin, or @NAME for a stored run. The reports nvtx_pushpop_trace and "
           "nvtx_gpu_proj_trace of one "
           "capture are joined. A capture needs its export beside it, or nsys on the PATH.",
           "GPU work belongs to every range that holds the call that launched it, whenever it "
           "runs."},
      .groups = {cli::ReportSelection(Kinds(), arguments.report, arguments.output), ranges,
                 cli::TimeOptions(arguments.analysis), cli::RowSelection(arguments.output.rows),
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
  const std::string headline =
      cvcuda::RunPipeline({operands.front(), *output.path, arguments.warmup.value_or(1),
                           arguments.run, arguments.analysis},
                          diagnostics);
  console.Print(diagnostics);
  console.PrintHeadline(headline);
}

const ReportKind& ChooseReport(const Run& run, const Arguments& arguments) {
  if (arguments.report.kind != nullptr) return *arguments.report.kind;
  if (arguments.output.format != nullptr && arguments.output.format->only_report == "events")
    return ReportNamed("events");
  const auto is_summary = [](const Source& source) {
    return source.format->read_nvtx != nullptr &&
           source.format->content == InputFormat::Content::kSummary;
  };
  return ReportNamed(std::ranges::all_of(run.sources, is_summary) ? "summary" : "paths");
}

int Parse(Arguments& arguments, const std::vector<std::string>& operands, cli::Console& console) {
  if (arguments.report.lists_reports) return cli::ListReports(Kinds(), operands, arguments.run);
  if (operands.empty())
    throw Error("give an INPUT: an export, a capture, or a report of nsys stats (see --help)");
  cli::ReportTo(console, arguments.run);
  if (arguments.report.kind != nullptr && arguments.report.kind->name == kBenchmark) {
    RunBenchmark(arguments, operands, console);
    return cli::kExitSuccess;
  }
  if (arguments.warmup) throw Error("--warmup applies to --report benchmark");

  Diagnostics diagnostics;
  Run run = OpenRun(operands, arguments.run, diagnostics);
  const ReportKind& kind = ChooseReport(run, arguments);
  cli::Destination destination = cli::DestinationFor(kind, run, arguments.output);
  return cli::RunReport(kind, run, arguments.analysis, destination, diagnostics, console);
}

}  // namespace
}  // namespace tracekit

int main(int argc, char** argv) {
  tracekit::Arguments arguments;
  return tracekit::cli::RunTool(
      argc, argv, [&] { return tracekit::Define(arguments); },
      [&](const auto& operands, auto& console) {
        return tracekit::Parse(arguments, operands, console);
      });
}
