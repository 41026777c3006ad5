// The report `graph_viewer`: instructions and their operands in Graphviz's DOT language.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "analysis/hlo/cost.h"
#include "analysis/hlo/neighbourhood.h"
#include "analysis/hlo/reports.h"
#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/utf8.h"
#include "model/classifier.h"
#include "model/hlo_text.h"

namespace tracekit::hlo {
namespace {

constexpr int64_t kDefaultRadius = 3;
constexpr size_t kMaxWidth = 72;

struct Palette {
  std::string_view opcodes;  ///< Each between spaces.
  std::string_view fill;
  std::string_view text = "black";
};

constexpr auto kPalettes = std::to_array<Palette>({
    {" parameter ", "#ffb74d"},
    {" dot convolution fft cholesky triangular-solve ", "#1565c0", "white"},
    {" reduce reduce-window select-and-scatter gather scatter sort ", "#e1bee7"},
    {" copy copy-start copy-done reshape transpose concatenate pad reverse ", "#c8e6c9"},
    {" broadcast dynamic-update-slice ", "#fff9c4"},
    {" fusion ", "#cfd8dc"},
    {" call while conditional custom-call ", "#2e7d32", "white"},
});

Palette PaletteOf(std::string_view opcode) {
  if (RoleOfInstruction(opcode) == Role::kComm) return {.fill = "#bcaaa4"};
  const std::string word =
      fmt::format(" {} ", WithoutSuffix(WithoutSuffix(opcode, "-start"), "-done"));
  for (const Palette& palette : kPalettes) {
    if (palette.opcodes.find(word) != std::string_view::npos) return palette;
  }
  return {.fill = "white"};
}

/// One DOT string of the lines that are not empty. Graphviz expands entities in it too.
std::string Quoted(const std::vector<std::string>& lines, size_t width = kMaxWidth) {
  std::string text;
  for (const std::string& line : lines) {
    if (line.empty()) continue;
    std::string safe = ReplaceAll(Ellipsize(Printable(line), width), "\\", "\\\\");
    safe = ReplaceAll(ReplaceAll(safe, "\"", "\\\""), "&", "&amp;");
    text.append(text.empty() ? "" : "\\n").append(safe);
  }
  return '"' + text + '"';
}

class Graph {
 public:
  Graph(const Module& module, const GraphOptions& options, const TextWriter& write)
      : module_(module), options_(options), write_(write) {}

  void WriteComputation(Index index) {
    Begin(fmt::format("computation {}", module_.computations[index].name));
    WriteNodes(WholeOf(index));
    End();
  }

  void WriteNeighbourhood(Index centre) {
    centre_ = centre;
    const int64_t radius = options_.radius.value_or(kDefaultRadius);
    Begin(fmt::format("within {} of {}", radius, module_.instructions[centre].name));
    WriteNodes(Neighbourhood(module_, centre, radius));
    End();
  }

 private:
  using Nodes = std::map<Index, Neighbours>;

  void Begin(const std::string& title) {
    write_(fmt::format(
        "digraph hlo {{\ngraph [label={}, labelloc=t, fontname=Helvetica, compound=true];\n"
        "node [shape=box, fontname=Helvetica, fontsize=11];\nedge [fontsize=9];\n",
        Quoted({module_.label, title})));
  }

  /// An edge inside a cluster would draw both of its ends into it, so all come last.
  void End() { write_(edges_ + "}\n"); }

  Nodes WholeOf(Index index) const {
    Nodes nodes;
    const Computation& computation = module_.computations[index];
    for (Index i = computation.first; i < computation.end; ++i) nodes[i] = Neighbours::kAllShown;
    return nodes;
  }

  /// A constant is written inside its users.
  bool IsInlined(Index index) const {
    const Instruction& instruction = module_.instructions[index];
    return instruction.opcode == "constant" && index != centre_ &&
           index != module_.computations[instruction.computation].root;
  }

  bool IsDrawnOpen(const Instruction& caller, const Computation& callee) const {
    const Context context = ContextOfCallees(caller);
    if (context == Context::kFused) return !options_.merges_fusions;
    const auto is_work = [](const Instruction& each) { return each.opcode != "parameter"; };
    return context == Context::kCalled ||
           std::ranges::count_if(module_.InstructionsOf(callee), is_work) > 1;
  }

  std::vector<std::string> LabelOf(const Instruction& instruction) const {
    constexpr size_t kMaxLines = 12;
    std::vector<std::string> lines = {std::string(instruction.name)};
    if (instruction.opcode == "parameter") {
      lines.push_back(fmt::format("parameter {}", module_.attributes_of(instruction).number));
    } else if (!instruction.name.starts_with(instruction.opcode)) {
      lines.emplace_back(instruction.opcode);
    }
    lines.push_back(AttributesText(module_, instruction));
    lines.push_back(instruction.shape->Text());
    const std::span<const Index> operands = module_[instruction.operands];
    for (size_t i = 0; i < operands.size() && lines.size() < kMaxLines; ++i) {
      const Instruction& operand = module_.instructions[operands[i]];
      if (IsInlined(operands[i]))
        lines.push_back(fmt::format("operand {} = {} {}", i, operand.shape->Text(), operand.name));
    }
    return lines;
  }

