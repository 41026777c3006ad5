// The categories and arguments here are in users' stores, so they never change.

#include "model/nvtx_events.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "base/id_map.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "model/classifier.h"

namespace tracekit::nvtx {
namespace {

constexpr std::string_view kRangeCategory = "nvtx";
constexpr std::string_view kApiCategory = "cuda_api";
constexpr auto kOperationCategories =
    std::to_array<std::string_view>({"kernel", "gpu_memcpy", "gpu_memset", "cuda_graph"});

/// Events are linked by correlation alone, and CUDA counts from 1 in each process.
constexpr int kProcessShift = 32;

bool HasSeveralProcesses(const Recording& recording) {
  std::optional<uint32_t> first;
  const auto is_other = [&first](uint32_t pid) {
    if (!first) first = pid;
    return pid != first;
  };
  return std::ranges::any_of(recording.calls, is_other,
                             [](const ApiCall& call) { return call.thread.pid; }) ||
         std::ranges::any_of(recording.operations, is_other, &Operation::pid);
}

class EventPusher {
 public:
  EventPusher(const Recording& recording, const EventRequest& request, EventSink& sink)
      : recording_(recording),
        wants_args_(request.args),
        has_several_processes_(HasSeveralProcesses(recording)),
        sink_(sink),
        roles_(recording.cuda_names.size()) {}

  void Push(const Range& range) {
    Event& event = range_;
    PlaceOnHost(event, range.thread, range.start_ns, range.end_ns);
    event.role = range.style == Style::kPushPop ? Role::kRange : Role::kAsync;
    event.name = recording_.NameOf(range);
    if (range.style == Style::kMark) {
      event.role = Role::kInstant;
      event.duration_ns.reset();
    }
    event.args = ArgsOf(range);
    sink_.OnEvent(event);
  }

  void Push(const Range& range, const Work& work) {
    if (work.empty()) return;
    Event event;
    PlaceOnHost(event, range.thread, work.start_ns, work.end_ns);
    event.side = Side::kDerived;
    event.role = Role::kRange;
    const std::string tid = fmt::format("{} on the GPU", event.tid);
    event.tid = tid;
    event.category = "nvtx_projection";
    event.name = recording_.NameOf(range);
    event.args = ArgsOf(range);
    sink_.OnEvent(event);
  }

  void Push(const ApiCall& call) {
    Event& event = call_;
    PlaceOnHost(event, call.thread, call.start_ns, call.end_ns);
    const std::string_view name = recording_.cuda_names[call.name];
    event.name = WithoutVersion(name);
    event.args = {};
    event.correlation = CorrelationOf(call.thread.pid, call.correlation);
    if (wants_args_ && name != event.name) {
      args_.clear();
      JsonWriter json(args_);
      json.Object([&] { json.Key("version").String(name.substr(event.name.size() + 2)); });
      event.args = args_;
    }
    sink_.OnEvent(event);
  }

  void Push(const Operation& operation, std::string_view args) {
    const std::string_view name = recording_.cuda_names[operation.name];
    std::optional<Role>& role = roles_[static_cast<size_t>(operation.name)];
    if (!role) role = operation.kind == Operation::Kind::kCopy ? Role::kCopy : RoleOfKernel(name);
    const Place& place = StreamOf(operation);
    Event& event = operation_;
    event.role = *role;
    event.device = place.device;
    event.pid = place.pid;
    event.tid = place.tid;
    event.category = kOperationCategories[static_cast<size_t>(operation.kind)];
    event.name = name;
    event.start_ns = operation.start_ns;
    event.duration_ns = operation.duration_ns();
    event.correlation = CorrelationOf(operation.pid, operation.correlation);
    event.args = args;
    sink_.OnEvent(event);
  }

 private:
  struct Place {
    std::string pid;
    std::string device;
    std::string tid;
  };

  void PlaceOnHost(Event& event, Thread thread, int64_t start_ns, int64_t end_ns) {
    Place& place = threads_[static_cast<int64_t>((uint64_t{thread.pid} << 32U) | thread.tid)];
    if (place.tid.empty()) place = {std::to_string(thread.pid), "", std::to_string(thread.tid)};
    event.pid = place.pid;
    event.tid = place.tid;
    event.start_ns = start_ns;
    event.duration_ns = end_ns - start_ns;
  }

  const Place& StreamOf(const Operation& operation) {
    Place& place = streams_[{operation.pid, operation.device, operation.stream}];
    if (place.tid.empty()) {
      place = {recording_.is_export ? std::to_string(operation.pid) : "",
               std::to_string(operation.device),
               fmt::format("GPU {} stream {}", operation.device, operation.stream)};
    }
    return place;
  }

