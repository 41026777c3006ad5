// A table with columns `operation`, `arg0`, `arg1`, ... and perhaps `source`.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "formats/ttnn/argument_list.h"
#include "formats/ttnn/ttnn.h"
#include "io/csv_reader.h"
#include "io/table_cells.h"
#include "io/table_reader.h"

namespace tracekit::ttnn {
namespace {

std::optional<size_t> ArgumentNumber(std::string_view column) {
  if (!column.starts_with("arg")) return std::nullopt;
  column.remove_prefix(column.starts_with("arg_") ? 4 : 3);
  const std::optional<int64_t> number = ParseInteger(column);
  if (!number || static_cast<uint64_t>(*number) >= CsvReader::kMaxColumns) return std::nullopt;
  return static_cast<size_t>(*number);
}

bool HasOperation(ColumnNames names) { return HasColumns(names, {"operation"}); }

/// Other tables have an `operation` too, so one without arguments must have no other columns.
bool IsCallsHeader(ColumnNames names) {
  const auto is_argument = [](const std::string& name) { return ArgumentNumber(name).has_value(); };
  const auto is_usual = [](const std::string& name) {
    return name.empty() || name == "operation" || name == "source";
  };
  return HasOperation(names) &&
         (std::ranges::any_of(names, is_argument) || std::ranges::all_of(names, is_usual));
}

/// `0.125` for `0,125`. TT-NN itself prints a comma only inside brackets.
std::optional<std::string> WithDecimalPoint(std::string_view cell) {
  if (cell.size() < 3 || !IsDigit(cell.back()) || cell.find(',') == std::string_view::npos) {
    return std::nullopt;
  }
  std::string number = ReplaceAll(cell, ",", ".");
  return ParseNumber(number) ? std::optional(std::move(number)) : std::nullopt;
}

class CallsTableVisitor final : public TableVisitor {
 public:
  CallsTableVisitor(ReadContext& context, const CaptureRequest& request, CaptureSink& sink)
      : context_(context), sink_(sink), arguments_(request.arguments) {}

  void OnHeader(ColumnNames names) override {
    source_ = {names, "source"};
    operation_ = {names, "operation"};
    argument_columns_.clear();
    for (size_t column = 0; column < names.size(); ++column) {
      if (const std::optional<size_t> number = ArgumentNumber(names[column])) {
        argument_columns_.resize(std::max(argument_columns_.size(), *number + 1));
        argument_columns_[*number] = column;
      }
    }
  }

  void OnRow(const TableRow& row) override {
    const auto cell = [&row](std::optional<size_t> column) {
      return column ? row.cells[*column] : std::nullopt;
    };
    if (!operation_.Text(row)) throw BadRecord("the row has no operation");
    CheckedName(operation_.Text(row).value_or(""));
    size_t count = argument_columns_.size();
    while (count > 0 && !cell(argument_columns_[count - 1])) --count;
    arguments_.Clear();
    for (size_t i = 0; i < count; ++i) AddArgument(cell(argument_columns_[i]).value_or(""), row);
    sink_.OnListedCall({.name = operation_.Text(row),
                        .arguments = arguments_.cells(),
                        .source = source_.Text(row)});
  }

 private:
  void AddArgument(std::string_view text, const TableRow& row) {
    if (const auto number = row.may_have_decimal_commas ? WithDecimalPoint(text) : std::nullopt) {
      context_.WarnAt("decimal_comma", row.place(), fmt::format("read {} as {}", text, *number));
      arguments_.AddText(*number);
    } else {
      arguments_.AddCached(text, [text] { return text; });
    }
  }

  ReadContext& context_;
  CaptureSink& sink_;
  ArgumentList arguments_;
  TableColumn source_;
  TableColumn operation_;
  std::vector<std::optional<size_t>> argument_columns_;
};

}  // namespace

bool IsLegacyCsv(const Probe& probe) {
  return probe.head.starts_with("operation;arg0") || probe.head.starts_with("operation\r\n");
}

bool IsCallsTable(const Probe& probe) { return HasTableHeader(probe, IsCallsHeader); }

void ReadCallsTable(ReadContext& context, const CaptureRequest& request, CaptureSink& sink) {
  // With --from, any table that has an operation will do.
  const bool is_usual =
      FindCsvHeader(context.input().Preview().Peek(Probe::kHeadBytes), IsCallsHeader).has_value();
  CallsTableVisitor visitor(context, request, sink);
  ReadTable(context, is_usual ? IsCallsHeader : HasOperation, visitor);
}

}  // namespace tracekit::ttnn
