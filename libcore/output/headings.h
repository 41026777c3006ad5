/// What a terminal calls a table's columns.
#pragma once

#include <string>
#include <vector>

#include "model/table.h"

namespace tracekit {

/// It holds moments on the trace's clock, and not lengths of time.
bool IsTimeStamp(const Column& column);

/// The columns' names, without a unit that the cells show: `total_ns` becomes `total`.
std::vector<std::string> HeadingsOf(const std::vector<Column>& columns);

}  // namespace tracekit
