#include "export_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "answers.h"
#include "assets.h"
#include "base/text.h"
#include "export_events.h"
#include "reports/all.h"
#include "steps.h"
#include "subjects.h"

namespace tracekit::view {
namespace {

constexpr size_t kMostRowsInPage = 10'000;

/// Those of the options that the report takes.
OptionTexts OptionsFor(const ReportKind& kind, OptionTexts options) {
  std::erase_if(options,
                [&kind](const auto& option) { return !kind.Takes({option.first, option.second}); });
  return options;
}

/// They choose the events that the comparison counts: where both runs have steps, those in steps.
OptionTexts OptionsOfTrees(const Report& comparison, OptionTexts given) {
  std::erase_if(given, [](const auto& option) {
    constexpr auto kSelection =
        std::to_array<std::string_view>({"steps", "within", "step-marker", "comm-kernels"});
    return std::ranges::count(kSelection, option.first) == 0;
  });
  const auto has_steps = [&](std::string_view key) {
    return NumberIn(comparison.ValueOf(key)) > 0;
  };
  if (has_steps("base_steps") && has_steps("new_steps")) given.try_emplace("steps", "0:");
  return given;
}

/// The rows of a tree with the longest bars, in their order. A row's bar includes its children's,
/// so each keeps its parent.
std::vector<uint32_t> HeaviestPaths(const Frame& tree) {
  const std::vector<Column>& columns = tree.layout.columns;
  const auto bar = std::ranges::find_if(columns, &Column::has_bar);
  if (bar == columns.end()) return tree.rows;
  std::vector<uint32_t> rows =
      Sorted(tree, static_cast<size_t>(bar - columns.begin()), /*is_descending=*/true).rows;
  rows.resize(std::min(rows.size(), kMostRowsInPage));
  std::ranges::sort(rows);
  return rows;
}

class AnswerList {
 public:
  AnswerList(Workspace& workspace, JsonWriter& json, Diagnostics& diagnostics)
      : workspace_(workspace), json_(json), diagnostics_(diagnostics) {}

  bool has_graph() const { return has_graph_; }

  void AddRun(const std::string& id, const Choice& choice) {
    Diagnostics repeated_later;
    std::vector<const ReportKind*> kinds =
        ReportsOf(workspace_.runs.Open(workspace_.runs.Find(id), repeated_later));
    std::erase_if(kinds, [](const ReportKind* kind) {
      return !kind->has_tables() && kind->name != "graph_viewer";
    });
    std::ranges::stable_partition(
        kinds, [&choice](const ReportKind* kind) { return kind->name == choice.name; });
    // The page opens on the findings, or on the first report that it is given.
    std::vector<const ReportKind*> added;
    for (const ReportKind* const kind : kinds) {
      const std::string subject = RunSubject(id, kind->name, OptionsFor(*kind, choice.options));
      const bool is_main = kind == kinds.front();
      if (!is_main && kind->name != "findings" && !HasContent(subject)) continue;
      AddReport(subject, is_main);
      added.push_back(kind);
    }
    Add("reports", JsonObjectText([&id](JsonWriter& json) { json.Key("run").String(id); }),
        [&] { WriteReportKinds(added, json_); });
  }

  void AddComparison(const std::string& base, const std::string& next, const Choice& choice) {
    Diagnostics repeated_later;
    const std::vector<const ReportKind*> modes =
        ModesOf(OpenSides(workspace_, workspace_.runs.Find(base), workspace_.runs.Find(next),
                          repeated_later),
                choice);
    const auto write_pair = [&](JsonWriter& json) {
      json.Key("base").String(base);
      json.Key("new").String(next);
    };
    Add("modes", JsonObjectText(write_pair), [&] { WriteReportKinds(modes, json_); });
    for (const ReportKind* const mode : modes) {
      const bool is_main = mode == modes.front();
      const std::string subject = JsonObjectText([&](JsonWriter& json) {
        write_pair(json);
        json.Key("mode").String(mode->name);
        WriteOptionTexts(is_main ? choice.options : OptionTexts(), json.Key("options"));
      });
      const ReportPointer compared = AddReport(subject, is_main);
      if (compared && mode->name == "time") {
        const OptionTexts options =
            OptionsOfTrees(compared->computed.report, is_main ? choice.options : OptionTexts());
        for (const std::string& run : {base, next})
          AddReport(RunSubject(run, "tree", options), false);
      }
    }
  }

  void AddDumps(const ExportedDumps& dumps) {
    AddLayers(dumps, std::bind_front(&AnswerList::AddReport, this), diagnostics_);
  }

