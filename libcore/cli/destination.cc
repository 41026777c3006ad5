#include "cli/destination.h"

#include <fmt/format.h>
#include <unistd.h>

#include <deque>
#include <filesystem>

#include "base/environment.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/table_choice.h"
#include "io/mapped_file.h"
#include "io/stop_request.h"
#include "model/flame_graph.h"
#include "output/groups.h"

namespace tracekit::cli {
namespace {

namespace fs = std::filesystem;
using Shape = OutputFormat::Shape;

/// Removes a directory that it had to create, if that is still empty.
class OutputDirectory {
 public:
  explicit OutputDirectory(const std::string& path) : path_(path) {
    std::error_code error;
    is_provisional_ = fs::create_directory(path_, error);
    if (error) ThrowSystemError(path, "create the directory", error.value());
  }
  OutputDirectory(const OutputDirectory&) = delete;
  OutputDirectory& operator=(const OutputDirectory&) = delete;
  ~OutputDirectory() {
    std::error_code ignored;
    if (is_provisional_) fs::remove(path_, ignored);
  }

  void Keep() { is_provisional_ = false; }

 private:
  fs::path path_;
  bool is_provisional_ = false;
};

/// A table may read its input while it is written. If the input has changed by then, this makes the
/// writer fail before it has ended the table.
void CheckInputsAfterRows(Report& report) {
  for (Table& table : report.tables) {
    table.rows = [rows = std::move(table.rows)](const RowVisitor& visit) {
      rows(visit);
      RequireMappedFilesUnchanged();
    };
  }
}

void RequireSummaryForGet(const OutputChoice& choice) {
  if (choice.sql && choice.summary_key)
    throw Error("--get prints a value of a report's summary, so it does not go with --sql");
}

}  // namespace

Destination::Destination(OutputChoice choice, std::vector<GuardedInput> inputs,
                         std::string_view output_resembles)
    : choice_(std::move(choice)),
      inputs_(std::move(inputs)),
      path_(choice_.path.value_or("-")),
      format_(choice_.format) {
  if (path_.empty()) throw Error("the output's name is empty (is a shell variable unset?)");
  RefuseForeignCompression(path_);
  if (format_ == nullptr) format_ = OutputFormatOfPath(path_);
  if (format_ == nullptr) {
    const bool is_terminal = isatty(DescriptorNamedBy(path_).value_or(-1)) != 0;
    format_ = &OutputFormatNamed(is_terminal && !choice_.is_csv_on_terminal ? "table" : "csv");
  }

  RequireSummaryForGet(choice_);
  WarnOfUnusedOptions();

  std::error_code error;
  const bool is_directory = path_ != "-" && fs::is_directory(path_, error);
  const bool is_workbook = format_->name == kXlsxFormat;
  if (is_workbook && choice_.summary_key)
    throw Error("--get prints one value, which is no workbook");
  if (!choice_.is_grouped || is_workbook) {
    if (is_directory && is_workbook)
      throw Error(path_ + ": is a directory, but a workbook is one file");
    if (is_directory)
      throw Error(path_ + ": is a directory (name a file, or pass --group for a file a name)");
    RequireSafeToWrite(path_, output_resembles.empty() ? format_->name : output_resembles, inputs_);
    file_ = std::make_unique<OutputFile>(path_);
    if (is_workbook && file_->TerminalWidth())
      throw Error("a workbook is not for a terminal (name a file, such as -o report.xlsx)");
  } else if (choice_.summary_key) {
    throw Error("--get prints one value, so it does not go with --group");
  } else if (path_ == "-") {
    throw Error("--group writes a file a name, so it needs a directory as OUTPUT");
  } else if (!is_directory && fs::exists(path_, error)) {
    throw Error(path_ + ": is a file, but --group needs a directory");
  }
}

void Destination::WarnOfUnusedOptions() {
  const bool is_junit = format_->name == "junit";
  if (choice_.summary_key || is_junit) {
    const RowOptions& rows = choice_.rows;
    const auto options = std::to_array<std::pair<std::string_view, bool>>({
        {"table", choice_.table.has_value()},
        {"sql", choice_.sql.has_value()},
        {"filter", rows.filter != nullptr},
        {"sort", !rows.sort.empty()},
        {"columns", !rows.columns.empty()},
        {"no-duplicates", rows.has_no_duplicates},
        {"top", rows.top.has_value()},
        {"format", choice_.format != nullptr && choice_.summary_key},
    });
    const std::string_view why = choice_.summary_key ? "--get prints one value of the whole report"
                                                     : "JUnit XML has the checks, and not a table";
    for (const auto& [name, is_given] : options) {
      if (is_given) of_writing_.push_back(UnusedOption(name, why));
    }
  }

  const bool is_delimited = format_->extension == ".csv" || format_->extension == ".tsv";
  if (!choice_.has_formula_guard && (choice_.summary_key || !is_delimited))
    of_writing_.push_back(UnusedOption("no-formula-guard", "the output is not CSV or TSV"));
}

WriteOptions Destination::OptionsFor(const OutputFile& file) {
  WriteOptions options{.has_formula_guard = choice_.has_formula_guard,
                       .width = file.TerminalWidth(),
                       .has_row_limit = choice_.rows.top.has_value(),
                       .diagnostics = &of_writing_};
  options.is_terminal = options.width.has_value();
  options.has_colour =
      options.is_terminal && Environment("NO_COLOR").empty() && Environment("TERM") != "dumb";
  if (const std::optional<int64_t> columns = ParseInteger(Environment("COLUMNS"));
      columns && *columns > 0) {
    options.width = static_cast<size_t>(*columns);
  }
  return options;
}

void Destination::WriteValue(const Report& report, const std::string& key) {
  std::vector<std::string> keys;
  for (const SummaryValue& entry : report.summary) {
    keys.push_back(entry.key());
    if (entry.key() != key) continue;
    std::string text;
    AppendExactText(text, entry.value());
    WriteText((file_->TerminalWidth() ? Printable(text) : text) + "\n", *file_);
    return;
  }
  const std::string noun =
      report.name == "summary" ? "summary value" : report.name + " summary value";
  throw NoSuchChoice("--get", noun, key, keys);
}

void Destination::WriteTables(Report report, const Diagnostics& diagnostics) {
  WriteOptions options = OptionsFor(*file_);
  options.other_tables = KeepChosenRows(report, choice_, format_->shape == Shape::kWholeReport);
  WriteReport(report, diagnostics, *format_, options, *file_, true);
}

void Destination::WriteDocument(const Report& report, const Diagnostics& diagnostics) {
  const OutputFormat* const asked = choice_.NamedFormat();
  const std::vector<std::string_view> formats = report.document.value_or(Document()).formats;
  if (asked != nullptr && std::ranges::count(formats, asked->name) == 0) {
    if (asked->name == kSvgFormat && std::ranges::count(formats, "dot") > 0)
      throw Error(
          fmt::format("to draw this graph, pipe it into: dot -Tsvg -o {}", ShellWord(path_)));
    throw Error(
        report.tables.empty()
            ? fmt::format("the report '{}' is no table, so its format is {}, not {}", report.name,
                          formats.front(), asked->name)
            : fmt::format("--format {} is {}, so it cannot hold the report '{}' (try csv or json)",
                          asked->name, asked->description, report.name));
  }
  if (!file_ || choice_.table || choice_.summary_key || !choice_.rows.is_everything()) {
    throw Error(fmt::format("the report '{}' as {} is no table, so it takes no options for rows",
                            report.name, formats.front()));
  }
  WriteReport(report, diagnostics, OutputFormatNamed(kXprofFormat), OptionsFor(*file_), *file_,
              true);
}

void Destination::WriteGroups(Report report, const Diagnostics& diagnostics) {
  KeepChosenTables(report, choice_, false);
  std::vector<Group> groups = GroupsOf(report.tables.front(), choice_.rows);
  OutputDirectory directory(path_);
  std::deque<OutputFile> files;
  for (Group& group : groups) {
    const std::string path =
        (fs::path(path_) / group.file_stem).string().append(format_->extension);
    RequireSafeToWrite(path, format_->name, inputs_);
    group.table.name = report.tables.front().name;
    report.tables = {std::move(group.table)};
    OutputFile& file = files.emplace_back(path);
    WriteReport(report, diagnostics, *format_, OptionsFor(file), file, false);
  }
  const StopDelay until_all_are_there;
  for (OutputFile& file : files) file.Commit();
  directory.Keep();
}

void Destination::Deliver(Report report, const Diagnostics& diagnostics, Console& console) {
  RequireMappedFilesUnchanged();
  CheckInputsAfterRows(report);
  const bool is_document =
      report.tables.empty() || (format_->shape == Shape::kDocument && !choice_.summary_key);
  if (!is_document && !report.name.ends_with(format_->only_report)) {
    throw Error(fmt::format("--format {} is {}, so it cannot hold this (try csv or json)",
                            format_->name, format_->description));
  }
  // A CI log must say why a gate failed, also when the report goes to a file.
  const bool is_hidden_verdict = (!report.checks.empty() || report.fails_gate) && path_ != "-";
  std::vector<std::string> headlines;
  if (((format_->shape == Shape::kOneTable || is_document || is_hidden_verdict) &&
       !choice_.summary_key) ||
      (report.fails_gate && choice_.summary_key)) {
    headlines.push_back(report.headline);
    for (const std::string& line : report.details) headlines.push_back("  " + line);
  }
  if (file_ && file_->TerminalWidth()) console.StopProgress();
  try {
    if (is_document) {
      WriteDocument(report, diagnostics);
      RequireMappedFilesUnchanged();
    } else if (!file_) {
      WriteGroups(std::move(report), diagnostics);
    } else if (choice_.summary_key) {
      WriteValue(report, *choice_.summary_key);
    } else {
      WriteTables(std::move(report), diagnostics);
    }
  } catch (const ClosedPipe&) {
    // The reader has what it wanted. What was lost from the input is still worth saying.
    console.set_verbosity(Verbosity::kQuiet);
  }
  if (file_) file_->Commit();
  console.Print(diagnostics);
  console.Print(of_writing_);
  for (const std::string& line : headlines) console.PrintHeadline(line);
}

}  // namespace tracekit::cli
