#include "cli/table_choice.h"

#include <algorithm>

#include "base/suggest.h"
#include "output/groups.h"
#include "reports/query.h"

namespace tracekit::cli {

WantedTables WantedTablesOf(const ReportTask& task, const OutputChoice& choice, bool holds_all) {
  const std::vector<std::string>& tables = task.plan().tables;
  if (choice.sql) return TablesNamedIn(*choice.sql, tables);
  if (tables.empty()) return {};
  if (choice.table && std::ranges::count(tables, *choice.table) == 0) {
    if (std::ranges::count(task.kind().tables, *choice.table) > 0)
      throw Error("--table " + *choice.table + " " + task.plan().why_not_other_tables);
    throw NoSuchChoice("--table", task.kind().name + " table", *choice.table, tables);
  }
  if (choice.summary_key) return {};
  if (choice.table) return {{*choice.table}};
  if (holds_all && !choice.is_grouped) return {tables};
  return {{tables.front()}};
}

std::vector<std::string> KeepChosenTables(Report& report, const OutputChoice& choice,
                                          bool holds_all) {
  std::vector<std::string> others;
  if (choice.sql || (!choice.table && holds_all && !choice.is_grouped)) return others;
  const std::string chosen = choice.table.value_or(report.tables.front().name);
  for (const Table& table : report.tables) {
    if (table.name != chosen) others.push_back(table.name);
  }
  std::erase_if(report.tables, [&chosen](const Table& table) { return table.name != chosen; });
  return others;
}

std::vector<std::string> KeepChosenRows(Report& report, const OutputChoice& choice,
                                        bool holds_all) {
  std::vector<std::string> others = KeepChosenTables(report, choice, holds_all);
  if (!choice.is_grouped) {
    ApplyRowOptions(report, choice.rows);
    return others;
  }
  if (report.has_equal_tables && !choice.table && !others.empty())
    throw Error(
        "--group splits one table, and there are several files (they get a sheet each without it)");
  report.tables = TablesByName(report.tables.front(), choice.rows);
  return others;
}

}  // namespace tracekit::cli
