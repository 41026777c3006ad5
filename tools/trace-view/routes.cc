#include "routes.h"

#include <fmt/format.h>

#include <algorithm>

#include "answers.h"
#include "call.h"
#include "store/parsers.h"

namespace tracekit::view {
namespace {

// Exports.

void MakeFile(const Call& call) {
  const Download download = MakeDownload(call.workspace, call.request);
  call.json.Object([&] {
    call.json.Key("extension").String(download.extension);
    WriteDiagnostics(download.diagnostics, call.json.Key("diagnostics"));
    call.json.Key("download").Integer(call.downloads.Offer(download));
  });
}

void StartSheets(const Call& call) {
  const size_t number = call.sheets.Start(call.workspace, call.request);
  call.json.Object([&] { call.json.Key("export").Integer(static_cast<int64_t>(number)); });
}

void WatchSheets(const Call& call) {
  call.sheets.WriteState(call.request.Count("export", SIZE_MAX), call.json);
}

// Custom parsers.

void ListParsers(const Call& call) {
  store::Store store = call.workspace.runs.ReadStore();
  call.json.ArrayOf(ParsersOf(store), [&json = call.json](const store::Parser& parser) {
    json.Object([&] {
      json.Key("name").String(parser.name);
      json.Key("code").String(parser.code);
      json.Key("is_imported").Bool(parser.is_imported);
    });
  });
}

void SaveGivenParser(const Call& call) {
  const store::Parser parser{call.request.Text("name"), call.request.Text("code")};
  if (parser.name.empty()) throw Error("the parser has no name");
  try {
    call.workspace.runs.ChangeStore([&](store::Store& store) {
      SaveParser(store, parser, call.request.TextIfAny("replaces"));
    });
  } catch (const store::NameTaken& error) {
    throw Refusal(Status::kConflict, error.what());
  }
  call.Done();
}

void DeleteNamedParser(const Call& call) {
  const std::string name = call.request.Text("name");
  call.workspace.runs.ChangeStore([&name](store::Store& store) { DeleteParser(store, name); });
  call.Done();
}

std::vector<Route> AllRoutes() {
  std::vector<Route> all = {{"file", MakeFile},
                            {"sheets", StartSheets},
                            {"sheets-state", WatchSheets},
                            {"parsers", ListParsers},
                            {"save-parser", SaveGivenParser},
                            {"delete-parser", DeleteNamedParser}};
  for (const auto list : {RunRoutes, FrameRoutes, TimelineRoutes, LayerRoutes})
    std::ranges::copy(list(), std::back_inserter(all));
  return all;
}

}  // namespace

std::string Routes::Answer(std::string_view route, const Fields& request) {
  static const std::vector<Route> routes = AllRoutes();
  const auto found = std::ranges::find(routes, route, &Route::name);
  if (found == routes.end())
    throw Refusal(Status::kNotFound, fmt::format("there is no route '{}'", route));
  return JsonText(
      [&](JsonWriter& json) { found->answer({workspace_, downloads_, sheets_, request, json}); });
}

std::string Routes::AnswerUpload(Upload& upload, const std::optional<std::string>& name) {
  Diagnostics diagnostics;
  const std::string id = upload.StoreIn(workspace_.runs, name, diagnostics);
  return JsonText([&](JsonWriter& json) { WriteNewRun(id, diagnostics, json); });
}

}  // namespace tracekit::view
