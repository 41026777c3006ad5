/// Makes the rows of a long table on several threads.
#pragma once

#include "base/cell.h"

namespace tracekit {

/// Gives its visitor the rows from `first` up to `end`. It runs on any thread, beside other calls.
using RowMaker = std::function<void(size_t first, size_t end, const RowVisitor&)>;

/// `visit` gets the rows from 0 up to `count` in order, one at a time.
void VisitRowsMadeInParallel(size_t count, size_t threads, const RowMaker& make,
                             const RowVisitor& visit);

}  // namespace tracekit
