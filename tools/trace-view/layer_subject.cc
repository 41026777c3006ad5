#include "layer_subject.h"

#include "analysis/layers/plots_report.h"
#include "reports/layers_diff.h"
#include "subjects.h"

namespace tracekit::view {

Subject OfLayers(Workspace& workspace, const Fields& subject) {
  LayerSettings settings{.dumps =
                             workspace.folders.Choose(subject.Text("ref"), subject.Text("test"))};
  SetOptions(OptionsIn(subject), LayerOptions(settings));
  settings.compare.measure.jobs = workspace.runs.options().jobs;
  // Otherwise the default gate, which is for float32, would fail every layer of a quantised model.
  settings.compare.gates.fails_on_culprit = true;

  const std::optional<int64_t> position = subject.CountIfAny("layer");
  const DumpChoice& choice = settings.dumps;
  return {StampOf(choice.ref) + StampOf(choice.test) + StampOf(choice.layer_info.value_or("")),
          [&workspace, settings, position](Diagnostics& diagnostics, const Take& take) {
            const tensor::Dumps dumps = workspace.folders.Open(settings.dumps, diagnostics);
            tensor::CompareOptions options = settings.compare;
            if (position) {
              take({PlotsReport(dumps, {static_cast<size_t>(*position), options.measure.range,
                                        options.measure.jobs})});
              return;
            }
            options.tables = {TableNamesOf(dumps, options)};
            take({LayersReport(dumps, options, diagnostics)});
          }};
}

}  // namespace tracekit::view
