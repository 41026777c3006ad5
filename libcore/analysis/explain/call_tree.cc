#include "analysis/explain/call_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/explain/track_index.h"
#include "analysis/timed/calls.h"
#include "base/symbol.h"
#include "model/host_calls.h"

namespace tracekit::explain {
namespace {

CallTree::Type NodeTypeOf(const EventKind& kind) {
  using enum CallTree::Type;
  if (kind.side == Side::kDevice && !IsMark(kind.role)) return kDeviceWork;
  if (kind.role == Role::kRange || kind.role == Role::kStep || kind.role == Role::kSignpost)
    return kRange;
  if (kind.role == Role::kLaunch) return kLaunch;
  if (kind.role != Role::kFrame) return kOther;
  if (ModuleClassOf(kind.name)) return kModule;
  return IsUsersFrame(kind.name) ? kUsersFrame : kLibraryFrame;
}

}  // namespace

class CallTree::Builder {
 public:
  Builder(const Timeline& timeline, CallTree& tree)
      : timeline_(timeline), tree_(tree), node_of_slice_(timeline.size(), kNoNode) {
    for (size_t id = 0; id < timeline.kind_count(); ++id) {
      const EventKind& kind = timeline.KindOf(static_cast<KindId>(id));
      labels_.emplace_back(tree.names_->Intern(WithoutCounters(kind.name)), NodeTypeOf(kind));
    }
    timeline.ForEach([this](const Slice& slice) {
      if (timeline_.KindOf(slice).role == Role::kSignpost && slice.has_correlation())
        signposts_[slice.correlation] = slice.kind;
    });
  }

  void Add(const TimedCall& call) {
    const EventKind& kind = timeline_.KindOf(call.kind);
    if (kind.side == Side::kDerived || kind.role == Role::kOverhead) return;
    const bool is_host = kind.side == Side::kHost;
    Node& node = tree_.nodes_[is_host ? NodeOf(*call.slice) : NodeOfWork(*call.slice)];
    ++node.count;
    if (!is_host) node.role = kind.role;
    int64_t& self_ns = is_host ? node.host_self_ns : node.device_self_ns;
    self_ns = CheckedAdd(self_ns, is_host ? call.self_ns : call.duration_ns.value_or(0));
  }

 private:
  static constexpr NodeId kNoNode = UINT32_MAX;

  NodeId ChildOfKind(NodeId parent, KindId kind, Link link = Link::kCall) {
    const auto [name, type] = labels_[static_cast<size_t>(kind)];
    return tree_.ChildOf(parent, name, type, link);
  }

  NodeId NodeOfWork(const Slice& work) {
    if (const Slice* const launch = timeline_.LaunchOf(work))
      return ChildOfKind(NodeOf(*launch), work.kind);
    if (const auto later = signposts_.upper_bound(work.correlation);
        timeline_.KindOf(work).is_on_mesh && later != signposts_.begin())
      return ChildOfKind(ChildOfKind(kTop, std::prev(later)->second), work.kind);
    return ChildOfKind(
        tree_.ChildOf(kTop, tree_.names_->Intern(""), Type::kUnattributed, Link::kCall), work.kind);
  }

  /// Null unless the slice is the outermost of those that compute one forward operator's gradient.
  const Slice* ForwardToMoveTo(const Slice& slice) const {
    const Slice* const forward = timeline_.ForwardOfOperator(slice);
    if (forward == nullptr || forward->start_ns >= slice.start_ns) return nullptr;
    const Slice* const parent = timeline_.ParentOf(slice);
    return parent == nullptr || timeline_.ForwardOfOperator(*parent) != forward ? forward : nullptr;
  }

  /// The innermost range that another thread, which marks the slice's step, has open at its start.
  const Slice* RangeOfStepThread(const Slice& slice) {
    const std::optional<size_t> step = timeline_.StepOf(slice);
    if (!step) return nullptr;
    const TrackId thread = timeline_.TrackOf(timeline_.steps()[*step]).id;
    if (thread == timeline_.TrackOf(slice).id) return nullptr;
    const auto is_range = [](Role role) { return role == Role::kRange || role == Role::kStep; };
    const Slice* const range = ranges_.try_emplace(thread, timeline_, thread, is_range)
                                   .first->second.Around(slice.start_ns);
    return range != nullptr && range->start_ns < slice.start_ns ? range : nullptr;
  }

