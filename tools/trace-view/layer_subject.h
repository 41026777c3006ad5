/// A comparison of two dumps of layers, or the plots of one layer.
#pragma once

#include "fields.h"
#include "workspace.h"

namespace tracekit::view {

Subject OfLayers(Workspace& workspace, const Fields& subject);

/// The figure of a subject's report that changes whenever one of its files does.
constexpr std::string_view kFilesState = "files_state";

/// The refusal to mix figures of two states of the files.
[[noreturn]] void RefuseChangedDumps();

/// The asked options, and those of the command line that they do not replace.
OptionTexts WithGivenOptions(OptionTexts asked, const DumpFolders& folders);

/// A request has one text for an option that may be repeated, with commas between the values.
void AppendValue(std::string& list, std::string_view value);

}  // namespace tracekit::view
