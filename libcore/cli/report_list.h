/// The reports that a tool offers: choosing one, and listing them.
#pragma once

#include <vector>

#include "cli/shared_options.h"

namespace tracekit::cli {

struct ReportChoice {
  const ReportKind* kind = nullptr;  ///< Null for the input's default.
  bool lists_reports = false;
};

/// `kinds` must outlive the options.
OptionGroup ReportSelection(const std::vector<ReportKind>& kinds, ReportChoice& report,
                            OutputChoice& output);

Section ReportsSection(const std::vector<ReportKind>& kinds);

/// `--list-reports`: prints those that the inputs support, or with no input all. A pipe gets the
/// bare names. Returns the exit status.
int ListReports(const std::vector<ReportKind>& kinds, std::span<const std::string> inputs,
                const RunOptions& options);

}  // namespace tracekit::cli
