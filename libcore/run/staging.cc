#include "run/staging.h"

#include <algorithm>

#include "analysis/timed/summary_rows.h"
#include "base/checked.h"
#include "base/ordered_map.h"
#include "base/text.h"
#include "io/blanked_source.h"
#include "io/sqlite_reader.h"
#include "io/temporary_path.h"
#include "run/modules.h"
#include "run/read.h"
#include "run/timed_pass.h"
#include "store/contents.h"
#include "store/event_stager.h"
#include "store/kept_files.h"

namespace tracekit {
namespace {

using store::FileNumber;
using store::Part;

/// Gives a file's events both to the store's rows and to the timelines for its summary, which needs
/// no flows or devices.
class StagingSink final : public EventFilter {
 public:
  StagingSink(store::EventStager& stager, TimelineBuilder& timelines)
      : EventFilter(stager), timelines_(timelines) {}

  void OnEvent(const Event& event) override {
    EventFilter::OnEvent(event);
    timelines_.OnEvent(event);
  }
  void OnTrackName(std::string_view pid, std::optional<std::string_view> tid,
                   std::string_view name) override {
    EventFilter::OnTrackName(pid, tid, name);
    timelines_.OnTrackName(pid, tid, name);
  }
  void OnRecording(const RecordingProperties& recording) override {
    EventFilter::OnRecording(recording);
    timelines_.OnRecording(recording);
  }

