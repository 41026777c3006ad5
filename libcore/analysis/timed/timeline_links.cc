// The links between tracks: from device work to its launch, and from the backward pass to the
// forward pass.

#include <algorithm>

#include "analysis/timed/timeline.h"
#include "base/near_sort.h"

namespace tracekit {
namespace {

int64_t MapKeyOf(const Slice& slice) { return static_cast<int64_t>(slice.id); }

}  // namespace

std::pair<const Slice*, const Slice*> Timeline::EndsOf(const Arrow& arrow) const {
  const Slice* const from = SliceAround(arrow.from_track, arrow.from_ns);
  if (!arrow.ends_at_next_event) return {from, SliceAround(arrow.to_track, arrow.to_ns)};
  const std::span<const Slice> slices = SlicesOn(arrow.to_track);
  const auto next = std::ranges::lower_bound(slices, arrow.to_ns, {}, &Slice::start_ns);
  return {from, next != slices.end() ? &*next : nullptr};
}

// A user may take a launch as the marker of steps, such as that of a graph.
bool Timeline::IsLaunch(const Slice& slice) const {
  if (!slice.has_correlation() || !slice.is_timed()) return false;
  const EventKind& kind = KindOf(slice);
  return kind.side == Side::kHost && (kind.role == Role::kLaunch || kind.role == Role::kStep);
}

const std::vector<std::pair<int64_t, const Slice*>>& Timeline::launches_by_correlation() const {
  if (launches_by_correlation_) return *launches_by_correlation_;
  auto& launches = launches_by_correlation_.emplace();
  ForEach([&](const Slice& slice) {
    if (IsLaunch(slice)) launches.emplace_back(slice.correlation, &slice);
  });
  // Where several calls share a correlation, the first is the launch.
  const auto is_before = [](const auto& left, const auto& right) {
    return left.first != right.first ? left.first < right.first
                                     : left.second->start_ns < right.second->start_ns;
  };
  SortNearlySorted(launches, is_before);
  return launches;
}

const IdMap<const Slice*>& Timeline::launches_by_flow() const {
  if (launches_by_flow_) return *launches_by_flow_;
  IdMap<const Slice*>& launches = launches_by_flow_.emplace();
  for (const Arrow& arrow : arrows_) {
    if (arrow.kind != FlowKind::kCause) continue;
    const auto [from, to] = EndsOf(arrow);
    if (from == nullptr || to == nullptr || KindOf(*from).side != Side::kHost ||
        KindOf(*to).side == Side::kHost)
      continue;
    // Ascend has a flow from the operator, and another from a thread of its runtime.
    const Slice*& launch = launches[MapKeyOf(*to)];
    if (launch == nullptr || (OperatorOf(*launch) == nullptr && OperatorOf(*from) != nullptr))
      launch = from;
  }
  return launches;
}

const Slice* Timeline::LaunchByCorrelation(const Slice& slice) const {
  if (!slice.has_correlation()) return nullptr;
  const auto& launches = launches_by_correlation();
  // Most callers go through a track in order, so the launch is near the last that was found.
  constexpr size_t kNear = 8;
  thread_local size_t last_launch = 0;
  std::span range(launches);
  if (last_launch + kNear < launches.size() && launches[last_launch].first < slice.correlation &&
      slice.correlation <= launches[last_launch + kNear].first)
    range = range.subspan(last_launch, kNear + 1);
  const auto found = std::ranges::lower_bound(range, slice.correlation, {},
                                              &std::pair<int64_t, const Slice*>::first);
  if (found == range.end()) return nullptr;
  last_launch = std::max<size_t>(1, static_cast<size_t>(&*found - launches.data())) - 1;
  return found->first == slice.correlation ? found->second : nullptr;
}

const Slice* Timeline::LaunchOf(const Slice& slice) const {
  if (KindOf(slice).side == Side::kHost) return nullptr;
  if (const Slice* const launch = LaunchByCorrelation(slice)) return launch;
  const Slice* const* const cause = FindIn(launches_by_flow(), MapKeyOf(slice));
  return cause != nullptr ? *cause : nullptr;
}

void Timeline::MakeAllLinks() const {
  if (size() == 0) return;
  const Slice& any = (*this)[SliceId{0}];
  launches_by_correlation();
  launches_by_flow();
  HolderOf(any);
  operators();
  ForwardOf(any);
  StepOf(any);
}

bool Timeline::lacks_launches() const {
  // A mesh's operations come from a table that never has launches.
  const auto needs_launch = [](const EventKind& kind) {
    return kind.side == Side::kDevice && !kind.is_on_mesh;
  };
  return std::ranges::any_of(kinds_, needs_launch) && launches_by_correlation().empty() &&
         launches_by_flow().empty();
}

std::optional<int64_t> Timeline::AnchorOf(const Slice& slice) const {
  if (const Slice* const launch = LaunchOf(slice)) return launch->start_ns;
  const bool was_launched_earlier = KindOf(slice).side == Side::kDevice &&
                                    slice.has_correlation() && !launches_by_correlation().empty();
  if (was_launched_earlier || !slice.has_start()) return std::nullopt;
  return slice.start_ns;
}

// Has an entry for each backward operator. It is null if the forward operator is not in the file.
IdMap<const Slice*> Timeline::FindForwardOperators() const {
  // Many forward operators share a sequence number. The last to start is the one that autograd
  // recorded, and the one at which PyTorch starts a flow.
  IdMap<const Slice*> last_by_sequence;
  std::vector<std::pair<const Slice*, int64_t>> backward_operators;
  for (const auto& [id, sequence] : attributes_[static_cast<size_t>(Attribute::kSequence)]) {
    const Slice& slice = (*this)[id];
    if (KindOf(slice).side != Side::kHost || !slice.is_timed()) continue;
    if (IntegerIn(AttributeOf(slice, Attribute::kForwardThread)).value_or(0) > 0) {
      backward_operators.emplace_back(&slice, sequence);
    } else if (const Slice*& last = last_by_sequence[sequence];
               last == nullptr || IsOuterOrEarlier(*last, slice)) {
      last = &slice;
    }
  }

  IdMap<const Slice*> forward_operators;
  for (const auto& [backward, sequence] : backward_operators) {
    const Slice* const forward = last_by_sequence[sequence];
    const bool came_before = forward != nullptr && forward->start_ns <= backward->start_ns;
    forward_operators[MapKeyOf(*backward)] = came_before ? forward : nullptr;
  }
  for (const Arrow& arrow : arrows_) {
    if (arrow.kind != FlowKind::kBackward) continue;
    const auto [forward, backward] = EndsOf(arrow);
    if (forward != nullptr && backward != nullptr)
      forward_operators[MapKeyOf(*backward)] = OperatorOf(*forward);
  }
  return forward_operators;
}

const Slice* Timeline::ForwardOfOperator(const Slice& slice) const {
  if (!forward_operators_) forward_operators_ = FindForwardOperators();
  const Slice* const* const forward = FindIn(*forward_operators_, MapKeyOf(slice));
  return forward != nullptr ? *forward : nullptr;
}

const Slice* Timeline::ForwardOf(const Slice& slice) const {
  if (!forward_operators_) forward_operators_ = FindForwardOperators();
  const Slice* outer = KindOf(slice).side == Side::kHost ? &slice : LaunchOf(slice);
  for (; outer != nullptr; outer = ParentOf(*outer)) {
    if (const Slice* const* const forward = FindIn(*forward_operators_, MapKeyOf(*outer)))
      return *forward;
  }
  return nullptr;
}

}  // namespace tracekit
