/// Reads a run into the rows that a store keeps of it.
#pragma once

#include "run/run.h"
#include "store/store.h"

namespace tracekit {

/// For a run that is in a store already. It copies the rows of the source at a position and returns
/// that source's record, or returns null if the source must be read anew.
using RowCopier = std::function<const store::SourceRecord*(size_t position, store::StagedRows&)>;

/// `diagnostics` holds those of opening the run, and gets those of reading it. The record still
/// lacks its name and tags.
store::StagedRun StageRun(const Run& run, Diagnostics& diagnostics,
                          const RowCopier& copy_rows = nullptr);

}  // namespace tracekit
