#include <fmt/format.h>

#include <array>

#include "analysis/timed/device_time.h"
#include "analysis/timed/timed_analysis.h"
#include "base/checked.h"
#include "model/row_buffer.h"

namespace tracekit {
namespace {

constexpr auto kFigures = std::to_array<std::string_view>(
    {"span_ns", "busy_ns", "idle_ns", "compute_ns", "exposed_comm_ns", "exposed_copy_ns",
     "overlap_ns", "comm_ns", "copy_ns"});
using Figures = std::array<int64_t, kFigures.size()>;

Figures FiguresOf(const DeviceTime& time) {
  return {time.span_ns,      time.busy_ns(),       time.idle_ns,
          time.compute_ns,   time.exposed_comm_ns, time.exposed_copy_ns,
          time.overlap_ns(), time.comm_ns,         time.copy_ns};
}

class DevicesAnalysis final : public TimedAnalysis {
 public:
  Contribution Measure(const std::string& source, const Timeline& timeline,
                       const Selection& selection) override {
    return [this, source, devices = DeviceTimesOf(timeline, selection)] {
      for (const DeviceTime& device : devices) Add(source, device);
    };
  }

  Report Finish(Diagnostics& /*diagnostics*/) override {
    Report report{
        .name = "devices", .headline = Headline(), .summary = {{"devices", Unit::kNumber, count_}}};
    Table table{.name = "devices",
                .columns = {{"source"}, {"device"}},
                .name_column = "device",
                .rows = RowsOf(std::move(rows_))};
    for (size_t i = 0; i < kFigures.size(); ++i) {
      report.summary.emplace_back(std::string(kFigures[i]), Unit::kNanoseconds,
                                  count_ > 0 ? Cell(totals_[i]) : Cell());
      table.columns.push_back({std::string(kFigures[i]), Unit::kNanoseconds});
    }
    table.columns.push_back({"events", Unit::kNumber});
    table.columns.push_back({"events_without_launch", Unit::kNumber});
    report.tables.push_back(std::move(table));
    return report;
  }

 private:
  void Add(const std::string& source, const DeviceTime& device) {
    const Figures figures = FiguresOf(device);
    std::vector<Cell> cells = {source, device.device};
    cells.insert(cells.end(), figures.begin(), figures.end());
    cells.insert(cells.end(), {device.events, device.events_without_launch});
    rows_.Append(cells);
    for (size_t i = 0; i < totals_.size(); ++i) totals_[i] = CheckedAdd(totals_[i], figures[i]);
    ++count_;
  }

  std::string Headline() const {
    const auto [span, busy, idle, compute, exposed_comm, exposed_copy, overlap, comm, copy] =
        totals_;
    if (span == 0) return "no timed device work";
    const auto share = [whole = static_cast<double>(span)](int64_t part) {
      return 100 * static_cast<double>(part) / whole;
    };
    return fmt::format(
        "{:.1f}% compute, {:.1f}% exposed communication, {:.1f}% exposed copies, {:.1f}% idle",
        share(compute), share(exposed_comm), share(exposed_copy), share(idle));
  }

  RowBuffer rows_;
  Figures totals_{};
  int64_t count_ = 0;
};

}  // namespace

std::unique_ptr<TimedAnalysis> NewDevicesAnalysis() { return std::make_unique<DevicesAnalysis>(); }

}  // namespace tracekit