 private:
  TimelineBuilder& timelines_;
};

struct StagedSource {
  store::SourceRecord record;
  store::StagedRows rows;
  std::optional<TimedPass::Part> measured;
  RowBuffer saved_summary;
};

/// A database's newest rows may be in a log beside it, so then a copy of the whole is kept.
int64_t KeepBytes(const Input& input, store::StagedRows& rows) {
  if (const std::optional<std::string> path = input.path(); !path || !HasWriteAheadLog(*path))
    return StageFile(*input.PreviewBytes(), FileNumber{0}, rows);
  const TemporaryPath copy(ScratchDirectory(), ScratchFileName(), 0600);
  {
    SqliteDatabase whole(copy.path(), ScratchFileName(), SqliteDatabase::Access::kReadWrite);
    SqliteReader(input).CopyTo(whole);
  }
  return StageFile(*Input(copy.path()).PreviewBytes(), FileNumber{0}, rows);
}

int64_t KeepWithoutEnvironment(const Source& source, store::StagedRows& rows) {
  if (source.format->find_environment == nullptr) return KeepBytes(source.input, rows);
  source.input.ExpectAnotherPass();
  const MappedFile file(source.input);
  std::vector<std::string_view> environment = source.format->find_environment(file.bytes());
  if (environment.empty()) return KeepBytes(source.input, rows);
  BlankedSource bytes(file.bytes(), std::move(environment));
  return StageFile(bytes, FileNumber{0}, rows);
}

void KeepFiles(const Source& source, StagedSource& staged) {
  staged.record.is_kept = true;
  staged.record.size_bytes = KeepWithoutEnvironment(source, staged.rows);
  for (const Input& companion : source.companions) {
    staged.record.companions.push_back(companion.name());
    StageFile(*companion.PreviewBytes(), FileNumber{std::ssize(staged.record.companions)},
              staged.rows);
  }
}

void RequireSoundHeaps(const hlo::ModulePointer& module) {
  if (!module->assignment) return;
  for (const int64_t space : SpacesOf(*module)) ReplayHeap(*module, space);
}

StagedSource StageSource(const Run& run, size_t position, const TimedPass& summary,
                         const RowCopier& copy_rows) {
  const Source& source = run.sources[position];
  const InputFormat& format = *source.format;
  StagedSource staged{
      .record = {.name = source.name.in_run,
                 .path = source.name.in_messages,
                 .format = std::string(format.name),
                 .versions = {source.store_version.value_or(store::CurrentVersion()),
                              kLabelsVersion, kSummaryVersion}},
      .rows = store::StagedRows(static_cast<int64_t>(position))};
  store::SourceRecord& record = staged.record;
  if (source.input.size_bytes() > 0) record.size_bytes = source.input.size_bytes();
  if (const store::SourceRecord* const stored =
          copy_rows ? copy_rows(position, staged.rows) : nullptr) {
    record.rank = stored->rank;
    record.events = stored->events;
    TimelineBuilder timelines(source.name.in_run);
    ReadEvents(run, source, {.analysis = true}, timelines, record.diagnostics);
    staged.measured = summary.Measure(source, timelines);
    return staged;
  }
  if (!format.is_stored_as_events()) KeepFiles(source, staged);

  if (format.Gives(Content::kModules)) {
    // A damaged module must be refused now, and not months later, when it is needed as a baseline.
    Diagnostics repeated_on_reading;
    ReaderOf(run, ModulesIn(run, source, repeated_on_reading),
             repeated_on_reading)(RequireSoundHeaps);
    if (!format.Gives(Content::kEvents)) {
      record.diagnostics = repeated_on_reading;
      return staged;
    }
  }
  if (format.Gives(Content::kEvents)) {
    store::EventStager stager(staged.rows);
    TimelineBuilder timelines(source.name.in_run);
    StagingSink both(stager, timelines);
    ReadEvents(run, source, {.args = true, .analysis = true, .flows = true}, both,
               record.diagnostics);
    stager.Finish();
    record.rank = stager.rank();
    record.events = staged.rows.count(Part::kEvent);
    staged.measured = summary.Measure(source, timelines);
    return staged;
  }
  run.Read(source, record.diagnostics, [&](ReadContext& context) {
    if (format.Gives(Content::kSnapshot)) {
      format.read_allocations(context);  // So that a damaged one is refused now.
      return;
    }
    if (format.read_any_table != nullptr) {
      StageCsvRows(format.read_any_table(context), staged.rows);
      return;
    }
    format.read_saved_rows(context, [&](Row row) {
      if (format.Gives(Content::kSummaryTable)) staged.saved_summary.Append(row);
    });
  });
  return staged;
}

std::string FormatsOf(const store::RunContents& contents) {
  std::vector<std::string> formats;
  for (const store::SourceRecord& source : contents.sources) {
    if (std::ranges::find(formats, source.format) == formats.end())
      formats.push_back(source.format);
  }
  return Join(formats, "+");
}

}  // namespace

store::StagedRun StageRun(const Run& run, Diagnostics& diagnostics, const RowCopier& copy_rows) {
  store::StagedRun staged{.record = {.input = run.origin, .is_salvaged = run.options.salvage}};
  store::RunContents contents{.from_opening = diagnostics};
  SummaryAnalysis analysis(NameGrouping::kName);
  TimedPass summary(run, {}, {&analysis});
  RowBuffer saved_summaries;

  const auto stage = [&](size_t position) {
    return StageSource(run, position, summary, copy_rows);
  };
  const auto add = [&](StagedSource source) {
    Append(diagnostics, source.record.diagnostics);
    if (source.measured) summary.Add(*source.measured, contents.from_summary);
    saved_summaries.Append(std::move(source.saved_summary));
    source.rows.FinishSource();
    staged.rows.Append(std::move(source.rows));
    staged.record.events += source.record.events;
    contents.sources.push_back(std::move(source.record));
  };
  OrderedMap(run.sources.size(), run.options.jobs, stage, add);

  const RowVisitor stage_row = [&](Row row) { StageSummaryRow(row, staged.rows); };
  summary.Finish(contents.from_summary);
  BlameOverflowOn(run.name, [&] {
    const Summary figures = analysis.Finish(contents.from_summary);
    RemarkOnIdleTime(figures, contents.from_summary);
    SummaryRows(figures).ForEach(stage_row);
  });
  if (staged.record.events == 0) saved_summaries.ForEach(stage_row);
  StageContents(contents, staged.rows);
  staged.record.format = FormatsOf(contents);
  return staged;
}

}  // namespace tracekit
