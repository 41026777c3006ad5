// The verb merge: copies other stores' runs, and joins the parts of those that were added in
// shards.

#include <fmt/format.h>
#include <sys/resource.h>

#include <map>

#include "additions.h"
#include "base/text.h"
#include "catalog/sharded_run.h"
#include "catalog/stored_run.h"
#include "store/integrity.h"
#include "store/parsers.h"
#include "verbs.h"

namespace tracekit::trace_store {
namespace {

using store::PartId;
using store::RunRecord;
using store::Store;

/// The parts of one run that have been found.
struct Job {
  std::string uid;
  int64_t count = 0;
  std::map<int64_t, StoredPart> parts;

  /// As Slurm's --array takes them: `2,5-7`.
  std::string MissingParts() const {
    std::vector<std::string> ranges;
    for (int64_t first = 0; first < count;) {
      const auto next = parts.lower_bound(first);
      const int64_t end = next != parts.end() ? next->first : count;
      if (end > first)
        ranges.push_back(end == first + 1 ? fmt::format("{}", first)
                                          : fmt::format("{}-{}", first, end - 1));
      first = end + 1;
    }
    return Join(ranges, ",");
  }
};

/// All the stores of a job's parts are open at once.
void AllowManyOpenFiles() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

class Merger {
 public:
  Merger(const Arguments& arguments, cli::Console& console)
      : arguments_(arguments),
        console_(console),
        store_(std::make_shared<Store>(OpenStore(arguments.run.store, Store::Use::kCreate))),
        additions_(*store_) {}

  /// Copies its whole runs, and takes note of its parts.
  void Take(const std::shared_ptr<Store>& other) {
    for (const RunRecord& run : other->Runs()) {
      if (const std::optional<PartId> id = PartId::Of(run.uid)) {
        JobOf(*id).parts.try_emplace(id->shard.index, StoredPart{other, run});
        continue;
      }
      UnlessDamaged([&] { additions_.Add(run.uid, [&] { return LoadWhole(*other, run); }); });
      DropPartsOf(run.uid);
    }
    additions_.AddParsers(ParsersOf(*other), diagnostics_);
  }

  void Finish() {
    for (Job& job : jobs_) {
      for (const auto& [index, run] : OwnPartsOf(job.uid))
        job.parts.insert_or_assign(index, StoredPart{store_, run});
      UnlessDamaged([&] { Complete(job); });
    }
    console_.StopProgress();
    additions_.Print(diagnostics_, console_);
    if (damaged_runs_ > 0) faults_.push_back("left out " + Counted(damaged_runs_, "damaged run"));
    if (!faults_.empty()) throw Error(Join(faults_, "; "));
  }

 private:
  Job& JobOf(const PartId& id) {
    const auto found = std::ranges::find_if(jobs_, [&id](const Job& job) {
      return job.uid == id.whole && job.count == id.shard.count;
    });
    return found != jobs_.end() ? *found : jobs_.emplace_back(Job{id.whole, id.shard.count});
  }

  std::map<int64_t, RunRecord> OwnPartsOf(const std::string& whole) const {
    std::map<int64_t, RunRecord> parts;
    for (const RunRecord& run : store_->RunsWithUidPrefix(whole + ":")) {
      if (const std::optional<PartId> id = PartId::Of(run.uid)) parts.emplace(id->shard.index, run);
    }
    return parts;
  }

  /// Once the store has the whole run.
  void DropPartsOf(const std::string& whole) {
    std::vector<std::string> uids;
    for (const auto& [index, run] : OwnPartsOf(whole)) uids.push_back(run.uid);
    if (!uids.empty() && store_->IdOf(whole)) store_->Delete(uids);
  }

  void Complete(const Job& job) {
    if (!job.MissingParts().empty() && !store_->IdOf(job.uid)) {
      KeepForLater(job);
      return;
    }
    std::vector<StoredPart> parts;
    for (const auto& [index, part] : job.parts) parts.push_back(part);
    additions_.Add(job.uid, [&] { return JoinParts(parts, arguments_.run, diagnostics_); });
    DropPartsOf(job.uid);
  }

  void KeepForLater(const Job& job) {
    for (const auto& entry : job.parts) {
      const StoredPart& part = entry.second;
      if (part.store != store_) store_->Add(LoadWhole(*part.store, part.record));
    }
    const std::string lack =
        fmt::format("run '{}' lacks {} of its {} parts: {}", job.parts.begin()->second.record.name,
                    job.count - std::ssize(job.parts), job.count, job.MissingParts());
    if (arguments_.allows_missing_parts) {
      diagnostics_.push_back({Severity::kNote, "missing_parts", store_->path(), lack});
      return;
    }
    faults_.push_back(
        fmt::format("{}: {} (it keeps the others: add those with --shard I/{}, and merge them)",
                    store_->path(), lack, job.count));
  }

  void UnlessDamaged(const std::function<void()>& add) {
    try {
      add();
    } catch (const store::DamagedRun& damage) {
      console_.PrintError(damage.what());
      ++damaged_runs_;
    }
  }

  const Arguments& arguments_;
  cli::Console& console_;
  std::shared_ptr<Store> store_;
  Additions additions_;
  std::vector<Job> jobs_;
  Diagnostics diagnostics_;
  std::vector<std::string> faults_;
  int64_t damaged_runs_ = 0;
};

}  // namespace

void Merge(const Arguments& arguments, Operands operands, cli::Console& console) {
  const auto open_other = [&arguments](const std::string& path) {
    return OpenStore({path, arguments.run.store.on_long_wait}, Store::Use::kRead);
  };
  RequireWritable(arguments.run.store);
  for (const std::string& path : operands) open_other(path);  // A wrong name then changes nothing.
  AllowManyOpenFiles();

  Merger merger(arguments, console);
  for (const std::string& path : operands) merger.Take(std::make_shared<Store>(open_other(path)));
  merger.Finish();
}

}  // namespace tracekit::trace_store
