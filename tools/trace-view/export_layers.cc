#include "export_layers.h"

#include <algorithm>

#include "base/json_writer.h"
#include "steps.h"

namespace tracekit::view {
namespace {

constexpr size_t kMostPlottedLayers = 32;

/// The culprit, then the layers with the lowest SQNR.
std::vector<uint32_t> LayersToPlot(const OpenReport& network) {
  const Frame& layers = *network.tables.front();
  std::vector<uint32_t> rows = Sorted(layers, layers.ColumnNamed("sqnr_db"), false).rows;
  const ColumnData& names = *layers.columns[layers.ColumnNamed("name")];
  const Cell culprit = network.computed.report.ValueOf("culprit");
  std::ranges::stable_partition(rows, [&](uint32_t row) { return names[row] == culprit; });
  rows.resize(std::min(rows.size(), kMostPlottedLayers));
  return rows;
}

}  // namespace

void AddLayers(const ExportedDumps& dumps, const AddToPage& add, Diagnostics& /*diagnostics*/) {
  const auto subject = [&](std::optional<uint32_t> layer) {
    return JsonText([&](JsonWriter& json) {
      json.Object([&] {
        json.Key("ref").String(dumps.ref);
        json.Key("test").String(dumps.test);
        if (layer) json.Key("layer").Integer(*layer);
      });
    });
  };
  const ReportPointer network = add(subject(std::nullopt), true);
  for (const uint32_t layer : LayersToPlot(*network)) add(subject(layer), false);
}

}  // namespace tracekit::view
