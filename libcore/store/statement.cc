#include "store/statement.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <exception>
#include <optional>
#include <set>
#include <utility>

#include "base/text.h"
#include "io/json_value.h"
#include "store/rows.h"
#include "store/sql_functions.h"

namespace tracekit::store {
namespace {

/// SQL has no types for a result's columns, so they are judged by this many rows.
constexpr int kSampleRows = 100;

/// In a declared type, the number of a Unit follows this.
constexpr std::string_view kUnitMark = "_UNIT_";

/// Denies what writes nothing by SQLite's account, but opens other files or changes the connection.
int Authorize(void* checked_views, int action, const char* subject, const char* detail,
              const char* /*database*/, const char* view) {
  if (action == SQLITE_READ && checked_views != nullptr)
    static_cast<CheckedViews*>(checked_views)
        ->NoteRead(subject, detail, view != nullptr ? view : "");
  if (action == SQLITE_PRAGMA) {
    const std::string pragma = ToLower(subject);
    return pragma == "table_info" || pragma == "table_list" ? SQLITE_OK : SQLITE_DENY;
  }
  constexpr std::array kDenied = {SQLITE_ATTACH, SQLITE_DETACH, SQLITE_TRANSACTION,
                                  SQLITE_SAVEPOINT};
  return std::ranges::find(kDenied, action) != kDenied.end() ? SQLITE_DENY : SQLITE_OK;
}

class Statement {
 public:
  Statement(QueryTarget target, Sql sql, Diagnostics& diagnostics)
      : database_(target.database),
        views_(std::move(target.views)),
        advice_(std::move(target.advice)),
        diagnostics_(diagnostics),
        sql_(std::move(sql)),
        query_(Prepare()) {
    WarnOfQuotedText();
    BindParameters();
    if (views_) views_->CheckWhatViewsMiss();
    if (sql_.watch) StartWatching();
  }
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement() { sqlite3_progress_handler(database_.handle(), 0, nullptr, nullptr); }

  /// Valid until the next call. Nothing at the end.
  std::optional<Row> Next() {
    // The views check the rows through other connections while this one holds its lock.
    if (views_ && !is_done_ && !turn_) turn_.emplace(SqliteTurn::Kind::kNestedReading);
    if (is_done_ || !Explained([this] { return query_.Next(); })) {
      is_done_ = true;
      turn_.reset();
      return std::nullopt;
    }
    blobs_.clear();
    for (int i = 0; i < sqlite3_column_count(query_.handle()); ++i) {
      if (sqlite3_column_type(query_.handle(), i) != SQLITE_BLOB) continue;
      std::string& hex = blobs_[static_cast<size_t>(i)];
      for (const char byte : query_.Text(i))
        hex += fmt::format("{:02X}", static_cast<uint8_t>(byte));
    }
    query_.ReadRow(SqliteQuery::Bytes::kAsText, cells_);
    for (const auto& [column, hex] : blobs_) cells_[column] = hex;
    return cells_;
  }

  std::vector<std::string> ColumnNames() const {
    std::vector<std::string> names(static_cast<size_t>(sqlite3_column_count(query_.handle())));
    for (size_t i = 0; i < names.size(); ++i)
      names[i] = sqlite3_column_name(query_.handle(), static_cast<int>(i));
    return UniqueNames(std::move(names), "column");
  }

  /// Of a column that comes straight from a table that DeclaredTypeOf() has described.
  std::optional<Unit> DeclaredUnit(size_t column) const {
    const char* const declared = sqlite3_column_decltype(query_.handle(), static_cast<int>(column));
    const std::string_view type = declared != nullptr ? declared : "";
    const size_t mark = type.find(kUnitMark);
    if (mark == std::string_view::npos) return std::nullopt;
    const std::optional<uint64_t> number = ParseUnsigned(type.substr(mark + kUnitMark.size()));
    if (!number || *number > static_cast<uint64_t>(Unit::kFraction)) return std::nullopt;
    return static_cast<Unit>(*number);
  }

 private:
  [[noreturn]] static void Refuse() {
    throw Error(
        "SQL: a query only reads, with SELECT (trace-store --help lists what changes a store)");
  }

  void StartWatching() {
    constexpr int kStepsBetweenChecks = 10'000;
    const auto must_stop = [](void* context) {
      auto& statement = *static_cast<Statement*>(context);
      try {
        statement.sql_.watch();
        return 0;
      } catch (...) {
        statement.interruption_ = std::current_exception();
        return 1;
      }
    };
    sqlite3_progress_handler(database_.handle(), kStepsBetweenChecks, must_stop, this);
  }

