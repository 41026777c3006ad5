#include "formats/rocprof/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/id_map.h"
#include "base/json_writer.h"
#include "base/near_sort.h"
#include "base/text.h"
#include "model/classifier.h"

namespace tracekit::rocprof {
namespace {

using nvtx::ApiCall;
using nvtx::Operation;

nvtx::Thread ThreadOf(const Record& record) {
  return {static_cast<uint32_t>(record.pid), static_cast<uint32_t>(record.tid)};
}

/// A correlation is unique only within its process.
int64_t LinkOf(uint32_t pid, int64_t correlation) {
  return static_cast<int64_t>((uint64_t{pid} << 32) ^ static_cast<uint64_t>(correlation));
}

/// The outer of two comes first.
template <typename Span>
auto OrderInTime(const Span& span) {
  return std::pair(span.start_ns, -span.end_ns);
}

/// Each domain's records are nearly in order already.
template <typename Element, typename KeyOf>
void SortInTime(std::vector<Element>& list, const KeyOf& span_of) {
  const auto is_before = [&span_of](const Element& left, const Element& right) {
    return OrderInTime(std::invoke(span_of, left)) < OrderInTime(std::invoke(span_of, right));
  };
  SortNearlySorted(list, is_before);
}

}  // namespace

Domain DomainNamed(std::string_view name) {
  if (name.starts_with("HIP_") || name.starts_with("hip_")) return Domain::kHip;
  if (name.starts_with("HSA_") || name.starts_with("hsa_")) return Domain::kHsa;
  return name.starts_with("MARKER_") || name.starts_with("marker_") ? Domain::kMarker
                                                                    : Domain::kOther;
}

StringId Records::Intern(std::string_view name) {
  return recording_.cuda_names.Intern(
      WithoutSuffix(WithoutSuffix(CheckedName(name), " [clone .kd]"), ".kd"));
}

void Records::CheckTimes(Record& record) {
  constexpr int64_t kLargestCorrelation = UINT32_MAX;
  if (std::min(record.start_ns, record.end_ns) < 0 ||
      std::max(record.start_ns, record.end_ns) > kMaxTimeNs)
    throw BadRecord("a record's start or end is missing, negative, or over 2^62 ns");
  if (record.correlation <= 0 || record.correlation > kLargestCorrelation)
    record.correlation = nvtx::kNoCorrelation;
  if (record.end_ns >= record.start_ns) return;
  record.end_ns = record.start_ns;
  ++reversed_;
}

void Records::AddCall(Record record, Domain domain, StringId name) {
  CheckTimes(record);
  recording_.calls.push_back(
      {record.start_ns, record.end_ns, record.correlation, ThreadOf(record), name});
  domains_.resize(std::max(domains_.size(), static_cast<size_t>(name) + 1), Domain::kOther);
  domains_[static_cast<size_t>(name)] = domain;
}

void Records::AddMarker(Record record, std::string_view text) {
  CheckTimes(record);
  recording_.ranges.push_back(
      {record.start_ns, record.end_ns, 0, ThreadOf(record),
       recording_.range_names.Intern(fmt::format(":{}", CheckedName(text))),
       record.start_ns == record.end_ns ? nvtx::Style::kMark : nvtx::Style::kPushPop});
}

void Records::AddWork(const Record& record, Operation operation) {
  operation.start_ns = record.start_ns;
  operation.end_ns = record.end_ns;
  operation.correlation = record.correlation;
  operation.pid = static_cast<uint32_t>(record.pid);
  work_.push_back({operation, recording_.wants_arguments
                                  ? recording_.argument_texts.Intern(arguments_)
                                  : StringId()});
}

void Records::AddKernel(Record record, StringId name, const Dispatch& dispatch) {
  CheckTimes(record);
  arguments_.clear();
  if (recording_.wants_arguments && !recording_.skips_kernel_arguments &&
      std::ranges::min(dispatch.workgroup) > 0) {
    // rocprofv3's grid counts work-items, and that of all other profilers counts blocks.
    JsonWriter json(arguments_);
    json.Object([&] {
      json.Key("grid").ArrayOf(std::array<size_t, 3>{0, 1, 2}, [&](size_t axis) {
        const int64_t items = std::max<int64_t>(dispatch.work_items[axis], 1);
        json.Integer(((items - 1) / dispatch.workgroup[axis]) + 1);
      });
      json.Key("block").ArrayOf(dispatch.workgroup, [&json](int64_t size) { json.Integer(size); });
    });
  }
  AddWork(record, {.stream = static_cast<uint32_t>(dispatch.stream),
                   .name = name,
                   .device = static_cast<uint16_t>(dispatch.agent),
                   .kind = Operation::Kind::kKernel});
}

/// A copy belongs to its source if that is a GPU, and else to its destination.
void Records::AddCopy(Record record, StringId name, const Copy& copy) {
  CheckTimes(record);
  arguments_ =
      copy.bytes && recording_.wants_arguments ? fmt::format(R"({{"bytes":{}}})", *copy.bytes) : "";
  const bool is_from_gpu = recording_.cuda_names[name].find("DEVICE_TO_") != std::string_view::npos;
  AddWork(record, {.stream = static_cast<uint32_t>(copy.stream),
                   .name = name,
                   .device = static_cast<uint16_t>(is_from_gpu ? copy.source_agent
                                                               : copy.destination_agent),
                   .kind = Operation::Kind::kCopy});
}

void Records::AddGpu(int64_t agent, std::string_view name) {
  const std::string device = std::to_string(agent);
  constexpr size_t kMostGpus = 4096;
  if (recording_.devices.size() < kMostGpus &&
      std::ranges::count(recording_.devices, device, &DeviceProperties::device) == 0)
    recording_.devices.push_back({.device = device, .name = std::string(CheckedName(name))});
}

void Records::GiveWorkTheCallsProcess() {
  if (recording_.calls.empty() && recording_.ranges.empty()) return;
  const nvtx::Thread thread =
      recording_.calls.empty() ? recording_.ranges.front().thread : recording_.calls.front().thread;
  for (Work& work : work_) work.operation.pid = thread.pid;
}

/// Where HSA is traced too, work has the id of an HSA call within the HIP call that launched it.
void Records::TieWorkToHipCalls() {
  if (std::ranges::count(domains_, Domain::kHsa) == 0) return;
  std::map<nvtx::Thread, const ApiCall*> last_hip_calls;
  IdMap<int64_t> hip_correlations;
  hip_correlations.reserve(work_.size());
  for (const ApiCall& call : recording_.calls) {
    const Domain domain = domains_[static_cast<size_t>(call.name)];
    const ApiCall*& hip_call = last_hip_calls[call.thread];
    const bool is_within = hip_call != nullptr && call.end_ns <= hip_call->end_ns;
    if (domain == Domain::kHip && !is_within) hip_call = &call;
    if (domain == Domain::kHsa && is_within && call.correlation != nvtx::kNoCorrelation)
      hip_correlations[LinkOf(call.thread.pid, call.correlation)] = hip_call->correlation;
  }
  for (Work& work : work_) {
    Operation& operation = work.operation;
    if (const int64_t* const id =
            FindIn(hip_correlations, LinkOf(operation.pid, operation.correlation)))
      operation.correlation = *id;
  }
}

/// The CSV does not say which ranges were pushed and which were started. So in every format, a
/// range counts as pushed unless it outlasts the range in which it starts.
void Records::NestMarkers() {
  std::map<nvtx::Thread, std::vector<int64_t>> open_ends_ns;
  int64_t id = 0;
  for (nvtx::Range& range : recording_.ranges) {
    range.id = ++id;
    if (range.style == nvtx::Style::kMark) continue;
    std::vector<int64_t>& ends_ns = open_ends_ns[range.thread];
    while (!ends_ns.empty() && ends_ns.back() <= range.start_ns) ends_ns.pop_back();
    if (!ends_ns.empty() && range.end_ns > ends_ns.back()) {
      range.style = nvtx::Style::kStartEnd;
    } else {
      ends_ns.push_back(range.end_ns);
    }
  }
}

void Records::Finish(ReadContext& context) {
  recording_.is_export = true;
  SortInTime(recording_.calls, std::identity());
  SortInTime(recording_.ranges, std::identity());
  SortInTime(work_, [](const Work& work) -> const Operation& { return work.operation; });
  TieWorkToHipCalls();
  NestMarkers();

  std::set<uint16_t> busy_agents;
  recording_.operations.reserve(work_.size());
  for (const auto& [operation, arguments] : std::exchange(work_, {})) {
    recording_.operations.push_back(operation);
    if (recording_.wants_arguments) recording_.operation_arguments.push_back(arguments);
    busy_agents.insert(operation.device);
  }
  std::erase_if(recording_.devices, [&busy_agents](const DeviceProperties& device) {
    return !busy_agents.contains(static_cast<uint16_t>(ParseInteger(device.device).value_or(0)));
  });
  if (reversed_ > 0)
    context.Warn("reversed_times",
                 fmt::format("the end comes before the start in {}; each counts with no time, so "
                             "totals are too low (the database has the true times)",
                             Counted(reversed_, "record")));
}

}  // namespace tracekit::rocprof
