/// Runs a user's SELECT on any database, and lets it do nothing but read.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "store/checked_views.h"
#include "store/query.h"

namespace tracekit::store {

struct QueryTarget {
  SqliteDatabase& database;
  std::unique_ptr<CheckedViews> views;  ///< Null if the rows need no check.
  /// What follows the message that a table or a column does not exist. It may be empty.
  std::function<std::string(std::string_view message)> advice;
  /// By name, the units of the columns that the query may read.
  std::map<std::string, Unit> units;
};

/// The type with which to declare a column, so that a result's column has its unit under any name.
std::string DeclaredTypeOf(const Column& column);

/// Such as `id, name, format`.
std::string ColumnsOf(SqliteDatabase& database, std::string_view table);

/// Throws what Select() would for the statement's text, without running it.
void CheckSelect(QueryTarget target, const Sql& sql);

/// Its rows stream. The database must outlive it, and takes no change afterwards.
Table Select(QueryTarget target, const Sql& sql, Diagnostics& diagnostics);

}  // namespace tracekit::store
