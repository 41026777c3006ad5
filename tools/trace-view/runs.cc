#include "runs.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/fingerprint.h"
#include "base/text.h"
#include "fields.h"
#include "formats/table/family.h"
#include "formats/table/table.h"
#include "io/directory.h"
#include "run/open.h"
#include "run/run_name.h"
#include "run/staging.h"
#include "run/stored_run.h"

namespace tracekit::view {
namespace {

using store::Store;

bool IsPipe(const std::string& input) {
  std::error_code error;
  return input == "-" || std::filesystem::is_fifo(input, error);
}

/// The page has no way to say `--from csv`.
const InputFormat* CsvIfNamedSo(const Probe& probe, std::string_view path) {
  const bool is_csv = probe.container == Probe::Container::kText && table::IsNamedAsCsv(path);
  return is_csv ? &table::kAnyCsvFormat : nullptr;
}

/// Makes the run's files go by their paths within `directory`.
void HideDirectory(const std::string& directory, Run& run, Diagnostics& diagnostics) {
  const auto within = [&directory](const std::string& text) {
    return ReplaceAll(text, directory + "/", "");
  };
  const auto rename = [&within](Input& input) {
    input = input.StandingFor(within(input.name()), input.identity(), nullptr);
  };
  run.name = within(run.name);
  run.origin = within(run.origin);
  for (Source& source : run.sources) {
    source.name.in_messages = within(source.name.in_messages);
    rename(source.input);
    std::ranges::for_each(source.companions, rename);
  }
  for (Diagnostic& diagnostic : diagnostics) {
    diagnostic.file = within(diagnostic.file);
    diagnostic.message = within(diagnostic.message);
  }
}

}  // namespace

std::string StampOf(const std::string& path) {
  std::string facts;
  const auto add = [&facts](const std::string& file) {
    struct stat status{};
    stat(file.c_str(), &status);
    facts += fmt::format("{} {} {}.{}\n", file, status.st_size, status.st_mtim.tv_sec,
                         status.st_mtim.tv_nsec);
  };
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) {
    for (const DirectoryEntry& entry : ListFilesBelow(path)) add(path + "/" + entry.relative_path);
  } else {
    add(path);
  }
  return std::to_string(FingerprintOf(facts).low);
}

std::string RunEntry::Stamp() const { return name + "\n" + (stored ? stored->uid : StampOf(path)); }

Runs::Runs(RunOptions options) : options_(std::move(options)) {
  options_.takes_any_csv = true;
  options_.guess_format = CsvIfNamedSo;
}

std::string Runs::AddInput(const std::string& input) {
  Diagnostics repeated_later;
  if (input.starts_with('@')) {
    const Run run = OpenRun(input, options_, repeated_later);
    return std::to_string(run.stored.value_or(store::RunRecord()).id());
  }
  RunEntry entry{.id = fmt::format("input-{}", inputs_.size() + 1), .name = input, .path = input};
  if (IsPipe(input)) {
    const TemporaryDirectory& directory = copies_of_pipes_.emplace_back();
    entry.name = DefaultRunName(input);
    entry.temporary_in = directory.path();
    entry.path = directory.path() + "/" + entry.name;
    directory.Create(entry.name).Close();
    std::filesystem::copy_file(Input(input).SeekablePath(), entry.path,
                               std::filesystem::copy_options::overwrite_existing);
  }
  entry.format = Open(entry, repeated_later).sources.front().format->name;
  return inputs_.emplace_back(std::move(entry)).id;
}

std::vector<RunEntry> Runs::All() {
  std::vector<RunEntry> all = inputs_;
  if (std::optional<Store> store = StoreIfAny()) {
    for (const store::RunRecord& record : store->Runs())
      all.push_back({std::to_string(record.id()), record.name, record.format, record});
    std::reverse(all.begin() + std::ssize(inputs_), all.end());
  }
  return all;
}

RunEntry Runs::Find(const std::string& id) {
  if (const auto input = std::ranges::find(inputs_, id, &RunEntry::id); input != inputs_.end())
    return *input;
  for (RunEntry& entry : All()) {
    if (entry.id == id) return std::move(entry);
  }
  throw Refusal(Status::kNotFound, fmt::format("there is no run {} (was it deleted?)", id));
}

Run Runs::Open(const RunEntry& entry, Diagnostics& diagnostics) {
  if (entry.stored)
    return OpenStoredRun(std::make_shared<Store>(ReadStore()), *entry.stored, options_,
                         diagnostics);
  const std::shared_lock lock(files_mutex_);
  if (entry.temporary_in.empty()) return OpenRun(entry.path, options_, diagnostics);
  try {
    Run run = OpenRun(entry.path, options_, diagnostics);
    HideDirectory(entry.temporary_in, run, diagnostics);
    return run;
  } catch (const Error& error) {
    throw Error(ReplaceAll(error.what(), entry.temporary_in + "/", ""));
  }
}

std::string Runs::Keep(const RunEntry& entry, const std::string& name, Diagnostics& diagnostics) {
  RequireRunName(name);
  const Run run = Open(entry, diagnostics);
  store::StagedRun staged = StageRun(run, diagnostics);
  staged.record.name = name;
  int64_t id = 0;
  ChangeStore([&](Store& store) { id = store.Add(staged); });
  return std::to_string(id);
}

std::optional<Store> Runs::StoreIfAny() {
  const std::scoped_lock lock(store_mutex_);
  const std::optional<FileIdentity> identity = IdentityOf(options_.store.path);
  if (!identity) return std::nullopt;
  // An empty file is read through a stand-in, which would not show what is added later.
  if (!store_ || identity != store_identity_ || store_->file_version() == 0) {
    store_ = OpenStore(options_.store, Store::Use::kRead);
    store_identity_ = identity;
  }
  return store_->Reopen();
}

Store Runs::ReadStore() {
  std::optional<Store> store = StoreIfAny();
  return store ? std::move(*store) : Store::Scratch();
}

void Runs::ChangeStore(const std::function<void(Store&)>& change) {
  const std::scoped_lock files_lock(files_mutex_);
  std::unique_lock lock(store_mutex_);
  if (!store_ || IdentityOf(options_.store.path) != store_identity_ ||
      store_->file_version() == 0) {
    OpenStore(options_.store, Store::Use::kCreate);
    store_ = OpenStore(options_.store, Store::Use::kRead);
    store_identity_ = IdentityOf(options_.store.path);
  }
  Store store = store_->ReopenForChanges();
  lock.unlock();
  change(store);
}

}  // namespace tracekit::view
