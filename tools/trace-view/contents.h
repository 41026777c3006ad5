/// Which reports have something to show, so that the page can leave out the tabs of the others.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "report_cache.h"

namespace tracekit::view {

/// Whether it has a row, or is a document such as a graph.
bool HasContent(const OpenReport& open);

/// Any thread may call it.
class ContentCheck {
 public:
  /// It reads no further than the first row, and keeps only the answer. A report that cannot be
  /// made has no content.
  bool HasContent(const Subject& subject);

 private:
  std::mutex mutex_;
  std::map<std::string, bool> known_;
};

}  // namespace tracekit::view
