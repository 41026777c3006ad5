/// An INPUT, opened: the files of one run, each with its format. Reading a run does not change it,
/// and a copy is cheap and refers to the same files.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "formats/format.h"
#include "model/row_buffer.h"
#include "store/records.h"

namespace tracekit {

class UnpackedArchives;

struct StoreChoice {
  std::string path;
  /// Gets the path when another process has kept the store locked for some seconds.
  std::function<void(const std::string&)> on_long_wait;
  bool is_named = false;  ///< By an option, which another command would need too.
};

struct RunOptions {
  /// Reads a file as this format. In a directory, takes only the files of this format.
  const InputFormat* from = nullptr;
  /// A directory without a profiler's file gives its other CSV files too.
  bool takes_any_csv = false;
  /// A tool's own guess at a file that the user named and no format recognises. It may return null.
  const InputFormat* (*guess_format)(const Probe&, std::string_view path) = nullptr;
  StoreChoice store;
  bool salvage = false;
  size_t jobs = 1;
  Progress* progress = nullptr;
};

struct Run {
  std::string name;    ///< For errors.
  std::string origin;  ///< For diagnostics: where its files were, even if it is stored.
  std::optional<store::RunRecord> stored;
  RunOptions options;
  /// Empty only for an input that its report opens itself; see UnopenedRun().
  std::vector<Source> sources;
  /// The rows of the whole run's `summary` by name, if a store has them and they are up to date.
  std::function<RowBuffer(Diagnostics&)> stored_summary;
  /// Whether its files are read one after another, which leaves all threads to each.
  bool is_read_in_turn = false;
  /// Only between FindFiles() and PrepareForReading(), while the members of archives still go by
  /// their temporary paths.
  std::shared_ptr<UnpackedArchives> archives;

  /// Whether any of its files does.
  bool Gives(Content content) const;

  /// The same run with only the files that give one of `contents`. It warns of the others, and
  /// throws if that is all of them. `need` follows "but" in those messages.
  Run Narrowed(std::span<const Content> contents, std::string_view need,
               Diagnostics& diagnostics) const;

  /// The same run, for a reader that takes one file after another.
  Run InTurn() const;

  /// Each file's share of `options.jobs`, since the files are read side by side.
  size_t ThreadsPerSource() const;

  /// Runs a reader on one of the sources. Damage is an error, or with `--salvage` a stated loss.
  void Read(const Source& source, Diagnostics& diagnostics,
            const std::function<void(ReadContext&)>& read) const;
};

}  // namespace tracekit
