#include "analysis/diff/module_peaks.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/hlo/memory_tables.h"
#include "base/error.h"
#include "base/sort.h"
#include "base/text.h"

namespace tracekit::diff {
namespace {

using SharesByLine = std::map<std::string, MemoryPeak::Share>;

/// Among several modules, a change must be this share of the largest peak: a dump is full of tiny
/// helper programs.
constexpr double kLeastShareOfLargest = 0.005;

void AddShare(MemoryPeak::Share& sum, const MemoryPeak::Share& share) {
  sum.buffers += share.buffers;
  sum.bytes += share.bytes;
}

std::vector<std::string> LinesOnlyIn(const SharesByLine& these, const SharesByLine& others) {
  std::vector<std::string> lines;
  for (const auto& [line, share] : these) {
    if (!others.contains(line)) lines.push_back(line);
  }
  SortList(lines, [](const std::string& left, const std::string& right) {
    return CompareNaturally(left, right) < 0;
  });
  return lines;
}

/// An edit moves lines, and another checkout has other paths. So the lines of a scope that only one
/// side has are paired in order, and go by their place in NEW.
void AddScope(const std::string& scope, const Sides<SharesByLine>& lines,
              Sides<MemoryPeak>& peaks) {
  const auto name_of = [&scope](const std::string& line) {
    return line.empty() ? scope : fmt::format("{} ({})", scope, line);
  };
  const std::vector<std::string> gone = LinesOnlyIn(lines.base, lines.next);
  const std::vector<std::string> come = LinesOnlyIn(lines.next, lines.base);
  std::map<std::string, std::string> moves;
  for (size_t i = 0; i < std::min(gone.size(), come.size()); ++i) moves[gone[i]] = come[i];
  for (const auto& [line, share] : lines.base)
    AddShare(peaks.base.by_name[name_of(moves.contains(line) ? moves.at(line) : line)], share);
  for (const auto& [line, share] : lines.next) AddShare(peaks.next.by_name[name_of(line)], share);
}

SpaceComparison ComparisonOf(const ModulePeak& base, const ModulePeak& next,
                             const std::string& name, const hlo::MemoryOptions& options) {
  const int64_t space = options.space.value_or(0);
  SpaceComparison comparison{
      .key = std::to_string(space),
      .label = space == 0 ? "memory" : fmt::format("memory in space {}", space),
      .peaks = {{.bytes = base.peak_bytes}, {.bytes = next.peak_bytes}},
      .max_bytes = options.max_bytes,
      .module = name,
      .total_allocation_bytes = next.total_allocation_bytes};
  std::map<std::string, Sides<SharesByLine>> scopes;
  for (const auto& [scope, lines] : base.shares) scopes[scope].base = lines;
  for (const auto& [scope, lines] : next.shares) scopes[scope].next = lines;
  for (const auto& [scope, lines] : scopes) AddScope(scope, lines, comparison.peaks);
  return comparison;
}

using Namesakes = Sides<std::vector<const ModulePeak*>>;

/// Null on the side that lacks the module.
using ModulePair = Sides<const ModulePeak*>;

/// A function is compiled again for each new shape. Compiles for the same shapes are pairs, and the
/// others are paired from the largest down.
void PairCompiles(Namesakes compiles, std::vector<ModulePair>& pairs) {
  SortList(compiles.base, std::greater(), &ModulePeak::peak_bytes);
  SortList(compiles.next, std::greater(), &ModulePeak::peak_bytes);
  std::vector<const ModulePeak*> left_over;
  for (const ModulePeak* const base : compiles.base) {
    const auto twin = std::ranges::find(compiles.next, base->signature, &ModulePeak::signature);
    if (twin == compiles.next.end()) {
      left_over.push_back(base);
      continue;
    }
    pairs.push_back({base, *twin});
    compiles.next.erase(twin);
  }
  const size_t count = std::max(left_over.size(), compiles.next.size());
  left_over.resize(count);
  compiles.next.resize(count);
  for (size_t i = 0; i < count; ++i) pairs.push_back({left_over[i], compiles.next[i]});
}

std::vector<ModulePair> PairByName(const Sides<ModulePeaks>& runs) {
  std::map<std::string, Namesakes> by_name;
  for (const ModulePeak& module : runs.base.modules) by_name[module.name].base.push_back(&module);
  for (const ModulePeak& module : runs.next.modules) by_name[module.name].next.push_back(&module);
  std::vector<ModulePair> pairs;
  for (const auto& [name, compiles] : by_name) PairCompiles(compiles, pairs);
  if (std::ranges::none_of(pairs, [](const ModulePair& pair) {
        return pair.base != nullptr && pair.next != nullptr;
      })) {
    throw Error(fmt::format("{} and {}: have no module of the same name (compare two files)",
                            runs.base.run, runs.next.run));
  }
  return pairs;
}

std::string SignatureOf(const hlo::Module& module) {
  std::vector<std::string> shapes;
  for (const hlo::Instruction& each : module.InstructionsOf(module.computations[module.entry])) {
    if (each.opcode == "parameter") shapes.push_back(each.shape->Text());
  }
  SortList(shapes);
  return Join(shapes, ",");
}

int64_t LargestPeakOf(const ModulePeaks& run) {
  int64_t largest = 0;
  for (const ModulePeak& module : run.modules) largest = std::max(largest, module.peak_bytes);
  return largest;
}

void WarnOfUnpaired(std::vector<std::string> labels, const std::string& run,
                    Diagnostics& diagnostics) {
  constexpr size_t kMaxListed = 5;
  if (labels.empty()) return;
  const std::string count = Counted(std::ssize(labels), "module");
  if (labels.size() > kMaxListed) {
    labels.resize(kMaxListed);
    labels.emplace_back("...");
  }
  diagnostics.push_back(
      {Severity::kWarning, "unpaired_modules", run,
       fmt::format("has {} that the other run lacks: {}", count, Join(labels, ", "))});
}

/// A module that was given as a file is compared with the other side's only one, whatever its name.
bool AreOnePair(const Sides<ModulePeaks>& runs, Diagnostics& diagnostics) {
  const auto& [base, next] = runs;
  if (base.modules.size() != 1 || next.modules.size() != 1) return false;
  const std::string& before = base.modules.front().name;
  const std::string& after = next.modules.front().name;
  if (before == after) return true;
  if (!base.is_one_file && !next.is_one_file) return false;
  diagnostics.push_back({Severity::kWarning, "other_module", next.run,
                         fmt::format("is {}, but {} is {}", after, base.run, before)});
  return true;
}

}  // namespace

ModulePeak PeakOfModule(const hlo::ModulePointer& module, const hlo::MemoryOptions& options,
                        Diagnostics& diagnostics) {
  const auto view = hlo::MemoryView::Of(module, options.space.value_or(0), options.threads);
  if (!view.heap.is_peak_known) throw Error(module->file + ": " + WhyNoPeak(*module));
  WarnOfUntraced(*module, view.heap, diagnostics);
  ModulePeak peak{std::string(module->name), module->label, view.heap.peak.bytes,
                  view.heap.needed_bytes(), SignatureOf(*module)};
  for (const hlo::LiveBuffer& live : view.heap.at_peak) {
    const std::string key = KeyOf(view, live, options.by.value_or(hlo::BufferKey::kScope));
    const bool has_line = !options.by && live.buffer != nullptr;
    const std::string line =
        has_line ? view.origins.UserSourceOf(live.buffer->instruction).text : "";
    AddShare(peak.shares[key][line], {1, live.bytes});
  }
  return peak;
}

std::vector<SpaceComparison> PairModules(const Sides<ModulePeaks>& runs,
                                         const hlo::MemoryOptions& options,
                                         Diagnostics& diagnostics) {
  const auto& [base, next] = runs;
  const int64_t largest = LargestPeakOf(base);
  if (largest == 0 && LargestPeakOf(next) == 0) {
    throw Error(
        fmt::format("{} and {}: have nothing in memory space {}, so there is nothing to compare",
                    base.run, next.run, options.space.value_or(0)));
  }
  if (AreOnePair(runs, diagnostics)) {
    const ModulePeak& after = next.modules.front();
    return {ComparisonOf(base.modules.front(), after, after.label, options)};
  }

  std::vector<SpaceComparison> comparisons;
  Sides<std::vector<std::string>> unpaired;
  const ModulePeak none;
  for (const auto& [before, after] : PairByName(runs)) {
    if (after == nullptr && before->peak_bytes == largest) {
      throw Error(
          fmt::format("{}: lacks {}, the largest module of {} (did it fail to compile? --module "
                      "compares another)",
                      next.run, before->label, base.run));
    }
    if (before == nullptr) unpaired.next.push_back(after->label);
    if (after == nullptr) unpaired.base.push_back(before->label);
    SpaceComparison& comparison = comparisons.emplace_back(
        ComparisonOf(before != nullptr ? *before : none, after != nullptr ? *after : none,
                     (after != nullptr ? after : before)->label, options));
    comparison.label += " of " + comparison.module;
    // A module on one side only matters if it is the largest of all.
    const bool is_paired = before != nullptr && after != nullptr;
    comparison.least_change_bytes =
        (is_paired ? kLeastShareOfLargest : 1) * static_cast<double>(largest);
  }
  WarnOfUnpaired(unpaired.base, base.run, diagnostics);
  WarnOfUnpaired(unpaired.next, next.run, diagnostics);
  return comparisons;
}

}  // namespace tracekit::diff
