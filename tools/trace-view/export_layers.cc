#include "export_layers.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "answers.h"
#include "base/json_writer.h"
#include "layer_subject.h"
#include "steps.h"

namespace tracekit::view {
namespace {

constexpr size_t kMostPlottedLayers = 32;

/// The culprit, the layers that fail, and then the others, each from the lowest SQNR. One NaN
/// spoils every layer after it, so the kinds of failure take turns. Layers without a reference have
/// nothing to plot.
std::vector<uint32_t> LayersByInterest(const OpenReport& network) {
  const Frame& layers = *network.tables.front();
  const ColumnData& gates = *layers.columns[layers.ColumnNamed("gate")];
  const ColumnData& statuses = *layers.columns[layers.ColumnNamed("status")];
  const Cell culprit = network.computed.report.ValueOf("culprit_position");
  std::vector<uint32_t> rows = Sorted(layers, layers.ColumnNamed("sqnr_db"), false).rows;
  std::erase_if(rows, [&](uint32_t row) { return TextIn(statuses[row]) == "missing_ref"; });

  std::vector<size_t> turns(layers.all_rows, SIZE_MAX);
  std::map<std::string_view, size_t> failures_by_status;
  for (const uint32_t row : rows) {
    if (culprit == Cell(int64_t{row})) {
      turns[row] = 0;
    } else if (TextIn(gates[row]) == "fail") {
      turns[row] = ++failures_by_status[TextIn(statuses[row])];
    }
  }
  std::ranges::stable_sort(rows, {}, [&turns](uint32_t row) { return turns[row]; });
  return rows;
}

}  // namespace

void AddLayers(const ExportedDumps& dumps, const AddToPage& add, Diagnostics& diagnostics) {
  const auto subject = [&](std::optional<uint32_t> layer) {
    return JsonObjectText([&](JsonWriter& json) {
      json.Key("ref").String(dumps.ref);
      json.Key("test").String(dumps.test);
      if (layer) json.Key("layer").Integer(*layer);
      if (!dumps.options.empty()) WriteOptionTexts(dumps.options, json.Key("options"));
    });
  };
  const ReportPointer network = add(subject(std::nullopt), true);
  std::vector<uint32_t> layers = LayersByInterest(*network);
  if (layers.size() > kMostPlottedLayers) {
    diagnostics.push_back(
        {Severity::kWarning, "rows_left_out", "",
         fmt::format("the page has the figures of all {} layers, but the plots of only {}: those "
                     "that fail come first, and then those with the lowest SQNR",
                     network->tables.front()->rows.size(), kMostPlottedLayers)});
    layers.resize(kMostPlottedLayers);
  }
  const Cell state = network->computed.report.ValueOf(kFilesState);
  for (const uint32_t layer : layers) {
    const ReportPointer plots = add(subject(layer), false);
    if (plots && plots->computed.report.ValueOf(kFilesState) != state) RefuseChangedDumps();
  }
}

}  // namespace tracekit::view
