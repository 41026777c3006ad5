#include "store/run_reader.h"

#include <unistd.h>

#include <algorithm>

#include "store/integrity.h"
#include "store/rows.h"
#include "store/shard.h"

namespace tracekit::store {

Store RunReader::Connect() {
  const std::scoped_lock lock(idle_mutex_);
  if (idle_.empty()) return open_();
  Store store = std::move(idle_.back());
  idle_.pop_back();
  return store;
}

void RunReader::Keep(Store store) {
  // A merge reads all parts of a run in turn, and they may be more than a process can keep open.
  constexpr int64_t kFilesToAllowForAPart = 8;
  const std::optional<PartId> part = PartId::Of(run_.uid);
  if (part && part->shard.count > sysconf(_SC_OPEN_MAX) / kFilesToAllowForAPart) return;
  const std::scoped_lock lock(idle_mutex_);
  if (!part || idle_.empty()) idle_.push_back(std::move(store));
}

void RunReader::RequireIntactOnce() {
  const std::scoped_lock lock(intact_mutex_);
  if (is_intact_) return;
  Store store = open_();
  RequireIntact(store, run_);
  is_intact_ = true;
}

void SourceReader::WhileLocked(const std::function<void()>& read) {
  store_.WhileLocked(run_.run(), [&] {
    if (checksums_.empty()) LoadChecksums();
    read();
  });
}

void SourceReader::LoadChecksums() {
  const auto add = [this](Row row) {
    checksums_[std::string(TextIn(CellAt(row, 1)))].push_back(
        IntegerIn(CellAt(row, 2)).value_or(0));
  };
  SelectRows(store_, Part::kSourceChecksum, run_.run().placement, add, position_);
  if (checksums_.empty()) run_.RequireIntactOnce();
}

SourceReader::~SourceReader() { run_.Keep(std::move(store_)); }

std::span<const int64_t> SourceReader::ChecksumsOf(std::string_view subject) const {
  const auto found = checksums_.find(subject);
  if (found == checksums_.end()) return {};
  return found->second;
}

void SourceReader::Select(Part part, const RowVisitor& visit) {
  const bool has_no_rows = !checksums_.empty() && ChecksumsOf(TableOf(part)).empty();
  if (has_no_rows) return;
  Checksum checksum;
  const auto take = [&](Row row) {
    checksum.Add(part, row);
    visit(row);
  };
  SelectRows(store_, part, run_.run().placement, take, position_);
  RequireBlock(TableOf(part), 0, checksum.value());
}

void SourceReader::CopyTo(StagedRows& rows) {
  const auto is_of_whole_table = [](Row checksum) {
    return std::ranges::count(kPartsCheckedWhole, TextIn(CellAt(checksum, 1)), TableOf) > 0;
  };
  std::vector<Cell> cells;
  WhileLocked([&] {
    for (const Part part : kParts) {
      if (part <= Part::kSource || part == Part::kSourceVersion) continue;  // See StageContents().
      const auto copy = [&](Row row) {
        if (part == Part::kSourceChecksum && is_of_whole_table(row)) return;
        cells.assign(row.begin(), row.end());
        rows.Add(part, cells);
      };
      SelectRows(store_, part, run_.run().placement, copy, position_);
    }
  });
}

void SourceReader::RequireBlock(std::string_view subject, int64_t block, int64_t checksum) const {
  if (checksums_.empty()) return;
  const std::span<const int64_t> stored = ChecksumsOf(subject);
  Require(block < std::ssize(stored) && stored[static_cast<size_t>(block)] == checksum);
}

void SourceReader::RequireNoMoreBlocks(std::string_view subject, int64_t count) const {
  Require(std::ssize(ChecksumsOf(subject)) <= count);
}

}  // namespace tracekit::store
