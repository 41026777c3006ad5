/// The options that are spelled alike in every tool, and the values that they set.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/console.h"
#include "output/output_format.h"
#include "output/row_options.h"
#include "run/run.h"

namespace tracekit::cli {

struct OutputChoice {
  std::optional<std::string> path;
  const OutputFormat* format = nullptr;  ///< Null to go by the path.
  std::optional<std::string> table;
  std::optional<std::string> summary_key;
  std::optional<std::string> sql;
  RowOptions rows;
  bool has_formula_guard = true;
  bool is_grouped = false;
  bool is_csv_on_terminal = false;
  bool has_track_names = false;  ///< See OutputNeeds.

  /// Throws if another option has chosen another format.
  void SetFormat(std::string_view name);

  /// By `--format` or the path's extension. Null if neither says.
  const OutputFormat* NamedFormat() const;
};

constexpr std::string_view kInputGroup = "Input";
constexpr std::string_view kStoreGroup = "Store";

OptionGroup InputOptions(RunOptions& run);
OptionGroup StoreOptions(StoreChoice& store);
OptionGroup RowSelection(RowOptions& rows);
OptionGroup OutputOptions(OutputChoice& output);

Option GetOption(OutputChoice& output);
/// `tables` is the sentence of its help that names the tables.
Option SqlOption(std::string_view tables, OutputChoice& output);

/// Has the console show the progress of reading, and any long wait for the store.
void ReportTo(Console& console, RunOptions& run);

/// The lists of formats, exit statuses and environment variables. `status_1` is empty for a tool
/// that has no verdict.
std::vector<Section> ReferenceSections(const std::string& status_1 = "");

}  // namespace tracekit::cli
