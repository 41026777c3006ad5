/// trace-diff's mode `tensors`. The viewer also plots single layers, with the same options.
#pragma once

#include <string_view>
#include <vector>

#include "model/option.h"
#include "run/layer_dumps.h"

namespace tracekit {

constexpr std::string_view kLayersMode = "tensors";

struct LayerSettings {
  DumpChoice dumps;  ///< The options do not set its `ref` and `test`.
  tensor::CompareOptions compare;
};

std::vector<Option> LayerOptions(LayerSettings& settings);

/// Why the option of that name has no effect on these dumps, as `Option::why_unused` says it.
std::string WhyUnused(std::string_view option, const LayerSettings& settings,
                      const tensor::Dumps& dumps);

}  // namespace tracekit
