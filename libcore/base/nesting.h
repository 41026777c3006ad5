/// Works out which events of one thread or stream lie inside which, and their self times.
///
/// An event's parent is the last to start among the events that hold it whole. So two events that
/// overlap only in part are siblings. NVTX ranges follow Nsight Systems' own rule instead, which is
/// in analysis/nvtx/nesting.h.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/interval.h"

namespace tracekit {

/// `Item` is whatever the caller wants to get back of an event. `ChildTime` measures how much of an
/// event its children take, and has the Add() and length() of IntervalUnion.
template <typename Item, typename ChildTime = IntervalUnion>
class Nesting {
 public:
  /// Events must come in the order of Interval. Returns the event's parent, or null; the pointer is
  /// valid until the next call.
  ///
  /// `close(item, self_time)` is called for each earlier event that can get no more children. Its
  /// self time is its length less its children's time, and is never negative.
  template <typename Close>
  const Item* Add(const Interval& time, const Item& item, const Close& close) {
    while (!open_.empty() && !open_.back().time.Holds(time)) CloseInnermost(close);
    if (!open_.empty()) open_.back().children.Add(time);
    Open& opened = open_.emplace_back();  // A temporary would be stored and loaded once more.
    opened.time = time;
    opened.item = item;
    return open_.size() > 1 ? &open_[open_.size() - 2].item : nullptr;
  }

  /// For a caller that wants no self times.
  const Item* Add(const Interval& time, const Item& item) {
    return Add(time, item, [](const Item& /*item*/, int64_t /*self_time*/) {});
  }

  /// The parent that an event would get if it were added now, or null.
  const Item* Around(const Interval& time) const {
    // Each open event holds the next, so those that hold `time` come first.
    const auto first_outside = std::ranges::partition_point(
        open_, [&time](const Open& outer) { return outer.time.Holds(time); });
    return first_outside == open_.begin() ? nullptr : &(first_outside - 1)->item;
  }

  /// Closes the events that are still open. The nesting can then take another thread's.
  template <typename Close>
  void Finish(const Close& close) {
    while (!open_.empty()) CloseInnermost(close);
  }

 private:
  struct Open {
    Interval time;
    Item item;
    ChildTime children;
  };

  template <typename Close>
  void CloseInnermost(const Close& close) {
    const Open& innermost = open_.back();
    const int64_t self_time = innermost.time.length() - innermost.children.length();
    close(innermost.item, std::max<int64_t>(self_time, 0));
    open_.pop_back();
  }

  std::vector<Open> open_;
};

}  // namespace tracekit
