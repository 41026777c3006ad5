/// One layer, binned for drawing. Its size does not depend on the layer's.
#pragma once

#include "analysis/layers/pairing.h"
#include "model/report.h"

namespace tracekit::tensor {

struct PlotOptions {
  size_t position = 0;  ///< Of the layer in the table `layers`.
  Range range;
  size_t jobs = 1;
  std::vector<std::string> layers;  ///< The patterns that chose that table's rows.
};

/// The tables are `layers` with the one row, and of the pairs in which both are finite:
///   density     the pairs in each cell of a square grid; `ref` and `test` are the cell's centre
///   histogram   the grid's margins, so that both sides have the same edges
///   series      the least and the largest value of each side in each stretch of indices
Report PlotsReport(const Dumps& dumps, const PlotOptions& options);

}  // namespace tracekit::tensor