  void WriteNode(Index index, Neighbours neighbours) {
    const Instruction& instruction = module_.instructions[index];
    const Palette palette = index == centre_ ? Palette{.fill = "#b71c1c", .text = "white"}
                                             : PaletteOf(instruction.opcode);
    const bool is_root = index == module_.computations[instruction.computation].root;
    // The viewer needs the whole name of a node whose label cuts it.
    const std::string id = instruction.name.size() > kMaxWidth
                               ? ", id=" + Quoted({fmt::format("%{}", instruction.name)}, SIZE_MAX)
                               : "";
    write_(fmt::format(
        "n{} [label={}, tooltip={}, style=\"filled{}\", fillcolor=\"{}\", fontcolor={}{}{}];\n",
        index, Quoted(LabelOf(instruction)),
        Quoted({std::string(instruction.scope), module_.SourceOf(instruction).Text()}),
        neighbours == Neighbours::kSomeHidden ? ",dashed" : "", palette.fill, palette.text,
        is_root ? ", peripheries=2" : "", id));
  }

  void WriteCallees(Index caller) {
    const Instruction& instruction = module_.instructions[caller];
    for (const Index index : module_[instruction.callees]) {
      const Computation& callee = module_.computations[index];
      if (!IsDrawnOpen(instruction, callee)) continue;
      edges_ +=
          fmt::format("n{} -> n{} [ltail=cluster_{}, style=dashed];\n", callee.root, caller, index);
      if (!drawn_.insert(index).second) continue;
      write_(fmt::format("subgraph cluster_{} {{\ngraph [label={}, style=rounded, color=gray50];\n",
                         index, Quoted({std::string(callee.name)})));
      WriteNodes(WholeOf(index));
      write_("}\n");
    }
  }

  void WriteNodes(const Nodes& nodes) {
    for (const auto& [index, neighbours] : nodes) {
      if (IsInlined(index)) continue;
      WriteNode(index, neighbours);
      WriteCallees(index);
      const std::span<const Index> operands = module_[module_.instructions[index].operands];
      for (size_t i = 0; i < operands.size(); ++i) {
        if (!nodes.contains(operands[i]) || IsInlined(operands[i])) continue;
        edges_ += fmt::format("n{} -> n{}{};\n", operands[i], index,
                              operands.size() > 1 ? fmt::format(" [headlabel={}]", i) : "");
      }
    }
  }

  const Module& module_;
  const GraphOptions& options_;
  const TextWriter& write_;
  std::optional<Index> centre_;
  std::set<Index> drawn_;
  std::string edges_;
};

template <typename Item>
std::optional<Index> PositionOfName(const std::vector<Item>& items, std::string_view name) {
  const auto found = std::ranges::find(items, name, &Item::name);
  if (found == items.end()) return std::nullopt;
  return static_cast<Index>(found - items.begin());
}

/// XLA writes `%name`, and a buffer is `name{0,1}` if it is a part of that instruction's tuple.
std::string_view BareName(std::string_view node) {
  if (node.starts_with('%')) node.remove_prefix(1);
  return node.ends_with('}') ? node.substr(0, node.rfind('{')) : node;
}

[[noreturn]] void ThrowNoSuchNode(const Module& module, std::string_view name) {
  std::vector<std::string> names;
  names.reserve(module.instructions.size());
  for (const Instruction& instruction : module.instructions) names.emplace_back(instruction.name);
  const std::optional<std::string> closest = ClosestChoice(name, names);
  throw Error(fmt::format(
      "--node: {} has no instruction or computation '{}' ({}--report instructions lists them)",
      module.label, name, closest ? fmt::format("did you mean {}? ", *closest) : ""));
}

}  // namespace

Report GraphReport(const ModulePointer& module, const GraphOptions& options) {
  std::optional<Index> centre;
  std::optional<Index> computation = module->entry;
  if (options.node) {
    const std::string_view name = BareName(*options.node);
    centre = PositionOfName(module->instructions, name);
    computation = PositionOfName(module->computations, name);
    if (!centre && !computation) ThrowNoSuchNode(*module, name);
  }
  if (options.radius && !centre)
    throw Error("--radius needs an instruction as --node; a computation is drawn whole");
  const auto write_dot = [=](const TextWriter& write) {
    Graph graph(*module, options, write);
    if (centre) {
      graph.WriteNeighbourhood(*centre);
    } else {
      graph.WriteComputation(computation.value_or(0));
    }
  };
  return {.name = "graph_viewer", .document = {{{"dot", kXprofFormat}, write_dot}}};
}

}  // namespace tracekit::hlo
