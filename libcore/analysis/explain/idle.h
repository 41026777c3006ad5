/// A run's idle time by its causes, and the blocking calls that are one of them.
#pragma once

#include <map>
#include <string>

#include "analysis/explain/blocking_calls.h"
#include "analysis/explain/cause.h"
#include "analysis/timed/timed_analysis.h"
#include "model/row_buffer.h"

namespace tracekit::explain {

struct IdleTime {
  /// A gap may have several causes, and is then counted for each.
  struct Part {
    int64_t gaps = 0;
    int64_t time_ns = 0;
    int64_t longest_ns = 0;   ///< Its largest share of one gap.
    int64_t longest_gap = 0;  ///< That gap's position among those of its recording.

    void Add(const Part& other);
  };

  struct Sync {
    int64_t count = 0;
    int64_t blocked_ns = 0;
    int64_t idle_after_ns = 0;

    void Add(const Sync& other);
  };

  int64_t gaps = 0;
  int64_t host_wait_ns = 0;
  int64_t queued_ns = 0;
  int64_t without_launch_ns = 0;

  /// By the cause, and by what the host was doing.
  std::map<std::pair<Cause, std::string>, Part> parts;
  std::map<Cause, Part> causes;
  std::map<CallSite, Sync> syncs;

  /// With the columns of GapColumns(), if they were asked for.
  RowBuffer gap_rows;

  int64_t idle_ns() const {
    return CheckedAdd(CheckedAdd(host_wait_ns, queued_ns), without_launch_ns);
  }
  Part Of(Cause cause) const;
  /// The names of one cause with their times, the largest first.
  std::vector<std::pair<std::string, Part>> NamesOf(Cause cause) const;

  void Add(IdleTime other);
};

std::vector<Column> GapColumns();

IdleTime IdleTimeOf(const Timeline& timeline, const Selection& selection, bool lists_gaps = false);

class IdleAnalysis final : public TimedAnalysis {
 public:
  explicit IdleAnalysis(bool lists_gaps = false) : lists_gaps_(lists_gaps) {}

  Needs needs() const override {
    return {.links = true, .attributes = kBlockingAttributes, .adds_up_recordings = true};
  }
  Contribution Measure(const Timeline& timeline, const Selection& selection) override;

  IdleTime Finish() { return std::move(total_); }

 private:
  bool lists_gaps_;
  IdleTime total_;
};

}  // namespace tracekit::explain
