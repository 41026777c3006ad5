/// How a folder of formats/ describes its files to the rest of the program. Each folder has one
/// function that returns a FormatFamily, and formats/catalog.cc lists those functions.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/mapped_file.h"
#include "io/probe.h"
#include "io/read_context.h"
#include "model/allocations.h"
#include "model/capture.h"
#include "model/content.h"
#include "model/event.h"
#include "model/source_name.h"

namespace tracekit {

namespace nvtx {
struct Recording;
}
namespace xprof {
struct Profile;
}

struct Source;

/// An XLA module within a file, not yet decoded.
struct ModuleBytes {
  std::shared_ptr<const MappedFile> file;
  std::string_view bytes;
  std::optional<uint64_t> program_id;  ///< If the file states it beside the module.
  bool is_text = false;
  std::vector<std::shared_ptr<const MappedFile>> companions;  ///< A text's buffers are in these.
};

/// Is given a stored file's events in turn, with their arguments. Returns what the first release
/// may have misread, in words that follow "misread", or "" if the events so far show nothing.
using MisreadingTest = std::function<std::string_view(const Event&)>;

struct InputFormat {
  enum class Origin : uint8_t {
    kProfiler,  ///< A profiler wrote it. It is never overwritten.
    /// It was made from a profiler's file. In a directory that has such files, it is skipped.
    kExport,
    kTable,  ///< One of our own tables. It is skipped likewise, and any output may replace it.
  };

  std::string_view name;         ///< For `--from`. Stores have it too, so it never changes.
  std::string_view description;  ///< Reads well after "is".
  Origin origin = Origin::kProfiler;

  // How it is recognised.

  bool (*recognises)(const Probe&) = nullptr;
  /// Asked only if no format recognises a file: whether it is an empty or damaged one of this.
  bool (*claims)(const Probe&, std::string_view path) = nullptr;
  /// In a JSON object, the key of its main array. The probe looks as far as that key.
  std::string_view array_key;
  /// In a JSON object, a key that holds the whole file. The probe does not look into its value.
  std::string_view root_key;
  /// The usual end of its name. A file that ends so and cannot be read may be a failed recording.
  std::string_view extension;

  // What it gives. A format sets the readers that it has; see Gives().

  void (*read_events)(ReadContext&, const EventRequest&, EventSink&) = nullptr;
  void (*read_calls)(ReadContext&, const CaptureRequest&, CaptureSink&) = nullptr;
  bool calls_have_allocations = false;
  void (*read_ranges)(ReadContext&, nvtx::Recording&) = nullptr;
  xprof::Profile (*read_profile)(ReadContext&, size_t jobs) = nullptr;
  std::vector<AllocationLog> (*read_allocations)(ReadContext&) = nullptr;
  void (*find_modules)(const Source&, const std::function<void(ModuleBytes)>& visit) = nullptr;
  /// Reads the rows of `saved_table`, which is one of the finished tables among the contents.
  void (*read_saved_rows)(ReadContext&, const RowVisitor&) = nullptr;
  std::optional<Content> saved_table;
  Table (*read_any_table)(ReadContext&) = nullptr;

  /// For a file that only its vendor's program can read: turns the source into one that we can.
  void (*convert)(Source&, Progress*, Diagnostics&) = nullptr;
  /// For a format that we know and do not read as a run: what the user can do with such a file.
  std::string_view advice;

  // How it lies among other files.

  /// The paths of the files that are read as parts of the one at `path`.
  std::vector<std::string> (*find_companions)(const std::string& path) = nullptr;
  /// If several files of a run have the same companion, only the first gets it.
  bool shares_companions = false;
  /// It often lies beside traces, and then does not count for the choice of the default report.
  bool accompanies_traces = false;

  // How a store keeps it. A store keeps a file's events, and if it gives more, also its bytes.

  /// The file holds its owner's environment, so its bytes are never kept.
  bool is_private = false;
  /// For a file that is kept: the parts that may hold its owner's environment, in order. The store
  /// has asterisks in their place.
  std::vector<std::string_view> (*find_environment)(std::string_view file) = nullptr;
  /// Its files may link events by flows, which version 1 of the store did not keep.
  bool has_flows = false;
  /// Returns a sink that gives stored events today's sides and roles, and passes them on to `next`.
  /// The events must have their arguments.
  std::unique_ptr<EventSink> (*relabel)(EventSink& next) = nullptr;
  /// For a reader that was corrected after version 1 of the store, in ways that `relabel` cannot
  /// make up for. Returns a new test for one file.
  MisreadingTest (*find_misreadings)() = nullptr;

  /// A format that gives calls, ranges or profiles also gives events, since run/read.h converts
  /// them.
  bool Gives(Content content) const;
  bool GivesAnyOf(std::span<const Content> contents) const;

  bool is_readable() const { return advice.empty(); }
  bool is_stored_as_events() const;
  /// Whether the file is one XLA module, and not a profile that has some in it.
  bool is_bare_module() const { return Gives(Content::kModules) && !Gives(Content::kEvents); }
};

/// One file of a run. A copy refers to the same file.
struct Source {
  SourceName name;
  Input input;
  const InputFormat* format;
  std::vector<Input> companions;  ///< Files that are read as parts of it.

  /// Takes the place of the format's reader, where a store has the events and not the file.
  std::function<void(const EventRequest&, size_t threads, EventSink&, Diagnostics&)> replay;
  /// With `replay`, the version of the store's format at the time when the file was read.
  std::optional<int64_t> store_version;
};

/// A file of a directory, while it is being decided whether it is a part of the directory's run.
struct FolderFile {
  SourceName name;
  const InputFormat* format = nullptr;  ///< Null if the file is skipped.
  std::string skipped_because;          ///< Reads well after "it".
  NameSet tables;                       ///< If it is a database.
  /// It cannot be read, but its name says that a profiler may have written it.
  bool may_be_recording = false;
  /// The name in the run of the archive that holds it, if that archive lies in the directory.
  std::string archive;
  bool is_broken_link = false;
  std::optional<Damage> archive_damage;  ///< If it is an archive that could not be unpacked.

  bool Is(const InputFormat& other) const { return format == &other; }

  void Skip(std::string reason) {
    format = nullptr;
    skipped_because = std::move(reason);
  }
};

/// What a family can say of a file that no format recognises. Either part may be empty.
struct NearMiss {
  std::string_view cause;   ///< What the file is, as a clause: "it is StableHLO".
  std::string_view advice;  ///< What to do about it.
};

/// The formats of one producer, and what is common to them.
struct FormatFamily {
  /// They must be static, since a format is known by its address. The first that recognises a file
  /// wins.
  std::vector<const InputFormat*> formats;

  /// Where its events have attributes among their arguments. A table of events does not say whose
  /// they are, so the keys of all families are tried on every event.
  std::vector<AttributeKey> attribute_keys;
  /// For the operations of a mesh: whether an argument belongs in Attribute::kColumns.
  bool (*describes_operation)(std::string_view key) = nullptr;

  /// Skips the files of a directory that would count one recording a second time.
  void (*skip_copies)(std::span<FolderFile>, Diagnostics&) = nullptr;
  /// Makes one source of the files that together are one recording.
  void (*join_sources)(std::vector<Source>&, Diagnostics&) = nullptr;

  NearMiss (*explain_file)(const Probe&, std::string_view path) = nullptr;
  /// What a directory without any trace holds instead, or "" if the family does not know.
  std::string (*explain_folder)(std::span<const FolderFile>) = nullptr;
};

}  // namespace tracekit
