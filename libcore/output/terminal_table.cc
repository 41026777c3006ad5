// The format `table`: the summary, then one table aligned to the terminal.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "model/row_buffer.h"
#include "output/column_layout.h"
#include "output/headings.h"
#include "output/readable.h"
#include "output/writer.h"

namespace tracekit {
namespace {

using Fate = ColumnLayout::Fate;

constexpr std::string_view kBold = "1";
constexpr std::string_view kDim = "2";
constexpr std::string_view kCyan = "36";
constexpr int64_t kMaxIndentLevels = 8;
constexpr int64_t kRowsPerSection = 10;

struct Section {
  std::string name;
  int64_t rows = 0;
};

std::string Bar(double share) {
  constexpr auto kEighths =
      std::to_array<std::string_view>({"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"});
  const auto eighths =
      static_cast<size_t>(std::lround(std::clamp(share, 0.0, 1.0) * kBarWidth * 8));
  std::string bar;
  for (size_t i = 0; i < eighths / 8; ++i) bar += "█";
  return bar.append(kEighths[eighths % 8]);
}

std::string Padded(std::string_view text, size_t width, bool aligns_right) {
  const std::string cut = Ellipsize(text, width);
  const std::string spaces(width - std::min(width, DisplayWidth(cut)), ' ');
  return aligns_right ? spaces + cut : cut + spaces;
}

class TerminalTable {
 public:
  TerminalTable(const Table& table, const WriteOptions& options, TextOutput& out)
      : table_(table),
        options_(options),
        out_(out),
        depth_column_(table.FindColumn(table.depth_column)),
        leaf_column_(table.FindColumn(table.leaf_column)),
        section_column_(table.FindColumn(table.section_column)) {}

  void WriteSummary(const Report& report) {
    if (!report.headline.empty()) {
      WriteLine(Printable(report.headline), kBold);
      for (const std::string& line : report.details) WriteDetail(Printable(line));
      if (options_.is_terminal) WriteSparkline(report.sparkline);
      if (!has_blocks()) WriteLine("");
    }
    if (report.is_told_in_words()) return;
    size_t key_width = 0;
    for (const SummaryValue& entry : report.summary)
      key_width = std::max(key_width, entry.key().size());
    for (const SummaryValue& entry : report.summary) {
      if (IsAbsent(entry.value())) continue;
      WriteLine(Styled(Padded(entry.key(), key_width + kColumnGap, false), kDim) +
                ReadableText(entry.value(), entry.unit()));
    }
    if (!report.summary.empty()) WriteLine("");
  }

  void WriteTable() {
    if (has_blocks()) {
      table_.rows([this](Row row) { WriteBlock(row); });
      return;
    }
    ReadRows();
    Measure();
    FitColumns(columns_, options_.width);
    WriteHeader();
    rows_.ForEach([this](Row row) { WriteRow(row); });
    WriteFootnotes();
  }

 private:
  std::string Styled(const std::string& text, std::string_view style) const {
    if (!options_.has_colour || style.empty() || text.empty()) return text;
    return fmt::format("\x1b[{}m{}\x1b[0m", style, text);
  }

  void WriteLine(std::string line, std::string_view style = "") {
    line.erase(line.find_last_not_of(' ') + 1);
    out_.text().append(Styled(line, style)) += '\n';
    out_.FlushIfFull();
  }

  bool has_blocks() const { return std::ranges::any_of(table_.columns, &Column::is_paragraph); }
  size_t block_width() const {
    return std::clamp<size_t>(options_.width.value_or(SIZE_MAX), 20, 100);
  }

  /// Above blocks, an item of a list is cut to their width, and a sentence is wrapped.
  void WriteDetail(const std::string& text) {
    if (!has_blocks()) return WriteLine("  " + text);
    if (text.starts_with(' ')) return WriteLine(Ellipsize("  " + text, block_width()));
    for (const std::string& line : WrappedLines(text, block_width() - 2)) WriteLine("  " + line);
  }

