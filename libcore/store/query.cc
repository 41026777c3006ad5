#include "store/query.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>

#include <array>

#include "base/text.h"
#include "store/statement.h"

namespace tracekit::store {
namespace {

std::string AdviceOnViews(SqliteDatabase& database, const std::string& sql,
                          std::string_view message) {
  constexpr auto kViews = std::to_array<std::string_view>(
      {"runs", "events", "summaries", "sources", "csv_rows", "parsers"});
  if (message.starts_with("no such table"))
    return fmt::format("the views are {}", fmt::join(kViews, ", "));
  const std::string text = ToLower(ReplaceAll(sql, "\n", " "));
  for (const std::string_view view : kViews) {
    if (text.find(fmt::format("from {}", view)) != std::string::npos)
      return fmt::format("{} has {}", view, ColumnsOf(database, view));
  }
  return "";
}

QueryTarget TargetIn(Store& store, const Sql& sql) {
  return {.database = store.database(),
          .views = store.has_file() ? std::make_unique<CheckedViews>(store) : nullptr,
          .advice = [&database = store.database(), text = sql.text](std::string_view message) {
            return AdviceOnViews(database, text, message);
          }};
}

}  // namespace

bool HasWriter(Store& store) {
  if (!store.has_file()) return false;
  sqlite3_file* file = nullptr;
  sqlite3_file_control(store.database().handle(), "main", SQLITE_FCNTL_FILE_POINTER,
                       static_cast<void*>(&file));
  int is_reserved = 0;
  if (file != nullptr && file->pMethods != nullptr)
    file->pMethods->xCheckReservedLock(file, &is_reserved);
  return is_reserved != 0;
}

void CheckQuery(const Sql& sql) {
  Store empty = Store::Scratch();
  CheckSelect(TargetIn(empty, sql), sql);
}

Table Query(Store& store, const Sql& sql, Diagnostics& diagnostics) {
  return Select(TargetIn(store, sql), sql, diagnostics);
}

}  // namespace tracekit::store
