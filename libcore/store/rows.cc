#include "store/rows.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>

#include "base/text.h"
#include "store/store.h"

namespace tracekit::store {
namespace {

/// `row` is the SQL of one row's values.
SqliteQuery InsertStatement(SqliteDatabase& database, Part part, const std::string& row,
                            size_t rows) {
  return database.Query(fmt::format("INSERT INTO {} VALUES {}", TableOf(part),
                                    Join(std::vector<std::string>(rows, "(" + row + ")"), ",")));
}

std::string Parameters(size_t count) { return Join(std::vector<std::string>(count, "?"), ","); }

size_t WidthOf(SqliteDatabase& database, Part part) {
  const SqliteQuery query = database.Query(fmt::format("SELECT * FROM {}", TableOf(part)));
  return static_cast<size_t>(sqlite3_column_count(query.handle()));
}

/// Writing events takes much of the time of `add`, and most of that of `merge`. So events are
/// inserted many at a time, and where SQLite would choose the right id it is left to do so. Each of
/// the two saves a third. Other rows go singly, since their text is gone when the next row comes.
class RowWriter {
 public:
  /// No row is wider than `used_width`, its id included.
  RowWriter(SqliteDatabase& database, Part part, size_t used_width)
      : part_(part),
        width_(WidthOf(database, part)),
        gathered_width_(std::min(used_width, width_) - 1),
        single_(InsertStatement(database, part, Parameters(width_), 1)),
        highest_id_(database.Integer(fmt::format("SELECT max(id) FROM {}", TableOf(part)))) {
    if (part != Part::kEvent) return;
    std::vector<std::string> values(width_, "NULL");
    std::fill_n(values.begin() + 1, gathered_width_, "?");
    many_ = InsertStatement(database, part, Join(values, ","), kRowsAtOnce);
  }

  void Add(int64_t id, Row cells) {
    const auto is_text = [](const Cell& cell) {
      return std::holds_alternative<std::string_view>(cell);
    };
    const bool follows_highest = highest_id_ > 0 && id - 1 == highest_id_;
    if (many_ && follows_highest && std::ranges::none_of(cells, is_text)) {
      Gather(*many_, cells);
    } else {
      Flush();
      InsertSingly(id, cells);
    }
    highest_id_ = std::max(highest_id_, id);
  }

  void Flush() {
    for (size_t row = 0; row < gathered_rows_; ++row) {
      InsertSingly(highest_id_ - static_cast<int64_t>(gathered_rows_ - 1 - row),
                   std::span(gathered_).subspan(row * gathered_width_, gathered_width_));
    }
    gathered_rows_ = 0;
  }

 private:
  static constexpr size_t kRowsAtOnce = 64;

  void Gather(SqliteQuery& many, Row cells) {
    gathered_.resize(kRowsAtOnce * gathered_width_);
    const std::span<Cell> row =
        std::span(gathered_).subspan(gathered_rows_ * gathered_width_, gathered_width_);
    std::fill(std::ranges::copy(cells.first(std::min(cells.size(), row.size())), row.begin()).out,
              row.end(), Cell());
    if (++gathered_rows_ < kRowsAtOnce) return;
    BindRow(many, gathered_);
    many.Next();
    gathered_rows_ = 0;
  }

  void InsertSingly(int64_t id, Row cells) {
    row_.assign(1, id);
    row_.insert(row_.end(), cells.begin(), cells.end());
    row_.resize(width_);
    BindRow(single_, row_);
    if (part_ == Part::kChunk) single_.BindBytes(static_cast<int>(width_), TextIn(cells.back()));
    single_.Next();
  }

  Part part_;
  size_t width_;
  size_t gathered_width_;
  SqliteQuery single_;
  std::optional<SqliteQuery> many_;
  int64_t highest_id_;  ///< Of the table's rows and the gathered ones, which are the last.
  std::vector<Cell> gathered_;
  size_t gathered_rows_ = 0;
  std::vector<Cell> row_;
};

}  // namespace

void BindRow(SqliteQuery& statement, Row row) {
  for (size_t i = 0; i < row.size(); ++i) {
    const int parameter = static_cast<int>(i) + 1;
    const Cell& cell = row[i];
    if (const auto* const integer = std::get_if<int64_t>(&cell)) {
      statement.Bind(parameter, *integer);
    } else if (const auto* const text = std::get_if<std::string_view>(&cell)) {
      statement.Bind(parameter, *text);
    } else if (const auto* const real = std::get_if<double>(&cell)) {
      sqlite3_bind_double(statement.handle(), parameter, *real);
    } else {
      sqlite3_bind_null(statement.handle(), parameter);
    }
  }
}

void InsertRows(SqliteDatabase& database, Part part, const Placement& placement,
                const RowBuffer& rows) {
  if (rows.width() == 0) return;
  RowWriter writer(database, part, rows.width());
  const int64_t offset = RangeOf(part, placement).begin;
  rows.ForEach(
      [&](Row row) { writer.Add(std::get<int64_t>(row.front()) + offset, row.subspan(1)); });
  writer.Flush();
}

void SelectRows(Store& store, Part part, const Placement& placement, const RowVisitor& visit,
                std::optional<int64_t> position) {
  if (!store.HasTable(part)) return;
  const int64_t first_id = RangeOf(part, placement).begin;
  const IdRange range = RangeOf(part, position ? placement.OfSource(*position) : placement);
  std::vector<Cell> cells;
  const auto visit_cells = [&] {
    cells.front() = IntegerIn(cells.front()).value_or(first_id) - first_id;
    visit(cells);
  };
  if (part == Part::kEvent) {
    store.ScanOfEvents(EventCells::kAll).Read({range.begin, range.end - 1}, 1, [&](Row row) {
      // Most events use few of the counters, and a shorter row is quicker to copy and to write.
      while (row.size() > 1 && IsAbsent(row.back())) row = row.first(row.size() - 1);
      cells.assign(row.begin(), row.end());
      visit_cells();
    });
    return;
  }
  SqliteQuery& query = store.Prepared(
      fmt::format("SELECT * FROM {} WHERE id >= ? AND id < ? ORDER BY id", TableOf(part)));
  query.Bind(1, range.begin);
  query.Bind(2, range.end);
  while (query.Next()) {
    query.ReadRow(part == Part::kChunk ? SqliteQuery::Bytes::kAsText : SqliteQuery::Bytes::kAbsent,
                  cells);
    visit_cells();
  }
}

}  // namespace tracekit::store
