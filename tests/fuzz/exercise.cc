#include "exercise.h"

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "catalog/diffs.h"
#include "catalog/reports.h"
#include "catalog/staging.h"
#include "io/json_value.h"
#include "io/temporary_path.h"
#include "output/output_format.h"

namespace tracekit::fuzz {
namespace {

enum OptionBit : uint8_t { kSalvage, kSteps, kShortNames, kFullArguments, kAnyThread, kDocument };

struct TextSink final : ByteSink {
  void Write(std::string_view bytes) override { text += bytes; }
  void Finish() override {}

  std::string text;
};

ReportOptions OptionsFor(const ReportKind& kind, const Run& run, Choices choices) {
  ReportOptions options{.tables = {kind.TablesOf(run)}};
  if (choices.Has(kFullArguments)) options.argument_style = ArgumentStyle::kFull;
  ReportOptions more = options;
  if (choices.Has(kSteps)) more.selection.steps = StepRange{.begin = 1};
  if (choices.Has(kShortNames)) more.grouping = NameGrouping::kShortName;
  more.takes_any_thread = choices.Has(kAnyThread);
  return kind.Takes(more) ? more : options;
}

void CompareWithItself(const std::string& input, const RunOptions& options, Choices choices) {
  Diagnostics diagnostics;
  RunSides runs;
  runs.base.push_back(OpenRun(input, options, diagnostics));
  runs.next.push_back(OpenRun(input, options, diagnostics));
  const DiffMode& mode = DiffModes()[choices.output % DiffModes().size()];
  Write(mode.Compare(runs, {}, diagnostics), choices, diagnostics);
}

}  // namespace

std::string Save(const std::string& name, std::string_view bytes) {
  static const TemporaryDirectory directory;
  const std::string path = directory.path() + "/" + name;
  std::filesystem::remove(path);
  directory.Create(name).Write(bytes);
  return path;
}

void Require(bool holds, std::string_view what) {
  if (holds) return;
  fmt::print(stderr, "expected that {}\n", what);
  std::abort();
}

void Write(const Report& report, Choices choices, const Diagnostics& diagnostics) {
  if (report.document && (report.tables.empty() || choices.Has(kDocument))) {
    report.document->write([](std::string_view /*text*/) {});
    return;
  }
  std::vector<Writer> writers = {WriteJson, WriteTerminalTable, WriteCsv, WriteMarkdown};
  if (report.name == "events") writers.push_back(WriteChrome);
  if (!report.checks.empty()) writers.push_back(WriteJunit);
  const Writer writer = writers[choices.output % writers.size()];

  TextSink sink;
  TextOutput out(sink);
  writer(report, diagnostics, {.width = 100}, out);
  out.Flush();
  std::string compact;
  if (writer == WriteJson || writer == WriteChrome)
    Require(AppendCheckedJson(compact, sink.text), "the output is valid JSON");
}

void Exercise(const std::string& input, RunOptions options, Choices choices) {
  options.salvage = choices.Has(kSalvage);
  Diagnostics diagnostics;
  Run run = OpenRun(input, options, diagnostics);
  std::vector<const ReportKind*> kinds;
  for (const ReportKind& kind : ReportKinds()) {
    if (kind.Supports(run)) kinds.push_back(&kind);
  }
  const size_t choice = choices.what % (kinds.size() + 2);
  if (choice < kinds.size()) {
    const ReportKind& kind = *kinds[choice];
    Write(kind.Compute(run, OptionsFor(kind, run, choices), diagnostics), choices, diagnostics);
  } else if (choice == kinds.size()) {
    CompareWithItself(input, options, choices);
  } else {
    StageRun(run, diagnostics);
  }
}

}  // namespace tracekit::fuzz
