// The routes that walk the folders of layer dumps.

#include "call.h"

namespace tracekit::view {
namespace {

void ListFolder(const Call& call) {
  const DumpSide side = call.request.Text("side") == "ref" ? DumpSide::kRef : DumpSide::kTest;
  const FolderListing listing = call.workspace.folders.List(side, call.request.Text("path"));
  const auto write = [&call](const std::string& name) { call.json.String(name); };
  call.json.Object([&] {
    call.json.Key("folders").ArrayOf(listing.folders, write);
    call.json.Key("files").ArrayOf(listing.files, write);
  });
}

}  // namespace

std::vector<Route> LayerRoutes() { return {{"folder", ListFolder}}; }

}  // namespace tracekit::view
