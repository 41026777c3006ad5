#include "analysis/explain/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/explain/rules.h"
#include "base/sort.h"
#include "base/text.h"
#include "base/units.h"

namespace tracekit::explain {
namespace {

constexpr size_t kMostFindings = 5;
/// A cause other than the main one is worth a finding from this share of the span on.
constexpr double kLeastShareOfFinding = 0.02;

/// By Cause.
constexpr auto kCausesInWords = std::to_array<std::string_view>(
    {"waiting for input", "waiting for launches", "running dry at blocking calls", "communicating",
     "copying", "waiting for the host"});

std::string HeadlineOf(const Evidence& evidence, const TimeBudget& budget,
                       std::span<const Finding> findings) {
  const std::string_view subject = evidence.has_device() ? "the device" : "the program";
  if (const std::optional<Cause> main = budget.main_cause()) {
    const int64_t unknown_ns = budget[Cause::kUnknown];
    return fmt::format(
        "{} loses {} of its time, the most by {}{}", subject,
        Percent(evidence.ShareOf(budget.lost_ns())), kCausesInWords[static_cast<size_t>(*main)],
        unknown_ns > budget.lost_ns() ? fmt::format(", and {} more for no known reason",
                                                    Percent(evidence.ShareOf(unknown_ns)))
                                      : "");
  }
  if (evidence.ShareOf(budget[Cause::kUnknown]) >= kLeastLostShare) {
    return fmt::format("the device is idle for {} of its time, and the trace does not show why",
                       Percent(evidence.ShareOf(budget[Cause::kUnknown])));
  }
  if (!findings.empty() && findings.front().cause == Cause::kRecording)
    return "the trace is not complete, so it cannot show where the time goes";
  if (!findings.empty()) {
    const std::map<Cause, std::string_view> troubles = {
        {Cause::kEfficiency, "its work could run faster"},
        {Cause::kMemory, "it has trouble with memory"},
        {Cause::kStraggler, "one rank holds up the others"}};
    return fmt::format("{} is kept busy, but {}", subject, troubles.at(findings.front().cause));
  }
  if (evidence.span_ns() == 0) return "no times were recorded";
  if (evidence.has_device() && evidence.span_ns() < evidence.census.steps_ns / 2)
    return fmt::format("the device works during only {} of the steps' {}", Time(evidence.span_ns()),
                       Time(evidence.census.steps_ns));
  return evidence.has_device()
             ? "nothing to report: the device is kept busy"
             : "nothing to report: the trace has no device, and the host does not wait for input";
}

std::string HeadlineOfSnapshot(const memory::DeviceMemory& device,
                               std::span<const Finding> findings) {
  if (!device.has_history) return "the snapshot has no history, so no failure or leak can show";
  if (!findings.empty()) return "the run has trouble with memory";
  return device.growth_bytes ? "nothing to report: no allocation failed, and no leak shows"
                             : "nothing to report: no allocation failed; a leak would show only "
                               "over several steps";
}

/// `a step takes 178 ms; the device's 996 ms are 59% compute, 28% input, 11% launch`.
std::string MakeUpOf(const Evidence& evidence, const TimeBudget& budget) {
  constexpr double kLeastShown = 0.005;
  std::vector<std::pair<int64_t, std::string_view>> parts = {
      {evidence.span_ns() - budget.lost_ns() - budget[Cause::kUnknown],
       evidence.has_device() ? "compute" : "work on the host"}};
  for (size_t cause = 0; cause < kCauseNames.size(); ++cause)
    parts.emplace_back(budget[static_cast<Cause>(cause)], kCauseNames[cause]);
  SortList(parts, std::greater());

  std::vector<std::string> shares;
  for (const auto& [time_ns, name] : parts) {
    if (evidence.ShareOf(time_ns) >= kLeastShown)
      shares.push_back(fmt::format("{} {}", Percent(evidence.ShareOf(time_ns)), name));
  }
  const Census& census = evidence.census;
  const auto devices = std::max<int64_t>(1, std::ssize(evidence.devices.devices));
  const std::string step =
      census.steps > 0 ? fmt::format("a step takes {}; ", Time(census.steps_ns / census.steps))
                       : "";
  std::string whose = evidence.has_device() ? "the device's" : "the host's";
  if (devices > 1) whose = fmt::format("on average, each of {} devices'", devices);
  return fmt::format("{}{} {} are {}", step, whose, Time(evidence.span_ns() / devices),
                     Join(shares, ", "));
}

void AddLargestWork(const Evidence& evidence, std::vector<std::string>& details) {
  constexpr size_t kNames = 3;
  const auto names = evidence.census.Largest(Role::kCompute);
  const auto whole_ns = static_cast<double>(evidence.census.TotalOf(Role::kCompute).time_ns);
  if (whole_ns == 0) return;
  details.emplace_back(evidence.has_device() ? "the largest kernels:"
                                             : "the most time on the host:");
  for (const auto& [name, work] : std::span(names).first(std::min(kNames, names.size()))) {
    details.push_back(fmt::format("{:>5}  {:>8}  {}",
                                  Percent(static_cast<double>(work.time_ns) / whole_ns),
                                  Time(work.time_ns), Brief(name)));
  }
}

}  // namespace

TimeBudget::TimeBudget(const Evidence& evidence) {
  for (const auto& [cause, part] : evidence.idle.causes) at(cause) = part.time_ns;
  at(Cause::kCommunication) += evidence.devices.total.exposed_comm_ns;
  at(Cause::kCopy) += evidence.devices.total.exposed_copy_ns;
  if (!evidence.has_device())
    at(Cause::kInput) = std::min(evidence.census.input_ns, evidence.span_ns());
  AgreeWithOverview(evidence);

  if (evidence.span_ns() > 0 && evidence.ShareOf(lost_ns()) >= kLeastLostShare)
    main_cause_ =
        std::ranges::max(kCausesOfLostTime, {}, [this](Cause cause) { return at(cause); });

  // The other ranks wait for a straggler in their collectives.
  if (!evidence.ranks || !evidence.ranks->straggler) return;
  const RankComparison& comparison = evidence.ranks->comparison;
  const Rank& late = comparison.ranks()[evidence.ranks->straggler->position];
  const double waits_ns = comparison.delay_ns() *
                          static_cast<double>(std::max<int64_t>(late.steps, 1)) *
                          static_cast<double>(comparison.Count(RankComparison::Status::kOk));
  at(Cause::kStraggler) =
      std::llround(std::min(waits_ns, static_cast<double>(at(Cause::kCommunication))));
  at(Cause::kCommunication) -= at(Cause::kStraggler);
}

// XLA's profiler records more of the input pipeline than a timeline shows.
void TimeBudget::AgreeWithOverview(const Evidence& evidence) {
  if (!evidence.overview || !evidence.overview->input_percent) return;
  const int64_t input_ns =
      std::llround(std::clamp(*evidence.overview->input_percent / 100, 0.0, 1.0) *
                   static_cast<double>(evidence.span_ns()));
  int64_t lacking_ns = input_ns - std::exchange(at(Cause::kInput), input_ns);
  if (lacking_ns < 0 && evidence.has_device()) at(Cause::kHost) -= lacking_ns;
  for (const Cause cause : {Cause::kUnknown, Cause::kHost, Cause::kCopy, Cause::kLaunch,
                            Cause::kSync, Cause::kCommunication}) {
    const int64_t taken_ns = std::clamp<int64_t>(lacking_ns, 0, at(cause));
    at(cause) -= taken_ns;
    lacking_ns -= taken_ns;
  }
}

int64_t TimeBudget::lost_ns() const {
  int64_t sum_ns = (*this)[Cause::kStraggler];
  for (const Cause cause : kCausesOfLostTime) sum_ns += (*this)[cause];
  return sum_ns;
}

Diagnosis Diagnose(const Evidence& evidence) {
  const TimeBudget budget(evidence);
  Diagnosis diagnosis{.main_cause = budget.main_cause()};
  std::vector<Finding>& findings = diagnosis.findings;
  for (const Cause cause : kCausesOfLostTime) {
    const bool matters =
        cause == budget.main_cause() || evidence.ShareOf(budget[cause]) >= kLeastShareOfFinding;
    if (!budget.main_cause() || !matters || budget[cause] == 0) continue;
    Finding& finding = findings.emplace_back(DescribeLoss(cause, evidence));
    finding.cause = cause;
    finding.lost_ns = budget[cause];
  }
  for (const Rule rule : OtherRules()) {
    if (std::optional<Finding> finding = rule(evidence, budget))
      findings.push_back(std::move(*finding));
  }
  std::ranges::move(FindInefficiencies(evidence, budget), std::back_inserter(findings));
  // A finding whose cost in time is not known comes first, unless it is only of the recording.
  SortList(findings, std::greater(), [](const Finding& finding) {
    return finding.lost_ns.value_or(finding.cause != Cause::kRecording ? INT64_MAX : -1);
  });
  findings.resize(std::min(findings.size(), kMostFindings));

  if (evidence.span_ns() == 0 && !evidence.memory.empty()) {
    const auto largest = std::ranges::max_element(
        evidence.memory, {}, [](const auto& one) { return one.peak.allocated_bytes; });
    diagnosis.headline = HeadlineOfSnapshot(*largest, findings);
    diagnosis.details = {fmt::format(
        "{} {} on {} (see --report allocations)",
        largest->has_history ? "the peak is" : "at the end, it holds",
        ReadableBytes(static_cast<double>(largest->peak.allocated_bytes)), largest->Label())};
    return diagnosis;
  }

  diagnosis.headline = HeadlineOf(evidence, budget, findings);
  diagnosis.details.push_back(evidence.span_ns() > 0
                                  ? MakeUpOf(evidence, budget)
                                  : "record the run with a profiler that times its work");
  if (evidence.has_device() && evidence.span_ns() < evidence.census.steps_ns / 3 * 2) {
    diagnosis.details.push_back(
        fmt::format("the steps take {} more, before the device's first work or after its last (see "
                    "--report critical-path)",
                    Time(evidence.census.steps_ns - evidence.span_ns())));
  }
  if (evidence.overview && !budget.main_cause())
    diagnosis.details.push_back(evidence.overview->headline);
  if (!budget.main_cause()) AddLargestWork(evidence, diagnosis.details);
  if (const std::optional<Finding> tip = SuggestProfilerOption(evidence, budget)) {
    if (findings.empty()) {
      diagnosis.details.push_back("to see more: " + tip->advice);
    } else if (findings.size() < kMostFindings) {
      findings.push_back(*tip);
    }
  }
  return diagnosis;
}

}  // namespace tracekit::explain
