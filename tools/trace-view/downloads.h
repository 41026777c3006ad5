/// Files for the user to save. Each is made whole before the browser asks for it, so that a failure
/// is a message and not a cut file.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/file.h"
#include "fields.h"
#include "workspace.h"

namespace tracekit::view {

struct Download {
  std::string extension;
  std::shared_ptr<const File> file;
  Diagnostics diagnostics;
};

/// The request's `frame`, with its `columns`.
Table VisibleRows(Workspace& workspace, const Fields& request);

/// A frame's rows, a whole report, a run as a zip of CSV files, or a self-contained page.
Download MakeDownload(Workspace& workspace, const Fields& request);

/// Those that wait to be fetched. Any thread may call it.
class Downloads {
 public:
  int64_t Offer(Download download);

  /// Only once.
  Download Take(int64_t number);

 private:
  std::mutex mutex_;
  std::map<int64_t, Download> waiting_;
  int64_t next_number_ = 1;
};

}  // namespace tracekit::view
