/// A user's SQL, which can read a store and do nothing else.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "model/table.h"
#include "store/store.h"

namespace tracekit::store {

struct Sql {
  std::string text;

  /// The values of `:name`.
  std::map<std::string, std::string> texts;
  std::map<std::string, std::string> numbers;
  bool takes_parameters = true;

  /// Called every millisecond or so while it runs. What it throws ends the query.
  std::function<void()> watch;
};

/// Whether another connection, of any process, is changing the store or waits to do so.
bool HasWriter(Store& store);

/// Throws what Query() would for the statement's text, without running it.
void CheckQuery(const Sql& sql);

/// Its rows stream, and throw DamagedRun on reaching a damaged run. The store must outlive it, and
/// takes no other query or change afterwards.
Table Query(Store& store, const Sql& sql, Diagnostics& diagnostics);

}  // namespace tracekit::store
