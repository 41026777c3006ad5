#include "reports/query.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "reports/all.h"
#include "reports/task.h"
#include "store/table_query.h"

namespace tracekit {
namespace {

/// A name that SQL takes without quotes: `critical-path` becomes `critical_path`.
std::string AsSqlWord(std::string_view name) {
  std::string word = ToLower(name);
  std::ranges::replace_if(word, [](char c) { return !IsWordChar(c); }, '_');
  return word;
}

/// What SQL calls the tables of one report.
class SqlNames {
 public:
  SqlNames(std::string_view report, std::vector<std::string> tables)
      : report_(AsSqlWord(report)), tables_(std::move(tables)) {}

  /// The first table has both the short and the long name.
  std::vector<std::string> Of(const std::string& table) const {
    std::vector<std::string> names = {report_ + "_" + AsSqlWord(table)};
    if (table == tables_.front()) names.insert(names.begin(), report_);
    return names;
  }

  std::vector<std::string> All() const {
    std::vector<std::string> names;
    names.reserve(tables_.size());
    for (const std::string& table : tables_) names.push_back(Of(table).front());
    return names;
  }

  /// Those of a table's names that the SQL has as whole words.
  std::vector<std::string> NamesIn(const std::string& sql, const std::string& table) const {
    const std::string words = " " + InWords(sql) + " ";
    std::vector<std::string> names = Of(table);
    std::erase_if(names, [&words](const std::string& name) {
      return words.find(" " + name + " ") == std::string::npos;
    });
    return names;
  }

  WantedTables NamedIn(const std::string& sql) const {
    WantedTables wanted{tables_};
    std::erase_if(wanted.names,
                  [&](const std::string& table) { return NamesIn(sql, table).empty(); });
    return wanted;
  }

  void AddTables(const Report& report, const std::string& sql, const store::AddTable& add) const {
    for (const Table& table : report.tables) {
      const std::vector<std::string> names = NamesIn(sql, table.name);
      if (!names.empty()) add(names, table);
    }
  }

 private:
  static std::string InWords(const std::string& sql) {
    std::string words = ToLower(sql);
    std::ranges::replace_if(words, [](char c) { return !IsWordChar(c); }, ' ');
    return words;
  }

  std::string report_;
  std::vector<std::string> tables_;
};

/// Of `memory` and `memory_viewer`, the longer name that starts the table's is meant.
const ReportKind* KindOfTable(const std::string& table) {
  const ReportKind* found = nullptr;
  for (const ReportKind& kind : Reports().kinds()) {
    const bool is_start =
        kind.has_tables() && (table + "_").starts_with(AsSqlWord(kind.name) + "_");
    if (is_start && (found == nullptr || kind.name.size() > found->name.size())) found = &kind;
  }
  return found;
}

/// A pipe gives its bytes once, so the reports read a temporary copy, which `run` keeps.
Run Rereadable(const Run& run) {
  Run copy = run;
  for (Source& source : copy.sources) {
    const Input& input = source.input;
    if (run.stored || input.path()) continue;
    source.input = Input(input.SeekablePath()).StandingFor(input.name(), input.identity(), nullptr);
  }
  return copy;
}

/// Several reports read the same files, and say the same of them.
void AppendNew(Diagnostics& all, const Diagnostics& more) {
  std::set<std::string> known;
  for (const Diagnostic& diagnostic : all) known.insert(diagnostic.Text());
  std::ranges::copy_if(more, std::back_inserter(all),
                       [&known](const Diagnostic& next) { return !known.contains(next.Text()); });
}

void WarnOfOptionsLeft(const GivenOptions& given, const std::vector<const ReportKind*>& computed,
                       Diagnostics& diagnostics) {
  for (const GivenOption& option : given) {
    std::vector<std::string> others;
    for (const ReportKind* const kind : computed) {
      if (!kind->Takes(option)) others.push_back(kind->name);
    }
    if (others.size() == computed.size()) {
      diagnostics.push_back(UnusedOption(option.name, "no report in the SQL takes it"));
    } else if (!others.empty()) {
      diagnostics.push_back(
          {Severity::kNote, "unused_option", "",
           fmt::format("--{} does not apply to {}", option.name, Join(others, ", "))});
    }
  }
}

}  // namespace

Report QueryReports(const Run& run, const std::string& sql, const GivenOptions& given,
                    Diagnostics& diagnostics) {
  Report result{.name = "query"};
  std::vector<const ReportKind*> computed;
  store::TableSupply supply;
  supply.make = [&](const std::string& name, const store::AddTable& add) {
    const ReportKind* const kind = KindOfTable(name);
    if (kind == nullptr) return;
    GivenOptions own = given;
    std::erase_if(own, [kind](const GivenOption& option) { return !kind->Takes(option); });
    Diagnostics of_report;
    ReportTask task(Reports(), *kind, {.runs = {Rereadable(run)}}, own, of_report);
    const SqlNames names(kind->name, task.plan().tables);
    const WantedTables wanted = names.NamedIn(sql);
    if (wanted.names.empty()) return;

    const Report report = task.Compute({.tables = wanted}, of_report);
    names.AddTables(report, sql, add);
    AppendNew(diagnostics, of_report);
    computed.push_back(kind);
    if (!report.fails_gate) return;
    result.fails_gate = true;
    result.headline = report.headline;
  };
  for (const ReportKind& kind : Reports().kinds()) {
    if (!kind.Supports(run)) continue;
    if (kind.has_table_for_each_file) supply.names.push_back(AsSqlWord(kind.name) + "_FILE");
    std::ranges::move(SqlNames(kind.name, kind.tables).All(), std::back_inserter(supply.names));
  }

  result.tables = {QueryTables(sql, supply, diagnostics)};
  WarnOfOptionsLeft(given, computed, diagnostics);
  return result;
}

WantedTables TablesNamedIn(const std::string& sql, const std::vector<std::string>& tables) {
  return SqlNames("diff", tables).NamedIn(sql);
}

void QueryComparison(Report& report, const std::vector<std::string>& tables, const std::string& sql,
                     Diagnostics& diagnostics) {
  const SqlNames names("diff", tables);
  const auto add_all = [&](const std::string& /*name*/, const store::AddTable& add) {
    names.AddTables(report, sql, add);
  };
  report.tables = {store::QueryTables(sql, {add_all, names.All()}, diagnostics)};
}

}  // namespace tracekit
