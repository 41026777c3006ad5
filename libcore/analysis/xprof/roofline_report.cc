// The report `roofline_model`: how near each operation comes to the device's limits.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/xprof/advice.h"
#include "analysis/xprof/op_columns.h"
#include "analysis/xprof/reports.h"
#include "model/device_peaks.h"

namespace tracekit::xprof {
namespace {

constexpr auto kMemoryKeys =
    std::to_array<std::string_view>({"hbm", "cmem_read", "cmem_write", "vmem_read", "vmem_write"});

class Roofline {
 public:
  explicit Roofline(const Hardware& hardware)
      : hardware_(hardware),
        is_gpu_(hardware.kind == Hardware::Kind::kGpu),
        memories_(is_gpu_ ? std::vector{kHbm, kVmemWrite}
                          : std::vector{kHbm, kCmemRead, kCmemWrite, kVmemRead, kVmemWrite}),
        data_table_(NewTable()) {
    SetPeaks();
  }

  /// The whole program, then its operations. Returns the program's rates.
  Rates AddBlock(const OpTable& table, bool has_feeds) {
    const auto is_listed = [has_feeds](const Op& op) {
      return has_feeds || !op.is_infeed_or_outfeed();
    };
    Work work;
    double total_ps = table.total_ps();
    for (const Op& op : table.ops()) {
      if (!is_listed(op)) total_ps -= op.times.self_ps;
      if (is_listed(op) && !op.encloses_others()) work.Add(op.TotalWork());
    }
    block_ = {.has_feeds = has_feeds, .total_ps = total_ps};
    AddRow({.name = "Program", .category = "Program", .each = work, .times = {1, total_ps, 0}});
    for (const Op& op : table.ops()) {
      if (is_listed(op)) AddRow(op);
    }
    return {work, total_ps, hardware_};
  }

  const DataTable& data_table() const { return data_table_; }

 private:
  struct Block {
    bool has_feeds = true;
    double total_ps = 0;
    int64_t rank = 0;
    double cumulative = 0;
  };

  Table NewTable() const {
    std::vector<Column> columns = {{.name = "step", .is_minor = true},
                                   {.name = "rank", .unit = Unit::kNumber, .is_minor = true},
                                   {.name = "category", .is_minor = true},
                                   {"operation", Unit::kSymbol}};
    AppendTimeColumns(columns);
    AppendMinorColumns(columns, {"total_self_time_percent", "cumulative_total_self_time_percent"},
                       Unit::kFraction);
    if (!is_gpu_) AppendMinorColumns(columns, {"dma_stall_percent"}, Unit::kFraction);
    AppendMinorColumns(columns, {"measured_flop_rate", "model_flop_rate", "measured_memory_bw"});
    const auto add_for_each_memory = [&](std::string_view figure) {
      for (const Memory memory : memories_)
        AppendMinorColumns(columns, {fmt::format("{}_{}", kMemoryKeys[memory], figure).c_str()});
    };
    add_for_each_memory("bw");
    columns.push_back({"operational_intensity", Unit::kNumber});
    add_for_each_memory("operational_intensity");
    AppendMinorColumns(columns, {"bottleneck_operational_intensity"});
    columns.push_back({"bound_by"});
    AppendMinorColumns(columns, {"total_time_per_core"}, Unit::kMicroseconds);
    AppendMinorColumns(columns, {"total_time_in_percentage"}, Unit::kFraction);
    AppendMinorColumns(columns, {"optimal_flop_rate"});
    columns.insert(columns.end(), {{"roofline_efficiency", Unit::kFraction},
                                   {"compute_efficiency", Unit::kFraction},
                                   {"max_mem_bw_utilization", Unit::kFraction},
                                   {"include_infeed_outfeed", Unit::kJson},
                                   {"hlo_module_id"},
                                   {"source_info", Unit::kPath}});
    return {.name = "ops",
            .columns = columns,
            .name_column = "operation",
            .is_ranked = true,
            .first_detail_column = "include_infeed_outfeed"};
  }

  void SetPeaks() {
    data_table_.Set("device_type", hardware_.type);
    if (!is_gpu_) {
      data_table_.SetExact("megacore", hardware_.has_megacore ? 1 : 0);
      data_table_.SetExact("has_cmem", hardware_.peak_bytes_per_s[kCmemRead] > 0 ? 1 : 0);
      data_table_.SetExact("has_merged_vmem", hardware_.has_merged_vmem ? 1 : 0);
    }
    data_table_.SetExact("peak_flop_rate", hardware_.peak_flops_per_s / 1e9);
    for (const Memory memory : memories_) {
      const double peak = hardware_.peak_bytes_per_s[memory];
      data_table_.SetExact(fmt::format("peak_{}_bw", kMemoryKeys[memory]), peak / kBytesPerGib);
      data_table_.SetExact(fmt::format("{}_ridge_point", kMemoryKeys[memory]),
                           RidgePoint(hardware_.peak_flops_per_s, peak));
    }
  }

