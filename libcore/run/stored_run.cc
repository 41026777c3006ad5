#include "run/stored_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "analysis/timed/summary.h"
#include "analysis/timed/summary_rows.h"
#include "base/checked.h"
#include "formats/catalog.h"
#include "formats/table/family.h"
#include "formats/ttnn/viewer_database.h"
#include "run/timed_pass.h"
#include "store/contents.h"
#include "store/kept_files.h"
#include "store/shard.h"
#include "store/stored_events.h"

namespace tracekit {
namespace {

using store::FileNumber;

struct StoredRun {
  std::shared_ptr<store::RunReader> reader;
  store::RunRecord record;
  store::RunContents contents;
  FileIdentity container;
};

std::string WhatItIsInstead(const std::string& path) {
  constexpr std::string_view kAdvice = "name a store, or a new file, with --db";
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    const bool is_directory = std::filesystem::is_directory(path, error);
    return fmt::format("is {}, not a store ({})",
                       is_directory ? "a directory" : "a device or a pipe", kAdvice);
  }
  const Input input(path);
  const Identification found = Identify(input);
  if (found.format == nullptr) {
    const bool is_database = found.probe.container == Probe::Container::kSqlite;
    return fmt::format("is {}not a tracekit store ({})",
                       is_database ? "another program's database, " : "", kAdvice);
  }
  if (found.format == &table::kStoreFormat) {
    return "is a compressed store, which SQLite cannot open (unpack it first, with gunzip, unzstd, "
           "unxz or bunzip2)";
  }
  const std::string_view verb =
      found.format->name == ttnn::kViewerDatabaseFormat ? "import" : "add";
  return fmt::format("is {}, not a tracekit store (use: trace-store {} {}, with another --db)",
                     found.format->description, verb, path);
}

const InputFormat& FormatOf(const StoredRun& run, const store::SourceRecord& source) {
  for (const InputFormat* const format : ReadableFormats()) {
    if (format->name == source.format && (source.is_kept || format->is_stored_as_events()))
      return *format;
  }
  throw Error(fmt::format("{}: run {} ({}) has the format '{}', which needs a newer tracekit",
                          run.reader->store_path(), run.record.id(), run.record.name,
                          source.format));
}

/// Passes events on, and keeps the first thing that its test finds in them.
class MisreadingFinder final : public EventFilter {
 public:
  /// An empty test finds nothing.
  MisreadingFinder(MisreadingTest test, EventSink& next)
      : EventFilter(next), test_(std::move(test)) {}

  void OnEvent(const Event& event) override {
    if (test_ && found_.empty()) found_ = test_(event);
    EventFilter::OnEvent(event);
  }

  std::string_view found() const { return found_; }

 private:
  MisreadingTest test_;
  std::string_view found_;
};

/// Events that an older release labelled get today's sides and roles on their way to the sink. What
/// that release may have misread cannot be corrected, and gives a warning.
void ReplayWithNewLabels(const StoredRun& run, size_t index, const InputFormat& format,
                         EventRequest request, size_t threads, EventSink& sink,
                         Diagnostics& diagnostics) {
  const store::SourceRecord& record = run.contents.sources[index];
  const auto position = static_cast<int64_t>(index);
  // A copy that was stored with today's labels has the warning among its own diagnostics.
  if (record.versions.labels >= kLabelsVersion || format.relabel == nullptr) {
    ReplayEvents(*run.reader, position, record, request, threads, sink);
    return;
  }

  const std::unique_ptr<EventSink> relabeller = format.relabel(sink);
  const bool may_be_misread = record.versions.store == 1 && format.find_misreadings != nullptr;
  MisreadingFinder finder(may_be_misread ? format.find_misreadings() : nullptr, *relabeller);
  request.args = true;
  request.only_args.clear();
  ReplayEvents(*run.reader, position, record, request, threads, finder);
  if (finder.found().empty()) return;
  diagnostics.push_back(
      {Severity::kWarning, "stored_by_older_release", record.path,
       fmt::format("was stored by an older release, which may have misread {} (add the file again)",
                   finder.found())});
}

Source OpenSource(const std::shared_ptr<const StoredRun>& run, size_t index, Progress* progress) {
  const store::SourceRecord& record = run->contents.sources[index];
  const auto position = static_cast<int64_t>(index);
  const auto size_bytes = static_cast<uint64_t>(record.size_bytes.value_or(0));
  const auto kept = [&](const std::string& path, FileNumber file) {
    return KeptContent{path, run->container, size_bytes,
                       [run, position, file] { return OpenKeptFile(run->reader, position, file); }};
  };

  Source source{.name = {record.name, record.path},
                .input = Input(kept(record.path, FileNumber{0}), progress),
                .format = &FormatOf(*run, record)};
  for (const std::string& path : record.companions)
    source.companions.emplace_back(kept(path, FileNumber{std::ssize(source.companions) + 1}));
  if (record.is_kept) return source;
  source.store_version = record.versions.store;
  source.replay = [run, index, &record, format = source.format, progress, size_bytes](
                      const EventRequest& request, size_t threads, EventSink& sink,
                      Diagnostics& diagnostics) {
    ReplayWithNewLabels(*run, index, *format, request, threads, sink, diagnostics);
    Append(diagnostics, record.diagnostics);
    if (progress != nullptr) progress->done_bytes += size_bytes;
  };
  return source;
}

RowBuffer StoredSummary(const StoredRun& run, Diagnostics& diagnostics) {
  for (const store::SourceRecord& source : run.contents.sources)
    Append(diagnostics, source.diagnostics);
  Append(diagnostics, run.contents.from_summary);
  store::Store store = run.reader->Connect();
  return LoadSummaryRows(store, run.record);
}

}  // namespace

