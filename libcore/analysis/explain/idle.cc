#include "analysis/explain/idle.h"

#include <array>
#include <memory>

#include "analysis/explain/gap_causes.h"
#include "base/sort.h"

namespace tracekit::explain {
namespace {

/// Adds up shares under keys that are quick to find, and counts each gap once for a key.
class ShareSums {
 public:
  void Add(int64_t gap, int64_t key, int64_t time_ns) {
    Entry& entry = entries_[key];
    if (entry.gap != gap) {
      entry.gap = gap;
      entry.in_gap_ns = 0;
      ++entry.part.gaps;
    }
    entry.in_gap_ns += time_ns;
    entry.part.time_ns = CheckedAdd(entry.part.time_ns, time_ns);
    if (entry.in_gap_ns <= entry.part.longest_ns) return;
    entry.part.longest_ns = entry.in_gap_ns;
    entry.part.longest_gap = gap;
  }

  int64_t InLastGap(int64_t key) const { return entries_.at(key).in_gap_ns; }

  void ForEach(const std::function<void(int64_t key, const IdleTime::Part&)>& visit) const {
    for (const auto& [key, entry] : entries_) visit(key, entry.part);
  }

 private:
  struct Entry {
    IdleTime::Part part;
    int64_t gap = -1;
    int64_t in_gap_ns = 0;
  };

  IdMap<Entry> entries_;
};

constexpr int kCauseBits = 8;

int64_t KeyOfShare(const GapShare& share) {
  return (static_cast<int64_t>(share.name) << kCauseBits) + static_cast<int64_t>(share.cause);
}

Cause CauseInKey(int64_t key) { return static_cast<Cause>(key % (1 << kCauseBits)); }

void AddSyncs(const Timeline& timeline, const Selection& selection, const BlockingCalls& blocking,
              const IdMap<int64_t>& idle_after_ns, IdleTime& idle) {
  for (const Track& track : timeline.tracks()) {
    for (const BlockingCall& blocked : blocking.On(track.id)) {
      if (!selection.Has(*blocked.call)) continue;
      const int64_t* const after_ns = FindIn(idle_after_ns, static_cast<int64_t>(blocked.call->id));
      idle.syncs[blocking.SiteOf(*blocked.call)].Add(
          {1, blocked.call->duration_ns, after_ns != nullptr ? *after_ns : 0});
    }
  }
}

}  // namespace

void IdleTime::Part::Add(const Part& other) {
  gaps += other.gaps;
  time_ns = CheckedAdd(time_ns, other.time_ns);
  if (other.longest_ns <= longest_ns) return;
  longest_ns = other.longest_ns;
  longest_gap = other.longest_gap;
}

void IdleTime::Sync::Add(const Sync& other) {
  for (const auto figure : {&Sync::count, &Sync::blocked_ns, &Sync::idle_after_ns})
    this->*figure = CheckedAdd(this->*figure, other.*figure);
}

IdleTime::Part IdleTime::Of(Cause cause) const {
  const Part* const part = FindIn(causes, cause);
  return part != nullptr ? *part : Part();
}

std::vector<std::pair<std::string, IdleTime::Part>> IdleTime::NamesOf(Cause cause) const {
  std::vector<std::pair<std::string, Part>> names;
  for (const auto& [key, part] : parts) {
    if (key.first == cause) names.emplace_back(key.second, part);
  }
  SortList(names, std::greater(), [](const auto& name) { return name.second.time_ns; });
  return names;
}

void IdleTime::Add(IdleTime other) {
  for (const auto figure : {&IdleTime::gaps, &IdleTime::host_wait_ns, &IdleTime::queued_ns,
                            &IdleTime::without_launch_ns})
    this->*figure = CheckedAdd(this->*figure, other.*figure);
  for (const auto& [key, part] : other.parts) parts[key].Add(part);
  for (const auto& [cause, part] : other.causes) causes[cause].Add(part);
  for (const auto& [site, sync] : other.syncs) syncs[site].Add(sync);
  gap_rows.Append(std::move(other.gap_rows));
}

std::vector<Column> GapColumns() {
  return {{"source"},
          {"device"},
          {"start_ns", Unit::kNumber},
          {"duration_ns", Unit::kNanoseconds},
          {"cause"},
          {"name", Unit::kSymbol},
          {"host_wait_ns", Unit::kNanoseconds},
          {"queued_ns", Unit::kNanoseconds},
          {"unknown_ns", Unit::kNanoseconds},
          {"next", Unit::kSymbol}};
}

IdleTime IdleTimeOf(const Timeline& timeline, const Selection& selection, bool lists_gaps) {
  const BlockingCalls blocking(timeline);
  GapCauses causes(timeline, selection, blocking);
  IdleTime idle;
  ShareSums by_name;
  ShareSums by_cause;
  IdMap<int64_t> idle_after_ns;  // By the SliceId of a blocking call.

  ForEachGap(timeline, selection, [&](const Gap& gap) {
    const int64_t length_ns = CheckedAdd(gap.time.end, -gap.time.start);
    const int64_t host_wait_ns = gap.host_wait().length();
    const int64_t unknown_ns = gap.launch == nullptr ? length_ns : 0;
    const int64_t queued_ns = length_ns - host_wait_ns - unknown_ns;
    idle.host_wait_ns = CheckedAdd(idle.host_wait_ns, host_wait_ns);
    idle.queued_ns = CheckedAdd(idle.queued_ns, queued_ns);
    idle.without_launch_ns = CheckedAdd(idle.without_launch_ns, unknown_ns);

    const std::span<const GapShare> shares = causes.Divide(gap);
    for (const GapShare& share : shares) {
      by_name.Add(idle.gaps, KeyOfShare(share), share.time_ns);
      by_cause.Add(idle.gaps, static_cast<int64_t>(share.cause), share.time_ns);
    }
    ++idle.gaps;
    if (const Slice* const call = causes.draining_call()) {
      int64_t& after_ns = idle_after_ns[static_cast<int64_t>(call->id)];
      after_ns = CheckedAdd(after_ns, length_ns);
    }
    if (!lists_gaps) return;

    const GapShare largest = std::ranges::max(shares, {}, [&](const GapShare& share) {
      return std::pair(by_cause.InLastGap(static_cast<int64_t>(share.cause)),
                       by_name.InLastGap(KeyOfShare(share)));
    });
    const EventKind& next = timeline.KindOf(*gap.after);
    idle.gap_rows.Append(std::to_array<Cell>(
        {timeline.source(), next.device, gap.time.start, length_ns, NameOf(largest.cause),
         causes.NameOf(largest.name), host_wait_ns, queued_ns, unknown_ns, next.name}));
  });

  by_name.ForEach([&](int64_t key, const IdleTime::Part& part) {
    const std::string name(causes.NameOf(static_cast<StringId>(key >> kCauseBits)));
    idle.parts[{CauseInKey(key), name}] = part;
  });
  by_cause.ForEach(
      [&](int64_t key, const IdleTime::Part& part) { idle.causes[CauseInKey(key)] = part; });
  AddSyncs(timeline, selection, blocking, idle_after_ns, idle);
  return idle;
}

TimedAnalysis::Contribution IdleAnalysis::Measure(const Timeline& timeline,
                                                  const Selection& selection) {
  const auto idle = std::make_shared<IdleTime>(IdleTimeOf(timeline, selection, lists_gaps_));
  return [this, idle] { total_.Add(std::move(*idle)); };
}

}  // namespace tracekit::explain
