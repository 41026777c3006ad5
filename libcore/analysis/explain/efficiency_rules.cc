// The findings of work that runs far below what the device can do. Each row of `shapes` goes to the
// one remedy that would save the most on it, so no time is counted twice.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/explain/rules.h"
#include "base/text.h"

namespace tracekit::explain {
namespace {

using work::ShapeRow;

/// Vendors' libraries reach about this share of a data sheet's peak on shapes that suit them.
constexpr double kAttainableShare = 0.6;
/// Work that would take less than this at the peak cannot fill a GPU, so its share says nothing.
constexpr double kLeastLargeCallNs = 10'000;
/// A remedy is a finding if it saves this share of the time in which the device computes.
constexpr double kLeastSaving = 0.05;

/// What all the rows together show of a Tenstorrent chip that does not state its size.
struct ChipFacts {
  int64_t most_cores = 0;
};

struct Remedy {
  std::string_view name;
  /// The share of the row's time that it would save.
  double (*saving)(const ShapeRow&, const ChipFacts&);
  /// What is wrong with the row. It follows the row's name in a sentence.
  std::string (*fault)(const ShapeRow&, const ChipFacts&);
  std::string_view advice;
};

double RooflineShare(const ShapeRow& row) {
  return std::max(row.compute_share().value_or(0), row.memory_share().value_or(0));
}

bool IsLargeOnGpu(const ShapeRow& row) {
  if (row.form.on_cores || !row.compute_share() || !row.memory_share()) return false;
  return RooflineShare(row) * static_cast<double>(row.times.whole_ns) >=
         kLeastLargeCallNs * static_cast<double>(row.times.whole_count);
}

/// Only if the row takes twice as long as it need.
double SavingAtAttainableRate(const ShapeRow& row) {
  const double saving = 1 - (RooflineShare(row) / kAttainableShare);
  return IsLargeOnGpu(row) && saving >= 0.5 ? saving : 0;
}

bool IsUnaligned(const ShapeRow& row) {
  const NumberFormat format = row.form.format;
  return row.form.unaligned_size && row.gpu != nullptr && row.gpu->vendor == GpuVendor::kNvidia &&
         (format == NumberFormat::kFloat16 || format == NumberFormat::kBfloat16);
}

std::string RateOf(const ShapeRow& row) {
  return fmt::format("runs at {:.3g} TFLOP/s, which is {} of the peak",
                     row.flops_per_s().value_or(0) * 1e-12,
                     Percent(row.compute_share().value_or(0)));
}

int64_t CoresOfChip(const work::CoreUse& use, const ChipFacts& facts) {
  return use.available_cores.value_or(facts.most_cores);
}

/// The share of a Tenstorrent operation's time that more or faster cores can shorten.
double ComputingShare(const ShapeRow& row) {
  const double room = 1 - row.memory_share().value_or(0);
  return std::clamp(row.compute_share().value_or(0), 0.0, std::max(room, 0.0));
}

constexpr auto kRemedies = std::to_array<Remedy>({
    {"float32 on a device that is faster in 16 bits",
     [](const ShapeRow& row, const ChipFacts&) {
       // The bytes halve, and the rate at least doubles.
       const bool is_faster =
           row.gpu != nullptr &&
           row.gpu->FlopsPerSecond(NumberFormat::kFloat16) >= 2 * row.peak_flops_per_s;
       return row.form.format == NumberFormat::kFloat32 && is_faster && IsLargeOnGpu(row) ? 0.5 : 0;
     },
     [](const ShapeRow& row, const ChipFacts&) {
       return fmt::format("is in float32, at {:.3g} TFLOP/s; in 16 bits the peak is {:.0f}",
                          row.flops_per_s().value_or(0) * 1e-12,
                          row.gpu->FlopsPerSecond(NumberFormat::kFloat16) * 1e-12);
     },
     "Run the model under torch.autocast, and check that its results hold."},
    {"dimensions that do not suit tensor cores",
     [](const ShapeRow& row, const ChipFacts&) {
       return IsUnaligned(row) ? SavingAtAttainableRate(row) : 0;
     },
     [](const ShapeRow& row, const ChipFacts&) {
       return fmt::format("{}, and {} is no multiple of 8", RateOf(row),
                          row.form.unaligned_size.value_or(0));
     },
     "Pad that dimension to a multiple of 64, as is usual for a vocabulary."},
    {"large products far below the peak",
     [](const ShapeRow& row, const ChipFacts&) {
       return row.form.kind != work::Kind::kAttention ? SavingAtAttainableRate(row) : 0;
     },
     [](const ShapeRow& row, const ChipFacts&) { return RateOf(row); },
     "Let the library search for a kernel (torch.backends.cudnn.benchmark, TunableOp, or "
     "torch.compile's max-autotune), and keep convolutions' tensors in channels_last."},
    {"too few cores",
     [](const ShapeRow& row, const ChipFacts& facts) {
       const std::optional<work::CoreUse>& use = row.form.on_cores;
       if (!use || use->is_dram_sharded || use->cores >= CoresOfChip(*use, facts)) return 0.0;
       return ComputingShare(row) * (1 - (static_cast<double>(use->cores.value_or(0)) /
                                          static_cast<double>(CoresOfChip(*use, facts))));
     },
     [](const ShapeRow& row, const ChipFacts& facts) {
       const work::CoreUse use = row.form.on_cores.value_or(work::CoreUse());
       return fmt::format("uses {} of {} cores", use.cores.value_or(0), CoresOfChip(use, facts));
     },
     "Give it a larger core grid, or a program config that spreads its tiles over more cores."},
    {"more fidelity than the types can hold",
     [](const ShapeRow& row, const ChipFacts&) {
       const std::optional<work::CoreUse>& use = row.form.on_cores;
       if (!use || use->chip == nullptr || !use->fidelity || !use->enough_fidelity) return 0.0;
       return ComputingShare(row) * (1 - (use->chip->FlopsPerCore(*use->fidelity) /
                                          use->chip->FlopsPerCore(*use->enough_fidelity)));
     },
     [](const ShapeRow& row, const ChipFacts&) {
       const work::CoreUse use = row.form.on_cores.value_or(work::CoreUse());
       return fmt::format("multiplies in {}, where {} is enough",
                          NameOf(use.fidelity.value_or(Fidelity::kHiFi4)),
                          NameOf(use.enough_fidelity.value_or(Fidelity::kHiFi4)));
     },
     "Lower math_fidelity in its compute kernel config, and check the model's accuracy."},
    {"activations in DRAM",
     [](const ShapeRow& row, const ChipFacts&) {
       // An L1 holds about 1.3 MB a core, and must also hold the operation's own buffers.
       constexpr Amount kRoomPerCore = 700'000;
       const std::optional<work::CoreUse>& use = row.form.on_cores;
       if (!use || row.form.bytes.value_or(0) == 0 ||
           use->first_input_dram_bytes > kRoomPerCore * static_cast<Amount>(use->cores.value_or(0)))
         return 0.0;
       return row.memory_share().value_or(0) *
              static_cast<double>(use->first_input_dram_bytes / row.form.bytes.value_or(1));
     },
     [](const ShapeRow&, const ChipFacts&) {
       return std::string("reads its first input from DRAM, though that would fit in L1");
     },
     "Have the operation before it write its output to L1, best sharded over the same cores."},
});

struct Gain {
  double saving_ns = 0;
  int64_t rows = 0;
  const ShapeRow* largest = nullptr;
  double largest_ns = 0;
};

Finding FindingOf(const Remedy& remedy, const Gain& gain, const ChipFacts& facts) {
  const ShapeRow& row = *gain.largest;
  std::string evidence =
      fmt::format("{} {} {}.", Brief(row.form.name), work::ReadableShapes(row.form.shapes),
                  remedy.fault(row, facts));
  if (gain.rows > 1)
    evidence += fmt::format(" The same holds for {}.", Counted(gain.rows - 1, "other shape"));
  return {.cause = Cause::kEfficiency,
          .name = std::string(remedy.name),
          .lost_ns = std::llround(gain.saving_ns),
          .evidence = evidence + " The time is an estimate of the saving.",
          .advice = std::string(remedy.advice),
          .options = "--report shapes"};
}

}  // namespace

std::vector<Finding> FindInefficiencies(const Evidence& evidence, const TimeBudget& budget) {
  ChipFacts facts;
  for (const ShapeRow& row : evidence.shapes.rows) {
    if (row.form.on_cores)
      facts.most_cores = std::max(facts.most_cores, row.form.on_cores->cores.value_or(0));
  }
  std::array<Gain, kRemedies.size()> gains;
  for (const ShapeRow& row : evidence.shapes.rows) {
    if (!row.compute_share()) continue;
    const auto saving = [&](const Remedy& remedy) { return remedy.saving(row, facts); };
    const auto* const best = std::ranges::max_element(kRemedies, {}, saving);
    const double saving_ns = std::min(saving(*best), 1.0) * static_cast<double>(row.times.whole_ns);
    if (saving_ns <= 0) continue;
    Gain& gain = gains[static_cast<size_t>(best - kRemedies.begin())];
    gain.saving_ns += saving_ns;
    ++gain.rows;
    if (saving_ns > std::exchange(gain.largest_ns, std::max(gain.largest_ns, saving_ns)))
      gain.largest = &row;
  }

  // A mesh's devices each run every operation, which `shapes` counts once.
  const double copies =
      evidence.census.is_mesh ? static_cast<double>(evidence.devices.devices.size()) : 1;
  const auto computing_ns =
      static_cast<double>(evidence.span_ns() - budget.lost_ns() - budget[Cause::kUnknown]);
  // Kernels of several streams overlap, so their sum may exceed the time that the device computes.
  const auto kernels_ns = static_cast<double>(evidence.census.TotalOf(Role::kCompute).time_ns);
  std::vector<Finding> findings;
  for (size_t i = 0; i < gains.size(); ++i) {
    gains[i].saving_ns *= copies * computing_ns / std::max({kernels_ns, computing_ns, 1.0});
    if (gains[i].rows > 0 && gains[i].saving_ns >= std::max(kLeastSaving * computing_ns, 1.0)) {
      findings.push_back(FindingOf(kRemedies[i], gains[i], facts));
      findings.back().row = 1 + (gains[i].largest - evidence.shapes.rows.data());
    }
  }
  return findings;
}

}  // namespace tracekit::explain
