#include "output/headings.h"

#include <array>
#include <map>
#include <string_view>

namespace tracekit {
namespace {

struct Suffix {
  Unit unit;
  std::string_view text;
};

std::string_view WithoutUnit(const Column& column) {
  constexpr auto kSuffixes = std::to_array<Suffix>({{Unit::kNanoseconds, "_ns"},
                                                    {Unit::kMicroseconds, "_us"},
                                                    {Unit::kMilliseconds, "_ms"},
                                                    {Unit::kMilliseconds, "Ms"},
                                                    {Unit::kBytes, "_bytes"}});
  const Unit unit = IsTimeStamp(column) ? Unit::kNanoseconds : column.unit;
  const std::string_view name = column.name;
  for (const Suffix& suffix : kSuffixes) {
    if (suffix.unit == unit && name.size() > suffix.text.size() && name.ends_with(suffix.text))
      return name.substr(0, name.size() - suffix.text.size());
  }
  return name;
}

}  // namespace

bool IsTimeStamp(const Column& column) {
  return column.unit == Unit::kNumber &&
         (column.name.ends_with("start_ns") || column.name.ends_with("end_ns") ||
          column.name == "time_ns");
}

std::vector<std::string> HeadingsOf(const std::vector<Column>& columns) {
  std::map<std::string_view, int> uses;
  for (const Column& column : columns) ++uses[WithoutUnit(column)];
  std::vector<std::string> headings;
  headings.reserve(columns.size());
  for (const Column& column : columns) {
    // Beside `device`, the column `device_ns` needs a word that tells them apart.
    const std::string_view heading = WithoutUnit(column);
    const bool is_taken = uses[heading] > 1 && heading != column.name;
    headings.emplace_back(heading);
    if (is_taken) headings.back() += column.unit == Unit::kBytes ? "_size" : "_time";
  }
  return headings;
}

}  // namespace tracekit
