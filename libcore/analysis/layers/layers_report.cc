#include "analysis/layers/layers_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/diff/verdict.h"
#include "analysis/layers/coverage.h"
#include "analysis/layers/diagnosis.h"
#include "analysis/layers/tables.h"
#include "base/suggest.h"
#include "base/text.h"

namespace tracekit::tensor {
namespace {

void KeepChosen(Pairing& pairing, const std::vector<std::string>& patterns) {
  if (patterns.empty()) return;
  std::vector<std::string> names;
  names.reserve(pairing.layers.size());
  for (const Layer& layer : pairing.layers) names.push_back(layer.name);
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(pairing.layers,
                             [&](const Layer& layer) { return IsNamed(layer, pattern); }))
      throw NoSuchChoice("--layer", "layer", pattern, names);
  }
  std::erase_if(pairing.layers, [&](const Layer& layer) { return !IsChosen(layer, patterns); });
  if (std::ranges::all_of(pairing.layers,
                          [](const Layer& layer) { return layer.status() == Status::kMissingRef; }))
    throw Error(fmt::format("--layer: {} has no reference, so there is nothing to compare",
                            pairing.layers.front().name));
}

/// A layer's error may come from any before it, so the diagnosis takes all of those, and whole.
std::vector<Layer> MeasureUpToChosen(const Pairing& pairing, const CompareOptions& options) {
  std::vector<Layer> layers = pairing.layers;
  while (pairing.has_order() && !layers.empty() && !IsChosen(layers.back(), options.layers))
    layers.pop_back();
  MeasureOptions whole = options.measure;
  whole.range = {};
  whole.wants_median = false;
  Measure(layers, whole);
  return layers;
}

/// Null if none has an SQNR.
const Layer* WorstOf(const std::vector<Layer>& layers) {
  const Layer* worst = nullptr;
  for (const Layer& layer : layers) {
    if (layer.sums.sqnr_db() && (worst == nullptr || layer.sums.sqnr_db() < worst->sums.sqnr_db()))
      worst = &layer;
  }
  return worst;
}

/// Two subgraphs may each have a layer of one name.
bool IsFaultOf(const Layer& layer, const Fault& fault) {
  return fault.layer->name == layer.name && fault.layer->id == layer.id;
}

/// Absent if the culprit is none of these.
Cell PositionOfCulprit(const std::vector<Layer>& layers, const Diagnosis& diagnosis) {
  const auto found = std::ranges::find_if(layers, [&diagnosis](const Layer& layer) {
    return diagnosis.culprit && IsFaultOf(layer, *diagnosis.culprit);
  });
  return found != layers.end() ? Cell(found - layers.begin()) : Cell();
}

bool IsBlamed(const Layer& layer, const Diagnosis& diagnosis) {
  const auto is_of_layer = [&layer](const Fault& fault) { return IsFaultOf(layer, fault); };
  return (diagnosis.culprit && is_of_layer(*diagnosis.culprit)) ||
         std::ranges::any_of(diagnosis.suspects, is_of_layer);
}

std::string FindingOf(const Diagnosis& diagnosis, int64_t failed, int64_t judged) {
  if (failed == 0) return fmt::format("{} within the tolerance", Counted(judged, "layer"));
  if (const std::optional<Fault>& culprit = diagnosis.culprit)
    return fmt::format("the error enters at {}{} ({})", culprit->may_be_earlier ? "or before " : "",
                       culprit->layer->name, culprit->cause);
  if (!diagnosis.suspects.empty())
    return fmt::format("{} layers look faulty, but without their order none can be blamed",
                       diagnosis.suspects.size());
  return fmt::format("{} of {} beyond the tolerance; none looks faulty", failed,
                     Counted(judged, "layer"));
}

/// Why a run without a culprit may still be faulty. Empty if nothing suggests that.
std::string WhyNoPass(const Pairing& pairing) {
  constexpr double kRuinedOutputDb = 3;
  if (!pairing.why_too_few.empty())
    return pairing.why_too_few + " (pair them with --map, or choose layers with --layer)";
  const std::optional<double> last_db = LevelOf(pairing.layers.back());
  if (!pairing.has_order() || !last_db || *last_db >= kRuinedOutputDb) return "";
  return fmt::format("the last layer has only {:.1f} dB, and the error grows little by little",
                     *last_db);
}

