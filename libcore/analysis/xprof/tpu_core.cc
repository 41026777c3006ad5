#include "analysis/xprof/tpu_core.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/xprof/op_name.h"
#include "analysis/xprof/self_times.h"
#include "base/nesting.h"
#include "base/sort.h"

namespace tracekit::xprof {
namespace {

using Section = TpuCore::Section;

/// The section that holds the time. Null if none does.
Section* SectionAt(std::vector<Section>& sections, const Interval& time) {
  const auto after = std::ranges::upper_bound(sections, time.start, {},
                                              [](const Section& each) { return each.time.start; });
  if (after != sections.begin() && time.start < (after - 1)->time.end) return &*(after - 1);
  return after != sections.end() && after->time.Overlap(time) > 0 ? &*after : nullptr;
}

std::vector<Section> SectionsOf(const Plane& core) {
  const Line* const steps = core.LineNamed("Steps");
  const Line* const programs = core.LineNamed("XLA Modules");
  std::vector<Section> sections;
  core.Read(steps != nullptr ? steps : programs, [&](const Event& event) {
    sections.push_back({event.time, {DeviceLink::Of(event, core)}});
  });
  SortList(sections, std::less(), &Section::time);
  if (steps == nullptr) return sections;
  core.Read(programs, [&](const Event& run) {
    if (Section* const step = SectionAt(sections, run.time))
      step->links.push_back(DeviceLink::Of(run, core));
  });
  return sections;
}

class OpsPass {
 public:
  explicit OpsPass(TpuCore& core) : core_(core), positions_(core.plane->types.size(), kNone) {}

  /// Lines are all but always in order, so they are kept and sorted only on a second try.
  void Run() {
    const auto close = [this](const Item& item, int64_t self_ps) { Close(item, self_ps); };
    Nesting<Item, SummedLengths> nesting;
    Interval last{-kMaxTimePs, -kMaxTimePs};
    bool is_in_order = true;
    ForEachItem([&](const Item& item) {
      is_in_order &= !(item.time < last) || last.length() == 0;
      last = item.time;
      nesting.Add(item.time, item, close);
    });
    nesting.Finish(close);
    if (is_in_order) return;

    for (TpuCore::OpType& type : core_.types) type.times = {};
    for (Section& section : core_.sections) section.self_ps = {};
    std::vector<Item> items;
    ForEachItem([&items](const Item& item) { items.push_back(item); });
    ForEachWithSelfTime(items, close);
  }

 private:
  struct Item {
    Interval time;
    int64_t type;
    Section* section;
  };

  template <typename Visit>
  void ForEachItem(const Visit& visit) {
    const Line* const line = OpsLineOf(*core_.plane);
    if (line == nullptr) return;
    core_.plane->reader->ReadOpTimes(*line, [&](std::span<const OpTimes> batch) {
      for (const OpTimes& event : batch) visit(ItemOf(event));
    });
  }

  Item ItemOf(const OpTimes& event) {
    int32_t& position = positions_[event.type->index];
    if (position == kNone) position = AddType(*event.type);
    if (section_ == nullptr || !section_->time.Holds(event.time))
      section_ = SectionAt(core_.sections, event.time);
    core_.traced_until_ps = std::max(core_.traced_until_ps, event.time.end);
    return {event.device_time, position, section_};
  }

  int32_t AddType(const EventType& type) {
    const std::vector<Stat> own = core_.plane->reader->StatsOf(type);
    const Stats stats{own};
    const std::optional<int64_t> program = stats.Integer("program_id");
    const int64_t symbol = stats.Integer("symbol_id").value_or(0);
    core_.types.push_back({&type,
                           program && symbol != 0 ? fmt::format("{:x}/{:x}", *program, symbol) : "",
                           PartOfCategory(stats.Text("hlo_category"))});
    return static_cast<int32_t>(core_.types.size() - 1);
  }

  void Close(const Item& item, int64_t self_ps) {
    TpuCore::OpType& type = core_.types[static_cast<size_t>(item.type)];
    type.times.Add(item.time.length(), self_ps);
    if (item.section != nullptr) item.section->self_ps[type.part] += static_cast<double>(self_ps);
    Extend(core_.span, item.time);
  }

