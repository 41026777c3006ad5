#include "analysis/timed/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "analysis/timed/device_time.h"
#include "analysis/timed/operator_calls.h"
#include "base/checked.h"
#include "base/sort.h"
#include "base/statistics.h"
#include "base/symbol.h"

namespace tracekit {
namespace {

/// What a name adds to its side's time. Host slices nest, so there it is self time.
int64_t WeightOf(const Summary::Entry& entry) {
  if (!entry.times || entry.role == Role::kOverhead) return 0;
  return entry.side == Side::kDevice ? entry.times->total_ns : entry.times->self_ns;
}

void GivePercentages(std::vector<Summary::Entry>& names) {
  std::map<Side, int64_t> totals_ns;
  for (const Summary::Entry& entry : names)
    totals_ns[entry.side] = CheckedAdd(totals_ns[entry.side], WeightOf(entry));

  for (Summary::Entry& entry : names) {
    const int64_t total_ns = totals_ns[entry.side];
    if (!entry.times || entry.role == Role::kOverhead || total_ns == 0) continue;
    entry.times->percent =
        100 * static_cast<double>(WeightOf(entry)) / static_cast<double>(total_ns);
  }
}

}  // namespace

void SummaryAnalysis::Calls::Add(const TimedCall& call) {
  if (!call.duration_ns) {
    ++untimed;
    return;
  }
  durations_ns.push_back(*call.duration_ns);
  total_ns = CheckedAdd(total_ns, *call.duration_ns);
  self_ns += call.self_ns;
}

void SummaryAnalysis::Calls::Add(const Calls& other) {
  if (count() == 0) role = other.role;
  durations_ns.insert(durations_ns.end(), other.durations_ns.begin(), other.durations_ns.end());
  untimed += other.untimed;
  total_ns = CheckedAdd(total_ns, other.total_ns);
  self_ns += other.self_ns;
}

void SummaryAnalysis::GroupByOperator(const Timeline& timeline, const Selection& selection,
                                      CallsByName& by_name) {
  std::erase_if(by_name,
                [](const auto& entry) { return std::get<Side>(entry.first) == Side::kDevice; });
  ForEachOperatorCall(timeline, selection, [&](const OperatorCall& call) {
    const std::string name = call.caller != nullptr ? timeline.KindOf(*call.caller).name : "";
    Calls& calls = by_name[{Side::kDevice, "operator", name}];
    if (calls.count() == 0) calls.role = call.role;
    calls.Add(TimedCall{.duration_ns = call.time_ns, .self_ns = call.time_ns.value_or(0)});
  });
}

TimedAnalysis::Contribution SummaryAnalysis::Measure(const Timeline& timeline,
                                                     const Selection& selection) {
  std::vector<Calls> by_kind(timeline.kind_count());
  const int64_t mesh_size = ForEachCall(timeline, selection, [&by_kind](const TimedCall& call) {
    by_kind[static_cast<size_t>(call.kind)].Add(call);
  });

  const auto by_name = std::make_shared<CallsByName>();
  for (size_t id = 0; id < by_kind.size(); ++id) {
    Calls calls = std::move(by_kind[id]);
    const EventKind& kind = timeline.KindOf(static_cast<KindId>(id));
    if (calls.count() == 0 || kind.side != side_.value_or(kind.side)) continue;
    calls.role = kind.role;
    const bool is_short = grouping_ == NameGrouping::kShortName;
    (*by_name)[{kind.side, kind.category, is_short ? ShortName(kind.name) : kind.name}].Add(calls);
  }
  if (grouping_ == NameGrouping::kOperator && side_ != Side::kHost)
    GroupByOperator(timeline, selection, *by_name);

  int64_t span_ns = 0;
  int64_t busy_ns = 0;
  for (const auto& [device, work] : WorkByDevice(timeline, selection)) {
    IntervalUnion busy;
    for (const Slice* const slice : work) busy.Add(slice->time());
    span_ns = CheckedAdd(span_ns, CheckedAdd(busy.end(), -work.front()->start_ns));
    busy_ns += busy.length();
  }

  return [=, this, extent = RunExtent::Of(timeline, selection)] {
    device_span_ns_ = CheckedAdd(device_span_ns_, span_ns);
    device_idle_ns_ += span_ns - busy_ns;
    calls_.merge(*by_name);  // This moves the new names, and leaves those that are known.
    for (const auto& [key, calls] : *by_name) calls_[key].Add(calls);
    extent_.Add(extent);
    mesh_size_ = std::max(mesh_size_, mesh_size);
  };
}

std::optional<Summary::Times> SummaryAnalysis::TimesOf(Calls& calls) {
  std::vector<int64_t>& durations = calls.durations_ns;
  if (durations.empty()) return std::nullopt;
  SortIntegers(durations);

  const size_t count = durations.size();
  const double mean = static_cast<double>(calls.total_ns) / static_cast<double>(count);
  const std::optional<double> stddev =
      count > 1 ? std::optional(StandardDeviation(durations, mean)) : std::nullopt;

  return Summary::Times{.total_ns = calls.total_ns,
                        .self_ns = calls.self_ns,
                        .mean_ns = mean,
                        .stddev_ns = stddev,
                        .min_ns = durations.front(),
                        .p50_ns = Percentile(durations, 50),
                        .p90_ns = Percentile(durations, 90),
                        .p99_ns = Percentile(durations, 99),
                        .max_ns = durations.back()};
}

Summary SummaryAnalysis::Finish(Diagnostics& diagnostics) {
  Summary summary{
      .extent = extent_, .device_span_ns = device_span_ns_, .device_idle_ns = device_idle_ns_};
  summary.names.reserve(calls_.size());
  while (!calls_.empty()) {
    const CallsByName::node_type node = calls_.extract(calls_.begin());
    auto& [side, category, name] = node.key();
    Calls& calls = node.mapped();
    summary.names.push_back({side, calls.role, std::move(category), std::move(name), calls.count(),
                             calls.untimed, TimesOf(calls)});
  }

  GivePercentages(summary.names);
  SortList(summary.names, {}, [](const Summary::Entry& entry) {
    return std::tuple(entry.side, -WeightOf(entry), -entry.count, std::string_view(entry.category),
                      std::string_view(entry.name));
  });

  if (mesh_size_ > 1) {
    diagnostics.push_back({Severity::kNote, "mesh_merged", "",
                           fmt::format("each operation's rows on {} devices count once, as their "
                                       "longest, or as their mean for a collective",
                                       mesh_size_)});
  }
  return summary;
}

}  // namespace tracekit
