#include "store/stored_events.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <memory>
#include <unordered_map>

#include "base/pipeline.h"
#include "base/string_pool.h"
#include "store/arg_template.h"

namespace tracekit::store {
namespace {

constexpr size_t kMaxTemplateBytes = size_t{16} << 20;

struct TrackName {
  int64_t before_event;
  std::string_view pid;
  std::optional<std::string_view> tid;
  std::string_view name;
};

struct ArgsTemplate {
  std::string text;
  int64_t checksum = 0;
  bool is_wanted = true;  ///< False if it has none of the keys that were asked for.
};

/// An event, without the texts that it shares with others.
struct FetchedEvent {
  const Event* kind;
  const Event* track;
  std::optional<int64_t> start_ns;
  std::optional<int64_t> duration_ns;
  std::optional<int64_t> correlation;
  const ArgsTemplate* args = nullptr;  ///< Null if it has none that are wanted.
  std::array<int64_t, kCountersPerEvent> counters{};
};

/// By their number. An entry never moves.
using Templates = std::unordered_map<int64_t, ArgsTemplate>;

/// The events that one checksum covers.
struct Block {
  std::vector<FetchedEvent> events;
  std::shared_ptr<const Templates> templates;  ///< Keeps alive those that the events point to.
};

/// In a row of Store::ScanOfEvents().
enum EventCell : uint8_t {
  kKindCell = 1,
  kTrackCell,
  kStartCell,
  kDurationCell,
  kCorrelationCell,
  kArgSetCell,
  kFirstCounterCell
};

class Replay {
 public:
  Replay(RunReader& run, int64_t position, int64_t events, const EventRequest& request)
      : source_(run, position),
        ids_(source_.IdsOf(Part::kEvent)),
        events_(events),
        wants_args_(request.args),
        only_args_(request.only_args) {
    Require(events >= 0 && events <= kRowsPerOwner);
    // A small source is read under one lock.
    source_.WhileLocked([&] {
      LoadTexts();
      LoadProperties();
      if (request.flows) LoadFlows();
      if (events > 0) FetchBlock(0, first_block_);
    });
  }

  /// Version 1 of the store kept a file's rank, and none of its other properties.
  void PushProperties(std::optional<int64_t> rank, EventSink& sink) const {
    if (rank && recordings_.empty()) sink.OnRecording({.rank = rank});
    for (const RecordingProperties& recording : recordings_) sink.OnRecording(recording);
    for (const DeviceProperties& device : devices_) sink.OnDevice(device);
  }

  void PushFlows(EventSink& sink) const {
    enum : uint8_t { kId, kKind, kCategory, kRecording, kFrom, kTo = kFrom + 3, kIsNext = kTo + 3 };
    flows_.ForEach([&](Row row) {
      const auto end_at = [row](size_t column) {
        return FlowEnd{TextIn(CellAt(row, column)), TextIn(CellAt(row, column + 1)),
                       IntegerIn(CellAt(row, column + 2)).value_or(0)};
      };
      const std::optional<FlowKind> kind = FlowKindNamed(TextIn(CellAt(row, kKind)));
      Require(kind.has_value());
      Flow flow{.kind = kind.value_or(FlowKind::kCause),
                .category = TextIn(CellAt(row, kCategory)),
                .from = end_at(kFrom),
                .to = end_at(kTo),
                .ends_at_next_event = IntegerIn(CellAt(row, kIsNext)) == 1};
      if (!IsAbsent(CellAt(row, kRecording))) flow.source = TextIn(CellAt(row, kRecording));
      sink.OnFlow(flow);
    });
  }

  /// A second thread fetches the next block while the sink takes this one.
  void PushEvents(size_t threads, EventSink& sink) {
    int64_t fetched = 0;
    const auto fetch = [&](Block& block) {
      if (fetched == events_) return false;
      if (fetched == 0) {
        block = std::move(first_block_);
      } else {
        source_.WhileLocked([&] { FetchBlock(fetched, block); });
      }
      fetched += std::ssize(block.events);
      return true;
    };
    std::vector<Block> blocks;
    RunPipeline(
        std::min<size_t>(threads, 2), blocks, fetch, [](const Block& /*block*/) {},
        [&](const Block& block) { PushBlock(block, sink); });
    PushTrackNames(sink);
  }

