#include "steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <compare>
#include <map>
#include <numeric>
#include <set>

#include "base/error.h"
#include "base/id_map.h"
#include "base/text.h"
#include "base/utf8.h"
#include "output/row_order.h"

namespace tracekit::view {
namespace {

template <typename IsKept>
Frame KeptIf(const Frame& frame, const IsKept& is_kept) {
  Frame kept = frame.WithoutRows();
  for (size_t i = 0; i < frame.rows.size(); ++i) {
    if (is_kept(i)) kept.rows.push_back(frame.rows[i]);
  }
  return kept;
}

/// Asks about each of the column's values once.
template <typename IsKept>
Frame KeptByValue(const Frame& frame, size_t column, const IsKept& is_kept) {
  const ColumnData& data = *frame.columns[column];
  std::vector<bool> kept;
  kept.reserve(data.values().size());
  for (const Cell& value : data.values()) kept.push_back(is_kept(value));
  return KeptIf(frame, [&](size_t i) -> bool { return kept[data.CodeAt(frame.rows[i])]; });
}

/// As compact() in the page's format.ts shows a long C++ name.
std::string WithoutNamespaces(std::string_view name) {
  std::string rest;
  for (const char c : ReplaceAll(name, "(anonymous namespace)::", "")) {
    rest += c;
    if (rest.size() < 3 || !rest.ends_with("::") || !IsWordChar(rest[rest.size() - 3])) continue;
    rest.resize(rest.size() - 2);
    while (!rest.empty() && IsWordChar(rest.back())) rest.pop_back();
  }
  return rest;
}

/// Undoes printable() of the page's format.ts.
std::string WithControlCharacters(std::string_view shown) {
  constexpr size_t kEscapeBytes = 6;
  std::string text;
  while (!shown.empty()) {
    const std::string_view escape = shown.substr(0, kEscapeBytes);
    const char* const end = escape.data() + escape.size();
    uint16_t code = 0;
    if (escape.size() == kEscapeBytes && escape.starts_with("\\u") &&
        std::from_chars(&escape[2], end, code, 16).ptr == end) {
      AppendUtf8(text, code);
      shown.remove_prefix(kEscapeBytes);
    } else {
      text += shown.front();
      shown.remove_prefix(1);
    }
  }
  return ReplaceAll(text, "\\n", "\n");
}

/// A long double holds every int64 and every double exactly.
std::optional<long double> ExactNumberIn(const Cell& cell) {
  const auto* const text = std::get_if<std::string_view>(&cell);
  const std::string_view digits = text != nullptr ? Trim(*text) : "";
  if (const auto integer = text != nullptr ? ParseInteger(digits) : IntegerIn(cell))
    return static_cast<long double>(*integer);
  return text != nullptr ? ParseNumber(digits) : NumberIn(cell);
}

void RequireOneEach(const Distinct& distinct, size_t given) {
  if (given == distinct.first_rows.size()) return;
  throw Error(
      fmt::format("there are {} distinct values, not {}", distinct.first_rows.size(), given));
}

/// The positions, among these rows, of the column's least and largest number.
void AddExtremes(const ColumnData& column, std::span<const uint32_t> rows, std::set<size_t>& kept) {
  const auto [least, most] = std::ranges::minmax_element(
      rows, {}, [&column](uint32_t row) { return NumberIn(column[row]).value_or(0); });
  kept.insert(
      {static_cast<size_t>(least - rows.begin()), static_cast<size_t>(most - rows.begin())});
}

}  // namespace

Distinct DistinctIn(const Frame& frame, std::span<const size_t> columns) {
  constexpr uint32_t kUnseen = UINT32_MAX;
  Distinct distinct{.numbers = std::vector<uint32_t>(frame.rows.size())};
  if (!frame.rows.empty()) distinct.first_rows = {frame.rows.front()};

  // Each column splits the combinations of those before it.
  for (const size_t column : columns) {
    if (distinct.first_rows.size() == frame.rows.size()) break;
    const ColumnData& data = *frame.columns[column];
    const std::vector<uint32_t>& first_codes = data.FirstCodes();
    const size_t codes = data.values().size();
    const size_t pairs = distinct.first_rows.size() * codes;
    std::vector<uint32_t> dense(pairs <= codes + (4 * frame.rows.size()) ? pairs : 0, kUnseen);
    IdMap<uint32_t> sparse;
    distinct.first_rows.clear();
    for (size_t i = 0; i < frame.rows.size(); ++i) {
      const uint32_t code = data.CodeAt(frame.rows[i]);
      const size_t pair =
          (distinct.numbers[i] * codes) + (first_codes.empty() ? code : first_codes[code]);
      uint32_t& number = dense.empty()
                             ? sparse.try_emplace(static_cast<int64_t>(pair), kUnseen).first.value()
                             : dense[pair];
      if (number == kUnseen) {
        number = static_cast<uint32_t>(distinct.first_rows.size());
        distinct.first_rows.push_back(frame.rows[i]);
      }
      distinct.numbers[i] = number;
    }
  }
  return distinct;
}

Frame Containing(const Frame& frame, size_t column, std::string_view text) {
  const bool is_symbol = frame.layout.columns[column].unit == Unit::kSymbol;
  const std::string wanted = ToLower(text);
  const std::string unescaped = WithControlCharacters(wanted);
  const auto has_it = [&](const std::string& cell) {
    return cell.find(wanted) != std::string::npos ||
           (unescaped != wanted && cell.find(unescaped) != std::string::npos);
  };
  std::string exact;
  return KeptByValue(frame, column, [&](const Cell& value) {
    exact.clear();
    AppendExactText(exact, value);
    for (char& c : exact) c = static_cast<char>(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
    return has_it(exact) ||
           (is_symbol && exact.find("::") != std::string::npos && has_it(WithoutNamespaces(exact)));
  });
}

Frame WithinLimit(const Frame& frame, size_t column, std::string_view relation,
                  std::string_view number) {
  using Holds = bool (*)(std::partial_ordering);
  static const std::map<std::string_view, Holds> relations = {
      {"<", [](auto order) { return std::is_lt(order); }},
      {"<=", [](auto order) { return std::is_lteq(order); }},
      {"=", [](auto order) { return std::is_eq(order); }},
      {"!=", [](auto order) { return std::is_neq(order); }},
      {">=", [](auto order) { return std::is_gteq(order); }},
      {">", [](auto order) { return std::is_gt(order); }}};
  const auto found = relations.find(relation);
  if (found == relations.end()) throw Error(fmt::format("there is no relation '{}'", relation));
  const long double limit = ExactNumberIn(number).value_or(NAN);
  if (std::isnan(limit)) throw Error(fmt::format("'{}' is not a number", number));

  bool has_number = false;
  Frame kept = KeptByValue(frame, column, [&](const Cell& value) {
    const std::optional<long double> own = ExactNumberIn(value);
    has_number = has_number || own.has_value();
    if (!own && TextIn(value).empty()) return false;
    return found->second(own ? *own <=> limit : std::partial_ordering::unordered);
  });
  if (!has_number && IsTextual(frame.layout.columns[column].unit))
    throw Error("the column holds no numbers");
  return kept;
}

Frame Marked(const Frame& frame, std::span<const size_t> columns, std::string_view marks) {
  const Distinct distinct = DistinctIn(frame, columns);
  RequireOneEach(distinct, marks.size());
  return KeptIf(frame, [&](size_t i) { return marks[distinct.numbers[i]] == '1'; });
}

Frame Unique(const Frame& frame, std::span<const size_t> columns) {
  Frame unique = frame.WithoutRows();
  unique.rows = DistinctIn(frame, columns).first_rows;
  return unique;
}

Frame Sorted(const Frame& frame, size_t column, bool is_descending) {
  const ColumnData& data = *frame.columns[column];
  const std::vector<uint32_t>& ranks = data.Ranks();
  const auto last = static_cast<uint32_t>(ranks.size());
  const auto place_of = [&](uint32_t row) {
    const uint32_t rank = ranks[data.CodeAt(row)];
    if (rank == kRankOfMissing) return last;
    return is_descending ? last - 1 - rank : rank;
  };

  // A counting sort, which is stable.
  std::vector<uint32_t> starts(ranks.size() + 2);
  for (const uint32_t row : frame.rows) ++starts[place_of(row) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Frame sorted = frame.WithoutRows();
  sorted.layout.depth_column.clear();
  sorted.rows.resize(frame.rows.size());
  for (const uint32_t row : frame.rows) sorted.rows[starts[place_of(row)]++] = row;
  return sorted;
}

Frame WithColumn(const Frame& frame, const std::string& name, size_t of,
                 std::span<const Cell> values) {
  if (frame.layout.FindColumn(name))
    throw Error(fmt::format("there is a column '{}' already", name));
  const Distinct distinct = DistinctIn(frame, std::array{of});
  RequireOneEach(distinct, values.size());
  std::vector<const Cell*> by_row(frame.all_rows);
  for (size_t i = 0; i < frame.rows.size(); ++i)
    by_row[frame.rows[i]] = &values[distinct.numbers[i]];
  ColumnBuilder column;
  for (const Cell* const cell : by_row) column.Append(cell != nullptr ? *cell : Cell());

  const bool has_text = std::ranges::any_of(
      values, [](const Cell& cell) { return std::holds_alternative<std::string_view>(cell); });
  Frame wider = frame;
  wider.layout.columns.push_back({name, has_text ? Unit::kText : Unit::kNumber});
  wider.columns.push_back(column.Finish());
  return wider;
}

Frame Thinned(const Frame& frame, size_t most_rows) {
  if (frame.rows.size() <= most_rows) return frame;
  std::vector<const ColumnData*> numbers;
  for (size_t i = 0; i < frame.columns.size(); ++i) {
    if (!IsTextual(frame.layout.columns[i].unit)) numbers.push_back(frame.columns[i].get());
  }
  const size_t stretches = std::max<size_t>(1, most_rows / ((2 * numbers.size()) + 2));
  const size_t length = (frame.rows.size() + stretches - 1) / stretches;
  Frame thin = frame.WithoutRows();
  for (size_t first = 0; first < frame.rows.size(); first += length) {
    const auto rows =
        std::span(frame.rows).subspan(first, std::min(length, frame.rows.size() - first));
    std::set<size_t> kept = {0, rows.size() - 1};
    for (const ColumnData* const column : numbers) AddExtremes(*column, rows, kept);
    for (const size_t position : kept) thin.rows.push_back(rows[position]);
  }
  return thin;
}

}  // namespace tracekit::view
