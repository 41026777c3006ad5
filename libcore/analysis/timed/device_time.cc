#include "analysis/timed/device_time.h"

#include <algorithm>
#include <map>

#include "analysis/timed/device_work.h"
#include "base/near_sort.h"
#include "base/sort.h"
#include "base/text.h"

namespace tracekit {
namespace {

DeviceTime TimeOf(std::string_view device, std::span<const Slice* const> slices,
                  const Timeline& timeline) {
  DeviceTime time{.device = std::string(device), .events = std::ssize(slices)};
  IntervalUnion all;
  IntervalUnion compute;
  IntervalUnion comm;
  IntervalUnion copy;
  IntervalUnion kernels;
  for (const Slice* const slice : slices) {
    const Role role = timeline.KindOf(*slice).role;
    if (role == Role::kComm && time.comm_events++ == 0) time.first_comm_end_ns = slice->end_ns();
    if (timeline.LaunchOf(*slice) == nullptr) ++time.events_without_launch;
    all.Add(slice->time());
    if (role == Role::kCopy) {
      copy.Add(slice->time());
    } else {
      kernels.Add(slice->time());
      (role == Role::kComm ? comm : compute).Add(slice->time());
    }
  }
  time.span_ns = CheckedAdd(all.end(), -slices.front()->start_ns);
  time.compute_ns = compute.length();
  time.exposed_comm_ns = kernels.length() - compute.length();
  time.exposed_copy_ns = all.length() - kernels.length();
  time.idle_ns = time.span_ns - all.length();
  time.comm_ns = comm.length();
  time.copy_ns = copy.length();
  return time;
}

}  // namespace

void DeviceTime::Add(const DeviceTime& other) {
  for (const auto figure :
       {&DeviceTime::span_ns, &DeviceTime::compute_ns, &DeviceTime::exposed_comm_ns,
        &DeviceTime::exposed_copy_ns, &DeviceTime::idle_ns, &DeviceTime::comm_ns,
        &DeviceTime::copy_ns, &DeviceTime::events, &DeviceTime::comm_events,
        &DeviceTime::events_without_launch})
    this->*figure = CheckedAdd(this->*figure, other.*figure);
}

std::vector<WorkOfDevice> WorkByDevice(const Timeline& timeline, const Selection& selection) {
  std::vector<WorkOfDevice> devices;
  std::map<std::string_view, size_t> positions;
  std::vector<std::optional<size_t>> position_of_kind(timeline.kind_count());
  timeline.ForEach([&](const Slice& slice) {
    const EventKind& kind = timeline.KindOf(slice);
    if (!IsDeviceWork(kind) || !slice.is_timed() || !selection.Has(slice)) return;
    std::optional<size_t>& position = position_of_kind[static_cast<size_t>(slice.kind)];
    if (!position) position = positions.try_emplace(kind.device, devices.size()).first->second;
    if (position == devices.size()) devices.push_back({kind.device});
    devices[*position].work.push_back(&slice);
  });

  const auto starts_earlier = [](const Slice* left, const Slice* right) {
    return std::pair(left->start_ns, left->id) < std::pair(right->start_ns, right->id);
  };
  for (WorkOfDevice& device : devices) SortNearlySorted(device.work, starts_earlier);
  SortList(devices, [](const WorkOfDevice& left, const WorkOfDevice& right) {
    return CompareNaturally(left.device, right.device) < 0;
  });
  return devices;
}

std::vector<DeviceTime> DeviceTimesOf(const Timeline& timeline, const Selection& selection) {
  std::vector<DeviceTime> times;
  for (const auto& [device, work] : WorkByDevice(timeline, selection))
    times.push_back(TimeOf(device, work, timeline));
  return times;
}

std::vector<std::vector<DeviceTime>> DeviceTimesByProcess(const Timeline& timeline,
                                                          const Selection& selection) {
  std::vector<std::vector<DeviceTime>> times(timeline.processes().size());
  for (const auto& [device, work] : WorkByDevice(timeline, selection)) {
    std::map<size_t, std::vector<const Slice*>> by_process;
    for (const Slice* const slice : work) {
      if (const std::optional<size_t> process = timeline.ProcessOf(*slice))
        by_process[*process].push_back(slice);
    }
    for (const auto& [process, own] : by_process)
      times[process].push_back(TimeOf(device, own, timeline));
  }
  return times;
}

}  // namespace tracekit
