/// One value of a table or a database, and a row of them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

namespace tracekit {

/// A default-made cell is absent, which is not the same as 0 or as empty text.
using Cell = std::variant<std::monostate, int64_t, double, std::string_view>;

template <typename Value>
Cell CellOrAbsent(const std::optional<Value>& value) {
  return value ? Cell(*value) : Cell();
}

inline Cell AbsentIfEmpty(std::string_view text) { return text.empty() ? Cell() : Cell(text); }

inline bool IsAbsent(const Cell& cell) { return std::holds_alternative<std::monostate>(cell); }

/// A row may stop short of the last column; the other cells are absent. Its text is valid only
/// while it is being visited.
using Row = std::span<const Cell>;
using RowVisitor = std::function<void(Row)>;

inline Cell CellAt(Row row, size_t column) { return column < row.size() ? row[column] : Cell(); }

/// Nothing, or empty text, if the cell is of another type.
inline std::optional<int64_t> IntegerIn(const Cell& cell) {
  const auto* const integer = std::get_if<int64_t>(&cell);
  return integer != nullptr ? std::optional(*integer) : std::nullopt;
}
inline std::string_view TextIn(const Cell& cell) {
  const auto* const text = std::get_if<std::string_view>(&cell);
  return text != nullptr ? *text : std::string_view();
}

}  // namespace tracekit
