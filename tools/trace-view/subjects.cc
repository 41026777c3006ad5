#include "subjects.h"

#include <fmt/format.h>

#include <algorithm>

#include "answers.h"
#include "base/json_text.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "layer_subject.h"
#include "model/option_values.h"
#include "operations.h"
#include "reports/all.h"
#include "reports/shared_options.h"
#include "reports/task.h"
#include "sql_subject.h"

namespace tracekit::view {
namespace {

GivenOptions CheckedOptions(const Catalog& catalog, const OptionTexts& texts) {
  GivenOptions given;
  SetOptions(texts, catalog.Options(given));
  return given;
}

/// Where the command line would ask which module is meant, a page starts with the largest.
void OfferModules(Workspace& workspace, const RunEntry& entry, GivenOptions& options,
                  Computed& computed) {
  const ReportPointer list = OpenSubject(workspace, RunSubject(entry.id, "modules"));
  const Frame& modules = *list->tables.front();
  if (modules.rows.size() < 2) return;
  for (const uint32_t row : modules.rows)
    computed.modules.emplace_back(TextIn((*modules.columns.front())[row]));
  const std::string_view largest = TextIn(list->computed.report.ValueOf("largest_module"));
  computed.module =
      ValueGivenFor("module", options)
          .value_or(largest.empty() ? computed.modules.front() : std::string(largest));
  options.push_back({"module", computed.module});
}

Subject OfRun(Workspace& workspace, const Fields& subject, TrackRows track_rows) {
  const RunEntry entry = workspace.runs.Find(subject.Text("run"));
  const ReportKind& kind = Reports().Named(subject.Text("report"));
  const OutputNeeds needs{.has_track_names = track_rows == TrackRows::kWith,
                          .has_event_args = !subject.Flag("without_args")};
  return {entry.Stamp(),
          [&workspace, &kind, entry, needs, given = CheckedOptions(Reports(), OptionsIn(subject))](
              Diagnostics& diagnostics, const Take& take) {
            const Run run = workspace.runs.Open(entry, diagnostics);
            Computed computed;
            GivenOptions options = given;
            if (kind.name == "memory_viewer" || kind.name == "graph_viewer")
              OfferModules(workspace, entry, options, computed);
            // With PyTorch's `op_id` in its name, each call would be a path of its own.
            if (kind.name == "paths" && !run.Gives(Content::kPathsTable) &&
                !ValueGivenFor("by", options))
              options.push_back({"by", "short-name"});

            ReportTask task(Reports(), kind, {.runs = {run}}, options, diagnostics);
            OutputNeeds with_tables = needs;
            with_tables.tables = {task.plan().tables};
            computed.report = task.Compute(with_tables, diagnostics);
            take(std::move(computed));
          }};
}

Subject OfComparison(Workspace& workspace, const Fields& subject) {
  const RunEntry base = workspace.runs.Find(subject.Text("base"));
  const RunEntry next = workspace.runs.Find(subject.Text("new"));
  const ReportKind& mode = RunComparisons().Named(subject.Text("mode"));
  return {
      base.Stamp() + next.Stamp(),
      [&workspace, &mode, base, next, given = CheckedOptions(RunComparisons(), OptionsIn(subject))](
          Diagnostics& diagnostics, const Take& take) {
        ReportTask task(RunComparisons(), mode, OpenSides(workspace, base, next, diagnostics),
                        given, diagnostics);
        take({task.Compute({.tables = {task.plan().tables}}, diagnostics)});
      }};
}

Subject OfOperations(Workspace& workspace, const Fields& subject) {
  const std::vector<RunEntry> entries = subject.Has("run")
                                            ? std::vector{workspace.runs.Find(subject.Text("run"))}
                                            : workspace.runs.All();
  std::string stamps = "\n";
  for (const RunEntry& entry : entries) stamps += entry.Stamp();
  const bool has_full_arguments =
      ValueGivenFor("full-arguments", CheckedOptions(Reports(), OptionsIn(subject))).has_value();
  const OperationChoice choice{subject.TextIfAny("operation"),
                               has_full_arguments ? ArgumentStyle::kFull : ArgumentStyle::kShort};
  return {stamps, [&workspace, entries, choice](Diagnostics& diagnostics, const Take& take) {
            take({OperationsReport(workspace, entries, choice, diagnostics)});
          }};
}

/// The order of the members does not matter, and empty options are none.
std::string Canonical(const JsonValue& subject) {
  std::vector<std::string> members;
  for (const JsonValue& member : subject.items) {
    if (member.kind == JsonValue::Kind::kObject && member.items.empty()) continue;
    std::string& text = members.emplace_back();
    AppendJsonString(text, member.key);
    AppendCompactJson(text, member);
  }
  std::ranges::sort(members);
  return Join(members, ",");
}

Subject WithOnlyStamps(Workspace& workspace, const Fields& subject, TrackRows track_rows) {
  if (subject.Has("report")) return OfRun(workspace, subject, track_rows);
  if (subject.Has("base")) return OfComparison(workspace, subject);
  if (subject.Has("ref")) return OfLayers(workspace, subject);
  if (subject.Has("sql")) return OfSql(workspace, subject);
  if (subject.Has("operation") || subject.Flag("operations"))
    return OfOperations(workspace, subject);
  throw Error("a subject needs one of: report, base, ref, sql, operation, operations");
}

}  // namespace

void SetOptions(const OptionTexts& texts, std::vector<Option> offered) {
  std::erase_if(offered, [](const Option& option) { return option.takes_path(); });
  std::vector<std::string> names;
  names.reserve(offered.size());
  for (const Option& option : offered) names.push_back(option.name);
  for (const auto& [name, text] : texts)
    offered[ParseChoice("options", "option", name, names)].set(text);
}

OptionTexts OptionsIn(const Fields& subject) {
  OptionTexts options;
  if (!subject.Has("options")) return options;
  for (const JsonValue& option : subject.Object("options").value().items)
    options[option.key] = option.text;
  return options;
}

const Catalog& RunComparisons() {
  static const Catalog catalog =
      Comparisons().Where([](const ReportKind& mode) { return !mode.contents.empty(); });
  return catalog;
}

Subject SubjectOf(Workspace& workspace, const Fields& fields, TrackRows track_rows) {
  Subject subject = WithOnlyStamps(workspace, fields, track_rows);
  if (!subject.key.empty()) subject.key += Canonical(fields.value());
  return subject;
}

TimelineCache::Pointer TimelineOf(Workspace& workspace, const Fields& subject) {
  const RunEntry entry = workspace.runs.Find(subject.Text("run"));
  OptionTexts texts = OptionsIn(subject);
  texts.erase("full-arguments");
  EventChoice choice;
  std::vector<Option> options = OptionsOfSelection(choice.selection);
  options.push_back(SideFilterOption(choice.side));
  SetOptions(texts, options);

  const auto open = [&workspace, entry, choice] {
    Diagnostics shown_with_the_table;
    Run run = workspace.runs.Open(entry, shown_with_the_table);
    std::erase_if(run.sources,
                  [](const Source& source) { return !source.format->Gives(Content::kEvents); });
    return std::make_shared<OpenTimeline>(run, choice);
  };
  return workspace.timelines.Find(entry.Stamp() + RunSubject(entry.id, "events", texts), open);
}

ReportPointer OpenSubject(Workspace& workspace, std::string_view json) {
  return workspace.cache.Open(SubjectOf(workspace, Fields(ParseRequest(json))));
}

std::string RunSubject(const std::string& run, std::string_view report,
                       const OptionTexts& options) {
  return JsonObjectText([&](JsonWriter& json) {
    json.Key("run").String(run);
    json.Key("report").String(report);
    WriteOptionTexts(options, json.Key("options"));
  });
}

std::vector<const ReportKind*> ReportsOf(const Run& run) {
  std::vector<const ReportKind*> kinds;
  for (const ReportKind& kind : Reports().kinds()) {
    if (kind.Supports(run)) kinds.push_back(&kind);
  }
  // An overview says more than the rows that the command line starts with.
  const bool has_one_module =
      run.sources.size() == 1 && run.sources.front().format->is_bare_module();
  for (const std::string_view name :
       {"summary", has_one_module ? "memory_viewer" : "", "overview_page", "calls"})
    std::ranges::stable_partition(kinds,
                                  [name](const ReportKind* kind) { return kind->name == name; });
  return kinds;
}

std::vector<const ReportKind*> ModesOf(const Request& sides, const Choice& choice) {
  const std::string& first =
      choice.name.empty()
          ? DefaultComparison(sides, CheckedOptions(RunComparisons(), choice.options)).name
          : choice.name;
  std::vector<const ReportKind*> modes = {&RunComparisons().Named(first)};
  for (const ReportKind& mode : RunComparisons().kinds()) {
    if (mode.name != first && mode.Supports(sides.base_runs.front()) && mode.Supports(sides.run()))
      modes.push_back(&mode);
  }
  return modes;
}

Request OpenSides(Workspace& workspace, const RunEntry& base, const RunEntry& next,
                  Diagnostics& diagnostics) {
  Request sides;
  sides.base_runs.push_back(workspace.runs.Open(base, diagnostics));
  sides.runs.push_back(workspace.runs.Open(next, diagnostics));
  return sides;
}

}  // namespace tracekit::view