 private:
  void Require(bool is_sound) const { source_.Require(is_sound); }

  std::string_view Keep(const Cell& cell) { return texts_[texts_.Intern(TextIn(cell))]; }

  std::optional<std::string_view> KeepIfAny(const Cell& cell) {
    return IsAbsent(cell) ? std::nullopt : std::optional(Keep(cell));
  }

  void LoadTexts() {
    source_.Select(Part::kKind, [this](Row row) {
      const std::optional<Side> side = SideNamed(TextIn(CellAt(row, 1)));
      const std::optional<Role> role = RoleNamed(TextIn(CellAt(row, 2)));
      Require(side && role);
      kinds_.push_back({.side = side.value_or(Side::kHost),
                        .role = role.value_or(Role::kOther),
                        .category = Keep(CellAt(row, 3)),
                        .name = Keep(CellAt(row, 4))});
    });
    source_.Select(Part::kTrack, [this](Row row) {
      tracks_.push_back({.device = Keep(CellAt(row, 2)),
                         .pid = Keep(CellAt(row, 3)),
                         .tid = Keep(CellAt(row, 4)),
                         .source = KeepIfAny(CellAt(row, 1))});
    });
    source_.Select(Part::kTrackName, [this](Row row) {
      track_names_.push_back({IntegerIn(CellAt(row, 1)).value_or(0), Keep(CellAt(row, 2)),
                              KeepIfAny(CellAt(row, 3)), Keep(CellAt(row, 4))});
    });
  }

  void LoadProperties() {
    source_.Select(Part::kRecording, [this](Row row) {
      recordings_.push_back({.source = std::optional<std::string>(KeepIfAny(CellAt(row, 1))),
                             .rank = IntegerIn(CellAt(row, 2)),
                             .world_size = IntegerIn(CellAt(row, 3)),
                             .clock_base_ns = IntegerIn(CellAt(row, 4))});
    });
    source_.Select(Part::kDevice, [this](Row row) {
      devices_.push_back({.device = std::string(TextIn(CellAt(row, 1))),
                          .name = std::string(TextIn(CellAt(row, 2))),
                          .memory_bytes = IntegerIn(CellAt(row, 3)),
                          .cores = IntegerIn(CellAt(row, 4)),
                          .capability = IntegerIn(CellAt(row, 5)),
                          .peak_flops_per_s = NumberIn(CellAt(row, 6)),
                          .peak_bytes_per_s = NumberIn(CellAt(row, 7))});
    });
  }

  void LoadFlows() {
    source_.Select(Part::kFlow, [this](Row row) { flows_.Append(row); });
  }

  const Event& At(const std::vector<Event>& known, std::optional<int64_t> position) const {
    const auto number = static_cast<size_t>(position.value_or(-1));
    Require(number < known.size());
    return known[number];
  }

  std::optional<int64_t> Time(std::optional<int64_t> time, int64_t least) const {
    Require(!time || (*time >= least && *time <= kMaxTimeNs));
    return time;
  }

  const ArgsTemplate& TemplateOf(int64_t number) {
    const auto [entry, is_new] = templates_->try_emplace(number);
    if (is_new) {
      Require(number >= 0 && number < kRowsPerOwner);
      SqliteQuery& query = source_.Prepared("SELECT template FROM arg_set WHERE id = ?");
      query.Bind(1, ids_.begin + number);
      Require(query.Next());
      const std::string_view text = query.Text(0);
      const auto has_key = [text](std::string_view key) {
        return text.find(key) != std::string_view::npos;
      };
      entry->second = {std::string(text), ChecksumOf(text),
                       only_args_.empty() || std::ranges::any_of(only_args_, has_key)};
      template_bytes_ += entry->second.text.size();
    }
    return entry->second;
  }

  FetchedEvent FetchEvent(Row row, IntegerChecksum& checksum) const {
    const auto cell = [&](EventCell column) {
      const std::optional<int64_t> number = IntegerIn(row[column]);
      checksum.Add(number);
      return number;
    };
    return {&At(kinds_, cell(kKindCell)), &At(tracks_, cell(kTrackCell)),
            Time(cell(kStartCell), -kMaxTimeNs), Time(cell(kDurationCell), 0),
            cell(kCorrelationCell)};
  }

