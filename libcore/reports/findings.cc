// The report `findings`.

#include "analysis/explain/findings.h"

#include <fmt/format.h>

#include <array>

#include "analysis/xprof/reports.h"
#include "base/text.h"
#include "model/option_values.h"
#include "reports/timed_reporter.h"
#include "run/allocations.h"
#include "run/profiles.h"

namespace tracekit {
namespace {

using explain::Cause;

std::vector<std::string> NamesOfFindingCauses() {
  std::vector<std::string> names(explain::kCauseNames.begin(), explain::kCauseNames.end());
  std::erase(names, NameOf(Cause::kUnknown));
  return names;
}

class FindingsReporter final : public TimedReporter {
 public:
  std::vector<Option> Options() override {
    std::vector<Option> options = TimedReporter::Options();
    options.push_back({.name = "fail-on",
                       .value_name = "CAUSE,...",
                       .help = "Exit 1 if there is a finding with one of these causes.",
                       .choices = NamesOfFindingCauses(),
                       .arity = Option::Arity::kRepeated,
                       .set = [this](const std::string& list) {
                         for (const std::string& name : Split(list, ',')) {
                           ParseChoice("--fail-on", "cause", name, NamesOfFindingCauses());
                           failing_causes_.push_back(name);
                         }
                       }});
    return options;
  }

 private:
  explain::Evidence Gather(const Run& run, Diagnostics& diagnostics) const {
    Run timed = run;
    std::erase_if(timed.sources,
                  [](const Source& source) { return !source.format->Gives(Content::kEvents); });
    if (timed.sources.empty() && !selection().is_plain())
      throw Error(run.name +
                  ": is a snapshot of memory, so it has no events to select or to label");
    explain::Evidence evidence =
        timed.sources.empty() ? explain::Evidence() : GatherFromEvents(timed, diagnostics);
    if (run.Gives(Content::kSnapshot)) evidence.memory = MemoryInSnapshots(run, {}, diagnostics);
    return evidence;
  }

  explain::Evidence GatherFromEvents(const Run& run, Diagnostics& diagnostics) const {
    const bool has_overview =
        selection().is_plain() && std::ranges::all_of(run.sources, [](const Source& source) {
          return source.format->GivesAnyOf(std::array{Content::kProfile});
        });
    for (const Source& source : run.sources) {
      if (has_overview) source.input.ExpectAnotherPass();
    }

    DevicesAnalysis devices;
    explain::IdleAnalysis idle;
    explain::CensusAnalysis census;
    RanksAnalysis ranks;
    AllocationsAnalysis allocations({});
    work::ShapesAnalysis shapes;
    Feed(run, {&devices, &idle, &census, &ranks, &allocations, &shapes}, diagnostics);
    explain::Evidence evidence{devices.Finish(), idle.Finish(), census.Finish(),
                               ranks.Finish(diagnostics)};
    evidence.memory = allocations.Finish();
    evidence.shapes = shapes.Finish({});
    if (has_overview) {
      Diagnostics of_overview;
      const Report overview = xprof::OverviewReport(ProfileJob(run, std::nullopt, of_overview));
      if (const std::optional<double> percent = NumberIn(overview.ValueOf("input_percent")))
        evidence.overview = {percent, overview.headline};
    }
    return evidence;
  }

  std::string CommandFor(const Run& run, const explain::Finding& finding) const {
    std::string command = fmt::format("trace-explain {} {}", ShellWord(run.name), finding.options);
    if (run.stored && run.options.store.is_named)
      command += " --db=" + ShellWord(run.options.store.path);
    if (finding.cause == Cause::kMemory) return command;
    for (const auto& [name, value] : selection().given)
      command += fmt::format(" --{}={}", name, ShellWord(value));
    return command;
  }

  Report Analyse(const Request& request, Diagnostics& diagnostics) const override {
    const explain::Evidence evidence = Gather(request.run(), diagnostics);
    const explain::Diagnosis diagnosis = Diagnose(evidence);
    Report report{.name = "findings", .headline = diagnosis.headline, .details = diagnosis.details};

    RowBuffer rows;
    for (const explain::Finding& finding : diagnosis.findings) {
      const std::string command = CommandFor(request.run(), finding);
      rows.Append(std::to_array<Cell>(
          {NameOf(finding.cause), finding.name, CellOrAbsent(finding.lost_ns),
           finding.lost_ns ? Cell(100 * evidence.ShareOf(*finding.lost_ns)) : Cell(),
           finding.evidence, finding.advice, command, CellOrAbsent(finding.row)}));
      report.fails_gate |= std::ranges::count(failing_causes_, NameOf(finding.cause)) > 0;
    }
    report.tables = {{.name = "findings",
                      .columns = {{"cause"},
                                  {"name", Unit::kSymbol},
                                  {"lost_ns", Unit::kNanoseconds},
                                  {"percent", Unit::kPercent},
                                  {.name = "evidence", .is_paragraph = true},
                                  {.name = "advice", .is_paragraph = true},
                                  {.name = "command", .unit = Unit::kPath, .is_paragraph = true},
                                  {.name = "row", .unit = Unit::kNumber, .is_minor = true}},
                      .name_column = "name",
                      .rows = RowsOf(std::move(rows))}};

    const explain::Census& census = evidence.census;
    std::vector<std::string> lines = {report.headline};
    lines.insert(lines.end(), report.details.begin(), report.details.end());
    report.summary = {
        {"main_cause", Unit::kText, diagnosis.main_cause ? NameOf(*diagnosis.main_cause) : "none"},
        {"span_ns", Unit::kNanoseconds, evidence.span_ns() > 0 ? Cell(evidence.span_ns()) : Cell()},
        {"step_ns", Unit::kNanoseconds,
         census.steps > 0 ? Cell(census.steps_ns / census.steps) : Cell()},
        {"explanation", Unit::kText, Join(lines, "\n")}};
    return report;
  }

  std::vector<std::string> failing_causes_;
};

}  // namespace

ReportKinds DescribeFindings() {
  return {{.name = "findings",
           .description = "why the run is slow, and what to change first",
           .tables = {"findings"},
           .contents = {Content::kEvents, Content::kSnapshot},
           .needs = "the single events",
           .create = Create<FindingsReporter>}};
}

}  // namespace tracekit