  void AddRow(const Op& op) {
    const Rates rates(op.TotalWork(), op.times.total_ps, hardware_);
    const double share = Ratio(op.times.self_ps, block_.total_ps);
    const double efficiency = std::max(rates.compute_utilization, rates.memory_utilization);
    const std::string program = std::to_string(op.program_id);
    block_.cumulative += share;
    std::vector<Cell> row = {"Total", block_.rank++, op.category, op.name};
    AppendTimeCells(row, op.times);
    row.insert(row.end(), {share, block_.cumulative});
    if (!is_gpu_) row.emplace_back();
    row.insert(row.end(), {rates.gflops_per_s, rates.model_gflops_per_s, rates.gib_per_s});
    for (const Memory memory : memories_) row.emplace_back(rates.gib_per_s_of[memory]);
    row.emplace_back(rates.intensity);
    for (const Memory memory : memories_) row.emplace_back(rates.intensity_of[memory]);
    row.insert(row.end(),
               {rates.bottleneck_intensity, rates.bound_by,
                Ratio(op.times.total_ps / kPsPerUs, static_cast<double>(hardware_.cores)),
                Ratio(op.times.total_ps, block_.total_ps), Ratio(rates.gflops_per_s, efficiency),
                efficiency, rates.compute_utilization, rates.memory_utilization,
                Flag(block_.has_feeds), program, AbsentIfEmpty(op.source)});
    data_table_.Add(row);
  }

  const Hardware& hardware_;
  bool is_gpu_;
  std::vector<Memory> memories_;
  DataTable data_table_;
  Block block_;
};

/// XProf's JSON has both blocks, even where the second only repeats the first.
void ShowBlocks(const OpTable& ops, Report& report) {
  Table& table = report.tables.front();
  if (std::ranges::any_of(ops.ops(), &Op::is_infeed_or_outfeed)) {
    table.first_detail_column = "hlo_module_id";
    report.details.emplace_back(
        "the rows come twice: with infeed and outfeed, then without (include_infeed_outfeed)");
    return;
  }
  table.rows = [both = table.rows, size = ops.ops().size() + 1](const auto& visit) {
    size_t rows = 0;
    both([&](Row row) {
      if (rows++ < size) visit(row);
    });
  };
}

/// Without any FLOPs or bytes, XProf's JSON has zeros where the table says that nothing is known.
void EmptyTheRates(Table& table) {
  std::vector<size_t> rates;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const auto ends_so = [&](std::string_view end) { return table.columns[i].name.ends_with(end); };
    if (std::ranges::any_of(std::array{"_rate", "_bw", "_intensity", "_efficiency", "_utilization"},
                            ends_so))
      rates.push_back(i);
  }
  table.rows = [with_zeros = table.rows, rates](const auto& visit) {
    with_zeros([&](Row row) {
      std::vector<Cell> cells(row.begin(), row.end());
      for (const size_t i : rates) cells[i] = Cell();
      visit(cells);
    });
  };
}

/// A share is known if the profile has both the work and the device's limit.
struct ShareOfLimit {
  ShareOfLimit(double share, bool is_known)
      : cell(is_known ? Cell(share) : Cell()),
        words(is_known ? fmt::format("{:.1f}%", 100 * share) : "an unknown share") {}

  Cell cell;
  std::string words;
};

}  // namespace

Report RooflineReport(const Job& job) {
  const ProfiledRun run(job, {.device_ops = true});
  if (run.hardware.kind == Hardware::Kind::kCpu)
    job.Refuse("roofline_model",
               "it has no GPU or TPU, and does not state a CPU's limits (try hlo_stats)");
  const OpTable& table = RequireHloOps(run, job, "roofline_model");
  if (run.hardware.peak_flops_per_s == 0)
    job.Say(Severity::kWarning, "unknown_peak",
            "the device's peak FLOP rate is not known, so compute efficiency is 0");
  Roofline roofline(run.hardware);
  const Rates rates = roofline.AddBlock(table, true);
  roofline.AddBlock(table, false);

  const bool has_flops = rates.gflops_per_s > 0;
  const bool has_bytes = rates.gib_per_s > 0 || rates.memory_utilization > 0;
  const double peak_bytes_per_s = run.hardware.peak_bytes_per_s[kHbm];
  const ShareOfLimit compute(rates.compute_utilization,
                             has_flops && run.hardware.peak_flops_per_s > 0);
  const ShareOfLimit memory(rates.memory_utilization, has_bytes && peak_bytes_per_s > 0);
  Report report{
      .name = "roofline_model",
      .headline = fmt::format("{}: {} of the peak FLOP rate, and {} of the memory's bandwidth",
                              run.hardware.type, compute.words, memory.words),
      .summary = {{"bound_by", Unit::kText, rates.bound_by},
                  {"compute_efficiency", Unit::kFraction, compute.cell},
                  {"max_mem_bw_utilization", Unit::kFraction, memory.cell}}};
  if (!has_flops) {
    report.details.emplace_back("the profile counts no FLOPs");
  } else if (has_bytes) {
    std::string& line =
        report.details.emplace_back(fmt::format("{:.4g} FLOPs a byte", rates.intensity));
    if (const double ridge = RidgePoint(run.hardware.peak_flops_per_s, peak_bytes_per_s); ridge > 0)
      line += fmt::format("; above {:.4g}, compute is the limit", ridge);
  }
  Publish(roofline.data_table(), report);
  ShowBlocks(table, report);
  if (!has_flops && !has_bytes) EmptyTheRates(report.tables.front());
  report.document = ArrayDocumentOf({roofline.data_table(), DiagnosticsTable(*job.diagnostics)});
  return report;
}

}  // namespace tracekit::xprof
