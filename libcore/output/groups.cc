#include "output/groups.h"

#include <fmt/format.h>

#include <memory>

#include "base/string_pool.h"
#include "base/text.h"
#include "base/utf8.h"
#include "model/row_buffer.h"

namespace tracekit {
namespace {

/// Leaves room for a number and an extension within the usual limit of 255.
constexpr size_t kMaxStemBytes = 200;

/// Each of `<>:"/\|?*` becomes `_`, as in ttnn-trace-viewer. So do control characters, and a
/// first character that would hide the file or make it look like an option.
std::string SafeStem(std::string_view name) {
  constexpr std::u32string_view kReserved = U"<>:\"/\\|?*";
  std::string stem;
  while (!name.empty() && stem.size() < kMaxStemBytes) {
    const char32_t c = TakeCodePoint(name).value_or('_');
    const bool is_bad_start = stem.empty() && (c == '.' || c == '-');
    const bool is_unsafe =
        is_bad_start || IsControl(c) || kReserved.find(c) != std::u32string_view::npos;
    AppendUtf8(stem, is_unsafe ? '_' : c);
  }
  return stem.empty() ? "_" : stem;
}

struct Members {
  std::vector<RowBuffer::Location> rows;
  size_t width = 0;
};

}  // namespace

std::string UniqueStems::For(std::string_view name) {
  const std::string stem = SafeStem(name);
  std::string candidate = stem;
  while (!uses_.emplace(ToLower(candidate), 1).second) {
    candidate = fmt::format("{}_{}", stem, ++uses_[ToLower(stem)]);
  }
  return candidate;
}

std::vector<Group> SplitByName(const Table& table) {
  const size_t name_column = table.FindColumn(table.name_column).value_or(0);
  const auto buffer = std::make_shared<RowBuffer>();
  StringPool names;
  std::vector<Members> members;
  std::string name;
  table.rows([&](Row row) {
    name.clear();
    AppendExactText(name, CellAt(row, name_column));
    const auto index = static_cast<size_t>(names.Intern(name));
    members.resize(names.size());
    members[index].rows.push_back(buffer->Append(row));
    members[index].width = std::max(members[index].width, row.size());
  });

  UniqueStems stems;
  std::vector<Group> groups;
  for (size_t i = 0; i < members.size(); ++i) {
    Table part = table;
    part.name = names[static_cast<StringId>(i)];
    part.TrimOptionalColumns(members[i].width);
    part.rows = [buffer, rows = std::move(members[i].rows)](const RowVisitor& visit) {
      buffer->ForEachAt(rows, visit);
    };
    std::string stem = stems.For(part.name);
    groups.push_back({std::move(stem), std::move(part)});
  }
  return groups;
}

std::vector<Group> GroupsOf(const Table& table, const RowOptions& options) {
  const Table whole = WithRowOptions(table, {.filter = options.filter, .sort = options.sort});
  RowOptions within = options;
  within.filter = nullptr;
  within.sort.clear();
  std::vector<Group> groups = SplitByName(whole);
  for (Group& group : groups) {
    if (!within.columns.empty()) group.table.columns = whole.columns;
    group.table = WithRowOptions(std::move(group.table), within);
  }
  return groups;
}

std::vector<Table> TablesByName(const Table& table, const RowOptions& options) {
  std::vector<Table> tables;
  for (Group& group : GroupsOf(table, options)) tables.push_back(std::move(group.table));
  return tables;
}

}  // namespace tracekit
