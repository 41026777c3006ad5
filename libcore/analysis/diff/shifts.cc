#include "analysis/diff/shifts.h"

#include <algorithm>
#include <cmath>

namespace tracekit::diff {
namespace {

double LowerMedian(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  const auto middle = sorted.begin() + ((std::ssize(sorted) - 1) / 2);
  std::ranges::nth_element(sorted, middle);
  return *middle;
}

/// The median step between neighbours is about one standard deviation, whatever the shifts.
double RelativeNoise(std::span<const double> values) {
  std::vector<double> steps;
  for (size_t i = 1; i < values.size(); ++i) {
    const double larger = std::max(values[i], values[i - 1]);
    steps.push_back(larger > 0 ? std::abs(values[i] - values[i - 1]) / larger : 0);
  }
  return steps.size() > 1 ? LowerMedian(steps) : 0;
}

}  // namespace

std::vector<Shift> FindShifts(std::span<const double> values, double threshold) {
  constexpr double kDeviations = 4;
  constexpr size_t kLongestMemory = 100;
  const double least = std::max(threshold, kDeviations * RelativeNoise(values));
  std::vector<Shift> shifts;
  for (size_t start = 0, i = 1; i < values.size(); ++i) {
    const double level = LowerMedian(values.first(i).last(std::min(i - start, kLongestMemory)));
    const Pair now{level, values[i]};
    const Pair then{level, values[std::min(i + 1, values.size() - 1)]};
    if (!now.MovedBy(least) || !then.MovedBy(least) || now.delta() * then.delta() < 0) continue;
    shifts.push_back({i, now});
    start = i;
  }
  for (size_t i = 0; i < shifts.size(); ++i) {
    const size_t end = i + 1 < shifts.size() ? shifts[i + 1].position : values.size();
    shifts[i].levels.next = LowerMedian(values.first(end).subspan(shifts[i].position));
  }
  return shifts;
}

}  // namespace tracekit::diff
