#include "io/sqlite.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <thread>

#include "base/error.h"
#include "base/text.h"

namespace tracekit {
namespace {

using namespace std::chrono_literals;
using Access = SqliteDatabase::Access;

constexpr auto kPause = 5ms;
constexpr auto kLongWait = 3s;

/// Dozens of CI jobs may be queuing, each with a large run to write.
constexpr auto kLongestWait = 15min;

[[noreturn]] void ThrowSqliteError(sqlite3* database, const std::string& name) {
  const int extended = sqlite3_extended_errcode(database);
  const int cause = sqlite3_system_errno(database);
  switch (sqlite3_errcode(database)) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      throw Damage(name, "the database is cut short or corrupt", sqlite3_errmsg(database));
    case SQLITE_NOMEM:
      throw std::bad_alloc();
    case SQLITE_FULL:
      ThrowSystemError(name, "write", ENOSPC);
    case SQLITE_CANTOPEN:
      if (cause != 0) ThrowSystemError(name, "open", cause);
      break;
    case SQLITE_IOERR:
      if (extended == SQLITE_IOERR_WRITE) {
        int write_cause = cause;
        sqlite3_file_control(database, "main", SQLITE_FCNTL_LAST_ERRNO, &write_cause);
        if (write_cause != 0 || cause != 0)
          ThrowSystemError(name, "write", write_cause != 0 ? write_cause : cause);
      }
      break;
    case SQLITE_READONLY:
      if (extended != SQLITE_READONLY_ROLLBACK) ThrowSystemError(name, "write", EACCES);
      throw Error(name +
                  ": a write was interrupted, and undoing it needs write access (open it once "
                  "with that, or copy it and its -journal file to a folder of your own)");
    case SQLITE_BUSY:
      throw Error(fmt::format("{}: another process has kept it locked for {} minutes (see fuser)",
                              name, kLongestWait.count()));
    default:
      break;
  }
  throw Error(fmt::format("{}: cannot use the database: {}", name, sqlite3_errmsg(database)));
}

int WaitForLock(void* notify, int attempts) {
  const auto* const on_long_wait = static_cast<const std::function<void()>*>(notify);
  if (attempts * kPause == kLongWait && on_long_wait != nullptr) (*on_long_wait)();
  std::this_thread::sleep_for(kPause);
  return attempts * kPause < kLongestWait ? 1 : 0;
}

/// As a URI, no name means anything special: not `:memory:`, nor one with a `?`.
std::string UriOf(const std::string& path, Access access) {
  if (path.empty()) return "";
  std::string uri = path.starts_with('/') ? "file:" : "file:./";
  for (const char c : path) {
    uri +=
        IsWordChar(c) ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  if (access == Access::kAbandoned) return uri + "?vfs=unix-none";
  return access == Access::kImmutable ? uri + "?immutable=1" : uri;
}

int FlagsFor(Access access) {
  if (access == Access::kCreate) return SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  return access == Access::kReadWrite ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
}

/// SQLite takes a null pointer for NULL.
const char* DataOf(std::string_view text) { return text.empty() ? "" : text.data(); }

}  // namespace

void SqliteQuery::Finalize::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

void SqliteQuery::Bind(int parameter, int64_t value) {
  sqlite3_bind_int64(handle(), parameter, value);
}

void SqliteQuery::Bind(int parameter, std::string_view text) {
  if (sqlite3_bind_text64(handle(), parameter, DataOf(text), text.size(), SQLITE_STATIC,
                          SQLITE_UTF8) != SQLITE_OK) {
    ThrowSqliteError(sqlite3_db_handle(handle()), name_);
  }
}

void SqliteQuery::BindBytes(int parameter, std::string_view bytes) {
  if (sqlite3_bind_blob64(handle(), parameter, DataOf(bytes), bytes.size(), SQLITE_STATIC) !=
      SQLITE_OK) {
    ThrowSqliteError(sqlite3_db_handle(handle()), name_);
  }
}

bool SqliteQuery::Next() {
  const int status = sqlite3_step(handle());
  if (status == SQLITE_ROW) return true;
  if (status != SQLITE_DONE) ThrowSqliteError(sqlite3_db_handle(handle()), name_);
  Reset();
  return false;
}

void SqliteQuery::Reset() { sqlite3_reset(handle()); }

std::optional<int64_t> SqliteQuery::Integer(int column) const {
  sqlite3_value* const value = sqlite3_column_value(handle(), column);
  if (sqlite3_value_type(value) != SQLITE_INTEGER) return std::nullopt;
  return sqlite3_value_int64(value);
}

std::string_view SqliteQuery::Text(int column) const {
  const unsigned char* const text = sqlite3_column_text(handle(), column);
  if (text == nullptr) return {};
  return {reinterpret_cast<const char*>(text),
          static_cast<size_t>(sqlite3_column_bytes(handle(), column))};
}

void SqliteQuery::ReadRow(Bytes bytes, std::vector<Cell>& cells) const {
  cells.clear();
  const int width = sqlite3_column_count(handle());
  for (int column = 0; column < width; ++column) {
    sqlite3_value* const value = sqlite3_column_value(handle(), column);
    const int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER) {
      cells.emplace_back(int64_t{sqlite3_value_int64(value)});
    } else if (type == SQLITE_FLOAT) {
      cells.emplace_back(sqlite3_value_double(value));
    } else if (type == SQLITE_TEXT || (type == SQLITE_BLOB && bytes == Bytes::kAsText)) {
      cells.emplace_back(Text(column));
    } else {
      cells.emplace_back();
    }
  }
}

