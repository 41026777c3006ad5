// The report `op_profile`: the tree of operations, with their use of the hardware.

#include <algorithm>

#include "analysis/xprof/op_columns.h"
#include "analysis/xprof/op_tree.h"
#include "analysis/xprof/reports.h"
#include "base/json_writer.h"
#include "model/device_peaks.h"

namespace tracekit::xprof {
namespace {

/// Each array is of HBM, reads on the chip, and writes on the chip.
struct Utilization {
  Utilization(const OpNode& node, const Hardware& hardware)
      : bytes{node.work.traffic[kHbm], node.work.traffic[kCmemRead] + node.work.traffic[kVmemRead],
              node.work.traffic[kCmemWrite] + node.work.traffic[kVmemWrite]} {
    const auto of = [&node](double amount, double peak_per_s) {
      return std::min(ShareOfPeak(Ratio(amount, node.time_ps / kPsPerS), peak_per_s), 1.0);
    };
    compute = of(node.work.flops, hardware.peak_flops_per_s);
    bandwidth = {of(bytes[0], hardware.peak_bytes_per_s[kHbm]),
                 of(bytes[1], hardware.peak_on_chip_read_bytes_per_s),
                 of(bytes[2], hardware.peak_on_chip_write_bytes_per_s)};
  }

  std::array<double, 3> bytes;
  std::array<double, 3> bandwidth{};
  double compute = 0;
};

struct OpProfile {
  OpTrees trees;
  Hardware hardware;
  double idle_ps;

  void VisitRows(const OpNode& node, int64_t depth, double total_ps,
                 const RowVisitor& visit) const {
    const Utilization use(node, hardware);
    const bool has_time = node.time_ps > 0 || node.expression.empty();
    const Work& all = trees.by_category.work;
    const bool has_costs = all.flops > 0 || all.bytes > 0 || all.traffic[kHbm] > 0;
    const auto if_known = [&](double peak, double share) {
      return has_time && has_costs && peak > 0 ? Cell(share) : Cell();
    };
    visit(std::to_array<Cell>({node.name, has_time ? Cell(node.time_ps / kPsPerUs) : Cell(),
                               has_time ? Cell(Ratio(node.time_ps, total_ps)) : Cell(),
                               if_known(hardware.peak_flops_per_s, use.compute),
                               if_known(hardware.peak_bytes_per_s[kHbm], use.bandwidth[0]),
                               node.occurrences > 0 ? Whole(node.occurrences) : Cell(),
                               Whole(node.work.flops), depth, Whole(use.bytes[0]),
                               AbsentIfEmpty(node.category), AbsentIfEmpty(node.provenance),
                               AbsentIfEmpty(node.source), AbsentIfEmpty(node.expression)}));
    for (const OpNode& child : node.children) VisitRows(child, depth + 1, total_ps, visit);
  }

  void WriteMetrics(const OpNode& node, double total_ps, JsonWriter& json) const {
    const Utilization use(node, hardware);
    const auto write_real = [&json](double value) { json.Real(value); };
    json.Key("flops").Real(use.compute * Ratio(node.time_ps, total_ps));
    json.Key("bandwidthUtils").ArrayOf(use.bandwidth, write_real);
    json.Key("rawTime").Real(node.time_ps);
    json.Key("rawFlops").Real(node.work.flops);
    json.Key("rawBytesAccessedArray").ArrayOf(use.bytes, write_real);
    json.Key("occurrences").Real(node.occurrences);
    json.Key("avgTimePs").Real(Ratio(node.time_ps, node.occurrences));
  }

  void WriteNode(const OpNode& node, double total_ps, JsonWriter& json) const {
    json.Object([&] {
      json.Key("name").String(node.name);
      json.Key("metrics").Object([&] { WriteMetrics(node, total_ps, json); });
      json.Key("children").ArrayOf(node.children, [&](const OpNode& child) {
        WriteNode(child, total_ps, json);
      });
      json.Key("numChildren").Integer(std::ssize(node.children));
      if (node.category.empty()) return;
      json.Key("xla").Object([&] {
        json.Key("expression").String(node.expression);
        json.Key("provenance").String(node.provenance);
        json.Key("category").String(node.category);
      });
    });
  }

  void WriteJson(const TextWriter& write) const {
    JsonWriter json(write);
    json.Object([&] {
      for (const auto& [key, tree] :
           {std::pair("byCategory", &trees.by_category), {"byProgram", &trees.by_program}}) {
        WriteNode(WithIdle(*tree, idle_ps), tree->time_ps + idle_ps, json.Key(key));
        WriteNode(*tree, tree->time_ps, json.Key(std::string(key) + "ExcludeIdle"));
      }
      json.Key("deviceType").String(hardware.kind_name());
    });
    json.Finish();
  }
};

Table TreeTable(const std::shared_ptr<const OpProfile>& profile, const OpNode& tree) {
  return {.name = tree.name,
          .columns = {{"name", Unit::kSymbol},
                      {"time_us", Unit::kMicroseconds},
                      {.name = "time_fraction", .unit = Unit::kFraction, .has_bar = true},
                      {"flops_utilization", Unit::kFraction},
                      {"hbm_utilization", Unit::kFraction},
                      {.name = "occurrences", .unit = Unit::kNumber, .is_minor = true},
                      {.name = "flops", .unit = Unit::kCount, .is_minor = true},
                      {"depth", Unit::kNumber},
                      {"hbm_bytes", Unit::kBytes},
                      {"category"},
                      {"provenance", Unit::kPath},
                      {"source", Unit::kPath},
                      {"expression"}},
          .name_column = "name",
          .depth_column = "depth",
          .first_detail_column = "depth",
          .rows = [profile, &tree](const RowVisitor& visit) {
            const OpNode root = WithIdle(tree, profile->idle_ps);
            for (const OpNode& child : root.children)
              profile->VisitRows(child, 1, root.time_ps, visit);
          }};
}

}  // namespace

Report OpProfileReport(const Job& job) {
  const ProfiledRun run(job, {.device_ops = true});
  const OpTable& table = RequireHloOps(run, job, "op_profile");
  const auto profile = std::make_shared<const OpProfile>(
      OpProfile{OpTrees(table, job), run.hardware, table.idle_ps()});
  Report report = OpsReport("op_profile", table);
  report.tables = {TreeTable(profile, profile->trees.by_program),
                   TreeTable(profile, profile->trees.by_category)};
  report.document = {{kXprofFormat},
                     [profile](const TextWriter& write) { profile->WriteJson(write); }};
  return report;
}

}  // namespace tracekit::xprof