  void FetchArgs(Row row, IntegerChecksum& checksum, FetchedEvent& event) {
    const std::optional<int64_t> arg_set = IntegerIn(row[kArgSetCell]);
    if (!arg_set) {
      checksum.Add(std::nullopt);
      return;
    }
    const ArgsTemplate& args = TemplateOf(*arg_set);
    checksum.Add(args.checksum);
    for (size_t i = 0; i < kCountersPerEvent; ++i) {
      const std::optional<int64_t> number = IntegerIn(row[kFirstCounterCell + i]);
      checksum.Add(number);
      event.counters[i] = number.value_or(0);
    }
    // Any column of a mesh's table can be an attribute.
    if (args.is_wanted || event.track->pid == kMeshProcess) event.args = &args;
  }

  void FetchBlock(int64_t begin, Block& block) {
    const int64_t end = std::min(begin + kEventsPerBlock, events_);
    if (template_bytes_ > kMaxTemplateBytes) {
      templates_ = std::make_shared<Templates>();
      template_bytes_ = 0;
    }
    block.events.clear();
    block.events.reserve(static_cast<size_t>(end - begin));
    block.templates = templates_;
    IntegerChecksum of_events;
    IntegerChecksum of_args;
    source_.ScanOfEvents(wants_args_ ? EventCells::kAll : EventCells::kWithoutArgs)
        .Read({ids_.begin + begin, ids_.begin + end - 1}, 1, [&](Row row) {
          FetchedEvent& event = block.events.emplace_back(FetchEvent(row, of_events));
          if (wants_args_) FetchArgs(row, of_args, event);
        });
    Require(std::ssize(block.events) == end - begin);
    source_.RequireBlock(kEventsSubject, begin / kEventsPerBlock, of_events.value());
    if (wants_args_) source_.RequireBlock(kArgsSubject, begin / kEventsPerBlock, of_args.value());
  }

  void PushBlock(const Block& block, EventSink& sink) {
    std::string args;
    for (const FetchedEvent& fetched : block.events) {
      PushTrackNames(sink);
      args.clear();
      if (fetched.args != nullptr) AppendArgs(args, fetched.args->text, fetched.counters);
      sink.OnEvent({.side = fetched.kind->side,
                    .role = fetched.kind->role,
                    .device = fetched.track->device,
                    .pid = fetched.track->pid,
                    .tid = fetched.track->tid,
                    .category = fetched.kind->category,
                    .name = fetched.kind->name,
                    .start_ns = fetched.start_ns,
                    .duration_ns = fetched.duration_ns,
                    .correlation = fetched.correlation,
                    .args = args,
                    .source = fetched.track->source});
      ++pushed_events_;
    }
  }

  /// Those that came before the next event.
  void PushTrackNames(EventSink& sink) {
    for (; !track_names_.empty() && track_names_.front().before_event <= pushed_events_;
         track_names_.pop_front()) {
      const TrackName& track = track_names_.front();
      sink.OnTrackName(track.pid, track.tid, track.name);
    }
  }

  SourceReader source_;
  IdRange ids_;
  int64_t events_;
  bool wants_args_;
  std::span<const std::string_view> only_args_;
  StringPool texts_;
  std::vector<Event> kinds_;   ///< Each has the fields of a row of `kind`.
  std::vector<Event> tracks_;  ///< Likewise.
  std::deque<TrackName> track_names_;
  std::vector<RecordingProperties> recordings_;
  std::vector<DeviceProperties> devices_;
  RowBuffer flows_;
  std::shared_ptr<Templates> templates_ = std::make_shared<Templates>();
  size_t template_bytes_ = 0;
  Block first_block_;
  int64_t pushed_events_ = 0;
};

}  // namespace

void ReplayEvents(RunReader& run, int64_t position, const SourceRecord& source,
                  const EventRequest& request, size_t threads, EventSink& sink) {
  Replay replay(run, position, source.events, request);
  replay.PushProperties(source.rank, sink);
  replay.PushEvents(threads, sink);
  replay.PushFlows(sink);
  sink.OnEnd();
}

}  // namespace tracekit::store
