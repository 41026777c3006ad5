/// What the page is told, as JSON. The server and an exported page both use it.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "base/json_writer.h"
#include "fields.h"
#include "reports/report_kind.h"
#include "workspace.h"

namespace tracekit::view {

std::string ErrorJson(Status status, std::string_view message);

/// An integer that a JavaScript number cannot hold becomes a string, as does a NaN or an infinity.
void WriteCell(const Cell& cell, JsonWriter& json);

/// Its members, within an object.
void WriteFrameMembers(const Frame& frame, JsonWriter& json);

/// Each row is its position in the columns, then its cells.
void WriteRows(const Frame& frame, std::span<const uint32_t> rows, JsonWriter& json);

/// `write_table` writes the members of each table's object.
void WriteOpenReport(const OpenReport& open,
                     const std::function<void(const FramePointer&)>& write_table, JsonWriter& json);

void WriteDiagnostics(const Diagnostics& diagnostics, JsonWriter& json);
void WriteNewRun(const std::string& id, const Diagnostics& diagnostics, JsonWriter& json);
void WriteOptionTexts(const OptionTexts& options, JsonWriter& json);
void WriteWorkspace(const Workspace& workspace, std::span<const RunEntry> runs, JsonWriter& json);
/// All that the page needs to let the user set an option.
void WriteControl(const Option& option, JsonWriter& json);
void WriteReportKinds(std::span<const ReportKind* const> kinds, JsonWriter& json);

/// A TT-NN argument or a JSON value as a tree, or `null` if it has no parts.
void WriteArgumentTree(std::string_view text, JsonWriter& json);

}  // namespace tracekit::view
