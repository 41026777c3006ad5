#include "analysis/diff/time_changes.h"

#include <cmath>
#include <functional>
#include <limits>
#include <set>

#include "analysis/diff/statistics.h"
#include "base/id_map.h"
#include "base/sort.h"
#include "model/classifier.h"

namespace tracekit::diff {
namespace {

constexpr int64_t kLeastCallsToTest = 4;

/// Ratios that differ by less than this are the same but for noise.
constexpr double kEvenness = 0.06;

/// One slow step moves a kernel's total by less than this.
constexpr double kMuchSlower = 0.25;

/// One group of calls in a run, and what to divide its figures by.
struct Group {
  const CallTimes& times;
  double divisor;
};

using GroupOf = std::function<Group(const ComparedRun&)>;
using Figure = std::function<double(const ComparedRun&)>;

const CallTimes& OrNone(const CallTimes* times) {
  static const CallTimes none;
  return times != nullptr ? *times : none;
}

Sides<Moments> AcrossRuns(const TimeBasis& basis, const Figure& figure) {
  Sides<Moments> moments;
  for (const ComparedRun& run : basis.runs.base) moments.base.Add(figure(run));
  for (const ComparedRun& run : basis.runs.next) moments.next.Add(figure(run));
  return moments;
}

Pair MeanOf(const TimeBasis& basis, const Figure& figure) {
  const Sides<Moments> moments = AcrossRuns(basis, figure);
  return {moments.base.mean, moments.next.mean};
}

double GapBetweenSides(const TimeBasis& basis, const Figure& figure, double delta) {
  double gap = std::numeric_limits<double>::max();
  for (const ComparedRun& base : basis.runs.base) {
    for (const ComparedRun& next : basis.runs.next) {
      const Pair pair{figure(base), figure(next)};
      gap = std::min(gap, pair.delta() * delta > 0 ? pair.Growth() : 0);
    }
  }
  return gap;
}

/// Of a figure that is the same whether or not anything stalled.
Change PlainChange(const TimeBasis& basis, std::string name, const Figure& time_ns) {
  Change change{.name = std::move(name), .time_ns = MeanOf(basis, time_ns)};
  change.sure_ns = change.time_ns;
  if (basis.has_repeats()) {
    const Sides<Moments> moments = AcrossRuns(basis, time_ns);
    change.p_value = PooledP(moments.base, moments.next);
    change.gap = GapBetweenSides(basis, time_ns, change.time_ns.delta());
  }
  return change;
}

/// The one that is nearer to 0, or 0 if they disagree in sign.
double Agreed(double first, double second) {
  if (first * second <= 0) return 0;
  return std::abs(first) < std::abs(second) ? first : second;
}

/// How much of a change in speed one call could have caused, if it stalled in the slower run. That
/// is nothing if the shortest call moved too, by at least half as much as the mean.
double MostByOneCall(const CallTimes& base, const CallTimes& next, double ratio) {
  const CallTimes& slower = ratio > 1 ? next : base;
  const CallTimes& faster = ratio > 1 ? base : next;
  if (std::min(base.count, next.count) < 2 || faster.shortest_ns == 0) return 0;
  const double half_way = std::sqrt(std::max(ratio, 1 / ratio));
  if (static_cast<double>(slower.shortest_ns) >= half_way * static_cast<double>(faster.shortest_ns))
    return 0;
  return static_cast<double>(slower.longest_ns - faster.shortest_ns);
}

/// Capping calls of very different sizes leaves only the small ones. So their ratio is scaled up to
/// the whole, and counts only as far as the plain total agrees.
double SureSpeedDelta(const Change& change, const Pair& capped_ns,
                      const Sides<const Group*>& first) {
  if (change.is_added() || change.is_removed()) return 0;
  const double delta_ns = change.speed_delta_ns();
  if (capped_ns.base <= 0 || capped_ns.next <= 0) return delta_ns;
  const double ratio = (capped_ns.next / change.count.next) / (capped_ns.base / change.count.base);
  const double shared = std::min(1.0, change.count.next / change.count.base);
  const double by_one_call_ns = MostByOneCall(first.base->times, first.next->times, ratio) /
                                (ratio > 1 ? first.next : first.base)->divisor;
  return Agreed(Agreed(delta_ns, delta_ns - std::copysign(by_one_call_ns, delta_ns)),
                (ratio - 1) * shared * change.time_ns.base);
}

std::optional<double> PValueOfCalls(const CallTimes& base, const CallTimes& next) {
  const auto can_be_tested = [](const CallTimes& times) {
    return times.count >= kLeastCallsToTest &&
           times.moments.count == static_cast<double>(times.count);
  };
  if (!can_be_tested(base) || !can_be_tested(next)) return std::nullopt;
  if (base.calls_ns.empty() || next.calls_ns.empty()) return WelchP(base.moments, next.moments);
  return MannWhitneyP(base.calls_ns, next.calls_ns);
}

Change ChangeOfGroup(const TimeBasis& basis, std::string name, const GroupOf& group_of,
                     bool is_by_step) {
  const auto figure = [&group_of](int64_t CallTimes::* member) -> Figure {
    return [&group_of, member](const ComparedRun& run) {
      const Group group = group_of(run);
      return static_cast<double>(group.times.*member) / group.divisor;
    };
  };
  Change change = PlainChange(basis, std::move(name), figure(&CallTimes::total_ns));
  change.count = MeanOf(basis, figure(&CallTimes::count));
  const Group first_base = group_of(basis.runs.base.front());
  const Group first_next = group_of(basis.runs.next.front());
  const double speed_ns = SureSpeedDelta(change, MeanOf(basis, figure(&CallTimes::capped_ns)),
                                         {&first_base, &first_next});
  // Sums by step also see one large call among small ones, and pass over one slow step. But a good
  // part of the calls may be much slower within one step.
  const bool has_same_calls = !change.count.MovedBy(kDefaultThreshold);
  if (is_by_step && has_same_calls && std::abs(speed_ns) < kMuchSlower * change.time_ns.base) {
    change.sure_ns = MeanOf(basis, figure(&CallTimes::capped_by_step_ns));
  } else {
    // A capture of a fixed duration holds any number of calls.
    change.sure_ns.next =
        change.time_ns.base + speed_ns + (basis.is_of_fixed_duration ? 0 : change.calls_delta_ns());
  }

  const CallTimes& base = first_base.times;
  const CallTimes& next = first_next.times;
  change.role = base.count > 0 ? base.role : next.role;
  change.calls = std::min(base.count, next.count);
  const auto changed_as_the_total = [&](int64_t CallTimes::* end) {
    const double expected =
        static_cast<double>(base.*end) * change.time_ns.next / change.time_ns.base;
    return std::abs(static_cast<double>(next.*end) - expected) <= kEvenness * expected;
  };
  change.is_even = change.time_ns.base > 0 && base.longest_ns > 0 &&
                   changed_as_the_total(&CallTimes::shortest_ns) &&
                   changed_as_the_total(&CallTimes::longest_ns);
  return change;
}

class Measurer {
 public:
  Measurer(const TimeBasis& basis, double threshold) : basis_(basis), threshold_(threshold) {}

