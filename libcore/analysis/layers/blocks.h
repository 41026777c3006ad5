/// A layer's values, a block at a time.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/layers/layer.h"

namespace tracekit::tensor {

/// Two blocks of floats fit the second-level cache. Results depend on it, and not on the threads.
constexpr int64_t kBlockElements = 16384;

template <typename Value>
class BlockReader {
 public:
  explicit BlockReader(const Operand& operand) : operand_(operand), bytes_(operand.tensor.open()) {}

  /// Valid until the next call.
  std::span<const Value> Read(int64_t first, int64_t count);

 private:
  const Operand& operand_;
  std::unique_ptr<TensorBytes> bytes_;
  std::vector<char> stored_;
  std::vector<Value> values_;
};

/// `visit(ref, test, first)` gets each block of the range.
template <typename Value = double, typename Visit>
void ForEachBlock(const Layer& layer, const Range& range, const Visit& visit) {
  BlockReader<Value> ref(layer.ref);
  BlockReader<Value> test(layer.test);
  for (int64_t first = range.first; first < range.end; first += kBlockElements) {
    const int64_t count = std::min(kBlockElements, range.end - first);
    visit(ref.Read(first, count), test.Read(first, count), first);
  }
}

/// The same with floats where they hold both sides exactly, which is quicker, and else with
/// doubles.
template <typename Visit>
void ForEachExactBlock(const Layer& layer, const Range& range, const Visit& visit) {
  const auto fits_float = [](const Operand& side) {
    return side.tensor.type <= ElementType::kFloat32 && !side.scaling();
  };
  if (fits_float(layer.ref) && fits_float(layer.test)) {
    ForEachBlock<float>(layer, range, visit);
  } else {
    ForEachBlock<double>(layer, range, visit);
  }
}

/// The layer's range, cut into what one thread takes at a time.
std::vector<Range> PiecesOf(const Layer& layer);

/// For the passes that only a few layers need. It visits the pairs that are summed.
void ForEachPair(const Layer& layer, const std::function<void(double ref, double test)>& visit);

/// The values at these indices, in one pass forwards.
std::vector<double> Gather(const Operand& operand, std::span<const int64_t> indices);

}  // namespace tracekit::tensor
