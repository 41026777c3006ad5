#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace tracekit {

/// By nearest rank. `sorted` is not empty, and `percent` is from 1 to 100.
inline int64_t Percentile(std::span<const int64_t> sorted, size_t percent) {
  return sorted[((sorted.size() * percent) - 1) / 100];
}

/// Of an even number of values, the mean of the middle two. `values` is not empty.
inline double Median(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

}  // namespace tracekit
