// The routes that walk the folders of layer dumps, and describe the options of their comparison.

#include "answers.h"
#include "call.h"
#include "reports/layers_diff.h"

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

/// On the command line the default gate is the default. On the page it has to be asked for.
void DescribeFailOn(Option& option) {
  option.label = "Fail on";
  option.placeholder = "culprit";
  option.help =
      "With different, a layer that has no other limit also fails under 80 dB, and two "
      "fixed-point traces fail if they differ at all.";
}

void ListLayerControls(const Call& call) {
  LayerSettings never_set;
  const OptionTexts& given = call.workspace.folders.options();
  call.json.ArrayOf(LayerOptions(never_set), [&](Option option) {
    if (option.takes_path()) return;
    if (option.name == "fail-on") DescribeFailOn(option);
    if (option.arity == Option::Arity::kRepeated) option.help += " Put commas between several.";
    if (const auto found = given.find(option.name); found != given.end()) {
      if (!option.takes_value()) return;  // A request cannot take a flag back.
      option.placeholder = found->second;
    }
    WriteControl(option, call.json);
  });
}

}  // namespace

std::vector<Route> LayerRoutes() {
  return {{"folder", ListFolder}, {"layer-controls", ListLayerControls}};
}

}  // namespace tracekit::view
