/// What the page does to a table. Each step makes a frame of a frame.
#pragma once

#include <span>
#include <string_view>

#include "frame.h"

namespace tracekit::view {

/// The distinct combinations of some columns' values, numbered in order of appearance.
struct Distinct {
  std::vector<uint32_t> first_rows;  ///< By number, a position in the columns.
  std::vector<uint32_t> numbers;     ///< For each of the frame's rows.
};

Distinct DistinctIn(const Frame& frame, std::span<const size_t> columns);

/// The rows whose cell has `text` in it, exactly or as the page shows it, ignoring ASCII case.
Frame Containing(const Frame& frame, size_t column, std::string_view text);

/// The rows whose cell stands in that relation, such as `<=`, to `number`. That comes as text,
/// since a time in nanoseconds may not fit a double. A text that spells a number counts as one.
Frame WithinLimit(const Frame& frame, size_t column, std::string_view relation,
                  std::string_view number);

/// `marks` has a `1` or a `0` for each distinct combination.
Frame Marked(const Frame& frame, std::span<const size_t> columns, std::string_view marks);

/// The first of the rows that are equal in these columns.
Frame Unique(const Frame& frame, std::span<const size_t> columns);

/// As `--sort` does.
Frame Sorted(const Frame& frame, size_t column, bool is_descending);

/// With a last column that has one of `values` for each distinct value of the column `of`.
Frame WithColumn(const Frame& frame, const std::string& name, size_t of,
                 std::span<const Cell> values);

/// About `most_rows` rows, which keep every number's peaks and troughs: a curve looks the same.
Frame Thinned(const Frame& frame, size_t most_rows);

}  // namespace tracekit::view
