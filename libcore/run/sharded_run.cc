#include "run/sharded_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/file.h"
#include "base/ordered_map.h"
#include "base/sort.h"
#include "io/archive_reader.h"
#include "run/open.h"
#include "run/staging.h"
#include "run/stored_run.h"
#include "store/contents.h"
#include "store/integrity.h"
#include "store/run_reader.h"

namespace tracekit {
namespace {

/// The same in every task, wherever it has the directory mounted. The times keep the parts of
/// tonight's recording apart from those of last night's.
std::string UidOfWhole(const Run& run, const std::string& name, int64_t parts) {
  std::string listing = fmt::format("{}\n{}\n", name, parts);
  for (const Source& source : run.sources) {
    const timespec changed = File::OpenForReading(source.input.name()).Status().st_mtim;
    listing += fmt::format("{} {}.{} {}\n", source.input.size_bytes(), changed.tv_sec,
                           changed.tv_nsec, source.name.in_run);
  }
  return store::UidFrom(listing);
}

/// Every part has what was said of the whole directory.
void AppendNew(Diagnostics& all, const Diagnostics& more, std::set<std::string>& seen) {
  for (const Diagnostic& diagnostic : more) {
    if (diagnostic.code != kPartWarning && seen.insert(diagnostic.Text()).second)
      all.push_back(diagnostic);
  }
}

/// A file of the whole run, as one of the parts has it.
struct PartFile {
  std::shared_ptr<store::RunReader> part;
  int64_t position;
  Source source;
  store::SourceRecord record;

  /// Kept files, and events that an older release stored, may give other rows today.
  bool has_current_rows() const {
    return !record.is_kept && record.versions.store == store::CurrentVersion() &&
           record.versions.labels == kLabelsVersion;
  }
};

std::vector<PartFile> FilesOf(const StoredPart& part, RunOptions options,
                              Diagnostics& diagnostics) {
  options.from = nullptr;
  const auto store = std::make_shared<store::Store>(part.open_store());
  Run run = OpenStoredRun(store, part.record, options, diagnostics);
  store::RunContents contents = LoadContents(*store, part.record);
  const auto reader = std::make_shared<store::RunReader>(*store, part.record);
  std::vector<PartFile> files;
  files.reserve(run.sources.size());
  for (size_t i = 0; i < run.sources.size(); ++i)
    files.push_back({reader, static_cast<int64_t>(i), std::move(run.sources[i]),
                     std::move(contents.sources[i])});
  return files;
}

}  // namespace

std::optional<store::StagedRun> StagePart(const std::string& directory, const std::string& name,
                                          store::Shard shard, const RunOptions& options,
                                          Diagnostics& diagnostics) {
  std::error_code error;
  const bool is_archive =
      std::filesystem::is_regular_file(directory, error) && IsArchive(Input(directory));
  if (!is_archive && !std::filesystem::is_directory(directory, error))
    throw Error(directory + ": is no directory, and --shard takes every Nth file of one");
  Run run = FindFiles(directory, options, diagnostics);
  std::vector<Source>& all = run.sources;
  const int64_t files = std::ssize(all);
  shard.count = std::min(shard.count, files);
  if (shard.index >= shard.count) return std::nullopt;
  const store::PartId id{UidOfWhole(run, name, shard.count), shard};

  std::vector<Source> taken;
  for (int64_t i = shard.index; i < files; i += shard.count)
    taken.push_back(std::move(all[static_cast<size_t>(i)]));
  run.sources = std::move(taken);
  PrepareForReading(run, diagnostics);

  store::StagedRun staged = StageRun(run, diagnostics);
  staged.record.name = name;
  staged.record.uid = shard.count > 1 ? id.uid() : id.whole;
  return staged;
}

store::StagedRun JoinParts(std::span<const StoredPart> parts, const RunOptions& options,
                           Diagnostics& diagnostics) {
  const auto verify = [&parts](size_t i) {
    store::Store own = parts[i].open_store();
    RequireIntact(own, parts[i].record);
    return i;
  };
  OrderedMap(parts.size(), options.jobs, verify, [](size_t /*verified*/) {});

  const store::RunRecord& first = parts.front().record;
  Run whole{.name = "@" + first.name, .origin = first.input, .options = options};
  Diagnostics of_whole;
  std::set<std::string> seen;
  std::vector<PartFile> files;
  std::string created;
  for (const StoredPart& part : parts) {
    Diagnostics of_part;
    std::ranges::move(FilesOf(part, options, of_part), std::back_inserter(files));
    AppendNew(of_whole, of_part, seen);
    whole.options.salvage |= part.record.is_salvaged;
    created = std::max(created, part.record.created);
  }
  SortList(files, {}, &PartFile::position);  // That takes a file from each part in turn.
  for (const PartFile& file : files) whole.sources.push_back(file.source);
  PrepareForReading(whole, of_whole);

  const auto copy_rows = [&files](size_t position,
                                  store::StagedRows& rows) -> const store::SourceRecord* {
    const PartFile& file = files[position];
    if (!file.has_current_rows()) return nullptr;
    store::SourceReader(*file.part, file.position).CopyTo(rows);
    return &file.record;
  };
  store::StagedRun staged = StageRun(whole, of_whole, copy_rows);
  staged.record.uid = store::PartId::Of(first.uid).value_or(store::PartId()).whole;
  staged.record.name = first.name;
  staged.record.tags = first.tags;
  staged.record.created = created;
  Append(diagnostics, of_whole);
  return staged;
}

}  // namespace tracekit
