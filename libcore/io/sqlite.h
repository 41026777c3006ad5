/// SQLite's handles, with its failures as errors that name the file.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/cell.h"
#include "io/sqlite_turns.h"
#include "io/stop_request.h"

struct sqlite3;
struct sqlite3_stmt;

namespace tracekit {

class SqliteQuery {
 public:
  /// Parameters count from 1. Text and bytes must stay valid until the statement has run.
  void Bind(int parameter, int64_t value);
  void Bind(int parameter, std::string_view text);
  void BindBytes(int parameter, std::string_view bytes);

  /// Moves to the next row, or returns false and starts over. Throws Damage for a corrupt file.
  bool Next();

  /// Gives up the remaining rows, and with them the lock on the file.
  void Reset();

  std::optional<int64_t> Integer(int column) const;

  /// Text or bytes; empty for NULL. Valid until the next row.
  std::string_view Text(int column) const;

  /// What ReadRow() makes of a BLOB. In a table that has none of its own, a BLOB is damaged text.
  enum class Bytes : uint8_t { kAsText, kAbsent };

  void ReadRow(Bytes bytes, std::vector<Cell>& cells) const;

  sqlite3_stmt* handle() const { return statement_.get(); }

 private:
  friend class SqliteDatabase;

  struct Finalize {
    void operator()(sqlite3_stmt* statement) const;
  };

  SqliteQuery(sqlite3_stmt* statement, std::string name)
      : statement_(statement), name_(std::move(name)) {}

  std::unique_ptr<sqlite3_stmt, Finalize> statement_;
  std::string name_;
};

/// A statement that has rows left would keep the file locked.
class ResetOnExit {
 public:
  explicit ResetOnExit(SqliteQuery& query) : query_(query) {}
  ResetOnExit(const ResetOnExit&) = delete;
  ResetOnExit& operator=(const ResetOnExit&) = delete;
  ~ResetOnExit() { query_.Reset(); }

 private:
  SqliteQuery& query_;
};

/// A connection, for one thread at a time.
class SqliteDatabase {
 public:
  enum class Access : uint8_t {
    kImmutable,  ///< Takes no lock, and creates nothing beside the file.
    /// Like kImmutable, but it also reads a write-ahead log. No other process may have it open.
    kAbandoned,
    kReadOnly,
    kReadWrite,  ///< Or only for reading, if the file is write-protected.
    kCreate,
  };

  /// An empty `path` is a scratch database that goes with the connection. `name` is for messages.
  SqliteDatabase(const std::string& path, std::string name, Access access);

  /// Called, perhaps again and again, once another process has held its lock for some seconds.
  void OnLongWait(std::function<void()> notify);

  /// Several statements, whose rows are ignored.
  void Execute(const std::string& sql);

  SqliteQuery Query(std::string_view sql);

  /// The first cell of the first row, or 0.
  int64_t Integer(std::string_view sql);

  /// Makes `other` a copy of this database.
  void CopyTo(SqliteDatabase& other);

  /// Throws the connection's last failure.
  [[noreturn]] void ThrowLastError() const;

  sqlite3* handle() const { return database_.get(); }
  const std::string& name() const { return name_; }

 private:
  friend class SqliteTransaction;

  void WaitForReaders();

  struct Close {
    void operator()(sqlite3* database) const;
  };

  std::unique_ptr<std::function<void()>> on_long_wait_;
  std::unique_ptr<sqlite3, Close> database_;
  std::string name_;
};

/// Rolled back unless it is committed, also on Ctrl-C, which so leaves no journal.
class SqliteTransaction {
 public:
  enum class Kind : uint8_t { kRead, kWrite };

  SqliteTransaction(SqliteDatabase& database, Kind kind);
  SqliteTransaction(const SqliteTransaction&) = delete;
  SqliteTransaction& operator=(const SqliteTransaction&) = delete;
  ~SqliteTransaction();

  void Commit() { database_.Execute("COMMIT"); }

 private:
  SqliteDatabase& database_;
  std::optional<SqliteTurn> turn_;
  std::optional<StopDelay> stop_delay_;
};

}  // namespace tracekit
