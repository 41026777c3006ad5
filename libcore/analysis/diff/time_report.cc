#include "analysis/diff/time_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/diff/time_explanation.h"
#include "model/row_buffer.h"

namespace tracekit::diff {
namespace {

std::string_view StatusOf(const Change& change, const Judgement& judgement) {
  if (change.is_added()) return "added";
  if (change.is_removed()) return "removed";
  return judgement.has_moved ? "moved" : NameOf(judgement.verdict);
}

Table TableOf(const TimeChanges& changes, const TimeJudgements& judgements) {
  RowBuffer rows;
  for (size_t i = 0; i < changes.names.size(); ++i) {
    const Change& change = changes.names[i];
    const Judgement& judgement = judgements.names[i];
    const Pair& time = change.time_ns;
    rows.Append(std::to_array<Cell>(
        {change.name, StatusOf(change, judgement), NumberCell(change.count.base),
         NumberCell(change.count.next), NumberCell(time.base), NumberCell(time.next),
         NumberCell(time.delta()), CellOrAbsent(time.percent()), CellOrAbsent(change.p_value),
         judgement.why, NameOf(judgement.verdict), NumberCell(change.calls_delta_ns()),
         NumberCell(change.speed_delta_ns()), CellOrAbsent(judgement.q_value)}));
  }
  return {.name = "names",
          .columns = {{"name", Unit::kSymbol},
                      {"status"},
                      {"base_count", Unit::kNumber},
                      {"new_count", Unit::kNumber},
                      {"base_ns", Unit::kNanoseconds},
                      {"new_ns", Unit::kNanoseconds},
                      {"delta_ns", Unit::kNanoseconds},
                      {"delta_percent", Unit::kPercent},
                      {.name = "p_value", .unit = Unit::kNumber, .is_minor = true},
                      {"why"},
                      {"verdict"},
                      {"calls_delta_ns", Unit::kNanoseconds},
                      {"speed_delta_ns", Unit::kNanoseconds},
                      {"q_value", Unit::kNumber}},
          .name_column = "name",
          .is_ranked = true,
          .first_detail_column = "verdict",
          .rows = RowsOf(std::move(rows))};
}

void AddSummary(const TimeBasis& basis, const TimeChanges& changes,
                const TimeJudgements& judgements, std::string_view cause, Report& report) {
  const auto add = [&report](std::string key, Unit unit, const Cell& value) {
    report.summary.emplace_back(std::move(key), unit, value);
  };
  const auto add_times = [&add](std::string_view what, const Change* change) {
    const Pair time = change != nullptr ? change->time_ns : Pair{};
    for (const auto& [side, time_ns] :
         {std::pair("base", time.base), {"new", time.next}, {"delta", time.delta()}}) {
      add(fmt::format("{}{}_ns", side, what), Unit::kNanoseconds,
          change != nullptr ? NumberCell(time_ns) : Cell());
    }
  };
  add("side", Unit::kText, NameOf(basis.side));
  add("by", Unit::kText, TimeKeyNames()[static_cast<size_t>(basis.by)]);
  add("per", Unit::kText, basis.is_per_step ? "step" : "run");
  add("base_steps", Unit::kNumber, basis.runs.base.front().extent.steps);
  add("new_steps", Unit::kNumber, basis.runs.next.front().extent.steps);
  add_times("", &changes.total);
  add("delta_percent", Unit::kPercent, CellOrAbsent(changes.total.time_ns.percent()));
  add("p_value", Unit::kNumber, CellOrAbsent(changes.total.p_value));
  add_times("_idle", changes.device ? &changes.device->idle : nullptr);
  add_times("_exposed_comm", changes.device ? &changes.device->exposed_comm : nullptr);
  for (const Verdict verdict : {Verdict::kRegressed, Verdict::kImproved}) {
    add(fmt::format("{}_names", NameOf(verdict)), Unit::kNumber,
        std::ranges::count(judgements.names, verdict, &Judgement::verdict));
  }
  add("added_names", Unit::kNumber, std::ranges::count_if(changes.names, &Change::is_added));
  add("removed_names", Unit::kNumber, std::ranges::count_if(changes.names, &Change::is_removed));
  add("base_step_ns", Unit::kNanoseconds,
      changes.steps ? NumberCell(changes.steps->time_ns.base) : Cell());
  add("new_step_ns", Unit::kNanoseconds,
      changes.steps ? NumberCell(changes.steps->time_ns.next) : Cell());
  add("cause", Unit::kText, AbsentIfEmpty(cause));
  add("base_divisor", Unit::kNumber, NumberCell(basis.runs.base.front().divisor));
  add("new_divisor", Unit::kNumber, NumberCell(basis.runs.next.front().divisor));
}

}  // namespace

Report TimeReport(const TimeBasis& basis, double threshold, const std::string& change_of_work) {
  const TimeChanges changes = MeasureChanges(basis, threshold);
  const TimeJudgements judgements = Judge(basis, changes, threshold);
  TimeExplanation explanation = Explain(basis, changes, judgements);
  if (!change_of_work.empty()) explanation.details.push_back(change_of_work);
  Report report =
      DiffReport("time", judgements.verdict, explanation.finding, std::move(explanation.details));
  AddSummary(basis, changes, judgements, explanation.cause, report);
  report.tables = {TableOf(changes, judgements)};
  for (size_t i = 0; i < changes.names.size(); ++i) {
    const Change& change = changes.names[i];
    if (!HasShare(change, changes.total)) continue;
    report.checks.push_back(
        {change.name, judgements.names[i].verdict, SentenceOn(change, judgements.names[i])});
  }
  return report;
}

}  // namespace tracekit::diff
