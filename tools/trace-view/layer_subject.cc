#include "layer_subject.h"

#include <algorithm>
#include <array>

#include "analysis/layers/plots_report.h"
#include "base/text.h"
#include "output/row_options.h"
#include "reports/layers_diff.h"
#include "subjects.h"

namespace tracekit::view {
namespace {

constexpr std::string_view kEscapedComma = "\\,";

std::vector<std::string> ValuesIn(std::string_view list) {
  std::vector<std::string> values;
  size_t start = 0;
  for (size_t end = 0; end <= list.size(); ++end) {
    if (end < list.size() && (list[end] != ',' || list.substr(0, end + 1).ends_with(kEscapedComma)))
      continue;
    const std::string_view value = Trim(list.substr(start, end - start));
    if (!value.empty()) values.push_back(ReplaceAll(value, kEscapedComma, ","));
    start = end + 1;
  }
  return values;
}

void SetLayerOptions(const OptionTexts& texts, LayerSettings& settings) {
  std::vector<Option> options = LayerOptions(settings);
  for (Option& option : options) {
    if (option.arity != Option::Arity::kRepeated) continue;
    option.set = [set = option.set](const std::string& list) {
      for (const std::string& value : ValuesIn(list)) set(value);
    };
  }
  SetOptions(texts, std::move(options));
}

std::string StateOf(const DumpChoice& choice) {
  std::string state = StampOf(choice.ref) + StampOf(choice.test);
  for (const auto& path : {choice.layer_info, choice.ref_layer_info, choice.names, choice.graph}) {
    if (path) state += StampOf(*path);
  }
  return state;
}

/// A page has no room for all the columns, so those that judge a layer come before those that
/// locate it.
Table WithMetricsFirst(const Table& table) {
  constexpr auto kFirst = std::to_array<std::string_view>(
      {"name",           "gate",  "status", "sqnr_db", "rel_mae",    "max_abs",    "mae",
       "median_abs",     "rmse",  "cosine", "pcc",     "slope",      "not_close",  "nonfinite_ref",
       "nonfinite_test", "n_ref", "n_test", "argmax",  "ref_at_max", "test_at_max"});
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const Column& column : table.columns) names.push_back(column.name);
  std::ranges::stable_sort(names, {}, [&kFirst](const std::string& name) {
    return std::ranges::find(kFirst, name) - kFirst.begin();
  });
  return WithRowOptions(table, {.columns = names});
}

Report NetworkReport(const tensor::Dumps& dumps, const LayerSettings& settings,
                     const OptionTexts& texts, Diagnostics& diagnostics) {
  for (const auto& [name, text] : texts) {
    if (const std::string why = WhyUnused(name, settings, dumps); !why.empty())
      diagnostics.push_back(UnusedOption(name, why));
  }
  tensor::CompareOptions options = settings.compare;
  options.tables = {TableNamesOf(dumps, options)};
  Report report = LayersReport(dumps, options, diagnostics);
  report.tables.front() = WithMetricsFirst(report.tables.front());
  return report;
}

}  // namespace

void RefuseChangedDumps() {
  throw Refusal(
      Status::kConflict,
      "the dumps changed while they were read (compare them again once they are written)");
}

OptionTexts WithGivenOptions(OptionTexts asked, const DumpFolders& folders) {
  asked.insert(folders.options().begin(), folders.options().end());
  return asked;
}

void AppendValue(std::string& list, std::string_view value) {
  if (!list.empty()) list += ", ";
  list += ReplaceAll(value, ",", kEscapedComma);
}

Subject OfLayers(Workspace& workspace, const Fields& subject) {
  LayerSettings settings{.dumps =
                             workspace.folders.Choose(subject.Text("ref"), subject.Text("test"))};
  const OptionTexts texts = WithGivenOptions(OptionsIn(subject), workspace.folders);
  SetLayerOptions(texts, settings);
  settings.compare.measure.jobs = workspace.runs.options().jobs;
  // Otherwise the default gate, which is for float32, would fail every layer of a quantised model.
  settings.compare.gates.fails_on_culprit = true;

  const std::optional<int64_t> position = subject.CountIfAny("layer");
  const std::string state = StateOf(settings.dumps);
  return {state, [&workspace, settings, texts, position, state](Diagnostics& diagnostics,
                                                                const Take& take) {
            const tensor::Dumps dumps = workspace.folders.Open(settings.dumps, diagnostics);
            const tensor::CompareOptions& options = settings.compare;
            Report report =
                position
                    ? PlotsReport(dumps, {static_cast<size_t>(*position), options.measure.range,
                                          options.measure.jobs, options.layers})
                    : NetworkReport(dumps, settings, texts, diagnostics);
            if (StateOf(settings.dumps) != state) RefuseChangedDumps();
            report.summary.emplace_back(std::string(kFilesState), Unit::kText, state);
            take({std::move(report)});
          }};
}

}  // namespace tracekit::view
