#include "store/checked_views.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>

#include "store/contents.h"
#include "store/integrity.h"
#include "store/stored_events.h"

namespace tracekit::store {
namespace {

constexpr const char* kCheckFunction = "tracekit_check";
constexpr std::string_view kCheckedPrefix = "tracekit_checked_";

struct CheckedView {
  std::string_view name;
  std::string_view source_id;  ///< In SQL. It is 0 for a view that is checked a run at a time.
};

constexpr auto kCheckedViews = std::to_array<CheckedView>(
    {{"sources", "0"}, {"summaries", "0"}, {"events", "source.id"}, {"csv_rows", "source.id"}});

/// SQLite tests a correlated subquery after the other conditions, such as one on the run's name.
std::string DefinitionOf(const CheckedView& view, SqliteDatabase& database) {
  SqliteQuery query = database.Query("SELECT sql FROM sqlite_master WHERE name = ?");
  query.Bind(1, view.name);
  query.Next();
  const std::string_view definition = query.Text(0);
  // A run's list of sources is checked first, since a source that is lost would not be reached.
  const std::string of_source = view.source_id == "0"
                                    ? ""
                                    : fmt::format("AND (SELECT {}('{}', run.id, {}))",
                                                  kCheckFunction, view.name, view.source_id);
  return fmt::format(
      "CREATE TEMP VIEW {0}{1} AS {2} WHERE (SELECT {3}('{1}', run.id, 0)) {4};"
      "CREATE TEMP VIEW {1} AS SELECT * FROM {0}{1};",
      kCheckedPrefix, view.name, definition.substr(definition.find("SELECT")), kCheckFunction,
      of_source);
}

class IgnoredEvents final : public EventSink {
  void OnEvent(const Event& /*event*/) override {}
};

}  // namespace

CheckedViews::CheckedViews(Store& store) : database_(store.database()), store_(store.Reopen()) {
  RequireSchema(store_);
  for (const RunRecord& run : store_.Runs()) store_.RequireUnaltered(run);
  std::string definitions;
  for (const CheckedView& view : kCheckedViews) definitions += DefinitionOf(view, database_);
  sqlite3_create_function(database_.handle(), kCheckFunction, 3, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                          this, OnReach, nullptr, nullptr);
  database_.Execute(definitions);
}

CheckedViews::~CheckedViews() {
  sqlite3_set_authorizer(database_.handle(), nullptr, nullptr);
  sqlite3_create_function(database_.handle(), kCheckFunction, 3, SQLITE_UTF8, nullptr, nullptr,
                          nullptr, nullptr);
}

void CheckedViews::NoteRead(std::string_view table, std::string_view column,
                            std::string_view view) {
  reads_args_ |= table == "events" && column == "args";
  const auto is_table = [table](Part part) { return TableOf(part) == table; };
  if (!column.empty() && !view.starts_with(kCheckedPrefix))
    reads_tables_ |= std::ranges::any_of(kParts, is_table);
}

void CheckedViews::CheckWhatViewsMiss() {
  if (!reads_tables_) return;
  for (const RunRecord& run : store_.Runs()) RequireIntact(store_, run);
}

void CheckedViews::RethrowFault() const {
  if (fault_) std::rethrow_exception(fault_);
}

void CheckedViews::OnReach(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  auto& views = *static_cast<CheckedViews*>(sqlite3_user_data(context));
  try {
    const auto* const view = reinterpret_cast<const char*>(sqlite3_value_text(values[0]));
    views.Check(view != nullptr ? view : "", sqlite3_value_int64(values[1]),
                sqlite3_value_int64(values[2]));
    sqlite3_result_int(context, 1);
  } catch (...) {
    views.fault_ = std::current_exception();
    sqlite3_result_error(context, "a run is damaged", -1);
  }
}

void CheckedViews::TurnTo(int64_t run_id) {
  if (run_ && run_->run().id() == run_id) return;
  const std::optional<RunRecord> run = store_.WithId(run_id);
  if (!run) throw Error(fmt::format("{}: has no run {}", store_.path(), run_id));
  contents_ = LoadContents(store_, *run);
  run_ = std::make_unique<RunReader>(store_, *run);
}

void CheckedViews::Check(std::string_view view, int64_t run_id, int64_t source_id) {
  if (reads_tables_ || !checked_.emplace(view, run_id, source_id).second) return;
  TurnTo(run_id);
  const RunRecord& run = run_->run();
  if (view == "summaries") LoadSummaryRows(store_, run);
  if (view == "sources") RequireIntactContents(store_, run);

  const int64_t first = run.placement.first_source;
  if (source_id < first || source_id >= first + run.placement.sources) return;
  const int64_t position = source_id - first;
  if (view == "events") {
    IgnoredEvents ignored;
    ReplayEvents(*run_, position, contents_.sources[static_cast<size_t>(position)],
                 {.args = reads_args_}, 1, ignored);
  } else if (view == "csv_rows") {
    SourceReader source(*run_, position);
    source.WhileLocked([&source] { source.Select(Part::kCsvRow, [](Row /*row*/) {}); });
  }
}

}  // namespace tracekit::store
