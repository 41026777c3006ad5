#include "dump_folders.h"

#include <algorithm>
#include <filesystem>

#include "base/sort.h"
#include "base/text.h"
#include "fields.h"
#include "formats/tensor/tensor.h"

namespace tracekit::view {
namespace {

namespace fs = std::filesystem;

/// After links have been followed.
bool IsWithin(const std::string& path, const std::string& root) {
  std::error_code error;
  const fs::path outer = fs::canonical(root, error);
  const fs::path inner = error ? fs::path() : fs::weakly_canonical(path, error);
  return !error && std::ranges::mismatch(outer, inner).in1 == outer.end();
}

[[noreturn]] void RefusePath(const std::string& path) {
  throw Refusal(Status::kForbidden,
                path +
                    ": is outside the folders that trace-view was given (name a folder that "
                    "holds it with --tracesFolder)");
}

}  // namespace

DumpFolders::DumpFolders(DumpChoice given) : given_(std::move(given)) {
  if (given_.ref.empty() != given_.test.empty())
    throw Error(
        "layer dumps are compared, so --traceRef and --traceTest go together (or give two dumps, "
        "or their folder)");
  if (empty() && given_.layer_info) throw Error("--traceInfo needs the dumps too (see --help)");
  for (const std::string& path : {given_.ref, given_.test, given_.layer_info.value_or("")}) {
    if (!path.empty() && !IdentityOf(path)) ThrowSystemError(path, "open", errno);
  }
}

std::string DumpFolders::Resolve(DumpSide side, const std::string& path) const {
  if (empty()) throw Refusal(Status::kForbidden, "trace-view was given no folder of layer dumps");
  const std::string& root = RootOf(side);
  if (path.empty()) return root;
  std::string joined = (fs::path(root) / path).string();
  if (path.find('\0') != std::string::npos || !IsWithin(joined, root)) RefusePath(path);
  return joined;
}

FolderListing DumpFolders::List(DumpSide side, const std::string& path) const {
  const std::string folder = Resolve(side, path);
  FolderListing listing;
  std::error_code error;
  if (fs::is_regular_file(folder, error)) return listing;
  const fs::directory_iterator entries(folder, error);
  if (error) ThrowSystemError(folder, "list", error.value());
  for (const fs::directory_entry& entry : entries) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.')) continue;
    if (entry.is_directory(error)) {
      listing.folders.push_back(name);
    } else if (tensor::IsNamedAsDump(name) ||
               (entry.is_regular_file(error) && tensor::StartsAsContainer(entry.path().string()))) {
      listing.files.push_back(name);
    }
  }
  const auto is_before = [](const std::string& left, const std::string& right) {
    return CompareNaturally(left, right) < 0;
  };
  SortList(listing.folders, is_before);
  SortList(listing.files, is_before);
  return listing;
}

DumpChoice DumpFolders::Choose(const std::string& ref, const std::string& test) const {
  DumpChoice choice = given_;
  choice.ref = Resolve(DumpSide::kRef, ref);
  choice.test = Resolve(DumpSide::kTest, test);
  std::error_code error;
  if (!ref.empty() && fs::is_regular_file(choice.ref, error) &&
      fs::is_regular_file(choice.test, error)) {
    choice.layer_info.reset();  // Two files that the user has picked are a pair.
    choice.ref_layer_info.reset();
  }
  return choice;
}

tensor::Dumps DumpFolders::Open(const DumpChoice& choice, Diagnostics& diagnostics) const {
  std::vector<GuardedInput> files;
  tensor::Dumps dumps = OpenDumps(choice, files, diagnostics);
  const std::array roots = {given_.ref,
                            given_.test,
                            given_.layer_info.value_or(given_.test),
                            given_.ref_layer_info.value_or(given_.ref),
                            given_.names.value_or(given_.ref),
                            given_.graph.value_or(given_.ref)};
  for (const GuardedInput& file : files) {
    if (std::ranges::none_of(
            roots, [&file](const std::string& root) { return IsWithin(file.name, root); }))
      RefusePath(file.name);
  }
  // Two tensors that the user has picked are a pair, whatever the network calls them.
  if (choice.ref != given_.ref && !dumps.ref.is_directory && !dumps.test.is_directory &&
      dumps.ref.is_one_tensor() && dumps.test.is_one_tensor()) {
    dumps.names.clear();
    dumps.graph.clear();
  }
  return dumps;
}

}  // namespace tracekit::view
