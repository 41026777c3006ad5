/// What an exported page holds of two dumps of layers.
#pragma once

#include <functional>
#include <string>

#include "workspace.h"

namespace tracekit::view {

/// The dumps' paths within their folders, and the options with which they are compared.
struct ExportedDumps {
  std::string ref;
  std::string test;
  OptionTexts options;
};

/// Puts the report of a subject, given as JSON, into the page. If the report cannot be made, it
/// throws for the page's main report, and returns null for any other.
using AddToPage = std::function<ReportPointer(const std::string& subject, bool is_main)>;

void AddLayers(const ExportedDumps& dumps, const AddToPage& add, Diagnostics& diagnostics);

}  // namespace tracekit::view
