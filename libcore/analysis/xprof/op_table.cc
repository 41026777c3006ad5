#include "analysis/xprof/op_table.h"

#include <algorithm>

#include "analysis/xprof/op_name.h"
#include "base/sort.h"
#include "base/text.h"
#include "model/device_peaks.h"

namespace tracekit::xprof {

Times& Times::operator+=(const Times& other) {
  occurrences += other.occurrences;
  total_ps += other.total_ps;
  self_ps += other.self_ps;
  allocations += other.allocations;
  return *this;
}

void Work::Add(const Work& other, double count) {
  flops += other.flops * count;
  model_flops += other.model_flops * count;
  bytes += other.bytes * count;
  has_traffic |= other.has_traffic;
  for (size_t i = 0; i < traffic.size(); ++i) traffic[i] += other.traffic[i] * count;
}

Work Op::TotalWork() const {
  Work total;
  total.Add(each, times.occurrences);
  return total;
}

bool Op::encloses_others() const {
  return category == "call" || category == "conditional" || category == "while" ||
         category == "megacore fusion";
}

bool Op::is_infeed_or_outfeed() const {
  return Contains(category, "infeed") || Contains(category, "outfeed");
}

Op& OpTable::At(const std::string& key, const std::function<Op()>& describe) {
  const auto [entry, is_new] = positions_.try_emplace(key, ops_.size());
  if (is_new) ops_.emplace_back(describe()).host = host_;
  return ops_[entry->second];
}

void OpTable::AddSpan(double span_ps, double idle_ps) {
  span_ps_ += span_ps;
  idle_ps_ += std::max(idle_ps, 0.0);
}

void OpTable::Sort() {
  positions_.clear();
  SortBySelfTime(ops_);
}

double OpTable::busy_ps() const {
  double sum = 0;
  for (const Op& op : ops_) sum += op.times.self_ps;
  return sum;
}

void SortBySelfTime(std::vector<Op>& ops) {
  // An operation is large, so each is moved only once.
  std::vector<Op*> order;
  order.reserve(ops.size());
  for (Op& op : ops) order.push_back(&op);
  SortList(order, [](const Op* left, const Op* right) {
    return std::tie(right->times.self_ps, left->name) < std::tie(left->times.self_ps, right->name);
  });
  std::vector<Op> sorted;
  sorted.reserve(ops.size());
  for (Op* const op : order) sorted.push_back(std::move(*op));
  ops = std::move(sorted);
}

Rates::Rates(const Work& work, double time_ps, const Hardware& hardware)
    : gflops_per_s(Ratio(work.flops, time_ps / 1e3)),
      model_gflops_per_s(Ratio(work.model_flops, time_ps / 1e3)),
      gib_per_s(Ratio(work.bytes / kBytesPerGib, time_ps / kPsPerS)),
      intensity(Ratio(work.flops, work.bytes)) {
  const PerMemory traffic = work.has_traffic ? work.traffic : PerMemory{work.bytes};
  PerMemory bytes_per_s{};
  for (size_t i = 0; i < kMemoryCount; ++i) {
    bytes_per_s[i] = Ratio(traffic[i], time_ps / kPsPerS);
    gib_per_s_of[i] = bytes_per_s[i] / kBytesPerGib;
    intensity_of[i] = Ratio(work.flops, traffic[i]);
  }
  const RooflinePosition position(gflops_per_s * 1e9, hardware.peak_flops_per_s, bytes_per_s,
                                  hardware.peak_bytes_per_s);
  compute_utilization = position.compute_share;
  memory_utilization = position.memory_share;
  if (const std::optional<size_t> memory = position.bounding_memory) {
    constexpr auto kNames = std::to_array<std::string_view>(
        {"HBM", "CMEM Read", "CMEM Write", "VMEM Read", "VMEM Write"});
    const bool is_shared_memory = *memory == kVmemWrite && hardware.kind == Hardware::Kind::kGpu;
    bound_by = is_shared_memory ? "Shm/L1" : kNames[*memory];
    bottleneck_intensity = intensity_of[*memory];
  } else if (position.is_compute_bound()) {
    bound_by = "Compute";
    bottleneck_intensity = intensity;
  }
}

}  // namespace tracekit::xprof
