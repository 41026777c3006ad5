/// `--group`: a table for each name.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "model/table.h"
#include "output/row_options.h"

namespace tracekit {

/// Each is safe as a file name on any system, and unlike the others even if case is ignored.
class UniqueStems {
 public:
  std::string For(std::string_view name);

 private:
  std::unordered_map<std::string, int> uses_;
};

struct Group {
  std::string file_stem;
  Table table;  ///< It has the group's name.
};

/// In order of first appearance. Each table has only the optional columns that its rows reach.
std::vector<Group> SplitByName(const Table& table);

/// `--filter` and `--sort` apply to the whole, and the other options within each group.
std::vector<Group> GroupsOf(const Table& table, const RowOptions& options);

/// The same as the sheets of a workbook.
std::vector<Table> TablesByName(const Table& table, const RowOptions& options = {});

}  // namespace tracekit
