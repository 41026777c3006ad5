// The report `allocations`.

#include "run/allocations.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/suggest.h"
#include "base/units.h"
#include "model/flame_graph.h"
#include "model/option_values.h"
#include "reports/report_kind.h"

namespace tracekit {
namespace {

using memory::DeviceMemory;

std::string SizeOf(int64_t bytes) { return ReadableBytes(static_cast<double>(bytes)); }

Table AliveTable(std::string name, const memory::MemoryState& state) {
  RowBuffer rows;
  for (const memory::Share& share : state.shares) {
    const double percent = 100 * static_cast<double>(share.bytes) /
                           static_cast<double>(std::max<int64_t>(state.allocated_bytes, 1));
    rows.Append(
        std::to_array<Cell>({share.name, share.bytes, percent, CellOrAbsent(share.blocks)}));
  }
  return {.name = std::move(name),
          .columns = {{"name", Unit::kPath},
                      {.name = "bytes", .unit = Unit::kBytes, .has_bar = true},
                      {"percent", Unit::kPercent},
                      {"blocks", Unit::kNumber}},
          .name_column = "name",
          .is_ranked = true,
          .rows = RowsOf(std::move(rows))};
}

Table MemoryByStepTable(const DeviceMemory& memory) {
  RowBuffer rows;
  for (const DeviceMemory::Step& step : memory.steps) {
    rows.Append(
        std::to_array<Cell>({step.name, step.allocated_bytes, CellOrAbsent(step.reserved_bytes),
                             CellOrAbsent(step.growth_bytes), AbsentIfEmpty(step.grown_name)}));
  }
  return {.name = "steps",
          .columns = {{"step"},
                      {.name = "allocated_bytes", .unit = Unit::kBytes, .has_bar = true},
                      {"reserved_bytes", Unit::kBytes},
                      {"growth_bytes", Unit::kBytes},
                      {"name", Unit::kPath}},
          .name_column = "step",
          .rows = RowsOf(std::move(rows))};
}

/// They are both columns of the table `devices`, and values of the summary.
std::array<std::pair<std::string, Cell>, 7> SizesOf(const DeviceMemory& memory) {
  return {{{"peak_allocated_bytes", memory.peak.allocated_bytes},
           {"peak_reserved_bytes", CellOrAbsent(memory.peak_reserved_bytes)},
           {"growth_bytes", CellOrAbsent(memory.growth_bytes)},
           {"oom_request_bytes", memory.failure ? Cell(memory.failure->request_bytes) : Cell()},
           {"reserved_at_peak_bytes", CellOrAbsent(memory.peak.reserved_bytes)},
           {"start_allocated_bytes", memory.is_relative ? Cell() : memory.start_bytes},
           {"end_allocated_bytes", memory.end_bytes}}};
}

Table MemoryByDeviceTable(std::span<const DeviceMemory> devices) {
  Table table{.name = "devices", .columns = {{"source"}, {"device"}}, .name_column = "device"};
  for (const auto& [name, cell] : SizesOf(DeviceMemory()))
    table.columns.push_back({name, Unit::kBytes});
  RowBuffer rows;
  for (const DeviceMemory& memory : devices) {
    std::vector<Cell> cells = {memory.source, memory.device};
    for (const auto& [name, cell] : SizesOf(memory)) cells.push_back(cell);
    rows.Append(cells);
  }
  table.rows = RowsOf(std::move(rows));
  return table;
}

FlameGraph FlameOfPeak(const DeviceMemory& memory) {
  FlameGraph graph{fmt::format("memory at the peak of {}", memory.Label()), ReadableBytes};
  std::vector<size_t> open;  // The frames of the last stack. Stacks come in order.
  for (const auto& [frames, bytes] : memory.stacks) {
    for (size_t depth = 0; depth < frames.size(); ++depth) {
      if (depth >= open.size() || graph.frames[open[depth]].name != frames[depth]) {
        open.resize(depth);
        open.push_back(graph.frames.size());
        graph.frames.push_back({frames[depth], std::ssize(open), 0, 0});
      }
      graph.frames[open[depth]].total += bytes;
    }
    graph.frames[open[frames.size() - 1]].self += bytes;
  }
  return graph;
}

Table StacksTable(const FlameGraph& graph) {
  RowBuffer rows;
  for (const FlameGraph::Frame& frame : graph.frames)
    rows.Append(std::to_array<Cell>({frame.name, frame.depth, frame.total, frame.self}));
  return {.name = "stacks",
          .columns = {{"name", Unit::kPath},
                      {.name = "depth", .unit = Unit::kNumber, .is_for_scripts = true},
                      {.name = "bytes", .unit = Unit::kBytes, .has_bar = true},
                      {"self_bytes", Unit::kBytes}},
          .name_column = "name",
          .depth_column = "depth",
          .rows = RowsOf(std::move(rows))};
}

class AllocationsReporter final : public Reporter {
 public:
  std::vector<Option> Options() override {
    return {
        WithChoices({.name = "by",
                     .value_name = "KEY",
                     .help = "List allocations by source line or by operator."},
                    "key", {"source", "operator"},
                    [this](size_t key) { by_ = static_cast<memory::OriginKey>(key); }),
        {.name = "device",
         .value_name = "NAME",
         .help =
             "Take this device, such as 1 or cpu; the default is the one with the largest peak.",
         .placeholder = "largest",
         .set = [this](const std::string& name) { device_ = name; }},
        {.name = "max-bytes",
         .value_name = "SIZE",
         .help = "Exit 1 if the peak of allocated memory is larger, or an allocation failed.",
         .placeholder = "no limit",
         .set = [this](const std::string& text) { max_bytes_ = ParseBytes("--max-bytes", text); }}};
  }

