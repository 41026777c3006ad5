#include "contents.h"

#include <sys/resource.h>

#include <future>

#include "base/error.h"

namespace tracekit::view {
namespace {

class EnoughRows : public std::exception {};

/// It reads no more rows than it must.
bool HasContent(const Report& report) {
  // A rank can only be compared with another.
  const bool is_of_ranks = report.name == "ranks";
  try {
    for (const Table& table : report.tables) {
      table.rows([missing = is_of_ranks ? 2 : 1](Row /*row*/) mutable {
        if (--missing == 0) throw EnoughRows();
      });
      if (is_of_ranks) break;
    }
  } catch (const EnoughRows&) {
    return true;
  }
  return report.tables.empty();
}

bool CheckInBackground(const Subject& subject) {
  // On Linux this holds for one thread and those that it starts. What the user waits for goes
  // first.
  constexpr int kLowestPriority = 19;
  setpriority(PRIO_PROCESS, 0, kLowestPriority);
  bool has_content = false;
  Diagnostics shown_with_the_report;
  try {
    subject.compute(shown_with_the_report,
                    [&](const Computed& computed) { has_content = HasContent(computed.report); });
  } catch (const Error&) {
    return false;
  }
  return has_content;
}

}  // namespace

bool HasContent(const OpenReport& open) {
  Report report{.name = open.computed.report.name};
  for (const FramePointer& frame : open.tables) report.tables.push_back(frame->AsTable());
  return HasContent(report);
}

bool ContentCheck::HasContent(const Subject& subject) {
  std::unique_lock lock(mutex_);
  if (const auto found = known_.find(subject.key); found != known_.end()) return found->second;
  lock.unlock();
  const bool has_content = std::async(std::launch::async, CheckInBackground, subject).get();
  lock.lock();
  if (!subject.key.empty()) known_[subject.key] = has_content;
  return has_content;
}

}  // namespace tracekit::view