  TimeChanges Measure() {
    std::set<std::string> names;
    basis_.ForEachRun([&names](const ComparedRun& run) {
      for (const auto& [name, times] : run.times) names.insert(name);
    });
    for (const std::string& name : names) changes_.names.push_back(ChangeOfName(name));
    SortList(changes_.names, {}, [](const Change& change) {
      return std::pair(-std::abs(change.time_ns.delta()), -change.time_ns.base);
    });

    changes_.total = SumOf([](const Change& /*change*/) { return true; });
    if (!basis_.has_repeats()) changes_.total.p_value = PValueOfTotal();
    changes_.own_work = SumOf(std::not_fn(WaitsForOthers));
    MeasureRecounted();
    MeasureSteps();
    MeasureDevice();
    return std::move(changes_);
  }

 private:
  bool IsRecounted(const Change& change) const {
    if (basis_.is_of_fixed_duration) return false;
    return change.count.MovedBy(threshold_) && !IsPageMigration(change.name);
  }

  NameChange ChangeOfName(const std::string& name) {
    const GroupOf group_of = [name](const ComparedRun& run) {
      return Group{OrNone(FindIn(run.times, name)), run.divisor};
    };
    NameChange change{ChangeOfGroup(basis_, name, group_of, basis_.has_step_sums)};
    if (!basis_.has_repeats())
      change.p_value = PValueOfCalls(group_of(basis_.runs.base.front()).times,
                                     group_of(basis_.runs.next.front()).times);

    std::set<std::string> shapes;
    bool has_shapes = true;
    basis_.ForEachRun([&](const ComparedRun& run) {
      const TimesByName* const own = FindIn(run.shapes, name);
      has_shapes &= own != nullptr;
      if (own == nullptr) return;
      for (const auto& [shape, times] : *own) shapes.insert(shape);
    });
    if (has_shapes && shapes.size() > 1 && !WaitsForOthers(change)) {
      for (const std::string& shape : shapes) AddShape(shape, change);
      // A total that is capped across shapes that came and went would leave out the large ones.
      if (change.is_recounted()) TakeSureFromShapes(change);
    } else if (IsRecounted(change)) {
      AddRecounted(change, group_of, change);
    }
    return change;
  }

