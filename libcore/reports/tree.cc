// The report `tree`.

#include <fmt/format.h>

#include <array>

#include "analysis/explain/rules.h"
#include "analysis/explain/tree_views.h"
#include "base/text.h"
#include "base/units.h"
#include "model/flame_graph.h"
#include "reports/shared_options.h"
#include "reports/timed_reporter.h"

namespace tracekit {
namespace {

using explain::CallTree;
using explain::TreeLine;

struct FlatView {
  std::string_view key;
  CallTree::Type type;
  std::string_view how_to_record;
};

constexpr auto kFlatViews = std::to_array<FlatView>({
    {"module", CallTree::Type::kModule, "record with with_stack=True"},
    {"source", CallTree::Type::kUsersFrame, "record with with_stack=True"},
    {"range", CallTree::Type::kRange, "mark some with record_function or NVTX"},
});

constexpr std::string_view kUnattributedName = "(no recorded launch)";

std::string_view ShownName(const CallTree& tree, const CallTree::Node& node) {
  return node.type == CallTree::Type::kUnattributed ? kUnattributedName : tree.NameOf(node);
}

/// In the words of `critical-path`. Device work that only waits has none.
Cell ClassOfWork(const CallTree::Node& node) {
  if (node.type != CallTree::Type::kDeviceWork)
    return node.type == CallTree::Type::kUnattributed ? Cell() : Cell("host");
  if (node.role == Role::kComm) return "communication";
  if (node.role == Role::kCopy) return "copy";
  return node.role == Role::kWait ? Cell() : Cell("compute");
}

/// The lines that people want to see: those with a share of the time, without a library's frames
/// and the runtime's calls in between.
std::vector<std::pair<TreeLine, int64_t>> LinesForPeople(std::span<const TreeLine> lines,
                                                         int64_t TreeLine::* weight) {
  constexpr int64_t kMostLinesALevel = 25;
  int64_t whole_ns = 0;
  for (const TreeLine& line : lines) whole_ns += line.node->depth == 1 ? line.*weight : 0;

  std::vector<std::pair<TreeLine, int64_t>> shown;
  std::vector<int64_t> depths = {0};  // For each true depth, that at which it is shown.
  for (const TreeLine& line : lines) {
    const CallTree::Node& node = *line.node;
    const bool is_in_between =
        node.type == CallTree::Type::kLibraryFrame ||
        (node.type == CallTree::Type::kLaunch && weight == &TreeLine::device_ns);
    const bool is_shown = line.*weight > whole_ns / kMostLinesALevel && !is_in_between;
    depths.resize(static_cast<size_t>(node.depth));
    depths.push_back(depths.back() + (is_shown ? 1 : 0));
    if (is_shown) shown.emplace_back(line, depths.back());
  }
  return shown;
}

Table PathTreeTable(const std::shared_ptr<const CallTree>& tree,
                    std::vector<std::pair<TreeLine, int64_t>> lines, bool is_for_people,
                    bool has_device) {
  const bool has_host = !has_device || std::ranges::any_of(lines, [](const auto& line) {
    return line.first.host_ns > 0;
  });
  const auto rows = [tree, lines = std::move(lines), is_for_people, has_host,
                     has_device](const RowVisitor& visit) {
    std::string path;
    std::vector<size_t> sizes = {0};  // Of `path`, at each depth.
    for (const auto& [line, depth] : lines) {
      const CallTree::Node& node = *line.node;
      const std::string_view name = is_for_people ? ShownName(*tree, node) : tree->NameOf(node);
      sizes.resize(static_cast<size_t>(depth));
      path.resize(sizes.back());
      sizes.push_back(path.append(depth > 1 ? "/" : "").append(name).size());
      visit(std::to_array<Cell>(
          {path, name, depth, node.count, has_host ? Cell(line.host_ns) : Cell(),
           has_host ? Cell(node.host_self_ns) : Cell(), has_device ? Cell(line.device_ns) : Cell(),
           has_device ? Cell(node.device_self_ns) : Cell(), ClassOfWork(node)}));
    }
  };
  return {.name = "tree",
          .columns = {{"path", Unit::kSymbol},
                      {.name = "name", .unit = Unit::kSymbol, .is_for_scripts = true},
                      {.name = "depth", .unit = Unit::kNumber, .is_for_scripts = true},
                      {"count", Unit::kNumber},
                      {.name = "host_ns", .unit = Unit::kNanoseconds, .has_bar = !has_device},
                      {.name = "host_self_ns", .unit = Unit::kNanoseconds, .is_minor = true},
                      {.name = "device_ns", .unit = Unit::kNanoseconds, .has_bar = true},
                      {.name = "device_self_ns", .unit = Unit::kNanoseconds, .is_minor = true},
                      {.name = "class", .is_for_scripts = true}},
          .name_column = "path",
          .depth_column = "depth",
          .leaf_column = "name",
          .rows = rows};
}

class TreeReporter final : public TimedReporter {
 public:
  std::vector<Option> Options() override {
    std::vector<Option> options = TimedReporter::Options();
    options.push_back(WithChoices(
        {.name = "by",
         .value_name = "KEY",
         .help = "Make the tree flat, by module class, source line or range."},
        "key", {"module", "source", "range"}, [this](size_t key) { view_ = &kFlatViews[key]; }));
    options.push_back(SideOption(side_));
    options.back().help = "The time by which a flame graph or a terminal shows the tree.";
    options.back().why_unused = [this] {
      return view_ != nullptr ? "--by shows only device time" : "";
    };
    return options;
  }