  std::optional<int64_t> CorrelationOf(uint32_t pid, int64_t correlation) const {
    if (correlation == kNoCorrelation) return std::nullopt;
    return has_several_processes_ ? (int64_t{pid} << kProcessShift) + correlation : correlation;
  }

  std::string_view ArgsOf(const Range& range) {
    if (!wants_args_) return "";
    const std::string_view name = recording_.range_names[range.name];
    args_.clear();
    JsonWriter json(args_);
    json.Object([&] {
      json.Key("range_id").Integer(range.id);
      if (range.style == Style::kCrossThread) json.Key("ended_elsewhere").Bool(true);
      if (range.is_unclosed) json.Key("unclosed").Bool(true);
      if (recording_.is_export && !name.starts_with(':'))
        json.Key("domain").String(name.substr(0, name.find(':')));
    });
    return args_;
  }

  const Recording& recording_;
  bool wants_args_;
  bool has_several_processes_;
  EventSink& sink_;
  std::vector<std::optional<Role>> roles_;  ///< By the name of an operation.
  IdMap<Place> threads_;
  std::map<std::tuple<uint32_t, uint16_t, uint32_t>, Place> streams_;
  std::string args_;

  // Clearing a new event each time would take longer than filling it.
  Event range_{.category = kRangeCategory};
  Event call_{.role = Role::kLaunch, .category = kApiCategory};
  Event operation_{.side = Side::kDevice};
};

/// The digits after the first `key`, or 0.
int64_t NumberAfter(std::string_view text, std::string_view key) {
  const size_t found = text.find(key);
  if (found == std::string_view::npos) return 0;
  text.remove_prefix(found + key.size());
  return ParseInteger(TakeDigits(text)).value_or(0);
}

}  // namespace

void PushEvents(const Recording& recording, const EventRequest& request, EventSink& sink) {
  for (const DeviceProperties& device : recording.devices) sink.OnDevice(device);
  if (recording.clock_base_ns) sink.OnRecording({.clock_base_ns = recording.clock_base_ns});

  EventPusher pusher(recording, request, sink);
  for (const Range& range : recording.ranges) pusher.Push(range);
  for (size_t i = 0; i < recording.stated_work.size(); ++i)
    pusher.Push(recording.ranges[i], recording.stated_work[i]);
  for (const ApiCall& call : recording.calls) pusher.Push(call);
  const std::vector<StringId>& arguments = recording.operation_arguments;
  for (size_t i = 0; i < recording.operations.size(); ++i)
    pusher.Push(recording.operations[i],
                arguments.empty() ? "" : recording.argument_texts[arguments[i]]);
}

void ExportRebuilder::OnEvent(const Event& event) {
  const auto number = [](std::string_view text, std::string_view key = "") {
    return static_cast<uint32_t>(NumberAfter(text, key));
  };
  const auto has = [&event](std::string_view key) {
    return event.args.find(key) != std::string_view::npos;
  };
  const Thread thread{number(event.pid), number(event.tid)};
  const int64_t start_ns = event.start_ns.value_or(0);
  const int64_t end_ns = start_ns + event.duration_ns.value_or(0);
  const int64_t correlation = event.correlation.value_or(kNoCorrelation);

  if (event.category == kRangeCategory) {
    Style style = event.role == Role::kRange ? Style::kPushPop : Style::kStartEnd;
    if (has(R"("ended_elsewhere":)")) style = Style::kCrossThread;
    if (event.role == Role::kInstant) style = Style::kMark;
    name_.assign(has(R"("domain":)") ? "" : ":").append(event.name);
    recording_.ranges.push_back({start_ns, end_ns, NumberAfter(event.args, R"("range_id":)"),
                                 thread, recording_.range_names.Intern(name_), style,
                                 has(R"("unclosed":)")});
  } else if (event.category == kApiCategory) {
    name_ = event.name;
    if (!event.args.empty())
      name_ += fmt::format("_v{}", NumberAfter(event.args, R"("version":")"));
    recording_.calls.push_back(
        {start_ns, end_ns, correlation, thread, recording_.cuda_names.Intern(name_)});
  } else if (const auto* const kind = std::ranges::find(kOperationCategories, event.category);
             kind != kOperationCategories.end()) {
    recording_.operations.push_back(
        {start_ns, end_ns, correlation, thread.pid, number(event.tid, "stream "),
         recording_.cuda_names.Intern(event.name), static_cast<uint16_t>(number(event.device)),
         static_cast<Operation::Kind>(kind - kOperationCategories.begin())});
  }
}

}  // namespace tracekit::nvtx
