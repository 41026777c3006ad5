#include "reports/layers_diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/option_values.h"
#include "reports/report_kind.h"

namespace tracekit {
namespace {

using tensor::Gate;

Option GateOption(Gate gate, std::string value_name, std::string help, tensor::Gates& gates) {
  constexpr std::array<std::string_view, tensor::kGateCount> kLabels = {
      "Least SQNR",    "Least correlation",  "Least cosine",
      "Largest error", "Absolute tolerance", "Relative tolerance"};
  const std::string name(tensor::kGateNames[gate]);
  return {.name = name,
          .value_name = std::move(value_name),
          .help = std::move(help),
          .placeholder = "no limit",
          .label = std::string(kLabels[gate]),
          .arity = Option::Arity::kRepeated,
          .set = [&gates, gate, name](const std::string& text) {
            const size_t equals = text.rfind('=');
            const std::optional<double> value = ParseNumber(text.substr(equals + 1));
            const bool is_correlation = gate == tensor::kMinPcc || gate == tensor::kMinCosine;
            if (!value || (gate >= tensor::kMaxAbs && *value < 0) || (is_correlation && *value > 1))
              throw Error(fmt::format("--{}: '{}' is not a limit such as 0.99, or 'LAYER=0.99'",
                                      name, text));
            gates.limits.push_back({gate, *value});
            if (equals != std::string::npos) gates.limits.back().layers = text.substr(0, equals);
          }};
}

tensor::Range ParseRange(const std::string& text) {
  const std::vector<std::string> parts = Split(text, ':');
  const auto index = [](const std::string& part, int64_t absent) {
    return part.empty() ? absent : ParseInteger(part).value_or(-1);
  };
  const tensor::Range range = parts.size() == 2
                                  ? tensor::Range{index(parts[0], 0), index(parts[1], INT64_MAX)}
                                  : tensor::Range{0, 0};
  if (range.first < 0 || range.end <= range.first)
    throw Error(
        fmt::format("--range: '{}' is not a range of indices such as 100:200, 100: or :200", text));
  return range;
}

void SetElementTypes(const std::string& text, DumpChoice& dumps) {
  const auto parse = [](std::string_view name) {
    return static_cast<tensor::ElementType>(
        ParseChoice("--dtype", "type", Trim(name), tensor::ElementTypeNames()));
  };
  const std::vector<std::string> names = Split(text, ',');
  if (names.empty() || names.size() > 2)
    throw Error(fmt::format("--dtype: '{}' is not one type, or two such as float32,float16", text));
  dumps.dtype = parse(names.front());
  dumps.test_dtype = names.size() == 2 ? std::optional(parse(names.back())) : std::nullopt;
}

Option PathOption(const std::string& name, const std::string& help,
                  std::optional<std::string>& path) {
  return {
      .name = name, .value_name = "FILE", .help = help, .set = [&path](const std::string& text) {
        path = text;
      }};
}

}  // namespace

std::vector<Option> LayerOptions(LayerSettings& settings) {
  DumpChoice& dumps = settings.dumps;
  tensor::CompareOptions& compare = settings.compare;
  return {
      PathOption("graph",
                 "The ONNX model, for the order of the layers and for which layer reads which.",
                 dumps.graph),
      PathOption("map",
                 "Lines of REF_NAME,TEST_NAME, or of one name, in order of execution. --table "
                 "pairs writes such a file.",
                 dumps.names),
      WithChoices({.name = "layout",
                   .value_name = "nhwc",
                   .help = "Every four-dimensional tensor of NEW has its channels last. Without "
                           "this, that is noticed from the values."},
                  "layout", {"nhwc"}, [&](size_t /*choice*/) { dumps.has_channels_last = true; }),
      PathOption("layer-info",
                 "TIDL's layer_info.txt of NEW, or a directory with one for each subgraph.",
                 dumps.layer_info),
      PathOption("ref-layer-info", "The same of BASE, if its traces are of another build.",
                 dumps.ref_layer_info),
      {.name = "dtype",
       .value_name = "TYPE",
       .help = "The type of raw files, and of .npy files that do not state theirs; the default is "
               "float32. Two types, such as float32,float16, are BASE's and NEW's.",
       .choices = tensor::ElementTypeNames(),
       .placeholder = "float32",
       .label = "Type of raw files",
       .set = [&](const std::string& text) { SetElementTypes(text, dumps); }},
      GateOption(tensor::kMinSqnr, "DB",
                 "The least signal-to-noise ratio; the default gate is 80, which float32 meets and "
                 "quantisation does not. Any gate "
                 "replaces it, and each also takes LAYER=VALUE, where * stands for any text.",
                 compare.gates),
      GateOption(tensor::kMinPcc, "X", "The least Pearson correlation.", compare.gates),
      GateOption(tensor::kMinCosine, "X", "The least cosine similarity.", compare.gates),
      GateOption(tensor::kMaxAbs, "X", "The largest absolute error.", compare.gates),
      GateOption(tensor::kAtol, "X",
                 "Each error must be at most atol + rtol times the reference's magnitude.",
                 compare.gates),
      GateOption(tensor::kRtol, "X", "See --atol. The one that is not given is 0.", compare.gates),
      {.name = "layer",
       .value_name = "NAME",
       .help = "Compare only this layer, and add the tables channels and histogram. It may be "
               "given again.",
       .placeholder = "name, block1/*",
       .label = "Only layers",
       .arity = Option::Arity::kRepeated,
       .set = [&](const std::string& name) { compare.layers.push_back(name); }},
      {.name = "range",
       .value_name = "START:END",
       .help = "Compare only these elements of each layer, in C order and without END.",
       .placeholder = "start:end",
       .label = "Index range",
       .set = [&](const std::string& text) { compare.measure.range = ParseRange(text); }},
      {.name = "bins",
       .value_name = "N",
       .help = "The bins of a histogram; the default is 16.",
       .placeholder = "16",
       .set =
           [&](const std::string& count) {
             compare.bins = ParseCount("--bins", count, 1, 1 << 16);
           }},
      {.name = "median",
       .help = "Add the median error, which takes further passes.",
       .set = [&](const std::string&) { compare.measure.wants_median = true; }},
      PathOption("traceInfo", "TI's name for --layer-info.", dumps.layer_info),
      WithChoices({.name = "fail-on", .value_name = "A,B"}, "verdict", {"culprit", "different"},
                  [&](size_t choice) {
                    (choice == 0 ? compare.gates.fails_on_culprit : compare.gates.keeps_default) =
                        true;
                  })};
}

std::string WhyUnused(std::string_view option, const LayerSettings& settings,
                      const tensor::Dumps& dumps) {
  if (option == "bins" &&
      std::ranges::count(TableNamesOf(dumps, settings.compare), "histogram") == 0)
    return "only the layers that --layer chooses get a histogram";
  const auto has_given_type = [&settings](const tensor::Tensor& tensor) {
    return tensor.type == settings.dumps.dtype || tensor.type == settings.dumps.test_dtype;
  };
  if (option == "dtype" && std::ranges::none_of(dumps.ref.tensors, has_given_type) &&
      std::ranges::none_of(dumps.test.tensors, has_given_type))
    return "each file states its own type";
  return "";
}

namespace {

/// Its runs are unopened, since only its options say how to read a dump.
class LayersComparison final : public Reporter {
 public:
  std::vector<Option> Options() override {
    std::vector<Option> options = LayerOptions(settings_);
    for (Option& option : options)
      option.why_unused = [this, name = option.name] { return WhyUnused(name, settings_, dumps_); };
    return options;
  }

