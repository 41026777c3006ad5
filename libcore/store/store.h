/// A store of runs: one SQLite file, which changes a whole run at a time.
///
/// docs/store-format.md says why it has no write-ahead log.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "io/sqlite.h"
#include "io/sqlite_scan.h"
#include "store/records.h"
#include "store/staged_rows.h"

namespace tracekit::store {

/// The file is something else. It has not been touched.
class NotAStore : public Error {
 public:
  explicit NotAStore(const std::string& path) : Error(path + ": is not a tracekit store") {}
};

/// A uid that is the same wherever a run with this description is made.
std::string UidFrom(std::string_view description);

struct StagedRun {
  RunRecord record;
  StagedRows rows;
};

/// Which columns of the table `event` are read. Both start with its id.
enum class EventCells : uint8_t { kWithoutArgs, kAll };

class Store {
 public:
  enum class Use : uint8_t {
    kRead,    ///< An older version is left as it is, so that older tools still open it.
    kChange,  ///< An older version is upgraded.
    kCreate,  ///< The same, and a missing file is made.
  };

  /// `on_long_wait` is called when another process keeps the store locked for some seconds.
  Store(const std::string& path, Use use, std::function<void()> on_long_wait = nullptr);

  /// An empty store that goes with this object.
  static Store Scratch();

  /// Another connection, for another thread.
  Store Reopen() const;
  Store ReopenForChanges() const;

  /// Does what Reopen() does, also after this store is closed. It holds no file open.
  using Opener = std::function<Store()>;
  Opener opener() const;

  /// Oldest first. Some may be altered; see RequireUnaltered().
  std::vector<RunRecord> Runs();

  /// Of the run that will have this uid.
  std::vector<RunRecord> PartsOf(const std::string& whole);

  /// `NAME`, `NAME~1`, an id or a uid. Throws if there is no such run. A name means a part of a run
  /// only if nothing else has it.
  RunRecord Find(std::string_view reference);

  std::optional<RunRecord> WithId(int64_t id);

  /// The id of the run with this uid.
  std::optional<int64_t> IdOf(std::string_view uid);

  /// Returns the run's id. A run whose uid is in the store already is not added again, but a part
  /// takes the place of its earlier try, and a whole run that of its parts.
  int64_t Add(const StagedRun& run);

  /// Both return the runs as they were. If any reference is wrong, nothing changes.
  RunRecord Rename(std::string_view reference, std::string_view name);
  std::vector<RunRecord> Delete(std::span<const std::string> references);

  /// Calls `read` while no other process can change the store. Throws if the run was deleted or
  /// is altered. Writers wait meanwhile, so it must not wait for a pipe.
  void WhileLocked(const RunRecord& run, const std::function<void()>& read);

  /// Throws if the run's own row is damaged.
  void RequireUnaltered(const RunRecord& run) const;

  /// A `kill -9` before a write has changed anything leaves a journal with nothing to undo. SQLite
  /// ignores that file, and by itself removes it only at the next write.
  void RemoveUnusedJournal();

  /// False if the store is of a version that had no such table. Call it within a transaction.
  bool HasTable(Part part);

  /// A statement that is compiled once for each connection, and is ready to run.
  SqliteQuery& Prepared(const std::string& sql);

  /// Likewise, for the table `event`.
  TableScan& ScanOfEvents(EventCells cells);

  SqliteDatabase& database() { return database_; }
  const std::string& path() const { return database_.name(); }

  /// The version that the file had when it was opened. It is 0 for an empty file.
  int64_t file_version() const { return file_version_; }

  /// Whether its runs are in a file, and not in a scratch database.
  bool has_file() const { return has_file_; }

 private:
  Store(SqliteDatabase database, std::function<void()> on_long_wait);

  void PrepareForChanges();
  void Erase(const RunRecord& run);
  Placement SourcesAround(const RunRecord& run);
  void UpdateRunChecksum(int64_t id, std::string_view name);
  std::vector<RunRecord> Named(std::string_view name);
  SqliteQuery QueryRuns(std::string_view condition, Row parameters);
  std::vector<RunRecord> Select(std::string_view condition, Row parameters);

  SqliteDatabase database_;
  std::function<void()> on_long_wait_;
  std::map<std::string, SqliteQuery> prepared_;
  std::map<EventCells, TableScan> scans_;
  bool has_version_2_ = false;
  bool has_file_ = true;  ///< An empty file is read through a scratch database too.
  int64_t file_version_ = CurrentVersion();
};

class DamagedRun : public Error {
 public:
  DamagedRun(const Store& store, const RunRecord& run, std::string_view cause);
  /// For rows that do not match their checksum.
  DamagedRun(const Store& store, const RunRecord& run)
      : DamagedRun(store, run, "its rows are not those that were stored") {}
};

}  // namespace tracekit::store
