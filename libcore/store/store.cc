#include "store/store.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <array>
#include <filesystem>

#include "base/file.h"
#include "base/fingerprint.h"
#include "base/random.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/units.h"
#include "io/application_id.h"
#include "io/sqlite_reader.h"
#include "store/rows.h"
#include "store/shard.h"

namespace tracekit::store {
namespace {

using Access = SqliteDatabase::Access;
using Lock = SqliteTransaction::Kind;

/// The sum of two must fit the upper half of a rowid.
constexpr int64_t kMaxOwnerId = (int64_t{1} << 30) - 1;

void RequireKnownVersion(const std::string& path, int64_t version) {
  if (version >= 0 && version <= CurrentVersion()) return;
  throw Error(
      fmt::format("{}: is a store of version {}, and this tracekit knows only up to {} (use "
                  "the newer trace-store that wrote it, or another store with --db)",
                  path, version, CurrentVersion()));
}

/// Goes by the header, because SQLite may write to a file, or beside it, just by opening it.
SqliteDatabase OpenIfOurs(const std::string& path, Store::Use use) {
  if (path.empty()) throw Error("the store's name is empty (is a shell variable unset?)");
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT) ThrowSystemError(path, "open", errno);
    if (use == Store::Use::kCreate) return {path, path, Access::kCreate};
    throw Error(path + ": there is no store (trace-store add makes one; --db names another)");
  }
  if (!S_ISREG(status.st_mode)) throw NotAStore(path);

  std::string head(SqliteHeader::kBytes, '\0');
  if (File::OpenForReading(path).ReadAt(0, head) > 0) {
    const std::optional<SqliteHeader> header = SqliteHeader::Of(head);
    if (!header) throw NotAStore(path);
    const bool is_blank =
        header->application_id == 0 && header->user_version == 0 && !header->has_tables;
    if (header->application_id != kStoreApplicationId && (!is_blank || HasWriteAheadLog(path)))
      throw NotAStore(path);
    RequireKnownVersion(path, header->user_version);
    if (header->user_version == 0 && header->has_tables)
      throw Damage(path, "the database is corrupt", "it has tables, but its version is 0");
    // A journal will undo a page that was half written.
    if (!IdentityOf(path + "-journal")) RequireWholePages(path, path);
  }
  return {path, path, Access::kReadWrite};  // A reader too may have to undo an interrupted write.
}

/// A scratch database with all the tables, and no runs. `name` is for messages.
SqliteDatabase EmptyStore(const std::string& name) {
  SqliteDatabase database("", name, Access::kCreate);
  database.Execute("PRAGMA cache_size = -65536");
  Migrate(database);
  return database;
}

/// The checksum of a row of Store::QueryRuns(), whose last cell is that checksum as it was stored.
int64_t ChecksumOfRunRow(Row row) {
  Checksum checksum;
  checksum.Add("run", row.first(row.size() - 1));
  return checksum.value();
}

/// A statement that has rows left would keep the file locked.
class ResetAtExit {
 public:
  explicit ResetAtExit(std::map<std::string, SqliteQuery>& statements) : statements_(statements) {}
  ResetAtExit(const ResetAtExit&) = delete;
  ResetAtExit& operator=(const ResetAtExit&) = delete;
  ~ResetAtExit() {
    for (auto& [sql, statement] : statements_) statement.Reset();
  }

 private:
  std::map<std::string, SqliteQuery>& statements_;
};

/// The journal gets a copy of each page that changes, with a few bytes more.
[[noreturn]] void ThrowNoRoomToDelete(const std::string& path) {
  constexpr double kJournalBytesPerByte = 1.01;
  const auto size_bytes = static_cast<double>(std::filesystem::file_size(path));
  throw Error(fmt::format(
      "{}: cannot delete: No space left on device for the journal, which needs up to {} beside the "
      "store (free that much, or move the store to another disk and delete there)",
      path, ReadableBytes(size_bytes * kJournalBytesPerByte)));
}

}  // namespace

std::string UidFrom(std::string_view description) {
  const Fingerprint fingerprint = FingerprintOf(description);
  return fmt::format("{:016x}{:016x}", fingerprint.high, fingerprint.low);
}

