/// All that one viewer shows.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "contents.h"
#include "dump_folders.h"
#include "open_timeline.h"
#include "report_cache.h"
#include "runs.h"

namespace tracekit::view {

/// By the command line's names, without the dashes.
using OptionTexts = std::map<std::string, std::string>;

/// A report or a mode, with its options. An empty name stands for the default.
struct Choice {
  std::string name;
  OptionTexts options;
};

struct Workspace {
  Workspace(RunOptions options, DumpChoice dumps)
      : runs(std::move(options)), folders(std::move(dumps)) {}

  Runs runs;
  DumpFolders folders;
  ReportCache cache;
  TimelineCache timelines;
  ContentCheck contents;

  int64_t most_upload_bytes = 0;

  /// The ids of the runs that the command line names.
  std::vector<std::string> named;
  std::vector<std::string> compared;  ///< None, or two.
  Choice mode;
};

}  // namespace tracekit::view