  /// The short cells make a heading. A command stays on one line, so that it can be copied.
  void WriteBlock(Row row) {
    constexpr std::string_view kIndent = "   ";
    constexpr size_t kWidthOfFigures = 35;
    const size_t width = block_width();
    std::string heading = fmt::format("{}.", ++row_count_);
    std::vector<std::pair<std::string, std::string_view>> lines;
    for (size_t i = 0; i < table_.columns.size(); ++i) {
      const Column& column = table_.columns[i];
      const std::string text = ReadableText(CellAt(row, i), column.unit);
      if (text.empty() || column.is_minor) continue;
      if (!column.is_paragraph) {
        heading += (i == 0 ? " " : "  ") +
                   Ellipsize(text, std::max(width, 2 * kWidthOfFigures) - kWidthOfFigures);
      } else if (column.unit == Unit::kPath) {
        lines.emplace_back(text, kDim);
      } else {
        for (std::string& line : WrappedLines(text, width - kIndent.size()))
          lines.emplace_back(std::move(line), "");
      }
    }
    if (row_count_ == 1) WriteLine("");
    WriteLine(heading, kBold);
    for (const auto& [line, style] : lines) WriteLine(std::string(kIndent) + line, style);
  }

  /// A bar is the highest of its values, so the peak always shows.
  void WriteSparkline(std::span<const double> values) {
    constexpr std::string_view kTitle = "  over time: ";
    constexpr size_t kMaxWidth = 100;
    const size_t width = std::min(options_.width.value_or(kMaxWidth), kMaxWidth);
    if (values.empty() || width <= kTitle.size()) return;
    const double most = std::max(std::ranges::max(values), 1.0);
    std::vector<double> heights(std::min(values.size(), width - kTitle.size()));
    for (size_t i = 0; i < values.size(); ++i) {
      double& height = heights[i * heights.size() / values.size()];
      height = std::max(height, values[i] / most);
    }
    WriteLine(std::string(kTitle) + Styled(Sparkline(heights), kCyan));
  }

  std::optional<int64_t> TimeStampAt(Row row, size_t i) const {
    return IsTimeStamp(columns_[i].column) ? IntegerIn(CellAt(row, i)) : std::nullopt;
  }

  std::string TextAt(Row row, size_t i) const {
    const std::optional<int64_t> stamp_ns = TimeStampAt(row, i);
    if (stamp_ns && origin_ns_) {
      const long double after_ns =
          static_cast<long double>(*stamp_ns) - static_cast<long double>(*origin_ns_);
      return fmt::format("{:.3f} ms", static_cast<double>(after_ns / 1e6L));
    }
    const bool shows_leaf = columns_[i].is_name && depth_column_ && leaf_column_;
    std::string text =
        ReadableText(CellAt(row, shows_leaf ? *leaf_column_ : i), columns_[i].column.unit);
    const Cell depth = columns_[i].is_name && depth_column_ ? CellAt(row, *depth_column_) : Cell();
    if (const auto* const level = std::get_if<int64_t>(&depth)) {
      text.insert(0, static_cast<size_t>(2 * std::clamp<int64_t>(*level - 1, 0, kMaxIndentLevels)),
                  ' ');
    }
    return text;
  }

  bool IsPastSectionStart(Row row) {
    if ((!section_column_ && !table_.is_ranked) || options_.has_row_limit) return false;
    const std::string name =
        section_column_ ? ReadableText(CellAt(row, *section_column_), Unit::kText) : table_.name;
    if (sections_.empty() || sections_.back().name != name) sections_.push_back({name});
    return ++sections_.back().rows > kRowsPerSection;
  }

  void ReadRows() {
    const std::vector<std::string> headings = HeadingsOf(table_.columns);
    for (const Column& column : std::span(table_.columns).first(table_.width_for_people())) {
      columns_.push_back({.column = column,
                          .heading = headings[columns_.size()],
                          .is_name = column.name == table_.name_column,
                          .fate = column.is_for_scripts ? Fate::kHidden : Fate::kShown});
    }
    table_.rows([this](Row row) {
      if (IsPastSectionStart(row)) return;
      rows_.Append(row);
      for (size_t i = 0; i < columns_.size(); ++i) {
        if (const std::optional<int64_t> stamp_ns = TimeStampAt(row, i))
          origin_ns_ = std::min(*stamp_ns, origin_ns_.value_or(*stamp_ns));
      }
    });
  }

  void Measure() {
    rows_.ForEach([this](Row row) {
      for (size_t i = 0; i < columns_.size(); ++i) {
        ColumnLayout& layout = columns_[i];
        const std::string text = TextAt(row, i);
        if (row_count_ == 0) layout.first_text = text;
        layout.is_constant &= text == layout.first_text;
        layout.width = std::max(layout.width, DisplayWidth(text));
        const double number = NumberIn(CellAt(row, i)).value_or(0);
        if (std::isfinite(number)) layout.largest = std::max(layout.largest, number);
      }
      ++row_count_;
    });
    while (columns_.size() > rows_.width() && columns_.back().column.is_optional)
      columns_.pop_back();
    for (ColumnLayout& layout : columns_) {
      layout.is_constant &= row_count_ > 1;
      layout.column.has_bar &= layout.largest > 0 && row_count_ > 1;
    }
  }

