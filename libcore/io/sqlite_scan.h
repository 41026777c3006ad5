/// Reads some columns of a long table, in the order of its rowids and on several threads.
#pragma once

#include <string>
#include <vector>

#include "io/sqlite_pages.h"

namespace tracekit {

class TableScan {
 public:
  /// Each of `columns` is a column's name, `rowid` or `NULL`. The names must be plain words.
  TableScan(SqliteDatabase& database, const std::string& table,
            const std::vector<std::string>& columns, SqliteQuery::Bytes bytes);

  /// `visit` gets one row at a time, on any of the threads. If there are several threads, it must
  /// not use this connection. Throws Damage for a corrupt file.
  void Read(RowidRange range, size_t threads, const RowVisitor& visit);

 private:
  TablePages pages_;
  SqliteQuery query_;
  SqliteQuery::Bytes bytes_;
};

}  // namespace tracekit
