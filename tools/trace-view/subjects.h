/// Finds in the catalog what a request asks for. docs/viewer-routes.md lists the subjects.
#pragma once

#include <string>
#include <vector>

#include "fields.h"
#include "reports/catalog.h"
#include "workspace.h"

namespace tracekit::view {

/// The names of tracks are rows of `events`, which only a frame and the format `chrome` expect.
enum class TrackRows : uint8_t { kWith, kWithout };

Subject SubjectOf(Workspace& workspace, const Fields& fields,
                  TrackRows track_rows = TrackRows::kWith);

OptionTexts OptionsIn(const Fields& subject);

/// Options go by their names on the command line, and are checked by the same code. A request may
/// not name a file.
void SetOptions(const OptionTexts& texts, std::vector<Option> offered);

/// The modes of trace-diff that compare runs. Dumps of layers have a page of their own.
const Catalog& RunComparisons();

/// For a subject of the report `events`.
TimelineCache::Pointer TimelineOf(Workspace& workspace, const Fields& subject);

/// Opens one that is given as JSON.
ReportPointer OpenSubject(Workspace& workspace, std::string_view json);

/// The subject for one report of a run, as JSON.
std::string RunSubject(const std::string& run, std::string_view report,
                       const OptionTexts& options = {});

/// The one to show first comes first.
std::vector<const ReportKind*> ReportsOf(const Run& run);
std::vector<const ReportKind*> ModesOf(const Request& sides, const Choice& choice = {});

Request OpenSides(Workspace& workspace, const RunEntry& base, const RunEntry& next,
                  Diagnostics& diagnostics);

}  // namespace tracekit::view
