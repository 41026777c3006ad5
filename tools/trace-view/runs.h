/// The runs that the viewer shows: the command line's inputs, and those of the store.
#pragma once

#include <list>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "io/temporary_path.h"
#include "run/run.h"
#include "store/store.h"

namespace tracekit::view {

struct RunEntry {
  std::string id;  ///< A stored run's number, or `input-N`.
  std::string name;
  std::string format;
  std::optional<store::RunRecord> stored;

  std::string path;          ///< Of an input.
  std::string temporary_in;  ///< The directory of its files, if that means nothing to the user.

  /// It changes when the run does.
  std::string Stamp() const;
};

/// It changes when the file, or any file below the directory, does.
std::string StampOf(const std::string& path);

/// Any thread may call it, once the inputs have been added.
///
/// POSIX drops a process's locks on a file when it closes any descriptor of it. So the store's
/// header is read only once, and no input, which might be the store, is looked at during a change.
class Runs {
 public:
  explicit Runs(RunOptions options);

  /// Returns its id. Throws if it cannot be opened.
  std::string AddInput(const std::string& input);

  const RunOptions& options() const { return options_; }

  /// The inputs, then the stored runs from the newest.
  std::vector<RunEntry> All();
  RunEntry Find(const std::string& id);

  Run Open(const RunEntry& entry, Diagnostics& diagnostics);

  /// Stores an input or an upload, and returns the new run's id. If it fails, nothing has changed.
  std::string Keep(const RunEntry& entry, const std::string& name, Diagnostics& diagnostics);

  /// An empty one if the file does not exist.
  store::Store ReadStore();

  /// Makes the file if it does not exist.
  void ChangeStore(const std::function<void(store::Store&)>& change);

 private:
  std::optional<store::Store> StoreIfAny();

  RunOptions options_;
  std::vector<RunEntry> inputs_;
  std::list<TemporaryDirectory> copies_of_pipes_;

  std::shared_mutex files_mutex_;
  std::mutex store_mutex_;
  std::optional<store::Store> store_;
  std::optional<FileIdentity> store_identity_;
};

}  // namespace tracekit::view
