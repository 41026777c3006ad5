/// A table is typed columns and a function that yields the rows, so rows can stream.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/cell.h"

namespace tracekit {

/// A count of operations or bytes. It is exact up to 2^64, and near enough beyond, so that no
/// product of a file's numbers can overflow.
using Amount = long double;

/// A formula that gives more than this was fed nonsense.
constexpr Amount kLargestAmount = 1e30L;

/// An integer where it fits.
Cell CellOf(Amount amount);

/// An integer or a real number.
std::optional<double> NumberIn(const Cell& cell);

/// What a cell means, which decides how it is shown to people.
enum class Unit : uint8_t {
  kText,
  kSymbol,  ///< Text that may be a long C++ name, which people see in a compact form.
  kPath,    ///< Text whose end says the most, so that is kept where room is short.
  kJson,    ///< Text that is valid JSON, which the JSON formats embed as it is.
  kNumber,
  kCount,  ///< A number that may be huge, which people see as `1.24 G`.
  kBytes,
  kNanoseconds,
  kMicroseconds,
  kMilliseconds,
  kPercent,
  kFraction,  ///< Of 1. People see it as a percentage.
};

constexpr bool IsTextual(Unit unit) { return unit < Unit::kNumber; }

struct Column {
  std::string name;
  Unit unit = Unit::kText;

  /// On a terminal, show each value's share of the column's largest as a bar.
  bool has_bar = false;

  /// The first to go where a terminal is too narrow.
  bool is_minor = false;

  /// A terminal leaves it out, since the rows' indentation shows it.
  bool is_for_scripts = false;

  /// It holds sentences. A terminal then shows each row as a block, with this on lines of its own.
  bool is_paragraph = false;

  /// The column exists only for the rows that reach it, as `arg7` does. A part of the table whose
  /// rows are all shorter may leave it out.
  bool is_optional = false;

  /// CSV writes a whole real number as `500.0`, as the tool that the table imitates does.
  bool has_decimal_point = false;

  /// If its texts are numbers as a file had them, `.` or `,`. Only spreadsheets convert them.
  char decimal_mark = '\0';
};

struct Table {
  std::string name;
  std::vector<Column> columns;

  /// The column that says what a row is about. `--filter` and `--group` go by it.
  std::string name_column;

  /// If the rows are a tree, the column of their depth from 1. People see the names indented.
  std::string depth_column;

  /// In a tree whose names are whole paths, the column of their last part, which people see.
  std::string leaf_column;

  /// If the rows come in sections, the largest first in each, the column that names the section.
  /// People see the start of each.
  std::string section_column;

  /// The same for a table that is one such section.
  bool is_ranked = false;

  /// It and the columns after it are for scripts: people see them only on request.
  std::string first_detail_column;

  /// Yields the rows in order. It may read the input, so call it once, and expect errors.
  std::function<void(const RowVisitor&)> rows;

  std::optional<size_t> FindColumn(std::string_view column_name) const;

  /// The number of columns before the details.
  size_t width_for_people() const {
    return FindColumn(first_detail_column).value_or(columns.size());
  }

  /// Drops the optional columns beyond the first `width`.
  void TrimOptionalColumns(size_t width);
};

/// The exact value as text: nothing if absent, and the shortest digits that restore a real number.
void AppendExactText(std::string& out, const Cell& cell);

}  // namespace tracekit
