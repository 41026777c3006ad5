/// A stable sort for lists that are sorted once a report, such as the rows of a table.
///
/// Each use of std::stable_sort compiles to several kilobytes, and a hundred of those took a tenth
/// of the build. This sort is compiled once, and is about three times as slow. Keep the standard
/// one for a list with an element for each event.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <utility>
#include <vector>

namespace tracekit {

/// Sorts `count` elements that it knows only by their positions.
void SortByPosition(size_t count, const std::function<bool(size_t, size_t)>& is_before,
                    const std::function<void(size_t, size_t)>& swap);

/// Takes the same arguments as std::ranges::stable_sort.
template <typename List, typename IsBefore = std::less<>, typename KeyOf = std::identity>
void SortList(List& list, IsBefore is_before = {}, KeyOf key_of = {}) {
  const auto at = [&list](size_t position) -> auto& { return list[position]; };
  SortByPosition(
      std::size(list),
      [&](size_t left, size_t right) {
        return is_before(std::invoke(key_of, at(left)), std::invoke(key_of, at(right)));
      },
      [&](size_t left, size_t right) { std::swap(at(left), at(right)); });
}

/// For long lists, such as the durations of a name's calls. It is a radix sort, which on those is
/// several times as fast as std::sort, its plain twin.
void SortIntegers(std::vector<int64_t>& integers);

}  // namespace tracekit