  void Prepare(const Request& request, Plan& plan, Diagnostics& diagnostics) override {
    const RunOptions& reading = request.run().options;
    if (reading.from != nullptr || reading.salvage)
      throw Error("--from and --salvage do not apply to --mode tensors");

    settings_.dumps.ref = request.base_runs.front().origin;
    settings_.dumps.test = request.run().origin;
    dumps_ = OpenDumps(settings_.dumps, plan.inputs, diagnostics);
    plan.tables = TableNamesOf(dumps_, settings_.compare);
    plan.why_not_other_tables = "is of single layers (choose them with --layer)";
  }

  Report Compute(const Request& request, Diagnostics& diagnostics) const override {
    const RunOptions& reading = request.run().options;
    tensor::CompareOptions options = settings_.compare;
    options.tables = request.output.tables;
    options.measure.jobs = reading.jobs;
    if (Progress* const progress = reading.progress) {
      options.measure.on_progress = [progress](int64_t done_bytes, int64_t total_bytes) {
        progress->total_bytes = static_cast<uint64_t>(total_bytes);
        progress->done_bytes = static_cast<uint64_t>(done_bytes);
      };
    }
    return LayersReport(dumps_, options, diagnostics);
  }

 private:
  LayerSettings settings_;
  tensor::Dumps dumps_;
};

}  // namespace

ReportKinds DescribeLayersDiff() {
  return {{.name = std::string(kLayersMode),
           .description = "the outputs of a network's layers, with the layer that broke it; the "
                          "default for dumps of numpy, PyTorch, ONNX, Polygraphy and TIDL",
           .tables = {"layers", "unpaired", "channels", "histogram", "pairs"},
           .create = Create<LayersComparison>}};
}

}  // namespace tracekit
