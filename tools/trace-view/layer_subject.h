/// A comparison of two dumps of layers, or the plots of one layer.
#pragma once

#include "fields.h"
#include "workspace.h"

namespace tracekit::view {

Subject OfLayers(Workspace& workspace, const Fields& subject);

}  // namespace tracekit::view
