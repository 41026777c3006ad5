#include "analysis/layers/blocks.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tracekit::tensor {

template <typename Value>
std::span<const Value> BlockReader<Value>::Read(int64_t first, int64_t count) {
  const Tensor& tensor = operand_.tensor;
  const int64_t width = SizeOf(tensor.type);
  values_.resize(static_cast<size_t>(count));
  if (std::is_same_v<Value, float> && tensor.type == ElementType::kFloat32 &&
      !tensor.is_big_endian && !operand_.scaling()) {
    bytes_->Read(first * width,
                 {reinterpret_cast<char*>(values_.data()), values_.size() * sizeof(Value)});
    return values_;
  }
  stored_.resize(static_cast<size_t>(count * width));
  bytes_->Read(first * width, stored_);
  for (auto element = stored_.begin(); tensor.is_big_endian && element != stored_.end();
       element += width)
    std::reverse(element, element + width);
  Convert(tensor.type, stored_.data(), values_);
  if (const std::optional<Scaling>& scaling = operand_.scaling()) {
    for (Value& value : values_)
      value = static_cast<Value>((scaling->scale * value) + scaling->offset);
  }
  return values_;
}

template class BlockReader<float>;
template class BlockReader<double>;

std::vector<Range> PiecesOf(const Layer& layer) {
  constexpr int64_t kPieceElements = 128 * kBlockElements;
  const bool is_sequential = layer.ref.tensor.is_sequential || layer.test.tensor.is_sequential;
  const int64_t step = is_sequential ? layer.range.count() : kPieceElements;
  std::vector<Range> pieces;
  for (int64_t first = layer.range.first; first < layer.range.end; first += step)
    pieces.push_back({first, std::min(first + step, layer.range.end)});
  return pieces;
}

void ForEachPair(const Layer& layer, const std::function<void(double, double)>& visit) {
  ForEachBlock(layer, layer.range,
               [&visit](std::span<const double> ref, std::span<const double> test, int64_t) {
                 for (size_t i = 0; i < ref.size(); ++i) {
                   if (IsSummed(ref[i], test[i])) visit(ref[i], test[i]);
                 }
               });
}

std::vector<double> Gather(const Operand& operand, std::span<const int64_t> indices) {
  constexpr int64_t kReadAhead = 1024;
  std::vector<size_t> order(indices.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [indices](size_t i) { return indices[i]; });
  BlockReader<double> reader(operand);
  std::vector<double> values(indices.size());
  std::span<const double> block;
  int64_t first = 0;
  for (const size_t i : order) {
    if (indices[i] >= first + std::ssize(block)) {
      first = indices[i];
      block = reader.Read(first, std::min(kReadAhead, operand.tensor.count - first));
    }
    values[i] = block[static_cast<size_t>(indices[i] - first)];
  }
  return values;
}

}  // namespace tracekit::tensor
