/// A user's query of the store.
#pragma once

#include "fields.h"
#include "workspace.h"

namespace tracekit::view {

Subject OfSql(Workspace& workspace, const Fields& subject);

}  // namespace tracekit::view