/// The headline names the culprit only if a gate has failed.
std::vector<std::string> EvidenceOf(const Diagnosis& diagnosis, bool has_failed) {
  constexpr size_t kSuspectsToName = 3;
  const auto describe = [has_failed](const Fault& fault) {
    return fmt::format("{} ({}){}: {}", fault.layer->name, fault.cause,
                       has_failed ? "" : " looks faulty, though no gate fails", fault.evidence);
  };
  if (const std::optional<Fault>& culprit = diagnosis.culprit)
    return {has_failed ? culprit->evidence : describe(*culprit)};
  std::vector<std::string> lines;
  for (const Fault& suspect :
       std::span(diagnosis.suspects).first(std::min(diagnosis.suspects.size(), kSuspectsToName)))
    lines.push_back(describe(suspect));
  return lines;
}

std::vector<std::string> DetailsOf(const Pairing& pairing, const Diagnosis& diagnosis,
                                   const CompareOptions& options,
                                   const std::vector<Check>& checks) {
  const bool has_failed = std::ranges::count(checks, Verdict::kDifferent, &Check::verdict) > 0;
  const bool looks_faulty = diagnosis.culprit || !diagnosis.suspects.empty();
  std::vector<std::string> lines = EvidenceOf(diagnosis, has_failed);
  if (const Layer* const worst = WorstOf(pairing.layers))
    lines.push_back(fmt::format("lowest SQNR: {:.1f} dB, in {}", worst->sums.sqnr_db().value_or(0),
                                worst->name));
  if (const auto first = std::ranges::find(checks, Verdict::kDifferent, &Check::verdict);
      first != checks.end())
    lines.push_back(fmt::format("first to fail: {} ({})", first->name, first->message));
  if (const std::string passing = options.gates.PassingOptions(pairing.layers); !passing.empty()) {
    const bool has_other_faults = std::ranges::any_of(pairing.layers, [](const Layer& layer) {
      return layer.status() != Status::kOk && layer.status() != Status::kMissingRef;
    });
    std::string_view what =
        options.gates.fails_on_culprit && looks_faulty ? "but for --fail-on culprit, it" : "it";
    if (has_other_faults) what = "the finite values of whole layers";
    lines.push_back(fmt::format("{} would pass with {}", what, passing));
  }
  if (has_failed && options.gates.limits.empty() && !looks_faulty)
    lines.emplace_back("for a quantised model, --fail-on culprit fails only on a faulty layer");
  if (!pairing.has_order() && pairing.layers.size() > 1)
    lines.emplace_back(
        "the order of the layers is unknown (number the files, save an .npz or a .pt, or pass "
        "--graph or --map)");
  return lines;
}

void AddSummary(Report& report, const Pairing& pairing, const Diagnosis& diagnosis, int64_t failed,
                const std::string& passing) {
  const std::optional<Fault>& culprit = diagnosis.culprit;
  const Layer* const worst = WorstOf(pairing.layers);
  report.summary.insert(
      report.summary.end(),
      {{"culprit", Unit::kText, culprit ? Cell(culprit->layer->name) : Cell()},
       {"cause", Unit::kText, culprit ? Cell(culprit->cause) : Cell()},
       {"evidence", Unit::kText, culprit ? Cell(culprit->evidence) : Cell()},
       {"order", Unit::kText, pairing.order},
       {"compared", Unit::kNumber, std::ranges::count_if(pairing.layers, &Layer::is_compared)},
       {"failed", Unit::kNumber, failed},
       {"unpaired", Unit::kNumber, std::ssize(pairing.only_ref) + std::ssize(pairing.only_test)},
       {"min_sqnr_db", Unit::kNumber,
        worst != nullptr ? CellOrAbsent(worst->sums.sqnr_db()) : Cell()},
       {"passes_with", Unit::kText, AbsentIfEmpty(passing)},
       {"paired", Unit::kText, HowPaired(pairing)},
       {"culprit_position", Unit::kNumber, PositionOfCulprit(pairing.layers, diagnosis)}});
}

