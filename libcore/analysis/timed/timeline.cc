// Finding a slice, and the links between the slices of one track.

#include "analysis/timed/timeline.h"

#include <algorithm>

#include "base/nesting.h"

namespace tracekit {
namespace {

bool CanNest(const Slice& slice, const EventKind& kind) {
  return slice.is_timed() && kind.role != Role::kAsync;
}

}  // namespace

void Timeline::ForgetLinks() {
  places_.reset();
  holders_.reset();
  operators_.reset();
  launches_by_correlation_.reset();
  launches_by_flow_.reset();
  forward_operators_.reset();
  step_ranges_.reset();
}

const DeviceProperties* Timeline::PropertiesOfDevice(std::string_view device) const {
  const auto found = std::ranges::find(devices_, device, &DeviceProperties::device);
  return found != devices_.end() ? &*found : nullptr;
}

bool Timeline::HasAny(Role role) const {
  return std::ranges::count(kinds_, role, &EventKind::role) > 0;
}

size_t Timeline::TrackAt(Place place) const {
  const auto next_track = std::ranges::upper_bound(track_starts_, static_cast<uint32_t>(place));
  return static_cast<size_t>(next_track - track_starts_.begin()) - 1;
}

const Slice* Timeline::SliceAt(Place place) const {
  if (place == Place::kNone) return nullptr;
  const size_t track = TrackAt(place);
  return &slices_[track][static_cast<uint32_t>(place) - track_starts_[track]];
}

Timeline::Place Timeline::PlaceOf(SliceId id) const {
  if (!places_) {
    PlaceOfEach& places = places_.emplace(size());
    uint32_t next = 0;
    ForEach([&](const Slice& slice) { places[static_cast<size_t>(slice.id)] = Place{next++}; });
  }
  return (*places_)[static_cast<size_t>(id)];
}

const Slice& Timeline::operator[](SliceId id) const { return *SliceAt(PlaceOf(id)); }

const Track& Timeline::TrackOf(const Slice& slice) const {
  return tracks_[TrackAt(PlaceOf(slice.id))];
}

Cell Timeline::AttributeOf(const Slice& slice, Attribute attribute) const {
  const AttributeColumn& column = attributes_[static_cast<size_t>(attribute)];
  const auto found =
      std::ranges::lower_bound(column, slice.id, {}, &AttributeColumn::value_type::first);
  if (found == column.end() || found->first != slice.id) return {};
  if (HoldsInteger(attribute)) return found->second;
  return (*attribute_texts_)[static_cast<StringId>(found->second)];
}

void Timeline::ForEachWithSelfTime(const std::function<void(const Slice&, int64_t)>& visit) const {
  const auto close = [&visit](const Slice* slice, int64_t self_ns) { visit(*slice, self_ns); };
  Nesting<const Slice*> nesting;
  for (const GrowingList<Slice>& track : slices_) {
    for (const Slice& slice : track) {
      if (CanNest(slice, KindOf(slice))) {
        nesting.Add(slice.time(), &slice, close);
      } else {
        visit(slice, slice.has_duration() ? slice.duration_ns : 0);
      }
    }
    nesting.Finish(close);
  }
}

// For each slice, the innermost other slice that holds it, among those whose kind `can_hold`.
// A slice that cannot nest counts as the moment of its start.
Timeline::PlaceOfEach Timeline::FindHolders(
    const std::function<bool(const EventKind&)>& can_hold) const {
  PlaceOfEach holders(size(), Place::kNone);
  uint32_t next = 0;
  for (const GrowingList<Slice>& track : slices_) {
    Nesting<Place> nesting;
    for (const Slice& slice : track) {
      const Place place{next++};
      if (!slice.has_start()) continue;
      const EventKind& kind = KindOf(slice);
      const bool can_nest = CanNest(slice, kind);
      const Interval time = can_nest ? slice.time() : Interval{slice.start_ns, slice.start_ns};
      const Place* const holder =
          can_nest && can_hold(kind) ? nesting.Add(time, place) : nesting.Around(time);
      if (holder != nullptr) holders[static_cast<size_t>(slice.id)] = *holder;
    }
  }
  return holders;
}

const Slice* Timeline::HolderOf(const Slice& slice) const {
  if (!holders_) holders_ = FindHolders([](const EventKind& /*kind*/) { return true; });
  return SliceAt((*holders_)[static_cast<size_t>(slice.id)]);
}

const Slice* Timeline::ParentOf(const Slice& slice) const {
  return KindOf(slice).role == Role::kAsync ? nullptr : HolderOf(slice);
}

bool Timeline::IsOperator(const EventKind& kind) const {
  return kind.side == Side::kHost && kind.role == operator_role_;
}

const Timeline::PlaceOfEach& Timeline::operators() const {
  if (!operators_)
    operators_ = FindHolders([this](const EventKind& kind) { return IsOperator(kind); });
  return *operators_;
}

const Slice* Timeline::OperatorOf(const Slice& slice) const {
  const Slice* const on_host = KindOf(slice).side == Side::kHost ? &slice : LaunchOf(slice);
  if (on_host == nullptr || IsOperator(KindOf(*on_host))) return on_host;
  return SliceAt(operators()[static_cast<size_t>(on_host->id)]);
}

const Slice* Timeline::SliceAround(TrackId track, int64_t time_ns) const {
  const std::span<const Slice> slices = SlicesOn(track);
  const auto later = std::ranges::upper_bound(slices, time_ns, {}, &Slice::start_ns);
  if (later == slices.begin()) return nullptr;
  // Whatever holds the moment also holds the last slice to start before it, or is that slice.
  const Slice* slice = &*(later - 1);
  while (slice != nullptr && (!CanNest(*slice, KindOf(*slice)) || slice->end_ns() < time_ns))
    slice = HolderOf(*slice);
  return slice;
}

}  // namespace tracekit
