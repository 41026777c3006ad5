#include "contents.h"

#include <sys/resource.h>

#include <algorithm>
#include <future>

#include "base/error.h"

namespace tracekit::view {
namespace {

class FirstRow : public std::exception {};

bool ReadUpToFirstRow(const Subject& subject) {
  // On Linux this holds for one thread and those that it starts. What the user waits for goes
  // first.
  constexpr int kLowestPriority = 19;
  setpriority(PRIO_PROCESS, 0, kLowestPriority);
  bool is_document = false;
  Diagnostics shown_with_the_report;
  try {
    subject.compute(shown_with_the_report, [&](const Computed& computed) {
      is_document = computed.report.tables.empty();
      for (const Table& table : computed.report.tables)
        table.rows([](Row /*row*/) { throw FirstRow(); });
    });
  } catch (const FirstRow&) {
    return true;
  } catch (const Error&) {
    return false;
  }
  return is_document;
}

}  // namespace

bool HasContent(const OpenReport& open) {
  return open.tables.empty() || std::ranges::any_of(open.tables, [](const FramePointer& frame) {
           return !frame->rows.empty();
         });
}

bool ContentCheck::HasContent(const Subject& subject) {
  std::unique_lock lock(mutex_);
  if (const auto found = known_.find(subject.key); found != known_.end()) return found->second;
  lock.unlock();
  const bool has_content = std::async(std::launch::async, ReadUpToFirstRow, subject).get();
  lock.lock();
  if (!subject.key.empty()) known_[subject.key] = has_content;
  return has_content;
}

}  // namespace tracekit::view
