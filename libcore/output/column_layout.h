/// Fits a table's columns to a terminal.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/table.h"

namespace tracekit {

constexpr size_t kColumnGap = 2;
constexpr size_t kBarWidth = 8;

struct ColumnLayout {
  enum class Fate : uint8_t {
    kShown,
    kConstant,  ///< Its one value is stated under the table.
    kLeftOut,
    kHidden,  ///< See Column::is_for_scripts.
  };

  Column column;
  std::string heading;
  bool is_name = false;

  /// Measured from the rows.
  size_t width = 0;
  double largest = 0;
  std::string first_text;
  bool is_constant = true;

  Fate fate = Fate::kShown;

  /// The heading, broken between its words to fit `width`.
  std::vector<std::string> HeaderLines() const;

  size_t full_width() const { return width + (column.has_bar ? 1 + kBarWidth : 0); }
};

/// Gives up, in this order and only as far as needed: one-line headers, columns with one value,
/// the ends of long text, minor columns, and the last columns. Numbers are never cut.
void FitColumns(std::vector<ColumnLayout>& columns, std::optional<size_t> width);

}  // namespace tracekit
