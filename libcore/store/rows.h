/// Rows of cells into and out of a store's tables. Outside a store, a row's id counts from the
/// start of its run's range.
#pragma once

#include <vector>

#include "io/sqlite.h"
#include "model/row_buffer.h"
#include "store/schema.h"

namespace tracekit::store {

class Store;

void BindRow(SqliteQuery& statement, Row row);

void InsertRows(SqliteDatabase& database, Part part, const Placement& placement,
                const RowBuffer& rows);

/// The rows of a run, or only those of its source at `position`.
void SelectRows(Store& store, Part part, const Placement& placement, const RowVisitor& visit,
                std::optional<int64_t> position = std::nullopt);

}  // namespace tracekit::store
