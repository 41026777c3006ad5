// Distances are not negative, so they order as their bits do. Each pass counts them in bins,
// and so narrows a window around the median, until the distances in it fit in memory.

#include "analysis/layers/median.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "analysis/layers/blocks.h"
#include "base/ordered_map.h"

namespace tracekit::tensor {
namespace {

constexpr int64_t kMostHeld = 1 << 19;
constexpr int kBitsPerPass = 16;

/// The distances whose bits lie from `first` to `last`.
struct Window {
  uint64_t first;
  uint64_t last;

  bool Holds(uint64_t bits) const { return bits - first <= last - first; }
};

/// Cuts a window into bins. Bin 0 is all below `base`, and the others are of equal width.
class WindowBins {
 public:
  static constexpr size_t kCount = (size_t{1} << kBitsPerPass) + 1;

  /// `base` lies in the window, and above its first value.
  WindowBins(Window window, uint64_t base)
      : window_(window),
        base_(base),
        shift_(std::max(static_cast<int>(std::bit_width(window.last - base)) - kBitsPerPass, 0)) {}

  size_t Of(uint64_t bits) const { return bits < base_ ? 0 : 1 + ((bits - base_) >> shift_); }

  Window operator[](size_t bin) const {
    const uint64_t end = base_ + (uint64_t{bin} << shift_);
    return {bin == 0 ? window_.first : end - (uint64_t{1} << shift_),
            std::min(end - 1, window_.last)};
  }

 private:
  Window window_;
  uint64_t base_;
  int shift_;
};

/// Gives `visit` the bits of each distance in the range and the window.
template <typename Visit>
void ForEachDistance(const Layer& layer, const Range& range, Window window, const Visit& visit) {
  const bool is_all_summed = layer.sums.count == layer.range.count();
  std::vector<uint64_t> found(static_cast<size_t>(std::min(kBlockElements, range.count())));
  ForEachExactBlock(
      layer, range,
      [&found, is_all_summed, window, &visit](auto ref, auto test, int64_t /*first*/) {
        // No branch here depends on the window, since the CPU could not predict that one.
        size_t count = 0;
        for (size_t i = 0; i < ref.size(); ++i) {
          const double left = ref[i];
          const double right = test[i];
          if (!is_all_summed && !IsSummed(left, right)) continue;
          const auto bits = std::bit_cast<uint64_t>(std::abs(left - right));
          found[count] = bits;
          count += window.Holds(bits) ? 1U : 0U;
        }
        for (const uint64_t bits : std::span(found).first(count)) visit(bits);
      });
}

class Selector {
 public:
  Selector(const Layer& layer, size_t threads)
      : layer_(layer), threads_(threads), pieces_(PiecesOf(layer)) {}

  /// The mean of the distances of two ranks, which are equal or neighbours. The ranks count from 0
  /// within the window, and `count` is how many it holds. They are looked for closely only from
  /// `likely_from` up.
  double MeanAt(Window window, int64_t count, int64_t lower, int64_t upper,
                uint64_t likely_from = 0) const {
    if (window.first == window.last) return MeanOf(window.first, window.first, lower == upper);
    if (count <= kMostHeld) return MeanOfHeld(window, lower, upper);

    const WindowBins bins(window, std::max(likely_from, window.first + 1));
    const std::vector<int64_t> counts = CountByBin(window, bins);
    const auto descend = [&](int64_t first_rank, int64_t last_rank) -> std::optional<double> {
      size_t bin = 0;
      int64_t below = 0;
      while (bin + 1 < WindowBins::kCount && below + counts[bin] <= first_rank)
        below += counts[bin++];
      if (last_rank >= below + counts[bin]) return std::nullopt;
      return MeanAt(bins[bin], counts[bin], first_rank - below, last_rank - below);
    };
    if (const std::optional<double> mean = descend(lower, upper)) return *mean;
    return (descend(lower, lower).value_or(kOfChangedFile) +
            descend(upper, upper).value_or(kOfChangedFile)) /
           2;
  }

 private:
  static constexpr double kOfChangedFile = std::numeric_limits<double>::quiet_NaN();

  static double MeanOf(uint64_t lower, uint64_t upper, bool is_one) {
    const auto high = std::bit_cast<double>(upper);
    return is_one ? high : (std::bit_cast<double>(lower) + high) / 2;
  }

  std::vector<int64_t> CountByBin(Window window, WindowBins bins) const {
    std::vector<int64_t> all(WindowBins::kCount);
    const auto count_piece = [&](size_t piece) {
      std::vector<int64_t> counts(WindowBins::kCount);
      ForEachDistance(layer_, pieces_[piece], window,
                      [&counts, bins](uint64_t bits) { ++counts[bins.Of(bits)]; });
      return counts;
    };
    OrderedMap(pieces_.size(), threads_, count_piece, [&all](const std::vector<int64_t>& counts) {
      std::ranges::transform(all, counts, all.begin(), std::plus());
    });
    return all;
  }

  double MeanOfHeld(Window window, int64_t lower, int64_t upper) const {
    std::vector<uint64_t> held;
    const auto gather_piece = [&](size_t piece) {
      std::vector<uint64_t> found;
      ForEachDistance(layer_, pieces_[piece], window,
                      [&found](uint64_t bits) { found.push_back(bits); });
      return found;
    };
    OrderedMap(pieces_.size(), threads_, gather_piece, [&held](const std::vector<uint64_t>& found) {
      held.insert(held.end(), found.begin(), found.end());
    });
    if (upper >= std::ssize(held)) return kOfChangedFile;
    const auto at_upper = held.begin() + upper;
    std::ranges::nth_element(held, at_upper);
    return MeanOf(lower == upper ? *at_upper : *std::max_element(held.begin(), at_upper), *at_upper,
                  lower == upper);
  }

  const Layer& layer_;
  size_t threads_;
  std::vector<Range> pieces_;
};

}  // namespace

std::optional<double> MedianDistance(const Layer& layer, size_t threads) {
  const int64_t count = layer.sums.count;
  if (count == 0) return std::nullopt;
  // A median is seldom below a billionth of the largest, so two passes are mostly enough.
  constexpr double kLikelyShare = 0x1p-31;
  const double largest = layer.sums.max_distance;
  return Selector(layer, threads)
      .MeanAt({0, std::bit_cast<uint64_t>(largest)}, count, (count - 1) / 2, count / 2,
              std::bit_cast<uint64_t>(largest * kLikelyShare));
}

}  // namespace tracekit::tensor
