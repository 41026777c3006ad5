#include "analysis/layers/plots_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/layers/blocks.h"
#include "analysis/layers/gates.h"
#include "analysis/layers/measure.h"
#include "analysis/layers/tables.h"
#include "base/error.h"
#include "base/ordered_map.h"
#include "model/row_buffer.h"

namespace tracekit::tensor {
namespace {

constexpr size_t kGridSide = 256;
constexpr int64_t kMostStretches = 1024;

/// Equal bins over the values of both sides. It works in halves, whose difference cannot overflow.
class Axis {
 public:
  explicit Axis(const Sums& sums)
      : half_low_(std::min(sums.ref.least, sums.test.least) / 2),
        half_step_(((std::max(sums.ref.most, sums.test.most) / 2) - half_low_) / kGridSide) {
    if (std::isnormal(half_step_)) return;
    half_step_ = std::max(std::abs(half_low_), 0.5) / kGridSide;  // A constant gets the middle.
    half_low_ -= half_step_ * (kGridSide + 1) / 2;
  }

  size_t BinOf(double value) const {
    const double bin = std::clamp(((value / 2) - half_low_) / half_step_, 0.0, kGridSide - 1.0);
    return static_cast<size_t>(static_cast<int>(bin));
  }

  double Edge(size_t bin) const { return At(static_cast<double>(bin)); }
  double Centre(size_t bin) const { return At(static_cast<double>(bin) + 0.5); }

 private:
  double At(double bin) const { return 2 * (half_low_ + (bin * half_step_)); }

  double half_low_;
  double half_step_;
};

struct Extent {
  double least = Sums::kInfinity;
  double most = -Sums::kInfinity;

  void Add(double value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
};

struct Stretch {
  int64_t first = 0;
  Extent ref;
  Extent test;
};

struct Bins {
  std::vector<int64_t> grid = std::vector<int64_t>(kGridSide * kGridSide);  ///< By ref, then test.
  std::vector<Stretch> stretches;
};

Bins BinRange(const Layer& layer, const Range& range, const Axis& axis, int64_t stretch_length) {
  Bins bins;
  const auto add = [&](std::span<const double> ref, std::span<const double> test, int64_t first) {
    for (size_t i = 0; i < ref.size();) {
      const int64_t index = first + static_cast<int64_t>(i);
      const int64_t into = (index - range.first) % stretch_length;
      if (into == 0) bins.stretches.push_back({.first = index});
      Stretch stretch = bins.stretches.back();
      for (const size_t end = std::min(ref.size(), i + static_cast<size_t>(stretch_length - into));
           i < end; ++i) {
        if (!IsSummed(ref[i], test[i])) continue;
        stretch.ref.Add(ref[i]);
        stretch.test.Add(test[i]);
        ++bins.grid[(axis.BinOf(ref[i]) * kGridSide) + axis.BinOf(test[i])];
      }
      bins.stretches.back() = stretch;
    }
  };
  ForEachBlock(layer, range, add);
  return bins;
}

Bins BinLayer(const Layer& layer, const Axis& axis, size_t jobs) {
  const bool is_sequential = layer.ref.tensor.is_sequential || layer.test.tensor.is_sequential;
  const int64_t parts = is_sequential ? 1 : static_cast<int64_t>(jobs);
  const int64_t stretch_length = (layer.range.count() + kMostStretches - 1) / kMostStretches;
  const int64_t part_length = stretch_length * ((kMostStretches + parts - 1) / parts);
  Bins all;
  OrderedMap(
      static_cast<size_t>(parts), jobs,
      [&](size_t part) {
        const int64_t first = layer.range.first + (static_cast<int64_t>(part) * part_length);
        return BinRange(layer, Range{first, first + part_length}.Within(layer.range.end), axis,
                        stretch_length);
      },
      [&all](const Bins& part) {
        std::ranges::transform(all.grid, part.grid, all.grid.begin(), std::plus());
        all.stretches.insert(all.stretches.end(), part.stretches.begin(), part.stretches.end());
      });
  return all;
}

Table TableOfNumbers(std::string name, std::initializer_list<const char*> columns, RowBuffer rows) {
  Table table{.name = std::move(name), .rows = RowsOf(std::move(rows))};
  for (const char* const column : columns) table.columns.push_back({column, Unit::kNumber});
  return table;
}

void AddPlotTables(const Layer& layer, size_t jobs, std::vector<Table>& tables) {
  const Axis axis(layer.sums);
  const Bins bins = BinLayer(layer, axis, jobs);
  RowBuffer density;
  RowBuffer histogram;
  for (size_t bin = 0; bin < kGridSide; ++bin) {
    int64_t ref_count = 0;
    int64_t test_count = 0;
    for (size_t other = 0; other < kGridSide; ++other) {
      const int64_t count = bins.grid[(bin * kGridSide) + other];
      if (count > 0)
        density.Append(std::to_array<Cell>({axis.Centre(bin), axis.Centre(other), count}));
      ref_count += count;
      test_count += bins.grid[(other * kGridSide) + bin];
    }
    histogram.Append(
        std::to_array<Cell>({axis.Edge(bin), axis.Edge(bin + 1), ref_count, test_count}));
  }
  RowBuffer series;
  for (const auto& [first, ref, test] : bins.stretches) {
    const auto row = std::to_array<Cell>({first, ref.least, ref.most, test.least, test.most});
    series.Append(std::span(row).first(ref.least <= ref.most ? row.size() : 1));
  }
  tables.push_back(TableOfNumbers("density", {"ref", "test", "count"}, std::move(density)));
  tables.push_back(TableOfNumbers("histogram", {"low", "high", "ref_count", "test_count"},
                                  std::move(histogram)));
  tables.push_back(TableOfNumbers("series", {"index", "ref_min", "ref_max", "test_min", "test_max"},
                                  std::move(series)));
}

}  // namespace

Report PlotsReport(const Dumps& dumps, const PlotOptions& options) {
  Diagnostics said_by_layers_report;
  Pairing pairing = Pair(dumps, said_by_layers_report);
  std::erase_if(pairing.layers,
                [&options](const Layer& layer) { return !IsChosen(layer, options.layers); });
  if (options.position >= pairing.layers.size())
    throw Error(fmt::format("there is no layer at position {}", options.position));
  const std::span<Layer> chosen = std::span(pairing.layers).subspan(options.position, 1);
  Measure(chosen, {.range = options.range, .jobs = options.jobs});
  const Layer& layer = chosen.front();
  if (layer.is_compared() && layer.range.count() == 0 && options.range.first > 0) {
    throw Error(fmt::format("the range begins at {}, but {} has {} elements", options.range.first,
                            layer.name, layer.ref.tensor.count));
  }
  const std::array<std::string_view, 1> no_verdict;
  const std::string shape = fmt::format("{}", fmt::join(layer.shape(), " x "));
  Report report{.name = "layer",
                .headline = layer.name,
                .summary = {{"shape", Unit::kText, AbsentIfEmpty(shape)},
                            {"first_nonfinite", Unit::kNumber,
                             CellOrAbsent(layer.sums.first_nonfinite_change)}},
                .tables = {LayersTable(chosen, no_verdict, false)}};
  if (layer.sums.count > 0) AddPlotTables(layer, options.jobs, report.tables);
  return report;
}

}  // namespace tracekit::tensor
