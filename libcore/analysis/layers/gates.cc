#include "analysis/layers/gates.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace tracekit::tensor {
namespace {

constexpr double kDefaultSqnrDb = 80;
constexpr auto kMeasured = std::to_array({kMinSqnr, kMinPcc, kMinCosine, kMaxAbs, kAtol});

bool IsFloor(Gate gate) { return gate < kMaxAbs; }

std::optional<double> FigureOf(const Sums& sums, Gate gate) {
  if (gate == kMinSqnr) return sums.sqnr_db();
  if (gate == kMinPcc) return sums.pcc();
  if (gate == kMinCosine) return sums.cosine();
  return gate == kMaxAbs ? sums.max_distance : sums.needed_tolerance;
}

/// Equal tensors pass every gate. Otherwise a figure that is not defined fails, unless all
/// elements are close.
bool Misses(const Sums& sums, Gate gate, std::optional<double> limit) {
  if (!limit || sums.max_distance <= 0) return false;
  const std::optional<double> figure = FigureOf(sums, gate);
  if (!figure) return sums.not_close > 0;
  return IsFloor(gate) ? *figure < *limit : *figure > *limit;
}

/// In a few digits, rounded the way that passes.
std::string PassingValue(Gate gate, double figure) {
  const double significant = gate == kMinPcc || gate == kMinCosine ? 1 - figure : figure;
  if (significant == 0) return fmt::format("{}", figure);
  const double step = std::pow(10, std::floor(std::log10(std::abs(significant))) - 2);
  return fmt::format("{:.15g}", step * (IsFloor(gate) ? std::ceil(figure / step) - 1
                                                      : std::floor(figure / step) + 1));
}

/// The layers that a limit is for: a pattern, or nothing for those that have no limit of their own.
using Scope = std::optional<std::string>;

/// That of the limit which holds for the layer.
Scope ScopeOf(const Layer& layer, Gate gate, std::span<const Limit> limits) {
  Scope scope;
  for (const Limit& limit : limits) {
    if (limit.gate == gate && limit.layers && IsNamed(layer, *limit.layers)) scope = limit.layers;
  }
  return scope;
}

/// Of all the layers for which a further limit with that scope would hold. It is not finite if no
/// limit passes them.
double WorstFigure(std::span<const Layer> layers, Gate gate, const Scope& scope,
                   std::span<const Limit> limits) {
  const double strictest = IsFloor(gate) ? Sums::kInfinity : -Sums::kInfinity;
  double worst = strictest;
  for (const Layer& layer : layers) {
    const bool is_within = scope ? IsNamed(layer, *scope) : !ScopeOf(layer, gate, limits);
    if (!is_within || !Misses(layer.sums, gate, strictest)) continue;
    const double figure = FigureOf(layer.sums, gate).value_or(-strictest);
    worst = IsFloor(gate) ? std::min(worst, figure) : std::max(worst, figure);
  }
  return worst;
}

/// As a word of the shell's.
std::string LimitWord(const Scope& scope, const std::string& value) {
  return scope ? ShellWord(*scope) + "=" + value : value;
}

}  // namespace

bool IsNamed(const Layer& layer, const std::string& pattern) {
  return layer.name == pattern || fnmatch(pattern.c_str(), layer.name.c_str(), 0) == 0;
}

bool IsChosen(const Layer& layer, std::span<const std::string> patterns) {
  return patterns.empty() || std::ranges::any_of(patterns, [&layer](const std::string& pattern) {
           return IsNamed(layer, pattern);
         });
}

std::array<std::optional<double>, kGateCount> Gates::LimitsOf(const Layer& layer) const {
  std::array<std::optional<double>, kGateCount> all;
  for (const Limit& limit : limits) {
    if (!limit.layers) all[limit.gate] = limit.value;
  }
  for (const Limit& limit : limits) {
    if (limit.layers && IsNamed(layer, *limit.layers)) all[limit.gate] = limit.value;
  }
  if (all[kRtol]) all[kAtol] = all[kAtol].value_or(0);
  if ((!fails_on_culprit || keeps_default) &&
      std::ranges::count(all, std::optional<double>()) == kGateCount) {
    if (layer.must_be_equal()) {
      all[kMaxAbs] = 0;
    } else {
      all[kMinSqnr] = kDefaultSqnrDb;
    }
  }
  return all;
}

std::string Gates::Failure(const Layer& layer) const {
  const Status status = layer.status();
  if (status == Status::kMissingTest) return "no test dump";
  if (status == Status::kSizeMismatch) return "wrong size";
  if (status == Status::kNonfinite) return "not finite";
  if (layer.differs_in_doubtful_type()) return "it differs, and does not look like float32";
  const auto all = LimitsOf(layer);
  std::vector<std::string> missed;
  for (const Gate gate : kMeasured) {
    if (Misses(layer.sums, gate, all[gate]))
      missed.push_back(fmt::format("--{} {}", kGateNames[gate], all[gate].value_or(0)));
  }
  return Join(missed, " ");
}

std::string Gates::PassingOptions(std::span<const Layer> layers) const {
  std::vector<std::string> options;
  for (const Gate gate : kMeasured) {
    std::set<Scope> missed;
    for (const Layer& layer : layers) {
      if (Misses(layer.sums, gate, LimitsOf(layer)[gate]))
        missed.insert(ScopeOf(layer, gate, limits));
    }
    for (const Scope& scope : missed) {
      const double worst = WorstFigure(layers, gate, scope, limits);
      if (!std::isfinite(worst)) return "";
      options.push_back(
          fmt::format("--{} {}", kGateNames[gate], LimitWord(scope, PassingValue(gate, worst))));
    }
  }
  return Join(options, " ");
}

void Gates::RequireMatches(std::span<const Layer> layers) const {
  for (const Limit& limit : limits) {
    const std::string pattern = limit.layers.value_or("*");
    if (std::ranges::none_of(layers,
                             [&pattern](const Layer& layer) { return IsNamed(layer, pattern); }))
      throw Error(fmt::format("--{}: no layer is named '{}' (a * stands for any text)",
                              kGateNames[limit.gate], pattern));
  }
}

}  // namespace tracekit::tensor
