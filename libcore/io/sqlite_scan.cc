#include "io/sqlite_scan.h"

#include <fmt/format.h>

#include "base/text.h"

namespace tracekit {
namespace {

/// Some columns are named as keywords, such as `end`.
std::string SelectList(std::vector<std::string> columns) {
  for (std::string& column : columns) {
    if (column != "NULL") column = fmt::format("[{}]", column);
  }
  return Join(columns, ", ");
}

}  // namespace

TableScan::TableScan(SqliteDatabase& database, const std::string& table,
                     const std::vector<std::string>& columns, SqliteQuery::Bytes bytes)
    : pages_(database, table, columns),
      query_(database.Query(fmt::format(
          "SELECT {} FROM main.{} WHERE rowid BETWEEN ? AND ? ORDER BY rowid LIMIT -1 OFFSET ?",
          SelectList(columns), table))),
      bytes_(bytes) {}

void TableScan::Read(RowidRange range, size_t threads, const RowVisitor& visit) {
  int64_t visited = 0;
  if (pages_.Read(range, threads, visit, visited)) return;

  const ResetOnExit reset(query_);
  query_.Bind(1, range.first);
  query_.Bind(2, range.last);
  query_.Bind(3, visited);
  std::vector<Cell> cells;
  while (query_.Next()) {
    query_.ReadRow(bytes_, cells);
    visit(cells);
  }
}

}  // namespace tracekit