 private:
  Report Analyse(const Request& request, Diagnostics& diagnostics) const override {
    explain::TreeAnalysis analysis;
    Feed(request.run(), {&analysis}, diagnostics);
    const auto tree = std::make_shared<const CallTree>(analysis.Finish(diagnostics));

    std::optional<int64_t> device_ns;
    for (const CallTree::Node& node : tree->nodes()) {
      if (node.type == CallTree::Type::kDeviceWork)
        device_ns = CheckedAdd(device_ns.value_or(0), node.device_self_ns);
    }
    Report report{.name = "tree"};
    const int64_t unattributed_ns =
        view_ != nullptr ? AddFlatView(*view_, *tree, request, report, diagnostics)
                         : AddPaths(tree, device_ns.has_value(), request.output, report);
    report.summary = {
        {"device_ns", Unit::kNanoseconds, CellOrAbsent(device_ns)},
        {"unattributed_ns", Unit::kNanoseconds, device_ns ? Cell(unattributed_ns) : Cell()}};
    report.headline = device_ns ? "device time " + explain::Time(*device_ns) : "no device work";
    if (unattributed_ns > 0) {
      report.headline += fmt::format(", of which {} has no {}", explain::Time(unattributed_ns),
                                     view_ != nullptr ? view_->key : "recorded launch");
    }
    return report;
  }

  /// These two return the device time that has no place.
  int64_t AddPaths(const std::shared_ptr<const CallTree>& tree, bool has_device,
                   const OutputNeeds& output, Report& report) const {
    const Side side = side_.value_or(has_device ? Side::kDevice : Side::kHost);
    const auto weight = side == Side::kDevice ? &TreeLine::device_ns : &TreeLine::host_ns;
    const std::vector<TreeLine> lines = LinesOf(*tree);

    FlameGraph graph{fmt::format("{} time by call path", NameOf(side)), ReadableDuration};
    std::vector<std::pair<TreeLine, int64_t>> shown;
    int64_t unattributed_ns = 0;
    for (const TreeLine& line : lines) {
      const CallTree::Node& node = *line.node;
      if (node.type == CallTree::Type::kUnattributed) unattributed_ns = line.device_ns;
      shown.emplace_back(line, node.depth);
      if (line.*weight > 0 && IsFlameFormat(output.format)) {
        graph.frames.push_back({std::string(ShownName(*tree, node)), node.depth, line.*weight,
                                side == Side::kDevice ? node.device_self_ns : node.host_self_ns});
      }
    }
    if (output.is_for_people()) {
      shown = LinesForPeople(lines, weight);
      report.details.push_back(
          fmt::format("only the paths with 4% of the {} time are shown; -o tree.svg draws them all",
                      NameOf(side)));
    }
    report.tables = {PathTreeTable(tree, std::move(shown), output.is_for_people(), has_device)};
    report.document = FlameDocument(std::move(graph), output.format);
    return unattributed_ns;
  }

  static int64_t AddFlatView(const FlatView& view, const CallTree& tree, const Request& request,
                             Report& report, Diagnostics& diagnostics) {
    const std::vector<explain::FlatLine> lines = FlatLinesOf(tree, view.type);
    if (std::ranges::all_of(lines, &std::string::empty, &explain::FlatLine::name)) {
      diagnostics.push_back(
          {Severity::kWarning, "nothing_to_group_by", request.run().name,
           fmt::format("has no {} to group by ({})", view.key, view.how_to_record)});
    }

    FlameGraph graph{fmt::format("device time by {}", view.key), ReadableDuration};
    RowBuffer rows;
    int64_t unattributed_ns = 0;
    for (const explain::FlatLine& line : lines) {
      if (line.name.empty()) unattributed_ns = line.device_self_ns;
      const std::string shown = line.name.empty() ? fmt::format("(no {})", view.key) : line.name;
      rows.Append(
          std::to_array<Cell>({request.output.is_for_people() ? shown : line.name, line.count,
                               line.device_ns, line.device_self_ns, line.backward_ns}));
      graph.frames.push_back({shown, 1, line.device_self_ns, line.device_self_ns});
    }
    report.tables = {
        {.name = "tree",
         .columns = {{"name", view.key == "source" ? Unit::kPath : Unit::kText},
                     {"count", Unit::kNumber},
                     {"device_ns", Unit::kNanoseconds},
                     {.name = "device_self_ns", .unit = Unit::kNanoseconds, .has_bar = true},
                     {"backward_ns", Unit::kNanoseconds}},
         .name_column = "name",
         .is_ranked = true,
         .rows = RowsOf(std::move(rows))}};
    report.document = FlameDocument(std::move(graph), request.output.format);
    return unattributed_ns;
  }

  const FlatView* view_ = nullptr;
  std::optional<Side> side_;
};

}  // namespace

ReportKinds DescribeTree() {
  return {
      {.name = "tree",
       .description =
           "host and device time by call path, module, source line or range; also as a flame graph",
       .tables = {"tree"},
       .contents = {Content::kEvents},
       .needs = "the single events",
       .create = Create<TreeReporter>}};
}

}  // namespace tracekit
