#include "store/event_stager.h"

#include <array>
#include <utility>

#include "base/id_map.h"

namespace tracekit::store {

template <typename CellsOf>
EventStager::KnownRow EventStager::Intern(Part part, KnownRows& known, Fingerprint key,
                                          const CellsOf& cells_of) {
  // Forgetting bounds the memory, and only costs a second row with the same texts.
  constexpr size_t kMaxKnown = size_t{1} << 18;
  if (known.size() == kMaxKnown) known.clear();

  if (const KnownRow* const found = FindIn(known, key)) return *found;
  auto cells = cells_of();
  return known[key] = {rows_.Add(part, cells), ChecksumOf(TextIn(cells[1]))};
}

void EventStager::OnEvent(const Event& event) {
  constexpr size_t kFirstCounter = 7;
  const uint64_t labels =
      (uint64_t{static_cast<uint8_t>(event.side)} << 8U) | static_cast<uint8_t>(event.role);
  const KnownRow kind =
      Intern(Part::kKind, kinds_, FingerprintOf(labels, {event.category, event.name}), [&event] {
        return std::to_array<Cell>(
            {Cell(), NameOf(event.side), NameOf(event.role), event.category, event.name});
      });
  const Fingerprint track_key = FingerprintOf(
      event.source ? 1 : 0, {event.source.value_or(""), event.device, event.pid, event.tid});
  const KnownRow track = Intern(Part::kTrack, tracks_, track_key, [&event] {
    return std::to_array<Cell>(
        {Cell(), CellOrAbsent(event.source), AbsentIfEmpty(event.device), event.pid, event.tid});
  });

  std::array<Cell, kFirstCounter + kCountersPerEvent> cells = {Cell(),
                                                               kind.number,
                                                               track.number,
                                                               CellOrAbsent(event.start_ns),
                                                               CellOrAbsent(event.duration_ns),
                                                               CellOrAbsent(event.correlation)};
  size_t width = kFirstCounter;
  if (!event.args.empty()) {
    splitter_.Split(event.args);
    const std::string_view text = splitter_.text();
    const KnownRow arg_set = Intern(Part::kArgSet, arg_sets_, FingerprintOf(text),
                                    [text] { return std::to_array<Cell>({Cell(), text}); });
    cells[kFirstCounter - 1] = arg_set.number;
    for (const int64_t counter : splitter_.counters()) cells[width++] = counter;
    of_args_.Add(arg_set.checksum);
    for (size_t i = kFirstCounter; i < cells.size(); ++i) of_args_.Add(IntegerIn(cells[i]));
  } else {
    of_args_.Add(std::nullopt);
  }
  for (size_t i = 1; i < kFirstCounter - 1; ++i) of_events_.Add(IntegerIn(cells[i]));
  rows_.Add(Part::kEvent, std::span(cells).first(width));
  if (rows_.count(Part::kEvent) % kEventsPerBlock == 0) EndBlock();
}

void EventStager::EndBlock() {
  rows_.AddChecksum(kEventsSubject, std::exchange(of_events_, {}).value());
  rows_.AddChecksum(kArgsSubject, std::exchange(of_args_, {}).value());
}

void EventStager::Finish() {
  if (rows_.count(Part::kEvent) % kEventsPerBlock != 0) EndBlock();
}

void EventStager::OnTrackName(std::string_view pid, std::optional<std::string_view> tid,
                              std::string_view name) {
  auto cells =
      std::to_array<Cell>({Cell(), rows_.count(Part::kEvent), pid, CellOrAbsent(tid), name});
  rows_.Add(Part::kTrackName, cells);
}

void EventStager::OnFlow(const Flow& flow) {
  auto cells =
      std::to_array<Cell>({Cell(), NameOf(flow.kind), flow.category, CellOrAbsent(flow.source),
                           flow.from.pid, flow.from.tid, flow.from.time_ns, flow.to.pid,
                           flow.to.tid, flow.to.time_ns, int64_t{flow.ends_at_next_event ? 1 : 0}});
  rows_.Add(Part::kFlow, cells);
}

void EventStager::OnDevice(const DeviceProperties& device) {
  auto cells = std::to_array<Cell>(
      {Cell(), device.device, AbsentIfEmpty(device.name), CellOrAbsent(device.memory_bytes),
       CellOrAbsent(device.cores), CellOrAbsent(device.capability),
       CellOrAbsent(device.peak_flops_per_s), CellOrAbsent(device.peak_bytes_per_s)});
  rows_.Add(Part::kDevice, cells);
}

void EventStager::OnRecording(const RecordingProperties& recording) {
  if (!recording.source) rank_ = recording.rank;
  auto cells = std::to_array<Cell>(
      {Cell(), CellOrAbsent(recording.source), CellOrAbsent(recording.rank),
       CellOrAbsent(recording.world_size), CellOrAbsent(recording.clock_base_ns)});
  rows_.Add(Part::kRecording, cells);
}

}  // namespace tracekit::store
