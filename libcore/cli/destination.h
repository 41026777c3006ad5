/// Where a report goes and in which shape: the last step of every tool.
#pragma once

#include <memory>
#include <string>

#include "catalog/output_guard.h"
#include "cli/console.h"
#include "cli/shared_options.h"
#include "io/output_file.h"
#include "model/report.h"

namespace tracekit::cli {

class Destination {
 public:
  /// Checks and opens the output, so that a mistake shows before a long read and not after it.
  /// Where neither `--format` nor an extension decides, a terminal gets `table` and all else CSV.
  Destination(OutputChoice choice, std::vector<GuardedInput> inputs);

  const OutputFormat& format() const { return *format_; }

  /// The tables that will be written. Throws if `--table` names none of the report's.
  WantedTables Wanted(const std::string& report, const std::vector<std::string>& tables) const;

  /// Writes the report, then its diagnostics and headline. A closed pipe ends it quietly.
  void Deliver(Report report, const Diagnostics& diagnostics, Console& console);

 private:
  WriteOptions OptionsFor(const OutputFile& file);
  void WriteValue(const Report& report, const std::string& key);
  void WriteTables(Report report, const Diagnostics& diagnostics);
  void WriteDocument(const Report& report, const Diagnostics& diagnostics);
  void WriteGroups(Report report, const Diagnostics& diagnostics);

  OutputChoice choice_;
  std::vector<GuardedInput> inputs_;
  std::string path_;
  const OutputFormat* format_;
  std::unique_ptr<OutputFile> file_;  ///< Null if `--group` makes a directory.
  Diagnostics of_writing_;
};

}  // namespace tracekit::cli
