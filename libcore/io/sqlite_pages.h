/// Reads a table's rows straight from its pages, which is several times as fast as SQLite's own
/// virtual machine. The layout is that of SQLite's "Database File Format".
///
/// This is tuned code, and only sqlite_scan.cc uses it. It knows the usual case alone. At anything
/// else, damage included, it gives up, and SQLite reads the rest as its plain twin.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/cell.h"
#include "io/sqlite.h"

namespace tracekit {

/// Both ends are included.
struct RowidRange {
  int64_t first = INT64_MIN;
  int64_t last = INT64_MAX;
};

class TablePages {
 public:
  /// Each of `columns` is a column's name, `rowid` or `NULL`.
  TablePages(SqliteDatabase& database, const std::string& table,
             std::span<const std::string> columns);

  /// Visits the rows in order, and counts them in `visited`. Returns false if it gave up.
  bool Read(RowidRange range, size_t threads, const RowVisitor& visit, int64_t& visited);

  /// Where the wanted cells come from. A cell that has no source stays absent.
  struct Layout {
    size_t width = 0;
    size_t stored_columns = 0;  ///< As far as the last that is wanted.
    std::vector<std::pair<size_t, size_t>> cells_and_columns;
    std::vector<size_t> rowid_cells;
  };

  /// Some leaves in a row, and then their rows.
  struct Batch {
    std::vector<unsigned char> pages;
    size_t page_count = 0;
    std::vector<Cell> cells;
    size_t rows = 0;
    std::optional<RowidRange> rowids;  ///< Of all rows, also those outside the wanted range.
    bool has_given_up = false;         ///< After those pages, or after those rows.
  };

 private:
  std::string table_;
  SqliteQuery root_;
  std::optional<Layout> layout_;  ///< Nothing for a table of an unusual kind.
  std::vector<Batch> batches_;    ///< Their memory is kept for the next range.
};

}  // namespace tracekit