  /// Blames a failure on the SQL, unless it is the file's.
  template <typename Work>
  std::invoke_result_t<Work> Explained(const Work& work) {
    try {
      return work();
    } catch (const Error&) {
      if (interruption_) std::rethrow_exception(interruption_);
      if (views_) views_->RethrowFault();
      const int code = sqlite3_errcode(database_.handle());
      const std::string message = sqlite3_errmsg(database_.handle());
      if (code == SQLITE_AUTH || message.starts_with("cannot modify")) Refuse();
      if (code != SQLITE_ERROR && code != SQLITE_TOOBIG && code != SQLITE_MISMATCH) throw;
      const std::string place = Place();
      throw Error(fmt::format("SQL: {}{}{}", place, message, AdviceFor(message)));
    }
  }

  std::string Place() const {
#if SQLITE_VERSION_NUMBER >= 3038000
    const auto offset = static_cast<size_t>(sqlite3_error_offset(database_.handle()));
    if (offset > sql_.text.size()) return "";
    const std::string_view before = std::string_view(sql_.text).substr(0, offset);
    return fmt::format("line {}, column {}: ", std::ranges::count(before, '\n') + 1,
                       offset - (before.rfind('\n') + 1) + 1);
#else
    return "";
#endif
  }

  std::string AdviceFor(std::string_view message) const {
    const bool is_of_name =
        message.starts_with("no such table") || message.starts_with("no such column");
    const std::string advice = is_of_name ? advice_(message) : "";
    return advice.empty() ? "" : " (" + advice + ")";
  }

  /// SQLite takes a "name" that is no column for text, so a slip of the finger would pass.
  void WarnOfQuotedText() {
    sqlite3_db_config(database_.handle(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    try {
      database_.Query(sql_.text);
    } catch (const Error&) {
      const std::string_view cause = sqlite3_errmsg(database_.handle());
      const std::string_view without_advice = cause.substr(0, cause.rfind(" - should this"));
      Warn("quoted_text",
           fmt::format("{}, so it is taken as text (write text in single quotes)", without_advice));
    }
    sqlite3_db_config(database_.handle(), SQLITE_DBCONFIG_DQS_DML, 1, nullptr);
  }

  SqliteQuery Prepare() {
    if (sql_.text.find('\0') != std::string::npos) throw Error("SQL: it is binary data, not text");
    SqliteQuery query = Explained([this] { return database_.Query(sql_.text); });
    if (query.handle() == nullptr) throw Error("SQL: there is no statement");
    if (sqlite3_stmt_readonly(query.handle()) == 0 || sqlite3_column_count(query.handle()) == 0)
      Refuse();

    const std::string_view rest =
        std::string_view(sql_.text).substr(std::string_view(sqlite3_sql(query.handle())).size());
    sqlite3_stmt* second = nullptr;
    const int status = sqlite3_prepare_v2(database_.handle(), rest.data(),
                                          static_cast<int>(rest.size()), &second, nullptr);
    const bool has_second = status != SQLITE_OK || second != nullptr;
    sqlite3_finalize(second);
    if (has_second) throw Error("SQL: there is more than one statement (run them one at a time)");
    return query;
  }

  Cell ValueOf(const std::string& name) {
    if (const auto number = sql_.numbers.find(name); number != sql_.numbers.end()) {
      if (const std::optional<int64_t> whole = ParseInteger(number->second)) return *whole;
      if (const std::optional<double> real = ParseNumber(number->second)) return *real;
      throw Error(fmt::format("--number: '{}' is not a number", number->second));
    }
    const auto text = sql_.texts.find(name);
    if (text == sql_.texts.end())
      throw Error(
          fmt::format("SQL: :{0} has no value (pass --param {0}=TEXT or --number {0}=N)", name));
    if (ParseNumber(text->second)) {
      Warn("number_as_text",
           fmt::format(
               ":{} is text, which SQL sorts after every number (for a number, pass --number)",
               name));
    }
    return text->second;
  }

  void BindParameters() {
    std::multiset<std::string> unused;
    for (const auto* const values : {&sql_.texts, &sql_.numbers}) {
      for (const auto& [name, value] : *values) unused.insert(name);
    }
    std::vector<Cell> cells;
    for (int i = 1; i <= sqlite3_bind_parameter_count(query_.handle()); ++i) {
      const char* const spelling = sqlite3_bind_parameter_name(query_.handle(), i);
      if (!sql_.takes_parameters)
        throw Error("SQL: --sql takes no parameters (write the value in)");
      if (spelling == nullptr) throw Error("SQL: a parameter has no name (write :name for ?)");
      cells.push_back(ValueOf(spelling + 1));
      if (unused.erase(spelling + 1) > 1) throw Error(fmt::format("{} is given twice", spelling));
    }
    if (!unused.empty()) throw Error(fmt::format("the SQL has no :{}", *unused.begin()));
    BindRow(query_, cells);
  }

  void Warn(DiagnosticCode code, std::string message) {
    diagnostics_.push_back({Severity::kWarning, code, "SQL", std::move(message)});
  }

  SqliteDatabase& database_;
  std::unique_ptr<CheckedViews> views_;
  std::function<std::string(std::string_view)> advice_;
  Diagnostics& diagnostics_;
  Sql sql_;
  std::exception_ptr interruption_;
  std::optional<SqliteTurn> turn_;
  SqliteQuery query_;
  std::vector<Cell> cells_;
  std::map<size_t, std::string> blobs_;  ///< In hexadecimal, by column.
  bool is_done_ = false;
};

std::shared_ptr<Statement> PrepareReadOnly(QueryTarget target, const Sql& sql,
                                           Diagnostics& diagnostics) {
  SqliteDatabase& database = target.database;
  database.Execute("PRAGMA query_only = ON; PRAGMA cache_size = -32768");
  sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, nullptr);
  sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, nullptr);
  sqlite3_set_authorizer(database.handle(), Authorize, target.views.get());
  AddSqlFunctions(database);
  return std::make_shared<Statement>(std::move(target), sql, diagnostics);
}

/// `max(duration_ns)` is a time too.
Unit UnitOfNumbers(std::string_view name, const std::map<std::string, Unit>& known) {
  for (const std::string_view function : {"sum(", "avg(", "min(", "max(", "median("}) {
    if (name.starts_with(function) && name.ends_with(')'))
      name = name.substr(function.size(), name.size() - function.size() - 1);
  }
  if (const auto found = known.find(std::string(name));
      found != known.end() && !IsTextual(found->second))
    return found->second;
  if (!std::ranges::all_of(name, IsWordChar)) return Unit::kNumber;
  if (name.ends_with("_ns") && !name.ends_with("start_ns") && !name.ends_with("end_ns"))
    return Unit::kNanoseconds;
  if (name.ends_with("_bytes")) return Unit::kBytes;
  return name.ends_with("percent") ? Unit::kPercent : Unit::kNumber;
}

bool IsCompactJson(std::string_view text) {
  std::string compact;
  return AppendCheckedJson(compact, text) && text.find('\n') == std::string_view::npos;
}

Unit UnitOf(const std::string& name, size_t column, const RowBuffer& sample,
            std::optional<Unit> declared, const std::map<std::string, Unit>& known) {
  bool has_text = false;
  bool is_json = declared == Unit::kJson || name == "args" || name == "tags" || name == "cells";
  sample.ForEach([&](Row row) {
    if (!std::holds_alternative<std::string_view>(row[column])) return;
    has_text = true;
    is_json = is_json && IsCompactJson(TextIn(row[column]));
  });
  if (is_json) return Unit::kJson;
  if (declared && declared != Unit::kJson && (IsTextual(*declared) || !has_text)) return *declared;
  if (has_text) return name == "name" ? Unit::kSymbol : Unit::kText;
  return UnitOfNumbers(ToLower(name), known);
}

void RequireJson(const std::vector<Column>& columns, Row row) {
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto* const text = std::get_if<std::string_view>(&row[i]);
    if (columns[i].unit != Unit::kJson || text == nullptr || IsCompactJson(*text)) continue;
    throw Error(fmt::format("SQL: a column named {} must hold JSON (give it another name with AS)",
                            columns[i].name));
  }
}

}  // namespace

