/// A run's time by call path. Device work hangs below the call that launched it, and the backward
/// pass below the forward operator whose gradient it computes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/timed/timed_analysis.h"
#include "base/diagnostics.h"

namespace tracekit::explain {

class CallTree {
 public:
  /// A position in nodes().
  using NodeId = uint32_t;
  static constexpr NodeId kTop = 0;  ///< It is above the roots.

  /// Calls that lie deeper count as part of the one around them at this depth.
  static constexpr int64_t kMostLevels = 500;

  enum class Type : uint8_t {
    kOther,
    kRange,  ///< Or a step.
    kModule,
    kUsersFrame,
    kLibraryFrame,
    kLaunch,
    kDeviceWork,
    kUnattributed,  ///< It holds the device work whose launch is not recorded.
  };

  /// How a node hangs below its parent.
  enum class Link : uint8_t {
    kCall,
    kBackward,     ///< It computes its parent's gradient.
    kOtherThread,  ///< It is an outermost operator of another thread, within its parent's time.
  };

  struct Node {
    NodeId parent = kTop;
    StringId name{};
    Type type = Type::kOther;
    Link link = Link::kCall;
    int64_t depth = 0;
    int64_t count = 0;
    int64_t host_self_ns = 0;
    int64_t device_self_ns = 0;
    Role role = Role::kOther;  ///< Of device work.
  };

  CallTree() = default;
  CallTree(const Timeline& timeline, const Selection& selection);

  /// A parent comes before its children.
  const std::vector<Node>& nodes() const { return nodes_; }
  std::string_view NameOf(const Node& node) const { return (*names_)[node.name]; }
  bool is_cut() const { return is_cut_; }

  /// The nodes of that type around a node, the innermost first. Within the backward pass those of
  /// the forward pass count only if it has none of its own, as it has when it recomputes.
  struct Surroundings {
    std::vector<NodeId> nodes;
    bool is_backward = false;  ///< They were found by way of a forward operator.
  };
  Surroundings Around(NodeId node, Type type) const;

  void Add(const CallTree& other);

 private:
  class Builder;

  NodeId ChildOf(NodeId parent, StringId name, Type type, Link link);

  std::vector<Node> nodes_ = std::vector<Node>(1);
  std::unique_ptr<StringPool> names_ = std::make_unique<StringPool>();
  std::array<IdMap<NodeId>, 3> children_;  ///< By link, then by parent, name and type.
  bool is_cut_ = false;
};

class TreeAnalysis final : public TimedAnalysis {
 public:
  Needs needs() const override {
    return {.links = true, .attributes = kForwardAttributes, .adds_up_recordings = true};
  }
  Contribution Measure(const Timeline& timeline, const Selection& selection) override;

  CallTree Finish(Diagnostics& diagnostics);

 private:
  CallTree tree_;
};

}  // namespace tracekit::explain
