/// The exact median of a layer's distances, in a few passes and in constant memory.
#pragma once

#include <optional>

#include "analysis/layers/layer.h"

namespace tracekit::tensor {

/// The layer's `range` and `sums` must be filled in. Nothing if no pair is summed.
std::optional<double> MedianDistance(const Layer& layer, size_t threads);

}  // namespace tracekit::tensor
