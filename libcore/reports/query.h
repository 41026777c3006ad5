/// `--sql`: a user's SELECT over the tables of reports.
#pragma once

#include <string>

#include "reports/report_kind.h"

namespace tracekit {

/// A report's first table has the report's name, and each other is `REPORT_TABLE`. Only the reports
/// that the SQL names are computed, each with those of the options that it takes.
Report QueryReports(const Run& run, const std::string& sql, const GivenOptions& given,
                    Diagnostics& diagnostics);

/// The tables of a comparison that the SQL may name. The first is `diff`, and each other
/// `diff_TABLE`.
WantedTables TablesNamedIn(const std::string& sql, const std::vector<std::string>& tables);

/// Puts the result in place of a comparison's tables, which `tables` lists whole. The verdict
/// stays.
void QueryComparison(Report& report, const std::vector<std::string>& tables, const std::string& sql,
                     Diagnostics& diagnostics);

}  // namespace tracekit
