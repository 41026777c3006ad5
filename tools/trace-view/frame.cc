#include "frame.h"

#include <fmt/format.h>
#include <tsl/robin_set.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/error.h"
#include "base/fingerprint.h"
#include "base/id_map.h"
#include "model/event.h"
#include "output/row_order.h"

namespace tracekit::view {
namespace {

struct HashOfCode {
  std::span<const size_t> hashes;
  size_t operator()(uint32_t code) const { return hashes[code]; }
};

struct SameByCode {
  Row values;
  bool operator()(uint32_t left, uint32_t right) const {
    return SameCell()(values[left], values[right]);
  }
};

}  // namespace

const std::vector<uint32_t>& ColumnData::Ranks() const {
  std::call_once(is_ranked_, [this] { ranks_ = RanksOf(values_); });
  return ranks_;
}

size_t ColumnData::bytes() const {
  return (codes_.size() * sizeof(uint32_t)) + (values_.size() * sizeof(Cell)) + text_bytes_;
}

const std::vector<uint32_t>& ColumnData::FirstCodes() const {
  std::call_once(has_first_codes_, [this] {
    if (!may_repeat_) return;
    // Hashing all values first lets the CPU wait for many of the set's buckets at once.
    std::vector<size_t> hashes(values_.size());
    std::ranges::transform(values_, hashes.begin(), CellHash());
    tsl::robin_set<uint32_t, HashOfCode, SameByCode, std::allocator<uint32_t>, /*StoreHash=*/true>
        firsts(2 * values_.size(), HashOfCode{hashes}, SameByCode{values_});
    first_codes_.reserve(values_.size());
    for (uint32_t code = 0; code < values_.size(); ++code)
      first_codes_.push_back(*firsts.insert(code).first);
  });
  return first_codes_;
}

size_t CellHash::operator()(const Cell& cell) const {
  if (const auto* const real = std::get_if<double>(&cell))
    return IdHash()(std::bit_cast<int64_t>(*real));
  if (const auto* const integer = std::get_if<int64_t>(&cell)) return IdHash()(*integer);
  return FingerprintOf(TextIn(cell)).low;
}

bool SameCell::operator()(const Cell& left, const Cell& right) const {
  const auto* const left_real = std::get_if<double>(&left);
  const auto* const right_real = std::get_if<double>(&right);
  if (left_real == nullptr || right_real == nullptr) return left == right;
  return std::bit_cast<int64_t>(*left_real) == std::bit_cast<int64_t>(*right_real);
}

uint32_t ColumnBuilder::AddValue(const Cell& cell) {
  Cell& value = data_->values_.emplace_back(cell);
  if (auto* const text = std::get_if<std::string_view>(&value)) {
    auto* const copy =
        static_cast<char*>(data_->texts_.allocate(std::max<size_t>(text->size(), 1), 1));
    std::ranges::copy(*text, copy);
    *text = {copy, text->size()};
    data_->text_bytes_ += text->size();
  }
  return static_cast<uint32_t>(data_->values_.size() - 1);
}

void ColumnBuilder::Append(const Cell& cell) {
  constexpr size_t kManyValues = 1 << 17;
  std::vector<uint32_t>& codes = data_->codes_;
  if (IsAbsent(cell)) {
    codes.push_back(0);
  } else if (!codes.empty() && SameCell()(data_->values_[codes.back()], cell)) {
    codes.push_back(codes.back());
  } else if (data_->may_repeat_) {
    codes.push_back(AddValue(cell));
  } else if (const uint32_t* const known = FindIn(codes_, cell)) {
    codes.push_back(*known);
  } else {
    codes.push_back(AddValue(cell));
    codes_.emplace(data_->values_.back(), codes.back());
    data_->may_repeat_ = codes_.size() > kManyValues && codes_.size() > codes.size() / 4;
  }
}

size_t Frame::ColumnNamed(std::string_view name) const {
  if (const std::optional<size_t> column = layout.FindColumn(name)) return *column;
  throw Error(fmt::format("the table '{}' has no column '{}'", layout.name, name));
}

Table Frame::AsTable() const {
  Table table = layout;
  table.rows = [this](const RowVisitor& visit) {
    std::vector<Cell> cells;
    for (const uint32_t row : rows) {
      cells.clear();
      for (const auto& column : columns) cells.push_back((*column)[row]);
      while (!cells.empty() && IsAbsent(cells.back()) &&
             layout.columns[cells.size() - 1].is_optional)
        cells.pop_back();
      visit(cells);
    }
  };
  return table;
}

bool HoldsEvents(const Table& layout) {
  return layout.name == "events" && layout.columns.size() >= kEventColumnCount &&
         layout.columns[kStartColumn].name == "start_ns";
}

FrameBuilder::FrameBuilder(Table layout)
    : layout_(std::move(layout)),
      has_events_(HoldsEvents(layout_)),
      columns_(layout_.columns.size()) {
  layout_.rows = nullptr;
}

void FrameBuilder::Append(Row row) {
  const auto text = [row](EventColumn column) { return std::string(TextIn(CellAt(row, column))); };
  if (has_events_ && IsAbsent(CellAt(row, kSideColumn))) {
    (*track_names_)[{text(kSourceColumn), text(kPidColumn), text(kTidColumn)}] = text(kNameColumn);
    return;
  }
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].Append(CellAt(row, i));
  ++size_;
}

FramePointer FrameBuilder::Finish() {
  Frame frame{.layout = layout_,
              .all_rows = size_,
              .rows = std::vector<uint32_t>(size_),
              .track_names = track_names_};
  std::iota(frame.rows.begin(), frame.rows.end(), 0);
  for (ColumnBuilder& column : columns_) frame.columns.push_back(column.Finish());
  return std::make_shared<const Frame>(std::move(frame));
}

}  // namespace tracekit::view