std::string DeclaredTypeOf(const Column& column) {
  // SQLite converts by these words: `device = 0` finds the text '0', and a CSV file's '12' is 12.
  const std::string_view text_type = column.decimal_mark == '.' ? "NUMERIC" : "TEXT";
  return fmt::format("{}{}{}", IsTextual(column.unit) ? text_type : "BLOB", kUnitMark,
                     static_cast<int>(column.unit));
}

std::string ColumnsOf(SqliteDatabase& database, std::string_view table) {
  SqliteQuery query = database.Query("SELECT group_concat(name, ', ') FROM pragma_table_info(?)");
  query.Bind(1, table);
  return query.Next() ? std::string(query.Text(0)) : "";
}

void CheckSelect(QueryTarget target, const Sql& sql) {
  Diagnostics repeated_later;
  PrepareReadOnly(std::move(target), sql, repeated_later);
}

Table Select(QueryTarget target, const Sql& sql, Diagnostics& diagnostics) {
  const std::map<std::string, Unit> units = std::exchange(target.units, {});
  const std::shared_ptr<Statement> statement = PrepareReadOnly(std::move(target), sql, diagnostics);
  const auto sample = std::make_shared<RowBuffer>();
  for (int count = 0; count < kSampleRows; ++count) {
    if (const std::optional<Row> row = statement->Next()) sample->Append(*row);
  }

  Table table{.name = "query"};
  for (const std::string& name : statement->ColumnNames()) {
    const size_t column = table.columns.size();
    table.columns.push_back(
        {name, UnitOf(name, column, *sample, statement->DeclaredUnit(column), units)});
  }
  table.name_column = table.columns[table.FindColumn("name").value_or(0)].name;
  table.rows = [statement, sample, columns = table.columns](const RowVisitor& visit) {
    sample->ForEach(visit);
    while (const std::optional<Row> row = statement->Next()) {
      RequireJson(columns, *row);
      visit(*row);
    }
  };
  return table;
}

}  // namespace tracekit::store
