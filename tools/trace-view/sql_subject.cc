// A reader's lock keeps every writer of the store waiting. So a slow query gives way to a writer,
// of this process or another, and then starts over.

#include "sql_subject.h"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "store/query.h"

namespace tracekit::view {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kTimeLimit(30);

/// A quick query finishes, even while a long write is under way.
constexpr std::chrono::milliseconds kLongestHold(300);

/// Longer than the gap between a writer's tries.
constexpr std::chrono::milliseconds kPauseForWriter(250);

class WriterWaits : public std::exception {};

void RunQuery(Runs& runs, const std::string& text, const std::atomic<bool>& is_cancelled,
              Diagnostics& diagnostics, const Take& take) {
  const Clock::time_point deadline = Clock::now() + kTimeLimit;
  const Diagnostics before = diagnostics;
  for (;;) {
    try {
      store::Store store = runs.ReadStore();
      const auto watch = [&, gives_way_from = Clock::now() + kLongestHold] {
        if (is_cancelled) throw Error("SQL: the query was cancelled");
        const Clock::time_point now = Clock::now();
        if (now > deadline) {
          throw Error(fmt::format(
              "SQL: it took too long, and was stopped after {} s (trace-store query has no limit)",
              kTimeLimit.count()));
        }
        if (now > gives_way_from && HasWriter(store)) throw WriterWaits();
      };
      const store::Sql sql{.text = text, .watch = watch};
      take({{.name = "query", .tables = {Query(store, sql, diagnostics)}}});
      return;
    } catch (const WriterWaits&) {
      diagnostics = before;
      std::this_thread::sleep_for(kPauseForWriter);
    }
  }
}

}  // namespace

Subject OfSql(Workspace& workspace, const Fields& subject) {
  const auto is_cancelled = std::make_shared<std::atomic<bool>>(false);
  return {.compute =
              [&workspace, is_cancelled, text = subject.Text("sql")](Diagnostics& diagnostics,
                                                                     const Take& take) {
                RunQuery(workspace.runs, text, *is_cancelled, diagnostics, take);
              },
          .cancel = [is_cancelled] { *is_cancelled = true; }};
}

}  // namespace tracekit::view