  void AppendCell(std::string& line, const ColumnLayout& layout, std::string_view text,
                  double number) const {
    if (layout.fate != Fate::kShown) return;
    const Unit unit = layout.column.unit;
    line += Padded(unit == Unit::kPath ? EllipsizeStart(text, layout.width) : std::string(text),
                   layout.width, !IsTextual(unit));
    if (layout.column.has_bar) {
      const std::string bar = Bar(std::isfinite(number) ? number / layout.largest : 0);
      line.append(" ").append(Styled(bar, kCyan)).append(kBarWidth - DisplayWidth(bar), ' ');
    }
    line.append(kColumnGap, ' ');
  }

  void WriteHeader() {
    size_t height = 0;
    for (const ColumnLayout& layout : columns_) {
      if (layout.fate == Fate::kShown) height = std::max(height, layout.HeaderLines().size());
    }
    for (size_t from_bottom = height; from_bottom > 0; --from_bottom) {
      std::string line;
      for (const ColumnLayout& layout : columns_) {
        const std::vector<std::string> lines = layout.HeaderLines();
        AppendCell(line, layout,
                   from_bottom <= lines.size() ? lines[lines.size() - from_bottom] : "", 0);
      }
      WriteLine(line, kBold);
    }
  }

  void WriteRow(Row row) {
    std::string line;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].fate != Fate::kShown) continue;
      AppendCell(line, columns_[i], TextAt(row, i), NumberIn(CellAt(row, i)).value_or(0));
    }
    WriteLine(line);
  }

  /// Breaks between items, so that it too fits the terminal.
  void WriteFootnote(std::string line, const std::vector<std::string>& items) {
    if (items.empty()) return;
    if (!std::exchange(has_footnotes_, true)) WriteLine("");
    const size_t width = options_.width.value_or(SIZE_MAX);
    for (size_t i = 0; i < items.size(); ++i) {
      const std::string item = " " + items[i] + (i + 1 < items.size() ? "," : "");
      if (DisplayWidth(line + item) > width)
        WriteLine(Ellipsize(std::exchange(line, " "), width), kDim);
      line += item;
    }
    WriteLine(Ellipsize(line, width), kDim);
  }

  void WriteFootnotes() {
    std::vector<std::string> constants;
    std::vector<std::string> left_out;
    std::vector<std::string> origins;
    for (const ColumnLayout& layout : columns_) {
      const std::string& name = layout.heading;
      if (origin_ns_ && IsTimeStamp(layout.column) && layout.fate <= Fate::kConstant)
        origins = {fmt::format("{} ns on the trace's clock", *origin_ns_)};
      if (layout.fate == Fate::kLeftOut) left_out.push_back(name);
      if (layout.fate == Fate::kConstant && !layout.first_text.empty()) {
        constants.push_back(name + " = " + layout.first_text);
      }
    }
    std::vector<std::string> more_rows;
    for (const Section& section : sections_) {
      if (section.rows > kRowsPerSection)
        more_rows.push_back(fmt::format("{} {}", section.rows - kRowsPerSection, section.name));
    }
    if (row_count_ == 0) WriteLine("(no rows)", kDim);
    WriteFootnote("more rows (see --top):", more_rows);
    WriteFootnote("times count from", origins);
    WriteFootnote("in every row:", constants);
    WriteFootnote("no room for (see --columns):", left_out);
    WriteFootnote("other tables (see --table):", options_.other_tables);
  }

  const Table& table_;
  const WriteOptions& options_;
  TextOutput& out_;
  std::optional<size_t> depth_column_;
  std::optional<size_t> leaf_column_;
  std::optional<size_t> section_column_;
  std::vector<Section> sections_;
  std::vector<ColumnLayout> columns_;
  RowBuffer rows_;
  int64_t row_count_ = 0;
  std::optional<int64_t> origin_ns_;  ///< The earliest time stamp in the rows.
  bool has_footnotes_ = false;
};

}  // namespace

void WriteTerminalTable(const Report& report, const Diagnostics& /*diagnostics*/,
                        const WriteOptions& options, TextOutput& out) {
  TerminalTable table(report.tables.front(), options, out);
  table.WriteSummary(report);
  table.WriteTable();
}

}  // namespace tracekit
