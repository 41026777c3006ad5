#include "analysis/layers/measure.h"

#include <algorithm>
#include <cmath>

#include "analysis/layers/blocks.h"
#include "analysis/layers/median.h"
#include "base/ordered_map.h"

namespace tracekit::tensor {
namespace {

struct Piece {
  Layer* layer;
  Range range;
};

Sums SumRange(const Layer& layer, const Range& range, double relative) {
  Sums sums;
  ForEachExactBlock(layer, range, [&](auto ref, auto test, int64_t first) {
    AddBlock(sums, ref, test, first, relative);
  });
  return sums;
}

/// Takes the sign, the scale and the offset with which the integers come nearest to the floats.
void FitFixedPoint(Layer& layer) {
  if (layer.ref.tensor.is_fixed_point == layer.test.tensor.is_fixed_point) return;
  const bool is_test = layer.test.tensor.is_fixed_point;
  Operand& integers = is_test ? layer.test : layer.ref;
  const bool is_wide = SizeOf(integers.tensor.type) == 2;
  Operand best = integers;
  double most_explained = -1;
  for (const ElementType type : {is_wide ? ElementType::kUint16 : ElementType::kUint8,
                                 is_wide ? ElementType::kInt16 : ElementType::kInt8}) {
    integers.tensor.type = type;
    const Sums sums = SumRange(layer, {0, integers.tensor.count}, 0);
    const auto& [stored, floats] =
        is_test ? std::tie(sums.test, sums.ref) : std::tie(sums.ref, sums.test);
    // No quantiser has a negative scale.
    const double scale = stored.spread > 0 ? std::abs(sums.centred_products) / stored.spread : 0;
    if (scale * sums.centred_products <= most_explained && best.fit) continue;
    most_explained = scale * sums.centred_products;
    best = {integers.tensor, {{scale, floats.mean - (scale * stored.mean)}}};
  }
  integers = best;
}

int64_t BytesOf(const Piece& piece) {
  return piece.range.count() *
         (SizeOf(piece.layer->ref.tensor.type) + SizeOf(piece.layer->test.tensor.type));
}

}  // namespace

void Measure(std::span<Layer> layers, const MeasureOptions& options) {
  std::vector<Piece> pieces;
  int64_t total_bytes = 0;
  for (Layer& layer : layers) {
    if (!layer.is_compared()) continue;
    FitFixedPoint(layer);
    layer.range = options.range.Within(layer.ref.tensor.count);
    for (const Range& range : PiecesOf(layer)) {
      pieces.push_back({&layer, range});
      total_bytes += BytesOf(pieces.back());
    }
  }
  size_t merged = 0;
  int64_t done_bytes = 0;
  OrderedMap(
      pieces.size(), options.jobs,
      [&](size_t i) {
        return SumRange(*pieces[i].layer, pieces[i].range, options.relative_of(*pieces[i].layer));
      },
      [&](const Sums& sums) {
        const Piece& piece = pieces[merged++];
        piece.layer->sums.Merge(sums);
        options.on_progress(done_bytes += BytesOf(piece), total_bytes);
      });
  if (!options.wants_median) return;
  // A large layer is shared among the threads, and small layers are dealt out to them.
  std::vector<Layer*> small_layers;
  for (Layer& layer : layers) {
    if (!layer.is_compared()) continue;
    if (PiecesOf(layer).size() < 2 * options.jobs) {
      small_layers.push_back(&layer);
    } else {
      layer.median = MedianDistance(layer, options.jobs);
    }
  }
  size_t next = 0;
  const size_t threads_each =
      std::max<size_t>(options.jobs / std::max<size_t>(small_layers.size(), 1), 1);
  OrderedMap(
      small_layers.size(), options.jobs,
      [&](size_t i) { return MedianDistance(*small_layers[i], threads_each); },
      [&](std::optional<double> median) { small_layers[next++]->median = median; });
}

}  // namespace tracekit::tensor
