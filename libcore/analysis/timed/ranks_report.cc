#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "analysis/timed/rank_names.h"
#include "analysis/timed/stragglers.h"
#include "analysis/timed/timed_analysis.h"
#include "base/symbol.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"

namespace tracekit {
namespace {

using Status = Standings::Status;

constexpr auto kStatusNames = std::to_array<std::string_view>({"ok", "straggler", "not_compared"});

struct RankColumn {
  std::string_view name;
  RankFigure figure;
};

constexpr auto kRankTotals = std::to_array<RankColumn>({
    {"compute", DeviceFigureOf<&DeviceTime::compute_ns>},
    {"exposed_comm", DeviceFigureOf<&DeviceTime::exposed_comm_ns>},
    {"idle", DeviceFigureOf<&DeviceTime::idle_ns>},
    {"comm", CommTimeOf},
    {"exposed_copy", DeviceFigureOf<&DeviceTime::exposed_copy_ns>},
});

struct Cause {
  std::string_view name;
  std::string_view words;
  Side side;  ///< Where to look for the names behind it.
  RankFigure figure;
};

/// Unlike `idle_ns`, it has the time before the first step's first kernel.
std::optional<int64_t> UnusedTimeOf(const Rank& rank) {
  if (!rank.device) return std::nullopt;
  return std::max(rank.extent_ns, rank.device->span_ns) - rank.device->busy_ns();
}

constexpr auto kCauses = std::to_array<Cause>({
    {"compute", "its kernels take", Side::kDevice, DeviceFigureOf<&DeviceTime::compute_ns>},
    {"copy", "its copies take", Side::kDevice, DeviceFigureOf<&DeviceTime::exposed_copy_ns>},
    {"host", "its device waits for the host", Side::kHost, UnusedTimeOf},
});

/// A real number that came from sums of times may lie just past what an integer holds.
Cell Rounded(double nanoseconds) {
  return std::abs(nanoseconds) < 0x1p63 ? Cell(int64_t{std::llround(nanoseconds)}) : Cell();
}

Table RanksTable(std::span<const Rank> recordings, const JoinedRanks& job,
                 const Standings& standings) {
  Table table{.name = "ranks",
              .columns = {{"source"},
                          {"rank", Unit::kNumber},
                          {"status"},
                          {"step_ns", Unit::kNanoseconds},
                          {.name = "step_delta_ns", .unit = Unit::kNanoseconds, .is_minor = true}},
              .name_column = "source",
              .first_detail_column = "comm_ns"};
  std::vector<std::optional<double>> medians;
  for (const RankColumn& total : kRankTotals) {
    table.columns.push_back(
        {.name = fmt::format("{}_ns", total.name), .unit = Unit::kNanoseconds, .is_minor = true});
    table.columns.push_back({fmt::format("{}_delta_ns", total.name), Unit::kNanoseconds});
    medians.push_back(standings.MedianOf(total.figure));
  }
  table.columns.insert(table.columns.end(),
                       {{"device"}, {"steps", Unit::kNumber}, {"collectives", Unit::kNumber}});

  const std::optional<double> median_step_ns = standings.MedianOf(StepsTimeOf);
  RowBuffer rows;
  for (size_t position = 0; position < recordings.size(); ++position) {
    const Rank& rank = recordings[position];
    const Status status = standings.StatusOf(job.position_of_recording[position]);
    const bool is_compared = status != Status::kNotCompared;
    const double step_ns = rank.PerStep(rank.steps_ns);
    std::vector<Cell> cells = {
        rank.source, CellOrAbsent(rank.number), kStatusNames[static_cast<size_t>(status)],
        rank.steps > 0 ? Rounded(step_ns) : Cell(),
        is_compared && rank.steps > 0 && median_step_ns ? Rounded(step_ns - *median_step_ns)
                                                        : Cell()};
    for (size_t i = 0; i < kRankTotals.size(); ++i) {
      const std::optional<int64_t> total = kRankTotals[i].figure(rank);
      const double usual = medians[i].value_or(0) / rank.PerStep(1);
      cells.push_back(CellOrAbsent(total));
      cells.push_back(is_compared && total && medians[i]
                          ? Rounded(static_cast<double>(*total) - usual)
                          : Cell());
    }
    cells.insert(cells.end(),
                 {rank.device ? Cell(rank.device->device) : Cell(), rank.steps, rank.collectives});
    rows.Append(cells);
  }
  table.rows = RowsOf(std::move(rows));
  return table;
}

Table CausesTable(const std::vector<NameExcess>& names) {
  RowBuffer rows;
  for (const NameExcess& name : names) {
    rows.Append(std::to_array<Cell>({NameOf(name.side), name.name, Rounded(name.straggler_ns),
                                     Rounded(name.others_ns), Rounded(name.delta_ns())}));
  }
  return {.name = "causes",
          .columns = {{"side"},
                      {"name", Unit::kSymbol},
                      {"straggler_ns", Unit::kNanoseconds},
                      {"others_ns", Unit::kNanoseconds},
                      {.name = "delta_ns", .unit = Unit::kNanoseconds, .has_bar = true}},
          .name_column = "name",
          .is_ranked = true,
          .rows = RowsOf(std::move(rows))};
}

/// The cause of which the rank has the most above the median, and that much. Null without a device,
/// or where the device shows too little of the delay.
std::pair<const Cause*, double> CauseOf(const Rank& rank, const Standings& standings) {
  constexpr double kLeastShareOfDelay = 0.25;
  std::pair<const Cause*, double> largest(nullptr, kLeastShareOfDelay * standings.delay_ns());
  for (const Cause& cause : kCauses) {
    const std::optional<int64_t> total = cause.figure(rank);
    const double excess =
        total ? rank.PerStep(*total) - standings.MedianOf(cause.figure).value_or(0) : 0;
    if (excess > largest.second) largest = {&cause, excess};
  }
  return largest;
}

std::string_view EachStep(const Rank& rank) { return rank.steps > 0 ? " a step" : ""; }

/// "rank2.json (rank 2), late by 896 µs a step (34.0%)".
std::string Lateness(const Rank& rank, const Standings& standings) {
  return fmt::format("{}{}, late by {}{} ({:.1f}%)", rank.source,
                     rank.number ? fmt::format(" (rank {})", *rank.number) : "",
                     ReadableDuration(standings.delay_ns()), EachStep(rank),
                     100 * standings.delay_ns() / std::max(standings.step_ns(), 1.0));
}

std::string WhyNoStraggler(std::span<const Rank> ranks, const Standings& standings) {
  if (ranks.size() < 2)
    return "only one rank, so no straggler (give the directory of all ranks; --report devices "
           "compares one file's devices)";
  if (standings.evidence() == Standings::Evidence::kNone)
    return "the ranks cannot be compared: no two have like collectives, steps or device work";
  const std::optional<size_t> latest = standings.latest();
  return fmt::format("no straggler among {}{}", Counted(standings.Count(Status::kOk), "rank"),
                     latest ? "; the last is " + Lateness(ranks[*latest], standings) : "");
}

/// Fills in the headline and the details, and returns the cause's name.
std::string_view Explain(const Rank& rank, const Standings& standings,
                         const std::vector<NameExcess>& names, Report& report) {
  constexpr size_t kNameWidth = 60;
  const auto [cause, excess_ns] = CauseOf(rank, standings);
  report.headline = "straggler: " + Lateness(rank, standings);
  if (cause != nullptr)
    report.headline += fmt::format("; {} {} longer", cause->words, ReadableDuration(excess_ns));

  const auto name =
      std::ranges::find(names, cause != nullptr ? cause->side : Side::kHost, &NameExcess::side);
  if (name != names.end()) {
    report.details.push_back(fmt::format("the most is in {}: {}{}, against {} on the other ranks",
                                         Ellipsize(Printable(CompactName(name->name)), kNameWidth),
                                         ReadableDuration(name->straggler_ns), EachStep(rank),
                                         ReadableDuration(name->others_ns)));
  }
  if (standings.evidence() == Standings::Evidence::kWait)
    report.details.emplace_back(
        "it spends the least time in collectives, where the others wait for it");
  if (const int64_t more = standings.Count(Status::kStraggler) - 1; more > 0)
    report.details.push_back(
        fmt::format("also late: {} (see the column status)", Counted(more, "other rank")));
  if (cause != nullptr) return cause->name;
  return rank.device ? "unknown" : "host";
}

void WarnOfLeftOut(std::span<const Rank> ranks, const Standings& standings,
                   Diagnostics& diagnostics) {
  size_t first = 0;
  while (first < ranks.size() && standings.StatusOf(first) != Status::kNotCompared) ++first;
  if (first == ranks.size() || standings.evidence() == Standings::Evidence::kNone) return;
  const int64_t more = standings.Count(Status::kNotCompared) - 1;
  diagnostics.push_back(
      {Severity::kWarning, "ranks_not_compared", ranks[first].source,
       fmt::format("has another number of collectives a step than most ranks, so it is not "
                   "compared{} (is it cut short, without steps, or another stage of a pipeline?)",
                   more > 0 ? fmt::format(", nor are {} more", more) : "")});
}

/// A rank that hangs is the likeliest to have left no trace.
void WarnOfGaps(std::span<const Rank> ranks, Diagnostics& diagnostics) {
  std::set<int64_t> numbers;
  for (const Rank& rank : ranks) {
    if (rank.number && *rank.number >= 0) numbers.insert(*rank.number);
  }
  if (numbers.size() < 2 || *numbers.rbegin() < std::ssize(numbers)) return;
  int64_t first = 0;
  while (numbers.contains(first)) ++first;
  diagnostics.push_back({Severity::kWarning, "missing_ranks", "",
                         fmt::format("there is no trace of {} below {}, the first being rank {}; "
                                     "the straggler may be among those",
                                     Counted(*numbers.rbegin() - std::ssize(numbers) + 1, "rank"),
                                     *numbers.rbegin(), first)});
}

class RanksAnalysis final : public TimedAnalysis {
 public:
  Contribution Measure(const std::string& source, const Timeline& timeline,
                       const Selection& selection) override {
    return [this, rank = MeasureRank(source, timeline, selection),
            times = RankNames::TimesOf(timeline, selection)] {
      recordings_.push_back(rank);
      names_.Add(times);
    };
  }

