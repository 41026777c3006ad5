#include "io/sqlite_pages.h"

#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/pipeline.h"
#include "base/text.h"

namespace tracekit {
namespace {

using Batch = TablePages::Batch;
using Layout = TablePages::Layout;
using Byte = unsigned char;

constexpr Byte kInteriorPage = 5;
constexpr Byte kLeafPage = 13;
constexpr size_t kInteriorHeaderBytes = 12;
constexpr size_t kLeafHeaderBytes = 8;

/// What follows a page in memory, so that a number at its very end can be read without a test.
constexpr size_t kPagePaddingBytes = 32;

uint32_t BigEndianAt(const Byte* bytes, size_t count) {
  uint32_t number = 0;
  for (size_t i = 0; i < count; ++i) number = (number << 8U) | bytes[i];
  return number;
}

/// Reads up to nine bytes.
[[gnu::always_inline]] inline uint64_t TakeVarint(const Byte*& next) {
  uint64_t value = 0;
  for (int i = 0; i < 8; ++i) {
    const Byte byte = *next++;
    value = (value << 7U) | (byte & 0x7FU);
    if (byte < 0x80) return value;
  }
  return (value << 8U) | *next++;
}

/// Reads through SQLite's own handle, since closing another would drop its locks.
class PageFile {
 public:
  /// Nothing unless the file alone holds the database as this connection sees it, in UTF-8.
  static std::optional<PageFile> Of(sqlite3* database) {
    PageFile file;
    const char* const path = sqlite3_db_filename(database, "main");
    if (path == nullptr || *path == '\0' ||
        sqlite3_txn_state(database, "main") != SQLITE_TXN_READ ||
        sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER,
                             static_cast<void*>(&file.handle_)) != SQLITE_OK)
      return std::nullopt;

    std::array<Byte, 100> header{};
    if (!file.ReadAt(0, header)) return std::nullopt;
    const uint32_t stated_bytes = BigEndianAt(&header[16], 2);
    file.page_bytes_ = stated_bytes == 1 ? 65536 : stated_bytes;
    const bool has_no_log = header[18] == 1 && header[19] == 1;
    const bool uses_whole_pages = header[20] == 0 && file.page_bytes_ >= 512;
    const bool is_utf8 = BigEndianAt(&header[56], 4) == 1;
    return has_no_log && uses_whole_pages && is_utf8 ? std::optional(file) : std::nullopt;
  }

  size_t page_bytes() const { return page_bytes_; }

  /// Pages count from 1, and the first never belongs to a table.
  bool Read(int64_t page, Byte* into) const {
    return page > 1 && page <= UINT32_MAX &&
           ReadAt((page - 1) * static_cast<int64_t>(page_bytes_), {into, page_bytes_});
  }

 private:
  bool ReadAt(int64_t offset, std::span<Byte> into) const {
    return handle_->pMethods->xRead(handle_, into.data(), static_cast<int>(into.size()), offset) ==
           SQLITE_OK;
  }

  sqlite3_file* handle_ = nullptr;
  size_t page_bytes_ = 0;
};

/// The cells of a page, which are its rows or its children.
class PageCells {
 public:
  PageCells(std::span<const Byte> page, size_t header_bytes)
      : page_(page), header_bytes_(header_bytes), count_(BigEndianAt(&page[3], 2)) {
    if (end_of_offsets() > page.size()) count_ = 0;
  }

  /// 0 also for a damaged page.
  size_t size() const { return count_; }

  /// Null for a damaged one.
  const Byte* operator[](size_t i) const {
    const size_t offset = BigEndianAt(&page_[header_bytes_ + (2 * i)], 2);
    return offset >= end_of_offsets() && offset < page_.size() ? &page_[offset] : nullptr;
  }

 private:
  size_t end_of_offsets() const { return header_bytes_ + (2 * count_); }

  std::span<const Byte> page_;
  size_t header_bytes_;
  size_t count_;
};

/// Walks a table's tree from left to right.
class LeafFinder {
 public:
  LeafFinder(PageFile file, int64_t root, RowidRange range)
      : file_(file), range_(range), pending_{{root, 0}} {}

  /// False if there is nothing left.
  bool Fill(Batch& batch) {
    constexpr size_t kBatchBytes = size_t{64} << 10;
    if (pending_.empty()) return false;
    batch.page_count = 0;
    batch.has_given_up = false;
    for (size_t used = 0; used < kBatchBytes && !pending_.empty();) {
      const Pending next = pending_.back();
      pending_.pop_back();
      batch.pages.resize(
          std::max(batch.pages.size(), used + file_.page_bytes() + kPagePaddingBytes));
      const std::span<Byte> page(&batch.pages[used], file_.page_bytes());
      const bool is_read = file_.Read(next.page, page.data());
      if (is_read && page[0] == kLeafPage) {
        ++batch.page_count;
        used += page.size();
      } else if (!is_read || page[0] != kInteriorPage || !AddChildren(page, next.depth + 1)) {
        batch.has_given_up = true;
        pending_.clear();
      }
    }
    return true;
  }

