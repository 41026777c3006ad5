/// Splits an event's arguments into text that many events share, and the integers that differ.
///
/// In real PyTorch traces most argument sets are unique, but only 1 to 3% once counters such as
/// `External id` are taken out. A template is a format for SQL's printf, so a view restores the
/// exact text in any SQLite: `{"External id":%d,"occupancy %%":75}`.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/fingerprint.h"

namespace tracekit::store {

/// Knows no format's keys: a key is a counter once it has shown many values.
class ArgSplitter {
 public:
  void Split(std::string_view args);

  /// Of the last split. There are at most kCountersPerEvent counters.
  std::string_view text() const { return template_; }
  std::span<const int64_t> counters() const { return counters_; }

 private:
  bool IsCounter(std::string_view key, int64_t value);
  void AppendLiteral(std::string_view text);

  FingerprintMap<std::vector<int64_t>> values_by_key_;  ///< The distinct ones, sorted.
  std::string template_;
  std::vector<int64_t> counters_;
};

/// Appends the arguments again. Missing counters count as 0, as in SQL.
void AppendArgs(std::string& out, std::string_view text, std::span<const int64_t> counters);

}  // namespace tracekit::store
