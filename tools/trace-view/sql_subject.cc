#include "sql_subject.h"

#include <chrono>

#include "store/query.h"

namespace tracekit::view {

constexpr std::chrono::seconds kSqlTimeLimit(30);

Subject OfSql(Workspace& workspace, const Fields& subject) {
  const store::Sql sql{.text = subject.Text("sql"), .time_limit = kSqlTimeLimit};
  return {"", [&workspace, sql](Diagnostics& diagnostics, const Take& take) {
            store::Store store = workspace.runs.ReadStore();
            take({{.name = "query", .tables = {Query(store, sql, diagnostics)}}});
          }};
}

}  // namespace tracekit::view