  static void TakeSureFromShapes(NameChange& change) {
    change.sure_ns = change.recounted_ns;
    for (const Change& shape : change.shapes) {
      change.sure_ns.base += shape.sure_ns.base;
      change.sure_ns.next += shape.sure_ns.next;
    }
  }

  void AddShape(const std::string& shape, NameChange& whole) {
    const GroupOf group_of = [name = whole.name, shape](const ComparedRun& run) {
      return Group{OrNone(FindIn(run.shapes.at(name), shape)), run.divisor};
    };
    // A shape that occurs in only some steps has no sum in the others.
    const Change by_calls = ChangeOfGroup(basis_, shape, group_of, false);
    if (IsRecounted(by_calls)) return AddRecounted(by_calls, group_of, whole);
    whole.shapes.push_back(ChangeOfGroup(basis_, shape, group_of, basis_.has_step_sums));
  }

  /// Of work that waits for others, only the number of calls is its own doing.
  void AddRecounted(const Change& part, const GroupOf& group_of, NameChange& whole) {
    const double delta_ns = WaitsForOthers(whole)
                                ? Agreed(part.calls_delta_ns(), part.sure_ns.delta())
                                : part.sure_ns.delta();
    whole.recounted_ns.base += part.sure_ns.base;
    whole.recounted_ns.next += part.sure_ns.base + delta_ns;
    changes_.gone_ns += std::max(0.0, -delta_ns);
    recounted_groups_.push_back(group_of);
  }

  void MeasureRecounted() {
    changes_.recounted = PlainChange(basis_, "", [this](const ComparedRun& run) {
      double total_ns = 0;
      for (const GroupOf& group_of : recounted_groups_)
        total_ns += static_cast<double>(group_of(run).times.total_ns);
      return total_ns / run.divisor;
    });
    changes_.recounted.sure_ns = {};
    for (const NameChange& change : changes_.names) {
      changes_.recounted.sure_ns.base += change.recounted_ns.base;
      changes_.recounted.sure_ns.next += change.recounted_ns.next;
    }
  }

  /// A name with few calls cannot be capped, so the one of those that changed most is left out of
  /// what is sure.
  Change SumOf(const std::function<bool(const Change&)>& is_part) const {
    Change sum = PlainChange(basis_, "", [&](const ComparedRun& run) {
      double total_ns = 0;
      for (const Change& change : changes_.names) {
        if (is_part(change))
          total_ns += static_cast<double>(OrNone(FindIn(run.times, change.name)).total_ns);
      }
      return total_ns / run.divisor;
    });
    sum.sure_ns = {};
    Pair extremes_ns;  // Of single names with few calls: the largest fall, and the largest rise.
    for (const NameChange& change : changes_.names) {
      if (!is_part(change)) continue;
      sum.count.base += change.count.base;
      sum.count.next += change.count.next;
      sum.calls += change.calls;
      sum.sure_ns.base += change.sure_ns.base;
      sum.sure_ns.next += change.sure_ns.next;
      if (change.calls > 1 || change.is_recounted()) continue;
      extremes_ns = {std::min(extremes_ns.base, change.sure_ns.delta()),
                     std::max(extremes_ns.next, change.sure_ns.delta())};
    }
    const double delta_ns = sum.sure_ns.delta();
    sum.sure_ns.next =
        sum.sure_ns.base +
        Agreed(delta_ns, delta_ns - (delta_ns > 0 ? extremes_ns.next : extremes_ns.base));
    return sum;
  }

