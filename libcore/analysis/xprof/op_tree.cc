#include "analysis/xprof/op_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analysis/hlo/cost.h"
#include "base/sort.h"
#include "model/hlo_text.h"

namespace tracekit::xprof {
namespace {

void SortChildren(OpNode& node) {
  SortList(node.children, std::greater(),
           [](const OpNode& child) { return std::pair(child.time_ps, child.work.flops); });
}

OpNode ParentOf(std::string name, std::vector<OpNode> children) {
  OpNode parent{.name = std::move(name), .children = std::move(children)};
  for (const OpNode& child : parent.children) {
    parent.time_ps += child.time_ps;
    parent.occurrences += child.occurrences;
    parent.work.Add(child.work);
  }
  SortChildren(parent);
  return parent;
}

/// A program's fusions, to list what is in them.
class Fusions {
 public:
  explicit Fusions(hlo::ModulePointer module) : module_(std::move(module)) {
    if (module_ == nullptr) return;
    costs_.emplace(*module_);
    for (const hlo::Instruction& instruction : module_->instructions) {
      if (instruction.opcode == "fusion" && instruction.callees.count > 0)
        computations_[instruction.name] = (*module_)[instruction.callees].front();
    }
  }

  std::string program_name() const { return module_ != nullptr ? module_->label : "main"; }

  void AddPartsTo(OpNode& node) const {
    const auto found = computations_.find(node.name);
    if (found == computations_.end() || !costs_) return;
    for (const hlo::Instruction& part :
         module_->InstructionsOf(module_->computations[found->second])) {
      if (part.opcode == "parameter" || part.opcode == "tuple") continue;
      const double flops =
          static_cast<double>(costs_->Of(part).value_or(hlo::Cost()).flops) * node.occurrences;
      node.children.push_back({.name = std::string(part.name),
                               .work = {flops, flops},
                               .category = std::string(part.opcode),
                               .expression = InstructionText(*module_, part),
                               .provenance = std::string(part.scope),
                               .source = module_->SourceOf(part).Text()});
    }
    SortChildren(node);
  }

 private:
  hlo::ModulePointer module_;
  std::optional<hlo::CostModel> costs_;
  std::unordered_map<std::string_view, hlo::Index> computations_;
};

/// By category, then by the program and the name that duplicates share.
using Leaves =
    std::map<std::string, std::map<std::pair<uint64_t, std::string>, std::vector<OpNode>>>;

std::vector<OpNode> CategoriesOf(Leaves leaves) {
  std::vector<OpNode> categories;
  for (auto& [category, by_name] : leaves) {
    std::vector<OpNode> members;
    for (auto& [key, twins] : by_name) {
      // They come in order of time, and go by the first.
      std::string name = twins.front().name + " and its duplicate(s)";
      members.push_back(twins.size() == 1 ? std::move(twins.front())
                                          : ParentOf(std::move(name), std::move(twins)));
    }
    categories.push_back(ParentOf(category, std::move(members)));
  }
  return categories;
}

}  // namespace

OpTrees::OpTrees(const OpTable& table, const Job& job) {
  std::map<std::pair<uint64_t, std::string_view>, std::vector<const Op*>> programs;
  for (const Op& op : table.ops()) programs[{op.program_id, op.program_name}].push_back(&op);
  std::vector<OpNode> program_nodes;
  Leaves all;
  double all_enclosing_ps = 0;
  for (const auto& [id, ops] : programs) {
    const bool has_hlo = std::ranges::any_of(ops, &Op::is_hlo);
    const Fusions fusions(has_hlo ? job.module_of(ops.front()->program()) : nullptr);
    Leaves own;
    double enclosing_ps = 0;
    for (const Op* const op : ops) {
      // A loop has no node, since the operations in it have theirs.
      if (op->encloses_others()) {
        enclosing_ps += op->times.self_ps;
        continue;
      }
      OpNode leaf{op->name,     op->times.self_ps, op->times.occurrences, op->TotalWork(),
                  op->category, op->expression,    op->framework_op,      op->source};
      fusions.AddPartsTo(leaf);
      const std::pair key(uint64_t{program_nodes.size()},
                          op->deduplicated_name.empty() ? op->name : op->deduplicated_name);
      own[op->category][key].push_back(leaf);
      all[op->category][key].push_back(std::move(leaf));
    }
    OpNode& program =
        program_nodes.emplace_back(ParentOf(fusions.program_name(), CategoriesOf(std::move(own))));
    program.time_ps += enclosing_ps;
    program.occurrences = 0;
    all_enclosing_ps += enclosing_ps;
  }
  by_program = ParentOf("by_program", std::move(program_nodes));
  by_category = ParentOf("by_category", CategoriesOf(std::move(all)));
  by_category.time_ps += all_enclosing_ps;
  by_category.occurrences = 0;
}

OpNode WithIdle(OpNode root, double idle_ps) {
  root.time_ps += idle_ps;
  root.children.push_back({.name = "IDLE", .time_ps = idle_ps, .category = "IDLE"});
  SortChildren(root);
  return root;
}

}  // namespace tracekit::xprof
