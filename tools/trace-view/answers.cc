#include "answers.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/ttnn/argument_tree.h"
#include "reports/all.h"

namespace tracekit::view {
namespace {

std::string_view NameOfUnit(Unit unit) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"text", "symbol", "path", "json", "number", "count", "bytes",
                                       "ns", "us", "ms", "percent", "fraction"});
  static_assert(kNames.size() == static_cast<size_t>(Unit::kFraction) + 1);
  return kNames[static_cast<size_t>(unit)];
}

template <typename Texts>
void WriteStrings(const Texts& texts, JsonWriter& json) {
  json.ArrayOf(texts, [&json](std::string_view text) { json.String(text); });
}

void WriteColumn(const Frame& frame, size_t index, JsonWriter& json) {
  const Column& column = frame.layout.columns[index];
  json.Object([&] {
    json.Key("name").String(column.name);
    json.Key("unit").String(NameOfUnit(column.unit));
    // A query's columns are the user's own choice.
    const bool has_no_value = frame.all_rows > 0 && frame.columns[index]->values().size() == 1;
    json.Key("is_empty").Bool(has_no_value && frame.layout.name != "query");
    if (!column.has_bar) return;
    double largest = 0;
    for (const Cell& value : frame.columns[index]->values()) {
      if (const double size = std::abs(NumberIn(value).value_or(0)); std::isfinite(size))
        largest = std::max(largest, size);
    }
    json.Key("full_bar").Real(largest);
  });
}

void WriteSummaryValue(const SummaryValue& entry, JsonWriter& json) {
  json.Object([&] {
    json.Key("key").String(entry.key());
    json.Key("unit").String(NameOfUnit(entry.unit()));
    WriteCell(entry.value(), json.Key("value"));
  });
}

void WriteRun(const RunEntry& run, JsonWriter& json) {
  json.Object([&] {
    json.Key("id").String(run.id);
    json.Key("name").String(run.name);
    json.Key("format").String(run.format);
    json.Key("is_stored").Bool(run.stored.has_value());
    if (!run.stored) return;
    json.Key("created").String(run.stored->created);
    json.Key("events").Integer(run.stored->events);
    json.Key("tags").Raw(ParseJsonObject(run.stored->tags) ? run.stored->tags : "{}");
  });
}

void WriteNode(const ttnn::ArgumentNode& node, JsonWriter& json) {
  json.Object([&] {
    json.Key("key").String(node.key);
    const bool has_items = node.begin() != node.end();
    json.Key("text").String(has_items ? node.name() : node.text);
    json.Key("items").ArrayOf(node,
                              [&json](const ttnn::ArgumentNode& item) { WriteNode(item, json); });
  });
}

/// Each option as on a command line. One with fixed choices is also listed with each of them.
std::vector<std::string> SpellingsOf(const std::vector<Option>& options) {
  std::vector<std::string> spellings;
  for (const Option& option : options) {
    spellings.push_back("--" + option.name);
    if (option.choice_noun.empty()) continue;
    for (const std::string& choice : option.choices)
      spellings.push_back("--" + option.name + " " + choice);
  }
  return spellings;
}

void WriteLabelsOfControls(JsonWriter& json) {
  GivenOptions never_set;
  OptionTexts labels;
  for (const Catalog* const catalog : {&Reports(), &Comparisons()}) {
    for (const Option& option : catalog->Options(never_set)) {
      if (!option.takes_path()) labels.emplace(option.name, option.label);
    }
  }
  for (const auto& [name, label] : labels) json.Key(name).String(label);
}

}  // namespace

std::string ErrorJson(Status status, std::string_view message) {
  return JsonText([&](JsonWriter& json) {
    json.Object([&] {
      json.Key("error").String(message);
      json.Key("status").Integer(static_cast<int64_t>(status));
    });
  });
}

void WriteCell(const Cell& cell, JsonWriter& json) {
  constexpr int64_t kLargestExact = (int64_t{1} << 53) - 1;
  if (const auto* const integer = std::get_if<int64_t>(&cell)) {
    if (*integer > kLargestExact || *integer < -kLargestExact) {
      json.QuotedInteger(*integer);
    } else {
      json.Integer(*integer);
    }
  } else if (const auto* const real = std::get_if<double>(&cell)) {
    json.Real(*real);
  } else if (IsAbsent(cell)) {
    json.Raw("null");
  } else {
    json.String(TextIn(cell));
  }
}

void WriteFrameMembers(const Frame& frame, JsonWriter& json) {
  json.Key("name").String(frame.layout.name);
  json.Key("size").Integer(std::ssize(frame.rows));
  json.Key("name_column").String(frame.layout.name_column);
  json.Key("depth_column").String(frame.layout.depth_column);
  json.Key("leaf_column").String(frame.layout.leaf_column);
  json.Key("columns").Array([&] {
    for (size_t i = 0; i < frame.columns.size(); ++i) WriteColumn(frame, i, json);
  });
}

