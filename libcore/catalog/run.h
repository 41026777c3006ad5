/// An INPUT, opened: the files of one run, each with its format.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "catalog/input_format.h"
#include "io/input.h"
#include "model/report.h"
#include "model/source_name.h"
#include "store/records.h"

namespace tracekit {

struct StoreChoice {
  std::string path;

  /// Gets the path when another process has kept the store locked for some seconds.
  std::function<void(const std::string&)> on_long_wait;
};

struct RunOptions {
  /// Reads a file as this format. In a directory, takes only the files of this format.
  const InputFormat* from = nullptr;

  /// A directory without a profiler's file gives its other CSV files too.
  bool takes_any_csv = false;

  /// A text of no known format is a CSV file.
  bool takes_text_as_csv = false;

  /// Any empty file is a report of nsys that had nothing to say.
  bool takes_empty_as_nsys = false;

  StoreChoice store;
  bool salvage = false;
  size_t jobs = 1;
  Progress* progress = nullptr;
};

struct Source {
  SourceName name;
  Input input;
  const InputFormat* format;
  std::vector<Input> companions;  ///< Files that are read as parts of it.

  /// Takes the place of the format's reader, where a store has the events and not the file.
  std::function<void(const EventRequest&, EventSink&, Diagnostics&)> replay;
};

struct Run {
  std::string name;    ///< For errors.
  std::string origin;  ///< For diagnostics: where its files were, even if it is stored.
  std::optional<store::RunRecord> stored;
  RunOptions options;
  std::vector<Source> sources;  ///< Never empty.

  /// The whole run's `summary` by name, if a store has it ready.
  std::function<Report(Diagnostics&)> stored_summary;

  /// Set by a report that reads one file at a time, which leaves a thread to spare.
  bool is_sequential = false;

  bool Has(InputFormat::Content content) const;

  /// Runs a reader on one of the sources, with the run's policy on damage.
  void Read(Source& source, Diagnostics& diagnostics,
            const std::function<void(ReadContext&)>& read) const;

  /// The same for a module, of which no part is of use without the rest.
  void ReadWhole(Diagnostics& diagnostics, const std::function<void()>& read) const;
};

/// `input` is a file, a directory, `-` for stdin, or `@NAME` for a stored run.
Run OpenRun(const std::string& input, const RunOptions& options, Diagnostics& diagnostics);

/// OpenRun's two steps, for a caller that leaves out some of the files between them.
Run FindFiles(const std::string& input, const RunOptions& options, Diagnostics& diagnostics);
void PrepareForReading(Run& run, Diagnostics& diagnostics);

/// Several inputs as one run, in which each file goes by its path.
Run OpenRun(std::span<const std::string> inputs, const RunOptions& options,
            Diagnostics& diagnostics);

}  // namespace tracekit