  TpuCore& core_;
  std::vector<int32_t> positions_;  ///< In `core_.types`, by the type's index.
  Section* section_ = nullptr;
};

Work WorkOf(const Stats& stats, const PlaneReader& reader) {
  using Space = MemoryAccess::Space;
  const double flops = stats.Amount("flops");
  Work work{flops, stats.Has("model_flops") ? stats.Amount("model_flops") : flops,
            stats.Amount("bytes_accessed")};
  for (const auto& [space, is_write, bytes] :
       reader.AccessesIn(stats.Text("memory_access_breakdown"))) {
    if (space == Space::kHbm) work.traffic[kHbm] += bytes;
    if (space == Space::kCmem) work.traffic[is_write ? kCmemWrite : kCmemRead] += bytes;
    if (space == Space::kVmem) work.traffic[is_write ? kVmemWrite : kVmemRead] += bytes;
    work.has_traffic = true;
  }
  return work;
}

/// Its long name is its instruction: `%copy.1 = f32[8] copy(...)`.
std::string_view InstructionNameOf(const EventType& type) {
  if (!type.display_name.empty()) return type.display_name;
  const std::string_view name = type.name.substr(0, type.name.find(" = "));
  return name.substr(name.starts_with('%') ? 1 : 0);
}

Op DescribeTpuOp(const EventType& type, const Plane& core) {
  const std::vector<Stat> own = core.reader->StatsOf(type);
  const Stats stats{own};
  const std::string_view category = stats.Text("hlo_category");
  return {.name = std::string(InstructionNameOf(type)),
          .category = std::string(category.empty() ? "unknown" : category),
          .is_hlo = true,
          .program_id = static_cast<uint64_t>(stats.Integer("program_id").value_or(0)),
          .expression = std::string(type.name),
          .framework_op = std::string(stats.Text("tf_op")),
          .deduplicated_name = std::string(stats.Text("deduplicated_name")),
          .source = std::string(stats.Text("source")),
          .is_autotuned = stats.Amount("autotuned") != 0,
          .is_on_sparse_core = core.kind == Plane::Kind::kSparseCore,
          .each = WorkOf(stats, *core.reader)};
}

}  // namespace

TpuPart PartOfCategory(std::string_view category) {
  if (category == "infeed") return kTpuInfeed;
  if (category == "outfeed") return kTpuOutfeed;
  if (category.starts_with("host send") || category.starts_with("host recv"))
    return kTpuHostTransfer;
  if (category.starts_with("sparsecorev0 infeed")) return kTpuEmbeddingWait;
  return category.starts_with("all-reduce") ? kTpuAllReduce : kTpuCompute;
}

const Line* OpsLineOf(const Plane& core) {
  return core.LineNamed(core.kind == Plane::Kind::kSparseCore ? "Sparse Core Ops" : "XLA Ops");
}

TpuCore::TpuCore(const Plane& core)
    : plane(&core), has_step_line(core.LineNamed("Steps") != nullptr), sections(SectionsOf(core)) {
  OpsPass(*this).Run();
  core.Read(core.LineNamed("XLA Modules"), [this](const Event& run) {
    if (run.time.end <= traced_until_ps) return;
    if (Section* const section = SectionAt(sections, run.time)) {
      section->untraced_ps +=
          static_cast<double>(run.time.end - std::max(run.time.start, traced_until_ps));
    }
  });
}

void TpuCore::AddTo(OpTable& table) const {
  if (!span) return;
  const std::string prefix = plane->kind == Plane::Kind::kSparseCore ? "sc " : "";
  double busy_ps = 0;
  for (const OpType& each : types) {
    const std::string key = prefix + (each.key.empty() ? std::string(each.type->name) : each.key);
    table.At(key, [&] { return DescribeTpuOp(*each.type, *plane); }).times += each.times;
    busy_ps += each.times.self_ps;
  }
  const auto span_ps = static_cast<double>(span->length());
  table.AddSpan(span_ps, span_ps - busy_ps);
}

}  // namespace tracekit::xprof
