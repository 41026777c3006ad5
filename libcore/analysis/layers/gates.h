/// What a layer must meet.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/layers/layer.h"

namespace tracekit::tensor {

enum Gate : uint8_t { kMinSqnr, kMinPcc, kMinCosine, kMaxAbs, kAtol, kRtol, kGateCount };

/// The options' names.
inline constexpr auto kGateNames = std::to_array<std::string_view>(
    {"min-sqnr", "min-pcc", "min-cosine", "max-abs", "atol", "rtol"});

struct Limit {
  Gate gate;
  double value;
  std::optional<std::string> layers;  ///< A name, or a pattern of the shell's. Nothing for all.
};

struct Gates {
  /// One for some layers comes before one for all, and of equals the last counts.
  std::vector<Limit> limits;

  bool fails_on_culprit = false;
  bool keeps_default = false;  ///< The default gate holds beside `fails_on_culprit`.

  /// By gate. Without any, and without `fails_on_culprit`, SQNR must be 80 dB, and two
  /// fixed-point traces must be equal.
  std::array<std::optional<double>, kGateCount> LimitsOf(const Layer& layer) const;

  /// Why the layer fails. Empty if it passes.
  std::string Failure(const Layer& layer) const;

  /// Options that, after the given ones, let every layer meet its limits. Empty if none misses one,
  /// or if no limit would do.
  std::string PassingOptions(std::span<const Layer> layers) const;

  /// Throws if a limit is for no layer.
  void RequireMatches(std::span<const Layer> layers) const;
};

bool IsNamed(const Layer& layer, const std::string& pattern);

/// Without patterns, every layer is chosen.
bool IsChosen(const Layer& layer, std::span<const std::string> patterns);

}  // namespace tracekit::tensor
