// An Excel workbook: a sheet for each table, and the summary last.

#include <fmt/format.h>

#include <array>
#include <list>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "output/spreadsheet.h"
#include "output/workbook_file.h"
#include "output/writer.h"

namespace tracekit {
namespace {

constexpr int64_t kExcelRows = 1'048'576;
constexpr size_t kExcelColumns = 16'384;
constexpr size_t kExcelCellLength = 32'767;
constexpr size_t kExcelNameLength = 31;

/// Fits tables to Excel's limits.
class Workbook {
 public:
  explicit Workbook(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  void Add(const Table& table) {
    if (table.columns.size() > kExcelColumns) {
      throw Error(
          fmt::format("the table '{}' has {} columns, and a sheet only {} (choose with --columns)",
                      table.name, table.columns.size(), kExcelColumns));
    }
    BeginSheet(table);
    ForSpreadsheet(table).rows([&](Row row) {
      if (file_.rows() == kExcelRows) {
        EndSheet();
        BeginSheet(table);
        diagnostics_.push_back({Severity::kWarning, "sheet_continued", "",
                                fmt::format("'{}' has more rows than a sheet, and goes on in '{}'",
                                            table.name, name_)});
      }
      AddRow(row);
    });
    EndSheet();
  }

  void SaveTo(TextOutput& out) {
    File file = File::OpenForReading(file_.Finish());
    std::string block(size_t{1} << 20, '\0');
    while (const size_t count = file.Read(block)) {
      out.text().append(block, 0, count);
      out.Flush();
    }
  }

 private:
  void BeginSheet(const Table& table) {
    name_ = names_.For(table.name, diagnostics_);
    std::vector<Cell> header;
    header.reserve(table.columns.size());
    for (const Column& column : table.columns) header.emplace_back(column.name);
    AddRow(header);
  }

  void EndSheet() {
    file_.EndSheet(name_);
    if (cut_cells_ == 0) return;
    diagnostics_.push_back(
        {Severity::kLoss, "cells_cut", "",
         fmt::format("the sheet '{}' has {} cut to Excel's {} characters, the first in row {} "
                     "(CSV and JSON keep all)",
                     name_, Counted(std::exchange(cut_cells_, 0), "cell"), kExcelCellLength,
                     first_cut_row_)});
  }

  /// A text that is too long says so at its end.
  void AddRow(Row row) {
    std::list<std::string> cut_texts;
    cells_.assign(row.begin(), row.end());
    for (Cell& cell : cells_) {
      const std::string_view text = TextIn(cell);
      if (text.size() <= kExcelCellLength || SpreadsheetLength(text) <= kExcelCellLength) continue;
      if (cut_cells_++ == 0) first_cut_row_ = file_.rows() + 1;
      const std::string mark = fmt::format(" [cut from {} characters]", SpreadsheetLength(text));
      cell = cut_texts.emplace_back(
          std::string(StartOfLength(text, kExcelCellLength - mark.size())) + mark);
    }
    file_.AddRow(cells_);
  }

  Diagnostics& diagnostics_;
  WorkbookFile file_;
  SheetNames names_{{.most_length = kExcelNameLength, .is_excel = true}};
  std::string name_;
  std::vector<Cell> cells_;
  int64_t cut_cells_ = 0;
  int64_t first_cut_row_ = 0;
};

Table AboutTable(const Report& report, const Diagnostics& of_reading,
                 const Diagnostics& of_writing) {
  const auto rows = [&](const RowVisitor& visit) {
    const auto add = [&visit](std::string_view key, const Cell& value) {
      visit(std::to_array<Cell>({key, value}));
    };
    add("report", report.name);
    if (!report.headline.empty()) add("headline", report.headline);
    for (const std::string& line : report.details) add("detail", line);
    for (const SummaryValue& entry : report.summary) add(entry.key(), entry.value());
    Diagnostics all = of_reading;
    Append(all, of_writing);
    for (const Diagnostic& entry : all) {
      if (entry.severity != Severity::kDetail) add(SeverityName(entry.severity), entry.Text());
    }
  };
  return {.name = "about", .columns = {{"key"}, {"value"}}, .rows = rows};
}

}  // namespace

void WriteXlsx(const Report& report, const Diagnostics& diagnostics, const WriteOptions& options,
               TextOutput& out) {
  Diagnostics own;
  Workbook workbook(own);
  for (const Table& table : report.tables) workbook.Add(table);
  if (!report.summary.empty() || !report.headline.empty() || report.tables.empty())
    workbook.Add(AboutTable(report, diagnostics, own));
  workbook.SaveTo(out);
  if (options.diagnostics != nullptr) Append(*options.diagnostics, own);
}

}  // namespace tracekit
