/// Reads the rows of a run's sources on any number of threads, and checks them as it goes.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "store/store.h"

namespace tracekit::store {

/// What the readers of one run share. A new connection costs more than reading a small source, so
/// each is used again.
class RunReader {
 public:
  RunReader(const Store& store, RunRecord run)
      : open_(store.opener()), store_path_(store.path()), run_(std::move(run)) {}

  const RunRecord& run() const { return run_; }
  const std::string& store_path() const { return store_path_; }

  /// A connection that is not in use.
  Store Connect();

 private:
  friend class SourceReader;

  void Keep(Store store);
  void RequireIntactOnce();

  Store::Opener open_;
  std::string store_path_;
  RunRecord run_;
  std::mutex idle_mutex_;
  std::vector<Store> idle_;
  std::mutex intact_mutex_;
  bool is_intact_ = false;
};

/// One source, on one thread. Its functions throw DamagedRun.
class SourceReader {
 public:
  SourceReader(RunReader& run, int64_t position)
      : run_(run), position_(position), store_(run.Connect()) {}
  SourceReader(const SourceReader&) = delete;
  SourceReader& operator=(const SourceReader&) = delete;
  ~SourceReader();

  /// See Store::WhileLocked(). Rows may be read only within `read`. A source that was added under
  /// version 1 has no checksums, so its whole run is checked first.
  void WhileLocked(const std::function<void()>& read);

  /// The rows of one of kPartsCheckedWhole. They are known to be sound only when this returns.
  void Select(Part part, const RowVisitor& visit);

  /// Copies all its rows, which get the ids of the position that `rows` are for. The checksums of
  /// kPartsCheckedWhole depend on those ids, and are left to StagedRows::FinishSource(). This
  /// checks nothing, so call RequireIntact() first.
  void CopyTo(StagedRows& rows);

  /// Throws unless the subject's block of that number, from 0, was stored with this checksum.
  void RequireBlock(std::string_view subject, int64_t block, int64_t checksum) const;

  /// Throws if the subject was stored with more blocks than `count`.
  void RequireNoMoreBlocks(std::string_view subject, int64_t count) const;

  void Require(bool is_sound) const {
    if (!is_sound) throw DamagedRun(store_, run_.run());
  }

  SqliteQuery& Prepared(const std::string& sql) { return store_.Prepared(sql); }
  TableScan& ScanOfEvents(EventCells cells) { return store_.ScanOfEvents(cells); }
  IdRange IdsOf(Part part) const { return RangeOf(part, run_.run().placement.OfSource(position_)); }

 private:
  void LoadChecksums();
  std::span<const int64_t> ChecksumsOf(std::string_view subject) const;

  RunReader& run_;
  int64_t position_;
  Store store_;
  std::map<std::string, std::vector<int64_t>, std::less<>> checksums_;  ///< By subject and block.
};

}  // namespace tracekit::store
