/// Sorts in about linear time the long lists that readers usually give.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace tracekit {

/// Merges a list that consists of a few sorted runs. Returns false, and changes nothing, if it has
/// more.
template <typename Element, typename IsBefore>
bool MergeRuns(std::span<Element> list, const IsBefore& is_before) {
  constexpr size_t kMostRuns = 64;
  std::vector bounds = {list.begin()};
  while (bounds.back() != list.end()) {
    if (bounds.size() > kMostRuns) return false;
    bounds.push_back(std::is_sorted_until(bounds.back(), list.end(), is_before));
  }
  const size_t runs = bounds.size() - 1;
  for (size_t step = 1; step < runs; step *= 2) {
    for (size_t run = 0; run + step < runs; run += 2 * step) {
      std::inplace_merge(bounds[run], bounds[run + step], bounds[std::min(run + (2 * step), runs)],
                         is_before);
    }
  }
  return true;
}

/// A stable sort of any list. It is quick if the list is a few sorted runs, or if its elements are
/// all near their places.
template <typename List, typename IsBefore>
void SortNearlySorted(List& whole, const IsBefore& is_before) {
  const std::span list(whole);
  if (MergeRuns(list, is_before)) return;
  constexpr int64_t kMovesForAnElement = 4;
  int64_t moves_left = kMovesForAnElement * std::ssize(list);
  for (auto next = list.begin(); next != list.end() && moves_left >= 0; ++next) {
    for (auto at = next; at != list.begin() && is_before(*at, *(at - 1)); --at, --moves_left)
      std::iter_swap(at, at - 1);
  }
  if (moves_left < 0) std::ranges::stable_sort(list, is_before);
}

}  // namespace tracekit
