/// The file format of an Excel workbook (ECMA-376, SpreadsheetML), as far as tables need it.
/// libxlsxwriter is not used because conda-forge lacks it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/spool.h"
#include "io/temporary_path.h"
#include "io/zip_writer.h"
#include "model/table.h"

namespace tracekit {

/// Rows stream to scratch files. The caller keeps to Excel's limits.
class WorkbookFile {
 public:
  /// Its cells are absent, finite numbers or UTF-8 text. A sheet's first row is its header, which
  /// is bold, stays in view, and has filters.
  void AddRow(Row row);

  /// Makes a sheet of the rows since the last one.
  void EndSheet(const std::string& name);

  /// Returns the path of a scratch file, which goes with this object. There must be a sheet.
  std::string Finish();

  /// Of the present sheet.
  int64_t rows() const { return rows_; }

 private:
  File AddPart(const std::string& name);

  TemporaryDirectory directory_;
  std::vector<ZipMember> parts_;
  std::string sheet_list_;
  std::string filter_names_;
  int64_t sheets_ = 0;

  Spool row_xml_;
  std::string text_;
  int64_t rows_ = 0;
  std::vector<size_t> widths_;
};

}  // namespace tracekit
