// Distances are not negative, so they order as their bits do. Each pass counts them by their next
// bits and so narrows a window around the median, until the distances in it fit in memory.

#include "analysis/layers/median.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "analysis/layers/blocks.h"
#include "base/ordered_map.h"

namespace tracekit::tensor {
namespace {

constexpr int64_t kMostHeld = 1 << 19;
constexpr unsigned kBitsPerPass = 16;
constexpr size_t kDigits = size_t{1} << kBitsPerPass;

/// The distances whose bits, but for the lowest `open_bits`, are those of `first`.
struct Window {
  uint64_t first = 0;
  unsigned open_bits = 63;

  bool Holds(uint64_t bits) const { return (bits - first) >> open_bits == 0; }
};

/// Gives `visit` the bits of each distance in the range and the window.
template <typename Visit>
void ForEachDistance(const Layer& layer, const Range& range, Window window, const Visit& visit) {
  const bool is_all_summed = layer.sums.count == layer.range.count();
  std::vector<uint64_t> found(static_cast<size_t>(std::min(kBlockElements, range.count())));
  ForEachExactBlock(layer, range, [&found, is_all_summed, window, &visit](auto ref, auto test, int64_t /*first*/) {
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
  /// within the window, and `count` is how many it holds.
  double MeanAt(Window window, int64_t count, int64_t lower, int64_t upper) const {
    if (window.open_bits == 0) return MeanOf(window.first, window.first, lower == upper);
    if (count <= kMostHeld) return MeanOfHeld(window, lower, upper);

    const unsigned open_bits = window.open_bits - std::min(window.open_bits, kBitsPerPass);
    const std::vector<int64_t> counts = CountByDigit(window, open_bits);
    const auto descend = [&](int64_t first_rank, int64_t last_rank) -> std::optional<double> {
      size_t digit = 0;
      int64_t below = 0;
      while (digit + 1 < kDigits && below + counts[digit] <= first_rank) below += counts[digit++];
      if (last_rank >= below + counts[digit]) return std::nullopt;
      return MeanAt({window.first + (digit << open_bits), open_bits}, counts[digit],
                    first_rank - below, last_rank - below);
    };
    if (const std::optional<double> mean = descend(lower, upper)) return *mean;
    return (descend(lower, lower).value_or(kOfChangedFile) +
            descend(upper, upper).value_or(kOfChangedFile)) / 2;
  }

 private:
  static constexpr double kOfChangedFile = std::numeric_limits<double>::quiet_NaN();

  static double MeanOf(uint64_t lower, uint64_t upper, bool is_one) {
    const auto high = std::bit_cast<double>(upper);
    return is_one ? high : (std::bit_cast<double>(lower) + high) / 2;
  }

  std::vector<int64_t> CountByDigit(Window window, unsigned open_bits) const {
    std::vector<int64_t> all(kDigits);
    const auto count_piece = [&](size_t piece) {
      std::vector<int64_t> counts(kDigits);
      ForEachDistance(layer_, pieces_[piece], window,
                      [&counts, window, open_bits](uint64_t bits) { ++counts[(bits - window.first) >> open_bits]; });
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
    return MeanOf(lower == upper ? *at_upper : *std::max_element(held.begin(), at_upper), *at_upper, lower == upper);
  }

  const Layer& layer_;
  size_t threads_;
  std::vector<Range> pieces_;
};

}  // namespace

std::optional<double> MedianDistance(const Layer& layer, size_t threads) {
  const int64_t count = layer.sums.count;
  if (count == 0) return std::nullopt;
  return Selector(layer, threads).MeanAt({}, count, (count - 1) / 2, count / 2);
}

}  // namespace tracekit::tensor