  Report Finish(Diagnostics& diagnostics) override {
    const JoinedRanks job(recordings_);
    const std::vector<Rank>& ranks = job.ranks;
    const Standings standings(ranks);
    if (ranks.size() < recordings_.size()) {
      diagnostics.push_back(
          {Severity::kNote, "added_up", "",
           fmt::format("the {} recordings are of {}, and each rank's are judged together",
                       recordings_.size(), Counted(std::ssize(ranks), "rank"))});
    }
    WarnOfGaps(ranks, diagnostics);
    WarnOfLeftOut(ranks, standings, diagnostics);
    const std::vector<NameExcess> names = names_.ExcessOfWorst(job, standings);
    const std::optional<size_t> position = standings.worst();
    const Rank* const worst = position ? &ranks[*position] : nullptr;

    Report report{.name = "ranks",
                  .headline = WhyNoStraggler(ranks, standings),
                  .tables = {RanksTable(recordings_, job, standings), CausesTable(names)}};
    const std::string_view cause =
        worst != nullptr ? Explain(*worst, standings, names, report) : "";
    if (standings.evidence() > Standings::Evidence::kWait)
      report.details.emplace_back(
          "no collectives were recorded, so this goes by the ranks' own times");
    report.summary = {
        {"ranks", Unit::kNumber, std::ssize(ranks)},
        {"straggler", Unit::kText, worst != nullptr ? Cell(worst->source) : Cell()},
        {"straggler_rank", Unit::kNumber, worst != nullptr ? CellOrAbsent(worst->number) : Cell()},
        {"cause", Unit::kText, AbsentIfEmpty(cause)},
        {"delay_ns", Unit::kNanoseconds, worst != nullptr ? Rounded(standings.delay_ns()) : Cell()},
        {"stragglers", Unit::kNumber, standings.Count(Status::kStraggler)}};
    return report;
  }

 private:
  std::vector<Rank> recordings_;
  RankNames names_;
};

}  // namespace

std::unique_ptr<TimedAnalysis> NewRanksAnalysis() { return std::make_unique<RanksAnalysis>(); }

}  // namespace tracekit
