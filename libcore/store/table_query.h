/// A user's SQL over tables that are made only if it names them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "model/table.h"

namespace tracekit::store {

/// Adds the table under each of `names`, which must not be empty. Its rows are read only once.
using AddTable = std::function<void(const std::vector<std::string>& names, const Table& table)>;

struct TableSupply {
  /// Gets a name in lower case. If there is such a table, it adds that, and perhaps others.
  std::function<void(const std::string& name, const AddTable& add)> make;
  /// The names to offer a user who has given a wrong one.
  std::vector<std::string> names;
};

/// The tables are copied into a temporary database, which lasts as long as the result.
Table QueryTables(const std::string& sql, const TableSupply& supply, Diagnostics& diagnostics);

}  // namespace tracekit::store
