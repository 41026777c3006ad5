#include "marks.h"

#include <algorithm>
#include <set>

#include "analysis/explain/critical_path.h"
#include "analysis/explain/idle.h"
#include "analysis/timed/device_work.h"

namespace tracekit::view {
namespace {

/// The names of the columns in which a report's rows have the parts of a mark.
struct MarkColumns {
  std::string_view owner;
  std::string_view meaning;
};

class MarkList {
 public:
  explicit MarkList(const Recordings& recordings) : owners_(MarkOwnersOf(recordings)) {}

  void Add(MarkKind kind, uint32_t recording, const Table& layout, MarkColumns columns,
           const RowBuffer& rows) {
    const auto position = [&layout](std::string_view name) {
      return layout.FindColumn(name).value_or(SIZE_MAX);
    };
    rows.ForEach([&, owner_at = position(columns.owner), meaning_at = position(columns.meaning),
                  name_at = position("name"), next_at = position("next"),
                  start_at = position("start_ns"), duration_at = position("duration_ns")](Row row) {
      const auto text = [row](size_t column) { return std::string(TextIn(CellAt(row, column))); };
      const auto owner =
          std::ranges::lower_bound(owners_, MarkOwner{kind, recording, text(owner_at)});
      const int64_t start_ns = IntegerIn(row[start_at]).value_or(0);
      marks_.push_back({static_cast<uint32_t>(owner - owners_.begin()),
                        {start_ns, start_ns + IntegerIn(row[duration_at]).value_or(0)},
                        text(meaning_at),
                        text(name_at),
                        text(next_at)});
    });
  }

  void AddGaps(uint32_t recording, const explain::IdleTime& idle) {
    const size_t first = marks_.size();
    Add(MarkKind::kGap, recording, {.columns = explain::GapColumns()},
        {.owner = "device", .meaning = "cause"}, idle.gap_rows);
    const auto note = [&](explain::Cause cause, std::optional<std::string> name,
                          const explain::IdleTime::Part& part) {
      marks_[first + static_cast<size_t>(part.longest_gap)].largest_shares.push_back(
          {std::string(NameOf(cause)), std::move(name), part.longest_ns});
    };
    for (const auto& [cause, part] : idle.causes) note(cause, std::nullopt, part);
    for (const auto& [key, part] : idle.parts) note(key.first, key.second, part);
  }

  std::vector<Mark> Finish() {
    std::ranges::stable_sort(
        marks_, {}, [](const Mark& mark) { return std::pair(mark.owner, mark.time.start); });
    return std::move(marks_);
  }

 private:
  std::vector<MarkOwner> owners_;
  std::vector<Mark> marks_;
};

}  // namespace

std::vector<MarkOwner> MarkOwnersOf(const Recordings& recordings) {
  std::set<MarkOwner> owners;
  for (uint32_t recording = 0; recording < recordings.all.size(); ++recording) {
    const Timeline& timeline = recordings.all[recording].timeline;
    if (!HasDeviceWork(timeline)) continue;
    for (size_t id = 0; id < timeline.kind_count(); ++id) {
      const EventKind& kind = timeline.KindOf(static_cast<KindId>(id));
      if (IsDeviceWork(kind)) owners.insert({MarkKind::kGap, recording, kind.device});
    }
    for (size_t process = 0; process < timeline.processes().size(); ++process)
      owners.insert({MarkKind::kPath, recording, timeline.NameOfProcess(process)});
  }
  return {owners.begin(), owners.end()};
}

std::vector<Mark> FindMarks(const Recordings& recordings, const EventChoice& choice) {
  MarkList marks(recordings);
  for (uint32_t recording = 0; recording < recordings.all.size(); ++recording) {
    const auto& [timeline, selection, numbers] = recordings.all[recording];
    if (!HasDeviceWork(timeline)) continue;
    marks.AddGaps(recording, explain::IdleTimeOf(timeline, selection, /*lists_gaps=*/true));

    explain::CriticalPathAnalysis path(/*lists_rows=*/true, choice.selection.within.has_value());
    path.Measure(timeline, selection)();
    marks.Add(MarkKind::kPath, recording, {.columns = explain::PathColumns()},
              {.owner = "source", .meaning = "class"}, path.Finish().rows);
  }
  return marks.Finish();
}

}  // namespace tracekit::view
