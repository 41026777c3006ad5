#include "analysis/timed/timeline.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "base/error.h"

namespace tracekit {
namespace {

bool Holds(const Slice& outer, const Slice& inner) {
  return outer.start_ns <= inner.start_ns && inner.end_ns() <= outer.end_ns();
}

}  // namespace

bool IsOuterOrEarlier(const Slice& left, const Slice& right) {
  return std::tie(left.start_ns, right.duration_ns, left.order) <
         std::tie(right.start_ns, left.duration_ns, right.order);
}

KindId Timeline::Intern(const Event& event) {
  const bool is_on_mesh = event.pid == kMeshProcess;
  key_ = {static_cast<char>(event.side), static_cast<char>(event.role),
          static_cast<char>(is_on_mesh)};
  key_.append(event.device)
      .append(1, '\0')
      .append(event.category)
      .append(1, '\0')
      .append(event.name);
  const auto [entry, is_new] =
      kind_ids_.try_emplace(FingerprintOf(key_), static_cast<KindId>(kinds_.size()));
  if (is_new) {
    kinds_.push_back({event.side, event.role, is_on_mesh, std::string(event.device),
                      std::string(event.category), std::string(event.name)});
  }
  return entry->second;
}

std::vector<Slice>& Timeline::TrackOf(const Event& event) {
  key_.assign(event.pid).append(1, '\0').append(event.tid);
  const auto [entry, is_new] = track_ids_.try_emplace(FingerprintOf(key_), tracks_.size());
  if (is_new) tracks_.emplace_back();
  return tracks_[entry->second];
}

void Timeline::Add(const Event& event) {
  if (size_ == std::numeric_limits<uint32_t>::max())
    throw Error("a file has more than four billion events");
  TrackOf(event).push_back({.start_ns = event.start_ns.value_or(Slice::kAbsent),
                            .duration_ns = event.duration_ns.value_or(Slice::kAbsent),
                            .correlation = event.correlation.value_or(Slice::kAbsent),
                            .kind = Intern(event),
                            .order = static_cast<uint32_t>(size_++)});
}

void Timeline::FindLaunches(std::span<const Slice> track, Role caller_role) {
  std::vector<const Slice*> callers;
  for (const Slice& slice : track) {
    const EventKind& kind = KindOf(slice);
    if (kind.side != Side::kHost || !slice.is_timed()) continue;
    if (kind.role == Role::kStep) steps_.push_back(slice);
    if (kind.role != caller_role && kind.role != Role::kLaunch) continue;

    while (!callers.empty() && callers.back()->end_ns() < slice.start_ns) callers.pop_back();
    if (kind.role == caller_role) {
      callers.push_back(&slice);
    } else if (slice.correlation != Slice::kAbsent) {
      launches_.push_back({slice.correlation, slice.start_ns});
      for (const Slice* const outer : std::views::reverse(callers)) {
        if (!Holds(*outer, slice)) continue;
        launches_.back().caller = outer->kind;
        break;
      }
    }
  }
}

void Timeline::Resolve(std::optional<int64_t> rank) {
  rank_ = rank;
  const bool has_operators =
      std::ranges::find(kinds_, Role::kOperator, &EventKind::role) != kinds_.end();
  for (std::vector<Slice>& track : tracks_) {
    if (!std::ranges::is_sorted(track, IsOuterOrEarlier))
      std::ranges::sort(track, IsOuterOrEarlier);
    FindLaunches(track, has_operators ? Role::kOperator : Role::kRange);
  }
  std::ranges::stable_sort(launches_, [](const Launch& left, const Launch& right) {
    return std::tie(left.correlation, left.start_ns) < std::tie(right.correlation, right.start_ns);
  });
  std::ranges::sort(steps_, IsOuterOrEarlier);
}

void Timeline::ForEachWithSelfTime(const std::function<void(const Slice&, int64_t)>& visit) const {
  struct Parent {
    const Slice* slice;
    int64_t self_ns;
    int64_t covered_until_ns;
  };
  std::vector<Parent> parents;
  const auto close_innermost = [&] {
    visit(*parents.back().slice, parents.back().self_ns);
    parents.pop_back();
  };

  for (const std::vector<Slice>& track : tracks_) {
    for (const Slice& slice : track) {
      if (!slice.is_timed() || KindOf(slice).role == Role::kAsync) {
        visit(slice, slice.has_duration() ? slice.duration_ns : 0);
        continue;
      }
      while (!parents.empty() && !Holds(*parents.back().slice, slice)) close_innermost();
      if (!parents.empty() && slice.end_ns() > parents.back().covered_until_ns) {
        Parent& parent = parents.back();
        parent.self_ns -= slice.end_ns() - std::max(slice.start_ns, parent.covered_until_ns);
        parent.covered_until_ns = slice.end_ns();
      }
      parents.push_back({&slice, slice.duration_ns, slice.start_ns});
    }
    while (!parents.empty()) close_innermost();
  }
}

const Launch* Timeline::LaunchOf(const Slice& slice) const {
  if (KindOf(slice).side == Side::kHost) return nullptr;
  const auto found =
      std::ranges::lower_bound(launches_, slice.correlation, {}, &Launch::correlation);
  return found != launches_.end() && found->correlation == slice.correlation ? &*found : nullptr;
}

bool Timeline::lacks_launches() const {
  return launches_.empty() && std::ranges::any_of(kinds_, [](const EventKind& kind) {
           return kind.side == Side::kDevice && !kind.is_on_mesh;
         });
}

std::optional<int64_t> Timeline::AnchorOf(const Slice& slice) const {
  if (const Launch* const launch = LaunchOf(slice)) return launch->start_ns;
  const bool is_launch_lost = KindOf(slice).side == Side::kDevice &&
                              slice.correlation != Slice::kAbsent && !launches_.empty();
  if (is_launch_lost || !slice.has_start()) return std::nullopt;
  return slice.start_ns;
}

SliceIndex::SliceIndex(std::span<const Slice> slices) : slices_(slices) {
  for (size_t i = 0; i < slices.size(); ++i) {
    std::optional<size_t> earlier = i > 0 ? std::optional(i - 1) : std::nullopt;
    while (earlier && slices[*earlier].end_ns() <= slices[i].end_ns())
      earlier = outlasted_by_[*earlier];
    outlasted_by_.push_back(earlier);
  }
}

std::optional<size_t> SliceIndex::Find(int64_t time_ns) const {
  const auto after = std::ranges::upper_bound(slices_, time_ns, {}, &Slice::start_ns);
  if (after == slices_.begin()) return std::nullopt;
  std::optional<size_t> candidate = static_cast<size_t>(after - slices_.begin()) - 1;
  while (candidate && slices_[*candidate].end_ns() <= time_ns)
    candidate = outlasted_by_[*candidate];
  return candidate;
}

}  // namespace tracekit
