#include "output/row_options.h"

#include <fmt/format.h>

#include <memory>
#include <unordered_set>

#include "base/error.h"
#include "base/fingerprint.h"
#include "base/suggest.h"
#include "output/headings.h"
#include "output/row_order.h"

namespace tracekit {
namespace {

/// By its name, or by the heading that a terminal shows.
size_t ColumnNamed(const Table& table, std::string_view option, std::string_view name) {
  if (const std::optional<size_t> column = table.FindColumn(name)) return *column;
  const std::vector<std::string> headings = HeadingsOf(table.columns);
  if (const auto found = std::ranges::find(headings, name); found != headings.end())
    return static_cast<size_t>(found - headings.begin());
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const Column& column : table.columns) names.push_back(column.name);
  throw NoSuchChoice(option, "column", name, names);
}

void Filter(Table& table, const NameFilter& matches) {
  const size_t column = ColumnNamed(table, "--filter", table.name_column);
  table.section_column.clear();
  table.is_ranked = false;
  if (!table.leaf_column.empty()) table.depth_column.clear();  // A leaf says too little alone.
  table.rows = [rows = std::move(table.rows), matches, column](const RowVisitor& visit) {
    std::string name;
    rows([&](Row row) {
      name.clear();
      AppendExactText(name, CellAt(row, column));
      if (matches(name)) visit(row);
    });
  };
}

void Sort(Table& table, const std::vector<std::string>& names) {
  std::vector<SortKey> keys;
  for (std::string_view name : names) {
    const bool is_descending = name.starts_with('-');
    if (is_descending || name.starts_with('+')) name.remove_prefix(1);
    keys.push_back({ColumnNamed(table, "--sort", name), is_descending});
  }
  table.depth_column.clear();
  table.section_column.clear();
  table.is_ranked = false;
  table.rows = [rows = std::move(table.rows), keys](const RowVisitor& visit) {
    VisitSorted(rows, keys, visit);
  };
}

void Pick(Table& table, const std::vector<std::string>& names) {
  std::vector<size_t> picked;
  std::vector<Column> columns;
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1)
      throw Error(fmt::format("--columns: '{}' is given twice", name));
    picked.push_back(ColumnNamed(table, "--columns", name));
    columns.push_back(table.columns[picked.back()]);
    columns.back().is_optional = false;
    columns.back().is_minor = false;
    columns.back().is_for_scripts = false;
  }
  table.columns = std::move(columns);
  table.first_detail_column.clear();
  table.rows = [rows = std::move(table.rows), picked](const RowVisitor& visit) {
    std::vector<Cell> cells(picked.size());
    rows([&](Row row) {
      for (size_t i = 0; i < picked.size(); ++i) cells[i] = CellAt(row, picked[i]);
      visit(cells);
    });
  };
}

/// Rows are equal if their CSV is, so an absent cell equals an empty one.
void DropDuplicates(Table& table) {
  const std::optional<size_t> source =
      table.columns.size() > 1 ? table.FindColumn("source") : std::nullopt;
  table.rows = [rows = std::move(table.rows), source](const RowVisitor& visit) {
    std::unordered_set<Fingerprint, Fingerprint::Hash> seen;
    std::string key;
    rows([&](Row row) {
      key.clear();
      for (size_t i = 0; i < row.size(); ++i) {
        const size_t begin = key.size();
        if (i != source) AppendExactText(key, row[i]);
        if (key.size() > begin) key += fmt::format("|{}|{};", key.size() - begin, i);
      }
      if (seen.insert(FingerprintOf(key)).second) visit(row);
    });
  };
}

/// The other rows are still read, so that damage after them is still an error.
void KeepFirst(Table& table, int64_t count) {
  table.rows = [rows = std::move(table.rows), count](const RowVisitor& visit) {
    int64_t seen = 0;
    rows([&](Row row) {
      if (seen++ < count) visit(row);
    });
  };
}

}  // namespace

Table WithRowOptions(Table table, const RowOptions& options) {
  if (options.filter) Filter(table, options.filter);
  if (!options.sort.empty()) Sort(table, options.sort);
  if (!options.columns.empty()) Pick(table, options.columns);
  if (options.has_no_duplicates) DropDuplicates(table);
  if (options.top) KeepFirst(table, *options.top);
  return table;
}

void ApplyRowOptions(Report& report, const RowOptions& options) {
  if (report.has_equal_tables) {
    for (Table& table : report.tables) table = WithRowOptions(std::move(table), options);
    return;
  }
  const std::string name_column = report.tables.front().name_column;
  RowOptions remaining = options;
  for (Table& table : report.tables) {
    remaining.filter = table.name_column == name_column ? options.filter : nullptr;
    table = WithRowOptions(std::move(table), remaining);
    remaining.sort.clear();
    remaining.columns.clear();
  }
}

}  // namespace tracekit
