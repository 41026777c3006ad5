/// The viewer's page with the answers that it will ask for, as one file that needs no server.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "export_layers.h"
#include "workspace.h"

namespace tracekit::view {

struct PageContents {
  std::vector<std::string> runs;       ///< Their ids.
  std::vector<std::string> compared;   ///< None, or two ids.
  std::optional<ExportedDumps> dumps;  ///< Within the folders.

  /// These come first. A run's other reports get those of the options that they take.
  Choice report;
  Choice mode;
};

/// Throws if the first report of a run or of a comparison fails. Any other's failure is in the
/// page.
std::string ExportPage(Workspace& workspace, const PageContents& contents,
                       Diagnostics& diagnostics);

}  // namespace tracekit::view