void SqliteDatabase::Close::operator()(sqlite3* database) const { sqlite3_close_v2(database); }

SqliteDatabase::SqliteDatabase(const std::string& path, std::string name, Access access)
    : name_(std::move(name)) {
  sqlite3* database = nullptr;
  const int status =
      sqlite3_open_v2(UriOf(path, access).c_str(), &database,
                      FlagsFor(access) | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(database);
  if (status != SQLITE_OK) ThrowLastError();
  sqlite3_busy_handler(database, WaitForLock, nullptr);
  if (access == Access::kAbandoned) {
    // SQLite then keeps the log's index in memory, and not in a `-shm` file.
    sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    Execute("PRAGMA locking_mode = EXCLUSIVE");
  }
}

void SqliteDatabase::OnLongWait(std::function<void()> notify) {
  on_long_wait_ = notify ? std::make_unique<std::function<void()>>(std::move(notify)) : nullptr;
  sqlite3_busy_handler(handle(), WaitForLock, on_long_wait_.get());
}

// A commit that waits for a reader shuts out all new readers meanwhile. So a writer first waits
// for a moment without any, and lets go between its tries. Those grow longer, or readers that
// overlap would starve it.
void SqliteDatabase::WaitForReaders() {
  constexpr auto kGap = 100ms;
  constexpr auto kLongestTry = 2000ms;
  const auto start = std::chrono::steady_clock::now();
  int status = SQLITE_BUSY;
  for (auto waited = 0ms; status == SQLITE_BUSY && waited < kLongestWait;
       waited = std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() -
                                                              start)) {
    if (waited >= kLongWait && on_long_wait_) (*on_long_wait_)();
    sqlite3_busy_timeout(handle(),
                         static_cast<int>(std::clamp(waited / 30, kGap, kLongestTry).count()));
    status = sqlite3_exec(handle(), "BEGIN EXCLUSIVE; ROLLBACK", nullptr, nullptr, nullptr);
    if (status == SQLITE_BUSY) std::this_thread::sleep_for(kGap);
  }
  sqlite3_busy_handler(handle(), WaitForLock, on_long_wait_.get());
  if (status != SQLITE_OK) ThrowLastError();
}

void SqliteDatabase::Execute(const std::string& sql) {
  if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) ThrowLastError();
}

SqliteQuery SqliteDatabase::Query(std::string_view sql) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(handle(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr) !=
      SQLITE_OK) {
    ThrowLastError();
  }
  return {statement, name_};
}

int64_t SqliteDatabase::Integer(std::string_view sql) {
  SqliteQuery query = Query(sql);
  return query.Next() ? query.Integer(0).value_or(0) : 0;
}

void SqliteDatabase::CopyTo(SqliteDatabase& other) {
  sqlite3_backup* const backup = sqlite3_backup_init(other.handle(), "main", handle(), "main");
  if (backup == nullptr) other.ThrowLastError();
  sqlite3_backup_step(backup, -1);
  if (sqlite3_backup_finish(backup) != SQLITE_OK) other.ThrowLastError();
}

void SqliteDatabase::ThrowLastError() const { ThrowSqliteError(handle(), name_); }

SqliteTransaction::SqliteTransaction(SqliteDatabase& database, Kind kind) : database_(database) {
  if (kind == Kind::kWrite) database_.WaitForReaders();
  // A write lock that is taken later could not wait for another writer.
  database_.Execute(kind == Kind::kWrite ? "BEGIN IMMEDIATE" : "BEGIN");
  if (kind != Kind::kWrite) return;

  constexpr int kStepsBetweenChecks = 10'000;
  turn_.emplace(SqliteTurn::Kind::kWriting);
  stop_delay_.emplace();
  const auto must_stop = [](void* /*context*/) { return IsStopRequested() ? 1 : 0; };
  sqlite3_progress_handler(database_.handle(), kStepsBetweenChecks, must_stop, nullptr);
}

SqliteTransaction::~SqliteTransaction() {
  if (stop_delay_) sqlite3_progress_handler(database_.handle(), 0, nullptr, nullptr);
  if (sqlite3_get_autocommit(database_.handle()) == 0)
    sqlite3_exec(database_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
}

}  // namespace tracekit
