#include "output/column_layout.h"

#include <algorithm>

namespace tracekit {
namespace {

using Fate = ColumnLayout::Fate;

/// Text cut shorter than this says too little, so a column is left out instead.
constexpr size_t kLeastTextWidth = 32;
constexpr size_t kLeastNarrowTextWidth = 26;
constexpr size_t kWideTerminal = 100;
constexpr size_t kLeastWidth = 8;
constexpr size_t kMaxHeaderLines = 3;

size_t TotalWidth(const std::vector<ColumnLayout>& columns) {
  size_t total = 0;
  for (const ColumnLayout& layout : columns) {
    if (layout.fate == Fate::kShown) total += layout.full_width() + kColumnGap;
  }
  return total - std::min(total, kColumnGap);
}

/// Of `delta_percent` and of `stepTime`. A word keeps the underscore before it, and a single
/// letter, as in `p_value`, is no word of its own.
std::vector<std::string> WordsOf(std::string_view name) {
  std::vector<std::string> words(1);
  char last = '\0';
  for (const char c : name) {
    const bool starts_word = c == '_' || (last >= 'a' && last <= 'z' && c >= 'A' && c <= 'Z');
    if (starts_word && words.back().size() > 1) words.emplace_back();
    words.back() += c;
    last = c;
  }
  return words;
}

bool HeaderFits(const ColumnLayout& layout) {
  const std::vector<std::string> lines = layout.HeaderLines();
  return lines.size() <= kMaxHeaderLines &&
         std::ranges::all_of(lines, [&](const auto& line) { return line.size() <= layout.width; });
}

/// The columns with their widest text cut until they fit, but not below `least`.
std::vector<ColumnLayout> Narrowed(std::vector<ColumnLayout> columns, size_t width, size_t least) {
  // A row's name matters most, so it counts as narrower than it is and is cut last.
  const size_t name_bonus = least == kLeastTextWidth ? width / 8 : 0;
  const auto cuttable = [name_bonus](const ColumnLayout& layout) -> size_t {
    if (layout.fate != Fate::kShown || !IsTextual(layout.column.unit)) return 0;
    return layout.width -
           (layout.column.unit == Unit::kSymbol ? std::min(layout.width, name_bonus) : 0);
  };
  for (ColumnLayout& layout : columns) {
    if (cuttable(layout) > width) layout.width = std::max(width, least);
  }
  for (size_t total = TotalWidth(columns); total > width; --total) {
    ColumnLayout& widest = *std::ranges::max_element(columns, {}, cuttable);
    if (cuttable(widest) <= least) break;
    --widest.width;
  }
  return columns;
}

}  // namespace

std::vector<std::string> ColumnLayout::HeaderLines() const {
  std::vector<std::string> lines(1);
  for (const std::string& word : WordsOf(heading)) {
    if (lines.back().empty() || lines.back().size() + word.size() <= width) {
      lines.back() += word;
    } else {
      lines.push_back(word.substr(word.starts_with('_') ? 1 : 0));
    }
  }
  return lines;
}

void FitColumns(std::vector<ColumnLayout>& columns, std::optional<size_t> width) {
  std::vector<ColumnLayout> roomy = columns;
  for (ColumnLayout& layout : roomy) layout.width = std::max(layout.width, layout.heading.size());
  if (!width || TotalWidth(roomy) <= *width) {
    columns = roomy;
    return;
  }

  for (ColumnLayout& layout : columns) {
    while (!HeaderFits(layout)) ++layout.width;
  }
  const auto is_shown = [](const ColumnLayout& layout) { return layout.fate == Fate::kShown; };
  for (ColumnLayout& layout : columns) {
    const bool can_go = layout.is_constant && !layout.is_name && is_shown(layout) &&
                        std::ranges::count_if(columns, is_shown) > 1;
    if (can_go && TotalWidth(columns) > *width) layout.fate = Fate::kConstant;
  }

  const size_t least_text = *width >= kWideTerminal ? kLeastTextWidth : kLeastNarrowTextWidth;
  const auto fits = [&] { return TotalWidth(Narrowed(columns, *width, least_text)) <= *width; };
  for (ColumnLayout& layout : columns) {
    if (layout.column.is_minor && is_shown(layout) && !fits()) layout.fate = Fate::kLeftOut;
  }

  // No terminal holds more columns than this, and the search below is quadratic in them.
  for (size_t i = *width; i < columns.size(); ++i) columns[i].fate = Fate::kLeftOut;
  for (auto last = columns.rbegin(); last != columns.rend(); ++last) {
    if (!is_shown(*last) || last->is_name) continue;
    if (fits()) break;
    if (std::ranges::count_if(columns, is_shown) > 1) last->fate = Fate::kLeftOut;
  }
  columns = Narrowed(columns, *width, kLeastWidth);
}

}  // namespace tracekit
