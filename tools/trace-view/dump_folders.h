/// The folders of layer dumps that the command line names. The page gets nothing outside them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "run/layer_dumps.h"

namespace tracekit::view {

enum class DumpSide : uint8_t { kRef, kTest };

struct FolderListing {
  std::vector<std::string> folders;
  std::vector<std::string> files;  ///< Only dumps.
};

class DumpFolders {
 public:
  /// Throws if a path does not exist. Without `ref` and `test` there is nothing to show.
  explicit DumpFolders(DumpChoice given);

  bool empty() const { return given_.ref.empty(); }
  const std::string& RootOf(DumpSide side) const {
    return side == DumpSide::kRef ? given_.ref : given_.test;
  }

  /// Paths are relative to the side's root, which is "". Both throw a Refusal for one that leaves
  /// it.
  FolderListing List(DumpSide side, const std::string& path) const;
  DumpChoice Choose(const std::string& ref, const std::string& test) const;

  /// Throws a Refusal if a link leads to a file outside the given folders.
  tensor::Dumps Open(const DumpChoice& choice, Diagnostics& diagnostics) const;

  /// The command line's options that name no file. Each holds unless a request sets it anew.
  const std::map<std::string, std::string>& options() const { return options_; }
  void set_options(std::map<std::string, std::string> options) { options_ = std::move(options); }

 private:
  std::string Resolve(DumpSide side, const std::string& path) const;

  DumpChoice given_;
  std::map<std::string, std::string> options_;
};

}  // namespace tracekit::view
