#include "base/sort.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

namespace tracekit {

void SortByPosition(size_t count, const std::function<bool(size_t, size_t)>& is_before,
                    const std::function<void(size_t, size_t)>& swap) {
  // For each position, where the element that belongs there is now.
  std::vector<size_t> origins(count);
  std::iota(origins.begin(), origins.end(), size_t{0});
  std::ranges::stable_sort(origins, std::cref(is_before));

  // Follows each cycle of that permutation, and marks a position as done by pointing it at itself.
  for (size_t first = 0; first < count; ++first) {
    size_t at = first;
    while (origins[at] != first) {
      swap(at, origins[at]);
      at = std::exchange(origins[at], at);
    }
    origins[at] = at;
  }
}

void SortIntegers(std::vector<int64_t>& integers) {
  constexpr size_t kShortList = 256;
  if (integers.size() < kShortList) {
    std::ranges::sort(integers);
    return;
  }

  // Only the bits in which the integers differ are sorted by, the lowest first.
  constexpr uint64_t kMostBitsPerPass = 11;
  const auto [least, most] = std::ranges::minmax(integers);
  const auto offset_of = [base = static_cast<uint64_t>(least)](int64_t integer) {
    return static_cast<uint64_t>(integer) - base;
  };
  const auto bits = static_cast<uint64_t>(std::bit_width(offset_of(most)));
  if (bits == 0) return;
  const uint64_t passes = (bits + kMostBitsPerPass - 1) / kMostBitsPerPass;
  const uint64_t bits_per_pass = (bits + passes - 1) / passes;

  std::vector<int64_t> dealt(integers.size());
  std::vector<size_t> places(size_t{1} << bits_per_pass);
  for (uint64_t shift = 0; shift < bits; shift += bits_per_pass) {
    const auto digit_of = [&, mask = places.size() - 1](int64_t integer) {
      return (offset_of(integer) >> shift) & mask;
    };
    std::ranges::fill(places, 0);
    for (const int64_t integer : integers) ++places[digit_of(integer)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), size_t{0});
    for (const int64_t integer : integers) dealt[places[digit_of(integer)]++] = integer;
    integers.swap(dealt);
  }
}

}  // namespace tracekit