  Report Compute(const Request& request, Diagnostics& diagnostics) const override {
    const OutputNeeds& output = request.output;
    const bool needs_stacks = IsFlameFormat(output.format) || output.tables.Has("stacks");
    std::vector<DeviceMemory> devices =
        MemoryOfRun(request.run(), {by_, needs_stacks, output.tables.Has("timeline")}, diagnostics);
    const bool is_known = !devices.empty();
    if (!is_known && (max_bytes_ || device_))
      throw Error(fmt::format("{}: {}", request.run().name, WhyNoAllocations(request.run())));
    if (is_known && std::ranges::none_of(devices, &DeviceMemory::has_history)) {
      diagnostics.push_back({Severity::kWarning, "no_history", request.run().origin,
                             "has no history, so the true peak is unknown and may be far higher"});
    }
    DeviceMemory none;
    DeviceMemory& chosen = is_known ? Choose(devices) : none;

    Report report{.name = "allocations"};
    for (const auto& [name, cell] : SizesOf(chosen))
      report.summary.emplace_back(name, Unit::kBytes, is_known ? cell : Cell());
    const std::optional<bool> is_fragmented =
        chosen.failure ? chosen.failure->is_by_fragmentation : std::nullopt;
    report.summary.insert(report.summary.end(),
                          {{"device", Unit::kText, AbsentIfEmpty(chosen.device)},
                           {"source", Unit::kText, AbsentIfEmpty(chosen.source)},
                           {"peak_time_ns", Unit::kNumber, CellOrAbsent(chosen.peak_time_ns)},
                           {"leak", Unit::kText, chosen.leak ? Cell(chosen.leak->name) : Cell()},
                           {"oom_allocated_bytes", Unit::kBytes,
                            chosen.failure ? Cell(chosen.failure->state.allocated_bytes) : Cell()},
                           {"oom_fragmentation", Unit::kText,
                            is_fragmented ? Cell(*is_fragmented ? "yes" : "no") : Cell()}});
    if (is_known) {
      Explain(chosen, devices, report);
    } else {
      report.headline = fmt::format("the run {}", WhyNoAllocations(request.run()));
    }

    FlameGraph flame = FlameOfPeak(chosen);
    report.tables = {
        AliveTable("peak", chosen.peak),
        {.name = "timeline",
         .columns = memory::TimelineColumns(),
         .name_column = "name",
         .rows = RowsOf(std::move(chosen.timeline))},
        MemoryByStepTable(chosen),
        MemoryByDeviceTable(devices),
        AliveTable("oom", chosen.failure ? chosen.failure->state : memory::MemoryState()),
        StacksTable(flame)};
    report.document = FlameDocument(std::move(flame), output.format);
    return report;
  }

 private:
  DeviceMemory& Choose(std::vector<DeviceMemory>& devices) const {
    const auto is_wanted = [this](const DeviceMemory& one) {
      return one.device == device_.value_or(one.device);
    };
    DeviceMemory& largest = *std::ranges::max_element(devices, {}, [&](const DeviceMemory& one) {
      return std::pair(is_wanted(one), one.peak.allocated_bytes);
    });
    if (is_wanted(largest)) return largest;
    std::vector<std::string> names;
    for (const DeviceMemory& one : devices) {
      if (std::ranges::count(names, one.device) == 0) names.push_back(one.device);
    }
    throw NoSuchChoice("--device", "device", device_.value_or(""), names);
  }

  void Explain(const DeviceMemory& chosen, std::span<const DeviceMemory> devices,
               Report& report) const {
    const bool has_several_files = devices.front().source != devices.back().source;
    const auto place_of = [&](const DeviceMemory& one) {
      return one.Label() + (has_several_files ? " of " + one.source : "");
    };
    report.headline = fmt::format("peak {} allocated on {}", SizeOf(chosen.peak.allocated_bytes),
                                  place_of(chosen));
    if (chosen.peak_reserved_bytes)
      report.headline += fmt::format(", of {} reserved", SizeOf(*chosen.peak_reserved_bytes));
    if (max_bytes_ && chosen.peak.allocated_bytes > *max_bytes_) {
      report.fails_gate = true;
      report.headline += "; over the budget of " + SizeOf(*max_bytes_);
    }

    for (const DeviceMemory& one : devices) {
      if (one.device != device_.value_or(one.device)) continue;
      if (one.failure)
        report.details.push_back(
            fmt::format("out of memory on {}: {}", place_of(one), DescribeFailure(*one.failure)));
      if (one.leak)
        report.details.push_back(fmt::format("{} grows by {} a step, the most at {}", place_of(one),
                                             SizeOf(one.growth_bytes.value_or(0)), one.leak->name));
      report.fails_gate |= max_bytes_ && one.failure;
    }
    if (!chosen.has_history) {
      report.details.emplace_back(
          "there is no history, so this is only the state at the end (call "
          "torch.cuda.memory._record_memory_history() first)");
    } else if (report.details.empty()) {
      report.details.push_back(fmt::format("{} were allocated at the start, and {} at the end",
                                           SizeOf(chosen.start_bytes), SizeOf(chosen.end_bytes)));
    }
  }

  std::optional<memory::OriginKey> by_;
  std::optional<std::string> device_;
  std::optional<int64_t> max_bytes_;
};

}  // namespace

ReportKinds DescribeAllocations() {
  return {{.name = "allocations",
           .description = "an allocator's peak and what is alive at it, leaks, and why it ran out",
           .tables = {"peak", "timeline", "steps", "devices", "oom", "stacks"},
           .contents = {kAllocationContents.begin(), kAllocationContents.end()},
           .needs = "a snapshot of PyTorch's allocator, or events with allocations",
           .create = Create<AllocationsReporter>}};
}

}  // namespace tracekit