 private:
  void Add(std::string_view route, std::string_view request,
           const std::function<void()>& write_answer) {
    json_.Object([&] {
      json_.Key("route").String(route);
      json_.Key("request").Raw(request);
      json_.Key("answer");
      write_answer();
    });
  }

  bool HasContent(const std::string& subject) {
    try {
      return view::HasContent(*OpenSubject(workspace_, subject));
    } catch (const Error&) {
      return false;
    }
  }

  /// Null if it fails and is not the main one.
  ReportPointer AddReport(const std::string& subject, bool is_main) {
    ReportPointer open;
    try {
      open = OpenSubject(workspace_, subject);
    } catch (const Error& error) {
      if (is_main) throw;
      Add("open", subject, [&] { json_.Raw(ErrorJson(Status::kBadRequest, error.what())); });
      return nullptr;
    }
    if (is_main) Append(diagnostics_, open->diagnostics);
    has_graph_ = has_graph_ || !open->graph.empty();
    Add("open", subject, [&] {
      WriteOpenReport(
          *open,
          [&](const FramePointer& frame) {
            WriteTable(subject, open->computed.report.name, frame);
          },
          json_);
    });
    return open;
  }

  void WriteTable(const std::string& subject, const std::string& report,
                  const FramePointer& whole) {
    const std::string& name = whole->layout.name;
    Frame part = name == "timeline" ? Thinned(*whole, kMostRowsInPage) : *whole;
    const bool has_timeline = report == "events";
    if (has_timeline) part.rows = LongestEvents(*whole, kMostRowsInPage);
    if (report == "tree" || name == "stacks") part.rows = HeaviestPaths(*whole);
    if (name != "density") part.rows.resize(std::min(part.rows.size(), kMostRowsInPage));
    if (part.rows.size() < whole->rows.size()) {
      diagnostics_.push_back(
          {Severity::kWarning, "rows_left_out", "",
           fmt::format("the page has {} of the {} rows of the table '{}' of '{}'{}",
                       part.rows.size(), whole->rows.size(), name, report,
                       has_timeline ? ", the longest" : "")});
    }
    WriteFrameMembers(part, json_);
    json_.Key("left_out").Integer(std::ssize(whole->rows) - std::ssize(part.rows));
    WriteRows(part, part.rows, json_.Key("rows"));
    if (!has_timeline) return;
    WriteWholeTimeline(*TimelineOf(workspace_, Fields(ParseRequest(subject))), part.rows,
                       /*is_exact=*/part.rows.size() == whole->rows.size(), json_);
  }

  Workspace& workspace_;
  JsonWriter& json_;
  Diagnostics& diagnostics_;
  bool has_graph_ = false;
};

void WriteData(Workspace& workspace, const PageContents& contents, Diagnostics& diagnostics,
               JsonWriter& json) {
  std::vector<std::string> ids = contents.runs;
  ids.insert(ids.end(), contents.compared.begin(), contents.compared.end());
  std::vector<RunEntry> runs;
  for (const std::string& id : ids) {
    if (std::ranges::count(runs, id, &RunEntry::id) == 0) runs.push_back(workspace.runs.Find(id));
  }
  AnswerList answers(workspace, json, diagnostics);
  json.Object([&] {
    WriteWorkspace(workspace, runs, json.Key("workspace"));
    json.Key("answers").Array([&] {
      for (const std::string& id : contents.runs) answers.AddRun(id, contents.report);
      if (!contents.compared.empty())
        answers.AddComparison(contents.compared.front(), contents.compared.back(), contents.mode);
      if (contents.dumps) answers.AddDumps(*contents.dumps);
    });
    json.Key("workers").Object([&] {
      json.Key("sandbox").String(SandboxScript());
      json.Key("graph").String(answers.has_graph() ? GraphScript() : "");
    });
  });
}

}  // namespace

std::string ExportPage(Workspace& workspace, const PageContents& contents,
                       Diagnostics& diagnostics) {
  const std::string data =
      JsonText([&](JsonWriter& json) { WriteData(workspace, contents, diagnostics, json); });
  // Its workers are under the page's policy, so that has to let them compile code.
  const std::string policy = fmt::format(
      "default-src 'none'; script-src '{}' 'unsafe-eval'; worker-src blob:; style-src "
      "'unsafe-inline'; "
      "img-src data:; base-uri 'none'; form-action 'none'",
      PageScriptHash());
  constexpr std::string_view kMark = "<!--export-->";
  std::string page(PageHtml());
  return page.replace(page.find(kMark), kMark.size(),
                      fmt::format(R"(<meta http-equiv="Content-Security-Policy" content="{}">)"
                                  R"(<script type="application/json" id="answers">{}</script>)",
                                  policy, ReplaceAll(data, "<", "\\u003c")));
}

}  // namespace tracekit::view
