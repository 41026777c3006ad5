// The reports on XLA modules.

#include <fmt/format.h>

#include "model/option_values.h"
#include "reports/report_kind.h"
#include "reports/shared_options.h"
#include "run/modules.h"

namespace tracekit {
namespace {

Option MemorySpaceOption(hlo::MemoryOptions& memory) {
  return {.name = "memory-space",
          .value_name = "SPACE",
          .help = fmt::format("The memory space of a module, by its number or a TPU's name for it: "
                              "{}. The default is 0, the device's main memory.",
                              hlo::SpaceList()),
          .placeholder = "default",
          .set = [&](const std::string& text) { memory.space = hlo::ParseSpace(text); }};
}

Option MaxBytesOption(hlo::MemoryOptions& memory) {
  return {
      .name = "max-bytes",
      .value_name = "SIZE",
      .help = "Exit 1 if a module's total allocation is larger than this, such as 16GiB.",
      .placeholder = "no limit",
      .set = [&](const std::string& text) { memory.max_bytes = ParseBytes("--max-bytes", text); }};
}

/// A report that takes `--module`.
class ModuleReporter : public Reporter {
 protected:
  Option ChoiceOption() { return ModuleOption(choice_); }

  std::vector<FoundModule> ChosenModules(const Run& run, Diagnostics& diagnostics) const {
    return ChooseModules(run, choice_, diagnostics);
  }

 private:
  std::optional<std::string> choice_;
};

class ModulesReporter final : public ModuleReporter {
 public:
  std::vector<Option> Options() override {
    return {ChoiceOption(),
            MemorySpaceOption(memory_),
            MaxBytesOption(memory_),
            {.name = "extract",
             .value_name = "DIR",
             .help = "Also write each module as DIR/NAME.hlo_proto.pb.",
             .set = [this](const std::string& path) { extract_to_ = path; }}};
  }

  Report Compute(const Request& request, Diagnostics& diagnostics) const override {
    const std::vector<FoundModule> modules = ChosenModules(request.run(), diagnostics);
    Report report =
        ModulesReport(ReaderOf(request.run(), modules, diagnostics), memory_, diagnostics);
    if (extract_to_) ExtractModules(modules, *extract_to_);
    return report;
  }

 private:
  hlo::MemoryOptions memory_;
  std::optional<std::string> extract_to_;
};

class MemoryViewerReporter final : public ModuleReporter {
 public:
  std::vector<Option> Options() override {
    return {ChoiceOption(), MemorySpaceOption(memory_), MaxBytesOption(memory_),
            Option{.name = "small-buffers",
                   .value_name = "SIZE",
                   .help = "Fold the buffers below this size into one. The default is 16KiB for "
                           "--format xprof, else 0.",
                   .placeholder = "0 bytes",
                   .set =
                       [this](const std::string& text) {
                         memory_.small_buffer_bytes = ParseBytes("--small-buffers", text);
                       }},
            WithChoices({.name = "by",
                         .value_name = "KEY",
                         .help = "Group a module's memory by buffer, source (its line of code), "
                                 "scope or opcode; user-source is the nearest line outside "
                                 "installed packages.",
                         .placeholder = "buffer"},
                        "grouping", hlo::BufferKeyNames(), [this](size_t key) {
                          memory_.by = static_cast<hlo::BufferKey>(key);
                          is_grouped_ = true;
                        })};
  }

  Report Compute(const Request& request, Diagnostics& diagnostics) const override {
    const Run& run = request.run();
    const bool has_buffers =
        request.output.tables.Has("buffers") && request.output.format != "xprof";
    if (is_grouped_ && !has_buffers)
      diagnostics.push_back(UnusedOption("by", "it groups only the table 'buffers'"));
    hlo::MemoryOptions options = memory_;
    options.threads = run.options.jobs;
    return MemoryViewerReport(OnlyModule(run, ChosenModules(run, diagnostics)), options,
                              diagnostics);
  }

 private:
  bool is_grouped_ = false;
  hlo::MemoryOptions memory_;
};

class InstructionsReporter final : public ModuleReporter {
 public:
  std::vector<Option> Options() override { return {ChoiceOption()}; }

  Report Compute(const Request& request, Diagnostics& diagnostics) const override {
    const Run& run = request.run();
    return hlo::InstructionsReport(ReaderOf(run, ChosenModules(run, diagnostics), diagnostics));
  }
};

class GraphReporter final : public ModuleReporter {
 public:
  std::vector<Option> Options() override {
    return {ChoiceOption(),
            {.name = "node",
             .value_name = "NAME",
             .help = "The instruction, buffer or computation to draw; the default is the entry "
                     "computation.",
             .placeholder = "an instruction's name",
             .set = [this](const std::string& name) { graph_.node = name; }},
            {.name = "radius",
             .value_name = "N",
             .help = "Draw what is up to N edges from the instruction; the default is 3.",
             .placeholder = "3",
             .set =
                 [this](const std::string& count) {
                   graph_.radius = ParseCount("--radius", count, 0, INT32_MAX);
                 }},
            {.name = "merge-fusion",
             .help = "Draw a fusion as one node, without the instructions in it.",
             .label = "Merge fusions",
             .set = [this](const std::string&) { graph_.merges_fusions = true; }}};
  }

  Report Compute(const Request& request, Diagnostics& diagnostics) const override {
    const Run& run = request.run();
    return GraphReport(OnlyModule(run, ChosenModules(run, diagnostics)), graph_);
  }

 private:
  hlo::GraphOptions graph_;
};

}  // namespace

ReportKinds DescribeHloReports() {
  ReportKinds kinds = {
      {.name = "modules",
       .description = "each XLA module's peak memory, FLOPs and bytes",
       .tables = {"modules"},
       .create = Create<ModulesReporter>},
      {.name = "memory_viewer",
       .description = "what is alive at a module's peak, and its memory over time",
       .tables = {"buffers", "timeline", "spaces"},
       .create = Create<MemoryViewerReporter>},
      {.name = "instructions",
       .description = "every HLO instruction with its shape, cost, scope and source line",
       .tables = {"instructions"},
       .create = Create<InstructionsReporter>},
      {.name = "graph_viewer",
       .description = "a computation, or what is near an instruction, as DOT for Graphviz",
       .create = Create<GraphReporter>}};
  for (ReportKind& kind : kinds) {
    kind.contents = {Content::kModules};
    kind.needs = "an XLA module";
  }
  return kinds;
}

}  // namespace tracekit
