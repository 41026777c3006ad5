#include "store/table_query.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <memory>
#include <optional>
#include <set>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "store/rows.h"
#include "store/sql_functions.h"
#include "store/statement.h"

namespace tracekit::store {
namespace {

std::string QuotedName(std::string_view name) {
  return "\"" + ReplaceAll(std::string(name), "\"", "\"\"") + "\"";
}

/// Each name gets a table of its own, since a view has no rowid.
void CopyTable(const std::vector<std::string>& names, const Table& table,
               SqliteDatabase& database) {
  std::vector<std::string> columns;
  columns.reserve(table.columns.size());
  for (const Column& column : table.columns)
    columns.push_back(QuotedName(column.name) + " " + DeclaredTypeOf(column));
  database.Execute("BEGIN");
  for (const std::string& name : names)
    database.Execute(fmt::format("CREATE TABLE {} ({})", QuotedName(name), Join(columns, ",")));

  const std::string first = QuotedName(names.front());
  SqliteQuery insert =
      database.Query(fmt::format("INSERT INTO {} VALUES ({})", first,
                                 Join(std::vector<std::string>(columns.size(), "?"), ",")));
  table.rows([&](Row row) {
    sqlite3_clear_bindings(insert.handle());  // A row may stop short.
    BindRow(insert, row);
    insert.Next();
  });
  for (const std::string& other : std::span(names).subspan(1))
    database.Execute(fmt::format("INSERT INTO {} SELECT * FROM {}", QuotedName(other), first));
  database.Execute("COMMIT");
}

/// SQLite names them one at a time. Any other fault is left for the query itself to report.
std::optional<std::string> MissingTable(SqliteDatabase& database, const std::string& sql) {
  constexpr std::string_view kNoSuchTable = "no such table: ";
  try {
    database.Query(sql);
  } catch (const Error&) {
    const std::string_view message = sqlite3_errmsg(database.handle());
    if (message.starts_with(kNoSuchTable)) return ToLower(message.substr(kNoSuchTable.size()));
  }
  return std::nullopt;
}

}  // namespace

Table QueryTables(const std::string& sql, const TableSupply& supply, Diagnostics& diagnostics) {
  const auto database =
      std::make_shared<SqliteDatabase>("", "--sql", SqliteDatabase::Access::kCreate);
  database->Execute("PRAGMA journal_mode = OFF");
  AddSqlFunctions(*database);

  QueryTarget target{.database = *database};
  std::set<std::string> added;
  const AddTable add = [&](const std::vector<std::string>& names, const Table& table) {
    if (added.contains(names.front())) return;
    added.insert(names.begin(), names.end());
    CopyTable(names, table, *database);
    for (const Column& column : table.columns)
      target.units.emplace(ToLower(column.name), column.unit);
  };
  while (const std::optional<std::string> name = MissingTable(*database, sql)) {
    supply.make(*name, add);
    if (!added.contains(*name)) break;
  }

  target.advice = [&own = *database, added, names = supply.names](std::string_view message) {
    if (message.starts_with("no such table")) return "the tables are " + Join(names, ", ");
    std::vector<std::string> tables;
    tables.reserve(added.size());
    for (const std::string& name : added) tables.push_back(name + " has " + ColumnsOf(own, name));
    return Join(tables, "; ");
  };
  Table result = Select(std::move(target), {.text = sql, .takes_parameters = false}, diagnostics);

  // A statement must be gone before its database, and a pair destroys its second member first.
  result.rows = [owned = std::pair(database, std::move(result.rows))](const RowVisitor& visit) {
    owned.second(visit);
  };
  return result;
}

}  // namespace tracekit::store
