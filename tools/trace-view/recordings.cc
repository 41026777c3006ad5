#include "recordings.h"

#include <map>
#include <ranges>

#include "analysis/explain/blocking_calls.h"
#include "analysis/timed/timeline_builder.h"
#include "base/error.h"
#include "base/ordered_map.h"
#include "run/read.h"

namespace tracekit::view {
namespace {

struct FileContents {
  struct Seen {
    uint32_t recording;  ///< A position in `timelines`.
    Side side;
  };

  std::vector<Timeline> timelines;
  std::vector<Seen> events;  ///< In the order of the file, which may mix its recordings.
};

class OrderKeeper final : public EventFilter {
 public:
  OrderKeeper(std::string_view source, EventSink& next) : EventFilter(next), source_(source) {}

  void OnEvent(const Event& event) override {
    const std::string_view name = event.source.value_or(source_);
    if (events_.empty() || name != names_[last_name_]) last_name_ = names_.Intern(name);
    events_.push_back({static_cast<uint32_t>(last_name_), event.side});
    EventFilter::OnEvent(event);
  }

  FileContents Finish(std::vector<Timeline> timelines) {
    std::vector<uint32_t> position_of_name(timelines.size());
    for (uint32_t i = 0; i < timelines.size(); ++i)
      position_of_name[static_cast<size_t>(names_.Intern(timelines[i].source()))] = i;
    for (FileContents::Seen& event : events_) event.recording = position_of_name[event.recording];
    return {std::move(timelines), std::move(events_)};
  }

 private:
  std::string_view source_;
  StringPool names_;
  StringId last_name_{};
  std::vector<FileContents::Seen> events_;
};

FileContents ReadFile(const Run& run, const Source& source, const UserLabels& labels) {
  TimelineBuilder builder(source.name.in_run);
  OrderKeeper keeper(source.name.in_run, builder);
  UserLabeller labeller(labels, keeper);
  Diagnostics shown_with_the_table;
  EventRequest request{.flows = true, .attributes = explain::kBlockingAttributes};
  request.attributes.Add(kForwardAttributes);
  ReadEvents(run, source, request, labels.empty() ? static_cast<EventSink&>(keeper) : labeller,
             shown_with_the_table);
  return keeper.Finish(builder.Finish());
}

Recording& Add(Timeline timeline, const SelectionOptions& options, Recordings& recordings) {
  Selection selection(timeline, options);
  std::vector<uint32_t> numbers(timeline.size());
  return recordings.all.emplace_back(std::move(timeline), std::move(selection), std::move(numbers));
}

Event EventAt(const Frame& events, uint32_t row) {
  const auto text = [&](EventColumn column) { return TextIn((*events.columns[column])[row]); };
  const auto time = [&](EventColumn column) { return IntegerIn((*events.columns[column])[row]); };
  return {.side = SideNamed(text(kSideColumn)).value_or(Side::kHost),
          .role = RoleNamed(text(kRoleColumn)).value_or(Role::kOther),
          .device = text(kDeviceColumn),
          .pid = text(kPidColumn),
          .tid = text(kTidColumn),
          .category = text(kCategoryColumn),
          .name = text(kNameColumn),
          .start_ns = time(kStartColumn),
          .duration_ns = time(kDurationColumn)};
}

}  // namespace

Recordings ReadRecordings(const Run& run, const EventChoice& choice) {
  Recordings recordings;
  std::vector<Recordings::Place> left_out;
  SelectionCheck check;
  const auto read = [&](size_t i) {
    return ReadFile(run, run.sources[i], choice.selection.labels);
  };
  OrderedMap(run.sources.size(), run.options.jobs, read, [&](FileContents file) {
    const auto first = static_cast<uint32_t>(recordings.all.size());
    for (Timeline& timeline : file.timelines)
      check.Add(Add(std::move(timeline), choice.selection, recordings).selection);
    std::vector<uint32_t> seen(file.timelines.size());
    for (const auto& [recording, side] : file.events) {
      const Recordings::Place place{first + recording, SliceId{seen[recording]++}};
      const bool is_row = side == choice.side.value_or(side) &&
                          recordings.all[place.recording].selection.Has(place.slice);
      (is_row ? recordings.places : left_out).push_back(place);
    }
  });
  check.Require(choice.selection, run.name);

  recordings.rows = static_cast<uint32_t>(recordings.places.size());
  recordings.places.insert(recordings.places.end(), left_out.begin(), left_out.end());
  for (uint32_t number = 0; const auto& [recording, slice] : recordings.places)
    recordings.all[recording].numbers[static_cast<size_t>(slice)] = number++;
  return recordings;
}

Recordings RecordingsIn(const Frame& events) {
  if (!HoldsEvents(events.layout)) throw Error("only the table 'events' has a timeline");
  std::map<std::string_view, std::vector<uint32_t>> rows_by_source;
  for (const uint32_t row : events.rows)
    rows_by_source[TextIn((*events.columns[kSourceColumn])[row])].push_back(row);

  Recordings recordings{.rows = events.all_rows};
  for (auto& [source, rows] : rows_by_source) {
    TimelineBuilder builder{std::string(source)};
    for (const uint32_t row : rows) builder.OnEvent(EventAt(events, row));
    for (const auto& [track, name] : *events.track_names) {
      const auto& [track_source, pid, tid] = track;
      if (track_source != source) continue;
      builder.OnTrackName(pid, tid.empty() ? std::nullopt : std::optional<std::string_view>(tid),
                          name);
    }
    Add(std::move(builder.Finish().front()), {}, recordings).numbers = std::move(rows);
  }
  return recordings;
}

}  // namespace tracekit::view