 private:
  struct Pending {
    int64_t page;
    int depth;
  };

  /// Each cell has a child, and the highest rowid under it. The last child is in the header.
  bool AddChildren(std::span<const Byte> page, int depth) {
    constexpr int kDeepestTree = 20;
    const PageCells cells(page, kInteriorHeaderBytes);
    if (cells.size() == 0 || depth > kDeepestTree) return false;
    const size_t first_new = pending_.size();
    bool has_reached_last = false;
    for (size_t i = 0; i < cells.size() && !has_reached_last; ++i) {
      const Byte* const cell = cells[i];
      if (cell == nullptr) return false;
      const Byte* key = cell + 4;
      const auto highest = static_cast<int64_t>(TakeVarint(key));
      if (highest >= range_.first) pending_.push_back({BigEndianAt(cell, 4), depth});
      has_reached_last = highest >= range_.last;
    }
    if (!has_reached_last) pending_.push_back({BigEndianAt(&page[8], 4), depth});
    std::ranges::reverse(std::span(pending_).subspan(first_new));
    return pending_.size() > first_new;
  }

  PageFile file_;
  RowidRange range_;
  std::vector<Pending> pending_;  ///< The next is at the back.
};

class LeafDecoder {
 public:
  LeafDecoder(const Layout& layout, RowidRange range, size_t page_bytes, Batch& batch)
      : layout_(layout),
        range_(range),
        page_bytes_(page_bytes),
        batch_(batch),
        values_(layout.stored_columns) {}

  void Decode() {
    batch_.rows = 0;
    batch_.rowids.reset();
    for (size_t i = 0; i < batch_.page_count; ++i) {
      if (DecodePage({&batch_.pages[i * page_bytes_], page_bytes_})) continue;
      batch_.has_given_up = true;
      return;
    }
  }

 private:
  /// A record's header has a type for each column, which also gives the value's length.
  enum Type : uint8_t { kNull, kReal = 7, kZero, kOne, kFirstBlob = 12 };

  struct Value {
    uint64_t type;
    const Byte* bytes;
  };

  static uint64_t LengthOf(uint64_t type) {
    static constexpr std::array<Byte, kFirstBlob> kLengths = {0, 1, 2, 3, 4, 6, 8, 8};
    return type < kFirstBlob ? kLengths[type] : (type - kFirstBlob) / 2;
  }

  bool DecodePage(std::span<const Byte> page) {
    // A longer record goes on in other pages.
    const size_t longest_record = page.size() - 35;
    const PageCells cells(page, kLeafHeaderBytes);
    batch_.cells.resize(
        std::max(batch_.cells.size(), (batch_.rows + cells.size()) * layout_.width));
    for (size_t i = 0; i < cells.size(); ++i) {
      const Byte* next = cells[i];
      if (next == nullptr) return false;
      const uint64_t length = TakeVarint(next);
      const auto rowid = static_cast<int64_t>(TakeVarint(next));
      // Rowids that only rise also rule out a tree that runs in a circle.
      if (batch_.rowids && rowid <= batch_.rowids->last) return false;
      batch_.rowids = {batch_.rowids ? batch_.rowids->first : rowid, rowid};
      if (rowid < range_.first || rowid > range_.last) continue;

      const auto offset = static_cast<size_t>(next - page.data());
      if (length > longest_record || offset + length > page.size()) return false;
      if (!FindValues(next, length) || !AddRow(rowid)) return false;
    }
    return cells.size() > 0;
  }

  bool FindValues(const Byte* record, uint64_t length) {
    const Byte* next = record;
    const uint64_t header_bytes = TakeVarint(next);
    if (header_bytes > length) return false;
    const Byte* const header_end = record + header_bytes;
    uint64_t offset = header_bytes;
    for (Value& value : values_) {
      if (next >= header_end) return false;  // The column was added later, and has a default.
      value = {*next < 0x80 ? *next++ : TakeVarint(next), record + offset};
      offset += LengthOf(value.type);
      if (offset > length) return false;
    }
    return next < header_end || (next == header_end && offset == length);
  }

  static uint64_t EightBytesAt(const Byte* bytes) {
    static_assert(std::endian::native == std::endian::little);
    uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return __builtin_bswap64(word);
  }