store::Store OpenStore(const StoreChoice& choice, store::Store::Use use) {
  try {
    return {choice.path, use, [choice] {
              if (choice.on_long_wait) choice.on_long_wait(choice.path);
            }};
  } catch (const store::NotAStore&) {
    throw Error(choice.path + ": " + WhatItIsInstead(choice.path));
  }
}

Run OpenStoredRun(const std::shared_ptr<store::Store>& store, const store::RunRecord& record,
                  const RunOptions& options, Diagnostics& diagnostics) {
  const auto stored = std::make_shared<const StoredRun>(
      StoredRun{std::make_shared<store::RunReader>(*store, record), record,
                LoadContents(*store, record), IdentityOf(store->path()).value_or(FileIdentity{})});
  Run run{.name = "@" + record.name, .origin = record.input, .stored = record, .options = options};
  run.options.salvage |= record.is_salvaged;
  Append(diagnostics, stored->contents.from_opening);
  if (const std::optional<store::PartId> part = store::PartId::Of(record.uid)) {
    diagnostics.push_back(
        {Severity::kLoss, kPartWarning, run.name,
         fmt::format("is only part {}/{} of its run (trace-store merge joins the parts)",
                     part->shard.index, part->shard.count)});
  }

  for (size_t i = 0; i < stored->contents.sources.size(); ++i) {
    Source source = OpenSource(stored, i, options.progress);
    if (options.from == nullptr || options.from == source.format)
      run.sources.push_back(std::move(source));
  }
  if (run.sources.empty()) {
    throw Error(fmt::format("{}: is stored as {}, and has no file of the format {}", run.name,
                            record.format, options.from->name));
  }
  // A kept file is read anew for each report, and so may give other events than at `add`.
  const auto has_current_summary = [&stored](const store::SourceRecord& source) {
    const bool has_stale_labels =
        source.versions.labels < kLabelsVersion && FormatOf(*stored, source).relabel != nullptr;
    return !source.is_kept && !has_stale_labels && source.versions.summary == kSummaryVersion;
  };
  const bool is_whole = run.sources.size() == stored->contents.sources.size();
  if (is_whole && std::ranges::all_of(stored->contents.sources, has_current_summary))
    run.stored_summary = [stored](Diagnostics& all) { return StoredSummary(*stored, all); };
  return run;
}

RowBuffer SummaryFiguresOf(const std::shared_ptr<store::Store>& store,
                           const store::RunRecord& record, const RunOptions& options) {
  if (SummaryVersionOf(*store, record) == kSummaryVersion || record.events == 0)
    return LoadSummaryRows(*store, record);
  Diagnostics said_at_add;
  return SummaryOfSelection(store, record, options, {}, said_at_add);
}

Run StoredEventsOf(const std::shared_ptr<store::Store>& store, const store::RunRecord& record,
                   const RunOptions& options, Diagnostics& diagnostics) {
  Run whole = OpenStoredRun(store, record, options, diagnostics);
  whole.name = fmt::format("run {} ({})", record.id(), record.name);
  return whole.Narrowed(std::array{Content::kEvents},
                        "choosing a part of a run needs the single events", diagnostics);
}

RowBuffer SummaryOfSelection(const std::shared_ptr<store::Store>& store,
                             const store::RunRecord& record, const RunOptions& options,
                             const SelectionOptions& selection, Diagnostics& diagnostics) {
  const Run run = StoredEventsOf(store, record, options, diagnostics);
  SummaryAnalysis analysis(NameGrouping::kName);
  TimedPass(run, selection, {&analysis}).ReadAll(diagnostics);
  return BlameOverflowOn(run.name, [&] { return SummaryRows(analysis.Finish(diagnostics)); });
}

}  // namespace tracekit