Store::Store(SqliteDatabase database, std::function<void()> on_long_wait)
    : database_(std::move(database)), on_long_wait_(std::move(on_long_wait)) {
  database_.OnLongWait(on_long_wait_);
  sqlite3_db_config(database_.handle(), SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(database_.handle(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
}

Store::Store(const std::string& path, Use use, std::function<void()> on_long_wait)
    : Store(OpenIfOurs(path, use), std::move(on_long_wait)) {
  file_version_ = database_.Integer("PRAGMA user_version");
  RequireKnownVersion(path, file_version_);
  if (use != Use::kRead) {
    PrepareForChanges();
  } else if (file_version_ == 0) {
    database_ = EmptyStore(path);
    has_file_ = false;
  }
}

void Store::PrepareForChanges() {
  // Readers are shut out only once a write leaves the cache, so for most runs only at the commit.
  database_.Execute(
      "PRAGMA cache_size = -65536; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = FAST");
  Migrate(database_);
}

Store Store::Scratch() {
  Store store(EmptyStore(ScratchFileName()), nullptr);
  store.has_file_ = false;
  return store;
}

Store Store::ReopenForChanges() const {
  Store other(SqliteDatabase(path(), path(), Access::kReadWrite), on_long_wait_);
  other.PrepareForChanges();
  return other;
}

Store Store::Reopen() const { return opener()(); }

Store::Opener Store::opener() const {
  return [has_file = has_file_, path = path(), on_long_wait = on_long_wait_] {
    Store store(has_file ? SqliteDatabase(path, path, Access::kReadWrite) : EmptyStore(path),
                on_long_wait);
    store.has_file_ = has_file;
    return store;
  };
}

SqliteQuery& Store::Prepared(const std::string& sql) {
  auto found = prepared_.find(sql);
  if (found == prepared_.end()) found = prepared_.emplace(sql, database_.Query(sql)).first;
  found->second.Reset();
  return found->second;
}

TableScan& Store::ScanOfEvents(EventCells cells) {
  if (const auto found = scans_.find(cells); found != scans_.end()) return found->second;
  std::vector<std::string> columns = {"id",       "kind",        "track",
                                      "start_ns", "duration_ns", "correlation"};
  if (cells == EventCells::kAll)
    columns.insert(columns.end(), {"arg_set", "n0", "n1", "n2", "n3", "n4", "n5"});
  return scans_.try_emplace(cells, database_, "event", columns, SqliteQuery::Bytes::kAbsent)
      .first->second;
}

bool Store::HasTable(Part part) {
  // A store never goes back to an older version.
  if (part < Part::kSourceVersion || has_version_2_) return true;
  SqliteQuery& version = Prepared("PRAGMA user_version");
  has_version_2_ = version.Next() && version.Integer(0) >= 2;
  version.Reset();
  return has_version_2_;
}

void Store::RemoveUnusedJournal() {
  // On leaving that mode, SQLite removes the journal unless another process is writing.
  database_.Execute("PRAGMA journal_mode = PERSIST; PRAGMA journal_mode = DELETE");
}

SqliteQuery Store::QueryRuns(std::string_view condition, Row parameters) {
  const std::string_view checksums =
      HasTable(Part::kSourceChecksum)
          ? "run_checksum"
          : "(SELECT NULL AS id, NULL AS of_name, NULL AS of_contents, NULL AS of_run)";
  SqliteQuery query = database_.Query(fmt::format(
      "SELECT id, uid, name, format, created, events, tags, input, is_salvaged, first_source, "
      "sources, checksum, summary_checksum, of_name, of_contents, of_run "
      "FROM run LEFT JOIN {} USING (id) WHERE {} ORDER BY created, id",
      checksums, condition));
  BindRow(query, parameters);
  return query;
}

std::vector<RunRecord> Store::Select(std::string_view condition, Row parameters) {
  SqliteQuery query = QueryRuns(condition, parameters);
  std::vector<RunRecord> runs;
  std::vector<Cell> row;
  while (query.Next()) {
    query.ReadRow(SqliteQuery::Bytes::kAbsent, row);
    const auto text = [&query](int column) { return std::string(query.Text(column)); };
    const auto integer = [&query](int column) { return query.Integer(column).value_or(0); };
    RunRecord& run = runs.emplace_back(
        RunRecord{text(1), text(2), text(3), text(4), integer(5), text(6), text(7), integer(8) != 0,
                  Placement{integer(0), integer(9), integer(10)}, query.Integer(11),
                  query.Integer(12), query.Integer(14)});
    const auto is_in_range = [](int64_t id) { return id >= 0 && id <= kMaxOwnerId; };
    if (!is_in_range(run.id())) throw DamagedRun(*this, run, "its id is out of range");
    const bool has_checksum = run.contents_checksum || !IsAbsent(row.back());
    run.is_altered = !is_in_range(run.placement.first_source) ||
                     !is_in_range(run.placement.sources) ||
                     (has_checksum && IntegerIn(row.back()) != ChecksumOfRunRow(row));
  }
  return runs;
}

/// A run that was added under version 1 has no such checksum, and gets none.
void Store::UpdateRunChecksum(int64_t id, std::string_view name) {
  const auto set = [&](std::string_view column, int64_t value) {
    database_.Execute(
        fmt::format("UPDATE run_checksum SET {} = {} WHERE id = {}", column, value, id));
  };
  set("of_name", ChecksumOf(name));
  SqliteQuery query = QueryRuns("id = ?", std::array{Cell(id)});
  std::vector<Cell> row;
  query.Next();
  query.ReadRow(SqliteQuery::Bytes::kAbsent, row);
  set("of_run", ChecksumOfRunRow(row));
}

void Store::RequireUnaltered(const RunRecord& run) const {
  if (!run.is_altered) return;
  throw DamagedRun(*this, run, "its name, time, tags or another of its fields was altered");
}

std::vector<RunRecord> Store::Runs() { return Select("1", {}); }

std::vector<RunRecord> Store::PartsOf(const std::string& whole) {
  return Select("uid > ?1 || ':' AND uid < ?1 || ';'", std::array{Cell(whole)});
}

std::vector<RunRecord> Store::Named(std::string_view name) {
  // The checksum of the name finds a run whose name is damaged, so that no older run stands in.
  std::vector<RunRecord> runs =
      Select("name = ? OR of_name = ?", std::to_array<Cell>({name, ChecksumOf(name)}));
  if (runs.size() < 2) return runs;
  for (const RunRecord& run : runs) RequireUnaltered(run);
  std::erase_if(runs, [](const RunRecord& run) { return PartId::Of(run.uid).has_value(); });
  if (runs.empty())
    throw Error(
        fmt::format("{}: has only parts of '{}' (merge them with the rest, or name one by its id)",
                    path(), name));
  return runs;
}

RunRecord Store::Find(std::string_view reference) {
  if (std::vector<RunRecord> runs = Named(reference); !runs.empty()) return runs.back();

  const size_t tilde = reference.rfind('~');
  const int64_t back =
      tilde == std::string_view::npos ? -1 : ParseInteger(reference.substr(tilde + 1)).value_or(-1);
  const std::string_view name = back >= 0 ? reference.substr(0, tilde) : reference;
  if (const std::vector<RunRecord> runs = Named(name); back >= 0 && !runs.empty()) {
    if (back < std::ssize(runs)) return *(runs.rbegin() + back);
    throw Error(fmt::format("{}: has only {} named '{}', so there is no '{}'", path(),
                            Counted(std::ssize(runs), "run"), name, reference));
  }
  if (const std::optional<int64_t> id = ParseInteger(reference)) {
    if (const std::optional<RunRecord> run = WithId(*id)) return *run;
  }

  std::vector<std::string> names;
  for (const RunRecord& run : Runs()) {
    if (run.uid == reference) return run;
    names.push_back(run.name);
  }
  const std::optional<std::string> closest = ClosestChoice(name, names);
  throw Error(fmt::format(
      "{}: has no run '{}' ({})", path(), name,
      closest ? fmt::format("did you mean '{}'?", *closest) : "trace-store list shows its runs"));
}

std::optional<RunRecord> Store::WithId(int64_t id) {
  const std::vector<RunRecord> runs = Select("id = ?", std::array{Cell(id)});
  return runs.empty() ? std::nullopt : std::optional(runs.front());
}

std::optional<int64_t> Store::IdOf(std::string_view uid) {
  SqliteQuery& query = Prepared("SELECT id FROM run WHERE uid = ?");
  query.Bind(1, uid);
  const std::optional<int64_t> id = query.Next() ? query.Integer(0) : std::nullopt;
  query.Reset();
  return id;
}

int64_t Store::Add(const StagedRun& run) {
  const RunRecord& record = run.record;
  const std::string uid = record.uid.empty() ? RandomToken() : record.uid;
  SqliteTransaction transaction(database_, Lock::kWrite);
  RequireKnownVersion(path(), database_.Integer("PRAGMA user_version"));
  for (const RunRecord& same : Select("uid = ?", std::array{Cell(uid)})) {
    if (!PartId::Of(uid)) return same.id();
    Erase(same);
  }
  if (const std::optional<PartId> part = PartId::Of(uid)) {
    if (const std::optional<int64_t> whole = IdOf(part->whole)) return *whole;
  }
  for (const RunRecord& part : PartsOf(uid)) Erase(part);

  Placement placement{
      .first_source =
          database_.Integer("SELECT seq FROM sqlite_sequence WHERE name = 'source'") + 1,
      .sources = run.rows.count(Part::kSource)};
  SqliteQuery insert = database_.Query(
      "INSERT INTO run (uid, name, format, created, events, tags, input, is_salvaged, "
      "first_source, sources, checksum, summary_checksum) "
      "VALUES (?, ?, ?, coalesce(?, strftime('%Y-%m-%dT%H:%M:%fZ')), ?, ?, ?, ?, ?, ?, ?, ?)");
  BindRow(insert, std::to_array<Cell>({uid, record.name, record.format,
                                       AbsentIfEmpty(record.created), record.events, record.tags,
                                       record.input, int64_t{record.is_salvaged ? 1 : 0},
                                       placement.first_source, placement.sources,
                                       run.rows.checksum(), run.rows.checksum(Part::kSummary)}));
  insert.Next();
  placement.run = sqlite3_last_insert_rowid(database_.handle());
  database_.Execute(fmt::format("INSERT INTO run_checksum VALUES ({}, 0, {}, 0)", placement.run,
                                run.rows.checksum(kPartsOfContents)));
  UpdateRunChecksum(placement.run, record.name);
  for (const Part part : kParts) InsertRows(database_, part, placement, run.rows.rows(part));
  transaction.Commit();
  return placement.run;
}

RunRecord Store::Rename(std::string_view reference, std::string_view name) {
  SqliteTransaction transaction(database_, Lock::kWrite);
  RunRecord run = Find(reference);
  RequireUnaltered(run);
  SqliteQuery update = database_.Query("UPDATE run SET name = ? WHERE id = ?");
  BindRow(update, std::to_array<Cell>({name, run.id()}));
  update.Next();
  UpdateRunChecksum(run.id(), name);
  transaction.Commit();
  return run;
}

/// An altered row may name another run's sources. But runs and sources are numbered in the same
/// order, so a run's own are among those between its sound neighbours'.
Placement Store::SourcesAround(const RunRecord& run) {
  int64_t begin = 0;
  int64_t end = kMaxOwnerId;
  for (const RunRecord& other : Runs()) {
    if (other.is_altered) continue;
    const Placement& taken = other.placement;
    if (other.id() < run.id()) begin = std::max(begin, taken.first_source + taken.sources);
    if (other.id() > run.id()) end = std::min(end, taken.first_source);
  }
  return {run.id(), begin, end - begin};
}

void Store::Erase(const RunRecord& run) {
  const Placement placement = run.is_altered ? SourcesAround(run) : run.placement;
  database_.Execute(fmt::format(
      "DELETE FROM run WHERE id = {0}; DELETE FROM run_checksum WHERE id = {0}", run.id()));
  for (const Part part : kParts) {
    const IdRange range = RangeOf(part, placement);
    database_.Execute(fmt::format("DELETE FROM {} WHERE id >= {} AND id < {}", TableOf(part),
                                  range.begin, range.end));
  }
}

std::vector<RunRecord> Store::Delete(std::span<const std::string> references) {
  SqliteTransaction transaction(database_, Lock::kWrite);
  std::vector<RunRecord> runs;
  for (const std::string& reference : references) {
    RunRecord run = Find(reference);
    if (std::ranges::find(runs, run.id(), &RunRecord::id) == runs.end())
      runs.push_back(std::move(run));
  }
  try {
    for (const RunRecord& run : runs) Erase(run);
    transaction.Commit();
  } catch (const Error&) {
    if (sqlite3_errcode(database_.handle()) == SQLITE_FULL) ThrowNoRoomToDelete(path());
    throw;
  }
  return runs;
}

void Store::WhileLocked(const RunRecord& run, const std::function<void()>& read) {
  RequireUnaltered(run);
  const SqliteTransaction transaction(database_, Lock::kRead);
  const ResetAtExit reset(prepared_);
  try {
    if (IdOf(run.uid) != run.id()) {
      throw Error(fmt::format("{}: run {} ({}) was deleted while it was being read", path(),
                              run.id(), run.name));
    }
    read();
  } catch (const Damage& damage) {
    throw DamagedRun(*this, run, damage.detail());  // Not even --salvage may pass over it.
  }
}

DamagedRun::DamagedRun(const Store& store, const RunRecord& run, std::string_view cause)
    : Error(fmt::format("{}: run {} ({}) is damaged: {} (delete run {}, and add its files again)",
                        store.path(), run.id(), WithPart(run.name, run.uid), cause, run.id())) {}

}  // namespace tracekit::store