void WriteRows(const Frame& frame, std::span<const uint32_t> rows, JsonWriter& json) {
  json.ArrayOf(rows, [&](uint32_t row) {
    json.Array([&] {
      json.Integer(row);
      for (const auto& column : frame.columns) WriteCell((*column)[row], json);
    });
  });
}

void WriteDiagnostics(const Diagnostics& diagnostics, JsonWriter& json) {
  json.ArrayOf(diagnostics, [&json](const Diagnostic& entry) {
    if (entry.severity == Severity::kDetail) return;
    json.Object([&] {
      json.Key("severity").String(SeverityName(entry.severity));
      json.Key("code").String(entry.code);
      json.Key("text").String(entry.Text());
    });
  });
}

void WriteOpenReport(const OpenReport& open,
                     const std::function<void(const FramePointer&)>& write_table,
                     JsonWriter& json) {
  const Report& report = open.computed.report;
  json.Object([&] {
    json.Key("name").String(report.name);
    json.Key("is_whole").Bool(open.is_whole);
    json.Key("headline").String(report.headline);
    WriteStrings(report.details, json.Key("details"));
    json.Key("summary").ArrayOf(report.summary,
                                [&json](const auto& entry) { WriteSummaryValue(entry, json); });
    WriteDiagnostics(open.diagnostics, json.Key("diagnostics"));
    json.Key("tables").ArrayOf(
        open.tables, [&](const auto& frame) { json.Object([&] { write_table(frame); }); });
    WriteStrings(report.document.value_or(Document()).formats, json.Key("documents"));
    json.Key("graph").String(open.graph);
    WriteStrings(open.computed.modules, json.Key("modules"));
    json.Key("module").String(open.computed.module);
  });
}

void WriteNewRun(const std::string& id, const Diagnostics& diagnostics, JsonWriter& json) {
  json.Object([&] {
    json.Key("run").String(id);
    WriteDiagnostics(diagnostics, json.Key("diagnostics"));
  });
}

void WriteOptionTexts(const OptionTexts& options, JsonWriter& json) {
  json.Object([&] {
    for (const auto& [name, text] : options) json.Key(name).String(text);
  });
}

void WriteWorkspace(const Workspace& workspace, std::span<const RunEntry> runs, JsonWriter& json) {
  json.Object([&] {
    json.Key("store").String(workspace.runs.options().store.path);
    json.Key("runs").ArrayOf(runs, [&json](const RunEntry& run) { WriteRun(run, json); });
    WriteStrings(workspace.named, json.Key("named"));
    WriteStrings(workspace.compared, json.Key("compared"));
    json.Key("mode").String(workspace.mode.name);
    WriteOptionTexts(workspace.mode.options, json.Key("options"));
    json.Key("most_upload_bytes").Integer(workspace.most_upload_bytes);
    json.Key("labels").Object([&] { WriteLabelsOfControls(json); });
    if (workspace.folders.empty()) return;
    json.Key("dumps").Object([&] {
      json.Key("ref").String(workspace.folders.RootOf(DumpSide::kRef));
      json.Key("test").String(workspace.folders.RootOf(DumpSide::kTest));
    });
  });
}

void WriteControl(const Option& option, JsonWriter& json) {
  json.Object([&] {
    json.Key("name").String(option.name);
    json.Key("label").String(option.label);
    json.Key("help").String(option.help);
    json.Key("value_name").String(option.value_name);
    json.Key("placeholder").String(option.placeholder);
    const bool has_fixed_choices = !option.choice_noun.empty();
    WriteStrings(has_fixed_choices ? option.choices : std::vector<std::string>(),
                 json.Key("choices"));
  });
}

void WriteReportKinds(std::span<const ReportKind* const> kinds, JsonWriter& json) {
  json.ArrayOf(kinds, [&json](const ReportKind* kind) {
    json.Object([&] {
      json.Key("name").String(kind->name);
      json.Key("description").String(kind->description);
      const std::vector<Option> options = kind->ListOptions();
      WriteStrings(SpellingsOf(options), json.Key("options"));
      json.Key("controls").ArrayOf(options, [&json](const Option& option) {
        if (!option.takes_path()) WriteControl(option, json);
      });
    });
  });
}

void WriteArgumentTree(std::string_view text, JsonWriter& json) {
  ttnn::ArgumentParser parser;
  const ttnn::ArgumentNode* const root = parser.ParseWhole(text);
  if (root == nullptr || root->begin() == root->end()) {
    json.Raw("null");
  } else {
    WriteNode(*root, json);
  }
}

}  // namespace tracekit::view
