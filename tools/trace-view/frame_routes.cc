// The routes that open a report, and read or filter its tables.

#include <fmt/format.h>

#include <algorithm>

#include "answers.h"
#include "base/text.h"
#include "call.h"
#include "steps.h"
#include "subjects.h"
#include "values.h"

namespace tracekit::view {
namespace {

void OpenAsked(const Call& call) {
  ReportCache& cache = call.workspace.cache;
  const ReportPointer open =
      cache.Open(SubjectOf(call.workspace, call.request.Object("subject")),
                 call.request.Flag("accepts_part"), call.request.TextIfAny("ticket").value_or(""));
  const auto write_table = [&](const FramePointer& frame) {
    call.json.Key("frame").Integer(cache.NumberOf(frame, open));
    WriteFrameMembers(*frame, call.json);
  };
  WriteOpenReport(*open, write_table, call.json);
}

void CancelOpening(const Call& call) {
  call.workspace.cache.Cancel(call.request.Text("ticket"));
  call.Done();
}

void HoldFrames(const Call& call) {
  std::vector<int64_t> frames;
  for (const JsonValue& frame : call.request.Array("frames")) {
    const std::optional<int64_t> number = ParseInteger(frame.text);
    if (!number) throw Error(fmt::format("'{}' is not the number of a frame", frame.text));
    frames.push_back(*number);
  }
  call.workspace.cache.Hold(call.request.Text("page"), std::move(frames));
  call.Done();
}

std::span<const uint32_t> PageOf(std::span<const uint32_t> all, const Fields& request) {
  constexpr size_t kMostPerAnswer = 100'000;
  all = all.subspan(std::min(request.Count("offset", 0), all.size()));
  return all.first(std::min({request.Count("count", kMostPerAnswer), kMostPerAnswer, all.size()}));
}

std::vector<size_t> ColumnsIn(const Fields& fields, const Frame& frame) {
  std::vector<size_t> columns;
  for (const std::string& name : fields.Texts("columns"))
    columns.push_back(frame.ColumnNamed(name));
  return columns;
}

void ListRows(const Call& call) {
  const FramePointer frame = call.AskedFrame();
  WriteRows(*frame, PageOf(frame->rows, call.request), call.json);
}

void ListValues(const Call& call) {
  const FramePointer frame = call.AskedFrame();
  const std::vector<size_t> columns = ColumnsIn(call.request, *frame);
  const auto distinct = call.workspace.cache.DistinctRowsOf(call.FrameNumber(), columns);
  call.json.Object([&] {
    call.json.Key("size").Integer(std::ssize(*distinct));
    WriteValues(*frame, columns, PageOf(*distinct, call.request), call.request.Flag("templates"),
                call.json);
  });
}

Cell CellOf(const JsonValue& value) {
  if (value.kind == JsonValue::Kind::kNull) return {};
  if (value.kind != JsonValue::Kind::kNumber) return value.text;
  if (const std::optional<int64_t> integer = ParseInteger(value.text)) return *integer;
  return CellOrAbsent(ParseNumber(value.text));
}

Frame AfterStep(const Frame& frame, const Fields& step) {
  const std::string kind = step.Text("step");
  if (kind == "keep") return Marked(frame, ColumnsIn(step, frame), step.Text("marks"));
  if (kind == "unique") return Unique(frame, ColumnsIn(step, frame));
  if (kind == "thin") return Thinned(frame, step.Count("rows", 0));
  const size_t column = frame.ColumnNamed(step.Text("column"));
  if (kind == "contains") return Containing(frame, column, step.Text("text"));
  if (kind == "limit")
    return WithinLimit(frame, column, step.Text("relation"), step.Text("number"));
  if (kind == "sort") return Sorted(frame, column, step.Flag("descending"));
  if (kind != "add") throw Error(fmt::format("there is no step '{}'", kind));
  std::vector<Cell> values;
  std::ranges::transform(step.Array("values"), std::back_inserter(values), CellOf);
  return WithColumn(frame, step.Text("name"), column, values);
}

void Derive(const Call& call) {
  Frame frame = AfterStep(*call.AskedFrame(), call.request);
  call.json.Object([&] {
    WriteFrameMembers(frame, call.json);
    call.json.Key("frame").Integer(
        call.workspace.cache.Derive(call.FrameNumber(), std::move(frame)));
  });
}

void ParseArguments(const Call& call) {
  call.json.ArrayOf(call.request.Texts("texts"),
                    [&call](const std::string& text) { WriteArgumentTree(text, call.json); });
}

}  // namespace

std::vector<Route> FrameRoutes() {
  return {{"open", OpenAsked},      {"cancel", CancelOpening}, {"hold", HoldFrames},
          {"rows", ListRows},       {"values", ListValues},    {"derive", Derive},
          {"trees", ParseArguments}};
}

}  // namespace tracekit::view
