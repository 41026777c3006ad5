/// Which ranks keep the others waiting. docs/ranks.md states the rule for users.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/timed/device_time.h"

namespace tracekit {

/// One recording of a job.
struct Rank {
  std::string source;
  std::optional<int64_t> number;
  int64_t steps = 0;
  int64_t steps_ns = 0;  ///< Of all of them.

  /// Of several, the one that waits least.
  std::optional<DeviceTime> device;

  /// The time in collectives, and their number: on the device, else on the host.
  int64_t comm_ns = 0;
  int64_t collectives = 0;

  /// The time that its figures cover.
  int64_t extent_ns = 0;

  /// A recording without steps counts as one.
  double PerStep(int64_t total) const {
    return static_cast<double>(total) / static_cast<double>(std::max<int64_t>(steps, 1));
  }
};

/// A total that ranks can be compared by, if the rank has it.
using RankFigure = std::optional<int64_t> (*)(const Rank&);

std::optional<int64_t> StepsTimeOf(const Rank& rank);
std::optional<int64_t> CommTimeOf(const Rank& rank);

template <int64_t DeviceTime::* kMember>
std::optional<int64_t> DeviceFigureOf(const Rank& rank) {
  return rank.device ? std::optional((*rank.device).*kMember) : std::nullopt;
}

class Standings {
 public:
  enum class Status : uint8_t { kOk, kStraggler, kNotCompared };

  /// What the ranks are judged by.
  enum class Evidence : uint8_t { kNone, kWait, kStepTime, kCompute };

  /// `ranks` must outlive this.
  explicit Standings(std::span<const Rank> ranks);

  Evidence evidence() const { return evidence_; }
  Status StatusOf(size_t position) const { return statuses_[position]; }
  int64_t Count(Status status) const;

  /// The position of the rank that is the most behind the typical one, however little.
  std::optional<size_t> latest() const { return latest_; }

  /// The same, if it is a straggler.
  std::optional<size_t> worst() const {
    return latest_ && StatusOf(*latest_) == Status::kStraggler ? latest_ : std::nullopt;
  }

  /// By how much the latest is behind in a step, and the length of a typical step.
  double delay_ns() const { return delay_ns_; }
  double step_ns() const { return step_ns_; }

  /// A step's share of the figure, over the ranks that are compared.
  std::optional<double> MedianOf(RankFigure figure) const;

 private:
  std::vector<double> ValuesOf(RankFigure figure) const;
  void LeaveOutOtherWork();

  /// `sign` is 1 if a late rank has more of the figure, and -1 if it has less.
  void Judge(Evidence evidence, RankFigure figure, double sign);

  std::span<const Rank> ranks_;
  std::vector<Status> statuses_;
  Evidence evidence_ = Evidence::kNone;
  std::optional<size_t> latest_;
  double delay_ns_ = 0;
  double step_ns_ = 0;
};

}  // namespace tracekit