  bool AddRow(int64_t rowid) {
    Cell* const row = &batch_.cells[batch_.rows * layout_.width];
    for (const size_t cell : layout_.rowid_cells) row[cell].emplace<int64_t>(rowid);
    for (const auto& [cell, column] : layout_.cells_and_columns) {
      const auto [type, bytes] = values_[column];
      if (type > kNull && type < kReal) {
        row[cell].emplace<int64_t>(static_cast<int64_t>(EightBytesAt(bytes)) >>
                                   (64 - (8 * LengthOf(type))));
      } else if (type == kNull) {
        row[cell].emplace<std::monostate>();
      } else if (type == kZero || type == kOne) {
        row[cell].emplace<int64_t>(type == kOne ? 1 : 0);
      } else if (type > kFirstBlob && type % 2 == 1) {
        row[cell].emplace<std::string_view>(reinterpret_cast<const char*>(bytes), LengthOf(type));
      } else {
        return false;  // None of our readers has real numbers or bytes in a long table.
      }
    }
    ++batch_.rows;
    return true;
  }

  const Layout& layout_;
  RowidRange range_;
  size_t page_bytes_;
  Batch& batch_;
  std::vector<Value> values_;
};

struct StoredColumn {
  std::string name;  ///< In lower case.
  bool is_rowid;
  bool is_real;  ///< SQLite stores its whole numbers as integers, and converts them on reading.
};

/// Nothing if the table has generated columns, which a record may lack.
std::optional<std::vector<StoredColumn>> ColumnsOf(SqliteDatabase& database,
                                                   const std::string& table) {
  // A primary key that has no index is the rowid under another name.
  bool has_index_for_key = false;
  SqliteQuery indexes = database.Query("PRAGMA main.index_list(" + table + ")");
  while (indexes.Next()) has_index_for_key |= indexes.Text(3) == "pk";

  enum : uint8_t { kName = 1, kType, kIsKey = 5, kIsHidden };
  std::vector<StoredColumn> columns;
  SqliteQuery info = database.Query("PRAGMA main.table_xinfo(" + table + ")");
  while (info.Next()) {
    if (info.Integer(kIsHidden) != 0) return std::nullopt;
    const std::string type = ToLower(info.Text(kType));
    const auto has = [&type](const char* part) { return type.find(part) != std::string::npos; };
    columns.push_back({ToLower(info.Text(kName)), info.Integer(kIsKey) != 0 && !has_index_for_key,
                       has("real") || has("floa") || has("doub")});
  }
  return columns;
}

std::optional<Layout> LayoutOf(const std::vector<StoredColumn>& stored,
                               std::span<const std::string> wanted) {
  if (std::ranges::count(stored, "rowid", &StoredColumn::name) > 0) return std::nullopt;
  Layout layout{.width = wanted.size()};
  for (size_t cell = 0; cell < wanted.size(); ++cell) {
    if (wanted[cell] == "NULL") continue;
    const auto found = std::ranges::find(stored, ToLower(wanted[cell]), &StoredColumn::name);
    if (found == stored.end() ? wanted[cell] == "rowid" : found->is_rowid) {
      layout.rowid_cells.push_back(cell);
      continue;
    }
    if (found == stored.end() || found->is_real) return std::nullopt;
    const auto column = static_cast<size_t>(found - stored.begin());
    layout.cells_and_columns.emplace_back(cell, column);
    layout.stored_columns = std::max(layout.stored_columns, column + 1);
  }
  return layout;
}

struct GivenUp : std::exception {};

}  // namespace

TablePages::TablePages(SqliteDatabase& database, const std::string& table,
                       std::span<const std::string> columns)
    : table_(table),
      root_(database.Query(
          "SELECT rootpage FROM main.sqlite_master WHERE type = 'table' AND name = ?")) {
  if (const auto stored = ColumnsOf(database, table)) layout_ = LayoutOf(*stored, columns);
}

bool TablePages::Read(RowidRange range, size_t threads, const RowVisitor& visit, int64_t& visited) {
  if (!layout_) return false;
  // While this statement has a row, SQLite holds the lock that keeps writers out.
  const ResetOnExit unlock(root_);
  root_.Bind(1, table_);
  if (!root_.Next()) return false;
  const std::optional<PageFile> file = PageFile::Of(sqlite3_db_handle(root_.handle()));
  if (!file) return false;

  LeafFinder leaves(*file, root_.Integer(0).value_or(0), range);
  const auto decode = [&layout = *layout_, range, page_bytes = file->page_bytes()](Batch& batch) {
    LeafDecoder(layout, range, page_bytes, batch).Decode();
  };
  std::optional<int64_t> last_rowid;
  const auto use = [&, width = layout_->width](const Batch& batch) {
    if (batch.rowids) {
      if (batch.rowids->first <= last_rowid) throw GivenUp();
      last_rowid = batch.rowids->last;
    }
    for (size_t row = 0; row < batch.rows; ++row) visit({&batch.cells[row * width], width});
    visited += static_cast<int64_t>(batch.rows);
    if (batch.has_given_up) throw GivenUp();
  };
  try {
    RunPipeline(
        threads, batches_, [&leaves](Batch& batch) { return leaves.Fill(batch); }, decode, use);
  } catch (const GivenUp&) {
    return false;
  }
  return true;
}

}  // namespace tracekit