  std::pair<const Slice*, Link> ParentInTree(const Slice& slice) {
    if (const Slice* const forward = ForwardToMoveTo(slice)) return {forward, Link::kBackward};
    const Slice* const parent = timeline_.ParentOf(slice);
    if (parent != nullptr || timeline_.KindOf(slice).role != Role::kOperator || !slice.is_timed())
      return {parent, Link::kCall};
    const Slice* const range = RangeOfStepThread(slice);
    return {range, range != nullptr ? Link::kOtherThread : Link::kCall};
  }

  NodeId NodeOf(const Slice& slice) {
    const auto known = [this](const Slice& one) -> NodeId& {
      return node_of_slice_[static_cast<size_t>(one.id)];
    };
    const Slice* above = &slice;
    while (above != nullptr && known(*above) == kNoNode) {
      const auto [parent, link] = ParentInTree(*above);
      waiting_.emplace_back(above, link);
      above = parent;
    }
    NodeId node = above != nullptr ? known(*above) : kTop;
    for (; !waiting_.empty(); waiting_.pop_back()) {
      const auto [own, link] = waiting_.back();
      if (tree_.nodes_[node].depth >= kMostLevels) {
        tree_.is_cut_ = true;
      } else if (timeline_.KindOf(*own).role != Role::kOverhead) {
        node = ChildOfKind(node, own->kind, link);
      }
      known(*own) = node;
    }
    return node;
  }

  const Timeline& timeline_;
  CallTree& tree_;
  std::vector<std::pair<StringId, Type>> labels_;  ///< By KindId.
  std::vector<NodeId> node_of_slice_;
  std::map<TrackId, TrackIndex> ranges_;
  std::map<int64_t, KindId> signposts_;  ///< By the correlation of the operation after each.
  /// NodeOf() reuses this memory, for the slices that have no node yet and their links.
  std::vector<std::pair<const Slice*, Link>> waiting_;
};

CallTree::CallTree(const Timeline& timeline, const Selection& selection) {
  Builder builder(timeline, *this);
  ForEachCall(timeline, selection, [&builder](const TimedCall& call) { builder.Add(call); });
}

CallTree::NodeId CallTree::ChildOf(NodeId parent, StringId name, Type type, Link link) {
  // One name is seldom of two types, but an operator and its kernel may share it.
  const uint64_t label =
      (static_cast<uint64_t>(name) << 1U) | (type == Type::kDeviceWork ? 1U : 0U);
  const auto key = static_cast<int64_t>((uint64_t{parent} << 32U) | label);
  const auto [child, is_new] =
      children_[static_cast<size_t>(link)].try_emplace(key, static_cast<NodeId>(nodes_.size()));
  if (is_new) nodes_.push_back({parent, name, type, link, nodes_[parent].depth + 1});
  return child->second;
}

CallTree::Surroundings CallTree::Around(NodeId node, Type type) const {
  Surroundings around;
  for (; node != kTop; node = nodes_[node].parent) {
    if (nodes_[node].type == type) around.nodes.push_back(node);
    if (nodes_[node].link == Link::kOtherThread && type != Type::kRange) break;
    if (nodes_[node].link != Link::kBackward) continue;
    if (!around.nodes.empty()) break;
    around.is_backward = true;
  }
  return around;
}

void CallTree::Add(const CallTree& other) {
  std::vector<NodeId> own_ids = {kTop};
  for (const Node& more : std::span(other.nodes_).subspan(1)) {
    own_ids.push_back(
        ChildOf(own_ids[more.parent], names_->Intern(other.NameOf(more)), more.type, more.link));
    Node& node = nodes_[own_ids.back()];
    node.role = more.role;
    for (const auto figure : {&Node::count, &Node::host_self_ns, &Node::device_self_ns})
      node.*figure = CheckedAdd(node.*figure, more.*figure);
  }
  is_cut_ |= other.is_cut_;
}

TimedAnalysis::Contribution TreeAnalysis::Measure(const Timeline& timeline,
                                                  const Selection& selection) {
  return [this, tree = std::make_shared<CallTree>(timeline, selection)] { tree_.Add(*tree); };
}

CallTree TreeAnalysis::Finish(Diagnostics& diagnostics) {
  if (tree_.is_cut()) {
    diagnostics.push_back({Severity::kWarning, "deep_calls", "",
                           fmt::format("calls that lie over {0} levels deep count as a part of the "
                                       "call around them at level {0}",
                                       CallTree::kMostLevels)});
  }
  return std::move(tree_);
}

}  // namespace tracekit::explain
