#include "io/sqlite_scan.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "io/temporary_path.h"
#include "model/table.h"
#include "support.h"

namespace tracekit::testing {
namespace {

using SpelledRows = std::vector<std::string>;

std::string SpelledWithTypes(Row row) {
  std::string text;
  for (const Cell& cell : row) AppendExactText(text += fmt::format(" {}:", cell.index()), cell);
  return text;
}

/// A table `t` with integers of every width, and texts.
class ScannedTable {
 public:
  /// `before` runs first, and `after` once the table has its rows.
  ScannedTable(const std::string& definition, const std::string& before, const std::string& after) {
    SqliteDatabase database(path_, path_, SqliteDatabase::Access::kCreate);
    database.Execute(fmt::format(
        "PRAGMA synchronous = OFF; PRAGMA page_size = 512; {}; CREATE TABLE t ({}); BEGIN", before,
        definition));
    SqliteQuery insert =
        database.Query("INSERT INTO t (id, a, b, c) VALUES (?, ?, ?, nullif(?, 0))");
    Random random(1);
    for (int64_t row = 0; row < 6000; ++row) {
      const std::string text = random.Text("abc", random.Below(row % 50 == 0 ? 400 : 30));
      insert.Bind(1, (row - 100) * (row < 3000 ? 3 : int64_t{1} << 40));
      insert.Bind(
          2, (random.Between(-2, 2) * (int64_t{1} << random.Below(62))) + random.Between(-1, 1));
      insert.Bind(3, text);
      insert.Bind(4, random.Between(0, 2));
      insert.Next();
    }
    database.Execute("DELETE FROM t WHERE id % 11 = 0; COMMIT; " + after);
  }

  SqliteDatabase Open() const { return {path_, path_, SqliteDatabase::Access::kReadWrite}; }
  const std::string& path() const { return path_; }

 private:
  TemporaryDirectory directory_;
  std::string path_ = directory_.path() + "/t.db";
};

const std::vector<std::string>& ScannedColumns() {
  static const std::vector<std::string> columns = {"c", "rowid", "NULL", "b", "id", "a", "c"};
  return columns;
}

SpelledRows RowsBySql(SqliteDatabase& database, const std::vector<std::string>& columns,
                      RowidRange range) {
  SqliteQuery query = database.Query(fmt::format(
      "SELECT {} FROM t WHERE rowid >= ? AND rowid <= ? ORDER BY rowid", Join(columns, ",")));
  query.Bind(1, range.first);
  query.Bind(2, range.last);
  SpelledRows rows;
  for (std::vector<Cell> cells; query.Next();) {
    query.ReadRow(SqliteQuery::Bytes::kAsText, cells);
    rows.push_back(SpelledWithTypes(cells));
  }
  return rows;
}

constexpr const char* kUsualTable = "id INTEGER PRIMARY KEY, a INTEGER, b TEXT, c, d";

TEST_CASE("a usual table's pages give the rows that SQLite gives, without its help") {
  for (const char* const definition : {kUsualTable, "d, a, id INT PRIMARY KEY, b, c"}) {
    for (const int page_bytes : {512, 4096, 65536}) {
      const ScannedTable table(
          definition, fmt::format("PRAGMA page_size = {}; PRAGMA auto_vacuum = FULL", page_bytes),
          "");
      SqliteDatabase database = table.Open();
      TablePages pages(database, "t", ScannedColumns());
      Random random(2);
      for (size_t threads = 1; threads < 6; ++threads) {
        const int64_t first = random.Between(-400, 5000);
        const RowidRange range =
            threads % 3 == 0 ? RowidRange() : RowidRange{first, first + random.Between(0, 2000)};
        SpelledRows rows;
        int64_t visited = 0;
        CHECK(pages.Read(
            range, threads, [&rows](Row row) { rows.push_back(SpelledWithTypes(row)); }, visited));
        CHECK(visited == std::ssize(rows));
        CHECK((rows == RowsBySql(database, ScannedColumns(), range)));
      }
    }
  }
}

TEST_CASE("a scan of an unusual table gives the rows that SQLite gives") {
  struct Case {
    const char* definition;
    const char* before;
    const char* after;
  };
  constexpr auto kCases = std::to_array<Case>({
      {kUsualTable, "", "UPDATE t SET b = hex(zeroblob(900)) WHERE id = 6000"},
      {kUsualTable, "", "UPDATE t SET c = 1.5 WHERE id = 6000"},
      {kUsualTable, "", "UPDATE t SET c = x'00ff' WHERE id = 6000"},
      {kUsualTable, "", "DELETE FROM t"},
      {kUsualTable, "PRAGMA encoding = 'UTF-16le'", ""},
      {kUsualTable, "PRAGMA journal_mode = WAL", ""},
      {"id INTEGER PRIMARY KEY, a, b, c REAL, d", "", ""},
      {"id INTEGER PRIMARY KEY, d AS (a / 2), a, b, c", "", ""},
      {"id INTEGER PRIMARY KEY DESC, a, b, c, d", "", ""},
      {"id INTEGER PRIMARY KEY, a, b, c", "", "ALTER TABLE t ADD COLUMN d DEFAULT 5"},
  });
  std::vector<std::string> columns = ScannedColumns();
  columns.emplace_back("d");
  for (const auto& [definition, before, after] : kCases) {
    const ScannedTable table(definition, before, after);
    SqliteDatabase database = table.Open();
    TableScan scan(database, "t", columns, SqliteQuery::Bytes::kAsText);
    for (const char* const change : {"", "BEGIN; UPDATE t SET a = 1 WHERE id = 3"}) {
      database.Execute(change);
      SpelledRows rows;
      scan.Read({}, 3, [&rows](Row row) { rows.push_back(SpelledWithTypes(row)); });
      CHECK((rows == RowsBySql(database, columns, {})));
    }
  }
}

TEST_CASE("a scan of damaged pages ends, with the same result on any number of threads") {
  const ScannedTable table(kUsualTable, "", "");
  const auto pages = static_cast<int64_t>(std::filesystem::file_size(table.path()) / 512);
  Random random(3);
  int refusals = 0;
  for (int round = 0; round < 60; ++round) {
    std::fstream file(table.path(), std::ios::in | std::ios::out | std::ios::binary);
    const int64_t place = (random.Between(1, round % 3 == 0 ? 1 : pages - 1) * 512) +
                          random.Between(0, round % 2 == 0 ? 16 : 511);
    const auto sound = static_cast<char>(file.seekg(place).get());
    file.seekp(place).put(static_cast<char>(random.Below(256))).flush();

    const auto outcome = [&table](size_t threads) -> std::optional<size_t> {
      SqliteDatabase database = table.Open();
      size_t rows = 0;
      try {
        TableScan(database, "t", ScannedColumns(), SqliteQuery::Bytes::kAsText)
            .Read({}, threads, [&rows](Row /*row*/) { ++rows; });
      } catch (const Damage&) {
        return std::nullopt;
      }
      return rows;
    };
    const std::optional<size_t> rows = outcome(1);
    CHECK((rows == outcome(4)));
    refusals += rows ? 0 : 1;
    file.seekp(place).put(sound);
  }
  CHECK(refusals > 5);
}

}  // namespace
}  // namespace tracekit::testing