  /// The names' variances add up. Nothing if no name has one.
  std::optional<double> PValueOfTotal() const {
    double variance = 0;
    basis_.ForEachRun([&variance](const ComparedRun& run) {
      for (const auto& [name, times] : run.times) {
        if (times.moments.count > 1)
          variance += times.moments.count * times.moments.variance() / std::pow(run.divisor, 2);
      }
    });
    if (variance <= 0) return std::nullopt;
    return std::erfc(std::abs(changes_.total.time_ns.delta()) / std::sqrt(2 * variance));
  }

  void MeasureSteps() {
    if (!basis_.HoldsForEachRun([](const ComparedRun& run) { return run.steps.total_ns > 0; }))
      return;
    const GroupOf steps_of = [](const ComparedRun& run) {
      return Group{run.steps, static_cast<double>(run.steps.count)};
    };
    changes_.steps = ChangeOfGroup(basis_, "time in steps", steps_of, false);
    changes_.steps->calls =
        std::min(basis_.runs.base.front().whole_steps, basis_.runs.next.front().whole_steps);
    Change& steps = *changes_.steps;
    const CallTimes* faster = &basis_.runs.base.front().steps;
    const CallTimes* slower = &basis_.runs.next.front().steps;
    if (steps.time_ns.delta() < 0) std::swap(faster, slower);
    if (faster->longest_ns > 0 && !basis_.has_repeats())
      steps.gap =
          (static_cast<double>(slower->shortest_ns) / static_cast<double>(faster->longest_ns)) - 1;
    if (steps.calls == 1 && !basis_.has_repeats()) {
      // No other step shows whether this one stalled, but its calls do.
      const double unsure_ns =
          (changes_.total.time_ns.delta() - changes_.own_work.sure_ns.delta()) *
          basis_.runs.base.front().divisor /
          static_cast<double>(basis_.runs.base.front().steps.count);
      steps.sure_ns.next =
          steps.sure_ns.base + Agreed(steps.sure_ns.delta(), steps.sure_ns.delta() - unsure_ns);
    }
    changes_.input = PlainChange(basis_, "time in the data loader", [](const ComparedRun& run) {
      return static_cast<double>(run.input_ns) / static_cast<double>(run.steps.count);
    });
  }

  void MeasureDevice() {
    if (!basis_.HoldsForEachRun([](const ComparedRun& run) { return run.device_use.has_value(); }))
      return;
    const auto of = [this](std::string name, int64_t DeviceUse::* figure) {
      return PlainChange(basis_, std::move(name), [figure](const ComparedRun& run) {
        return static_cast<double>(run.device_use.value_or(DeviceUse{}).*figure) / run.divisor;
      });
    };
    DeviceChanges device{of("the device's span", &DeviceUse::span_ns),
                         of("idle time between kernels", &DeviceUse::idle_ns),
                         of("exposed communication", &DeviceUse::exposed_comm_ns)};
    const Pair capped_ns = of("", &DeviceUse::capped_span_ns).time_ns;
    const Pair& span_ns = device.span.time_ns;
    const double scaled_ns =
        capped_ns.base > 0 ? capped_ns.delta() / capped_ns.base * span_ns.base : 0;
    const double exposed_ns = device.exposed_comm.time_ns.delta();
    const Change comm = SumOf([](const Change& change) { return change.role == Role::kComm; });
    device.lost_overlap_ns = Agreed(exposed_ns, exposed_ns - comm.time_ns.delta());
    device.span.sure_ns.next =
        span_ns.base + Agreed(span_ns.delta(), scaled_ns + device.lost_overlap_ns);
    changes_.device = std::move(device);
  }

  const TimeBasis& basis_;
  double threshold_;
  TimeChanges changes_;
  std::vector<GroupOf> recounted_groups_;
};

}  // namespace

bool WaitsForOthers(const Change& change) {
  return change.role == Role::kComm || change.role == Role::kCopy || IsPageMigration(change.name);
}

TimeChanges MeasureChanges(const TimeBasis& basis, double threshold) {
  return Measurer(basis, threshold).Measure();
}

}  // namespace tracekit::diff
