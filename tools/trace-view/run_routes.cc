// The routes that list, describe and change runs.

#include <fmt/format.h>

#include "answers.h"
#include "base/text.h"
#include "call.h"
#include "reports/all.h"
#include "run/run_name.h"
#include "subjects.h"

namespace tracekit::view {
namespace {

std::string UidOf(const RunEntry& entry) {
  if (!entry.stored)
    throw Error(entry.name + ": is an input of the command line, and is not in the store");
  return entry.stored->uid;
}

void ListRuns(const Call& call) {
  WriteWorkspace(call.workspace, call.workspace.runs.All(), call.json);
}

void ListReports(const Call& call) {
  Diagnostics repeated_later;
  WriteReportKinds(ReportsOf(call.workspace.runs.Open(call.AskedRun(), repeated_later)), call.json);
}

void CheckContent(const Call& call) {
  const Subject subject =
      SubjectOf(call.workspace, call.request.Object("subject"), TrackRows::kWithout);
  call.json.Bool(call.workspace.contents.HasContent(subject));
}

void ListModes(const Call& call) {
  Diagnostics repeated_later;
  WriteReportKinds(ModesOf(OpenSides(call.workspace, call.AskedRun("base"), call.AskedRun("new"),
                                     repeated_later)),
                   call.json);
}

void DescribeControl(const Call& call) {
  const std::string name = call.request.Text("name");
  GivenOptions never_set;
  for (const Catalog* const catalog : {&Reports(), &Comparisons()}) {
    for (const Option& option : catalog->Options(never_set)) {
      if (option.name != name) continue;
      WriteControl(option, call.json);
      return;
    }
  }
  throw Refusal(Status::kNotFound, fmt::format("there is no option '{}'", name));
}

void KeepRun(const Call& call) {
  const RunEntry entry = call.AskedRun();
  Diagnostics diagnostics;
  const std::string name = entry.stored ? entry.name : DefaultRunName(entry.path);
  WriteNewRun(call.workspace.runs.Keep(entry, name, diagnostics), diagnostics, call.json);
}

void RenameRun(const Call& call) {
  const std::string uid = UidOf(call.AskedRun());
  const std::string name(Trim(call.request.Text("name")));
  RequireRunName(name);
  call.workspace.runs.ChangeStore([&](store::Store& store) { store.Rename(uid, name); });
  call.Done();
}

void DeleteRun(const Call& call) {
  const std::array uids = {UidOf(call.AskedRun())};
  call.workspace.runs.ChangeStore([&uids](store::Store& store) { store.Delete(uids); });
  call.Done();
}

}  // namespace

std::vector<Route> RunRoutes() {
  return {{"workspace", ListRuns},   {"reports", ListReports},     {"has-content", CheckContent},
          {"modes", ListModes},      {"control", DescribeControl}, {"keep-run", KeepRun},
          {"rename-run", RenameRun}, {"delete-run", DeleteRun}};
}

}  // namespace tracekit::view