bool HasDetails(const Dumps& dumps, const CompareOptions& options) {
  return !options.layers.empty() || (dumps.ref.is_one_tensor() && dumps.test.is_one_tensor());
}

}  // namespace

std::vector<std::string> TableNamesOf(const Dumps& dumps, const CompareOptions& options) {
  if (HasDetails(dumps, options)) return {"layers", "channels", "histogram"};
  return {"layers", "unpaired", "pairs"};
}

Report LayersReport(const Dumps& dumps, CompareOptions options, Diagnostics& diagnostics) {
  Pairing pairing = Pair(dumps, diagnostics);
  const Gates& gates = options.gates;
  gates.RequireMatches(pairing.layers);
  options.measure.relative_of = [&gates](const Layer& layer) {
    return gates.LimitsOf(layer)[kRtol].value_or(0);
  };
  const bool is_partial = !options.layers.empty() || options.measure.range.count() < INT64_MAX;
  const std::vector<Layer> network =
      is_partial ? MeasureUpToChosen(pairing, options) : std::vector<Layer>();
  KeepChosen(pairing, options.layers);
  Measure(pairing.layers, options.measure);
  RequireValues(dumps, pairing.layers, options.measure.range);
  if (options.layers.empty()) NotePairing(pairing, diagnostics);
  NoteBlindSpots(pairing.layers, diagnostics);
  const Diagnosis diagnosis = Diagnose(is_partial ? network : pairing.layers, pairing, diagnostics);

  std::vector<Check> checks;
  std::vector<std::string_view> verdicts(pairing.layers.size());
  for (size_t i = 0; i < pairing.layers.size(); ++i) {
    const Layer& layer = pairing.layers[i];
    if (layer.status() == Status::kMissingRef) continue;
    std::string failure = gates.Failure(layer);
    if (failure.empty() && gates.fails_on_culprit && IsBlamed(layer, diagnosis))
      failure = "--fail-on culprit";
    checks.push_back({layer.name, failure.empty() ? Verdict::kSame : Verdict::kDifferent, failure});
    verdicts[i] = failure.empty() ? "pass" : "fail";
  }
  // The chosen layers are not sound if the error enters before them.
  if (const std::optional<Fault>& culprit = diagnosis.culprit;
      culprit && gates.fails_on_culprit && pairing.has_order() &&
      !IsChosen(*culprit->layer, options.layers))
    checks.insert(checks.begin(), {culprit->layer->name, Verdict::kDifferent, "--fail-on culprit"});
  const int64_t failed = std::ranges::count(checks, Verdict::kDifferent, &Check::verdict);
  std::string finding = FindingOf(diagnosis, failed, std::ssize(checks));
  Verdict verdict = failed > 0 ? Verdict::kDifferent : Verdict::kSame;
  const bool would_pass_whole = failed == 0 && gates.fails_on_culprit && !is_partial;
  if (const std::string doubt = would_pass_whole ? WhyNoPass(pairing) : ""; !doubt.empty()) {
    verdict = Verdict::kInconclusive;
    finding = fmt::format("{}; none of the {} looks faulty", doubt,
                          Counted(std::ssize(checks), "compared layer"));
  }
  Report report =
      diff::DiffReport("tensors", verdict, finding, DetailsOf(pairing, diagnosis, options, checks));
  report.checks.insert(report.checks.end(), checks.begin(), checks.end());
  AddSummary(report, pairing, diagnosis, failed, gates.PassingOptions(pairing.layers));
  report.tables = {LayersTable(pairing.layers, verdicts, options.measure.wants_median)};
  if (!HasDetails(dumps, options)) {
    report.tables.push_back(UnpairedTable(pairing));
    report.tables.push_back(PairsTable(pairing));
    return report;
  }
  const auto if_wanted = [&](const char* table) {
    return options.tables.Has(table) ? pairing.layers : std::span<const Layer>();
  };
  report.tables.push_back(ChannelsTable(if_wanted("channels")));
  report.tables.push_back(HistogramTable(if_wanted("histogram"), options.bins));
  return report;
}

}  // namespace tracekit::tensor
