// The rows of `nsys stats` as a recording.

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <utility>

#include "base/text.h"
#include "formats/nsys/nsys.h"
#include "formats/nsys/report_stream.h"

namespace tracekit::nsys {
namespace {

using nvtx::Operation;
using nvtx::Range;
using nvtx::Statistics;
using nvtx::Style;

/// Milliseconds have four decimals, so steps of 100 ns.
constexpr int kMostExactDecimals = 3;

struct StatedRange {
  Range range;
  int64_t parent;
};

Style StyleIn(const ReportRow& row) {
  return row.Text(Field::kStyle) == NameOf(Style::kStartEnd) ? Style::kStartEnd : Style::kPushPop;
}

int64_t NotNegative(const ReportRow& row, Field field) {
  const int64_t number = row.Required(field);
  if (number < 0) throw BadRecord("a duration or a count is negative");
  return number;
}

/// nsys 2022 abbreviates them.
std::string ModernCopyName(std::string_view name) {
  const std::map<char, std::string_view> places = {
      {'H', "Host"}, {'D', "Device"}, {'A', "Array"}, {'P', "Peer"}};
  constexpr std::string_view kStart = "[CUDA memcpy ";
  const std::string_view kind = name.substr(std::min(name.size(), kStart.size()));
  if (!name.starts_with(kStart) || kind.size() != 5 || !places.contains(kind[0]) ||
      !places.contains(kind[3]))
    return std::string(name);
  return fmt::format("{}{}-to-{}]", kStart, places.at(kind[0]), places.at(kind[3]));
}

class RecordingBuilder {
 public:
  explicit RecordingBuilder(nvtx::Recording& recording) : recording_(recording) {}

  void Read(ReadContext& context) {
    context_ = &context;
    ++files_;
    ReadReportStream(context, {[this](const Header& header) { Begin(header); },
                               [this](const ReportRow& row) { Add(row); }});
  }

  void Finish(const std::string& files) {
    Join(files);
    // Since 2024.3 every name has a colon. Before, only a domain made one, or the user.
    const bool is_modern = has_colon_in_every_name_;
    const auto spelled = [is_modern](std::string_view name) {
      const bool has_domain =
          is_modern || (name.find(':') != std::string_view::npos && !name.starts_with(':'));
      return (has_domain ? "" : ":") + std::string(name);
    };
    std::vector<StringId> names;
    names.reserve(names_.size());
    for (size_t i = 0; i < names_.size(); ++i)
      names.push_back(recording_.range_names.Intern(spelled(names_[static_cast<StringId>(i)])));
    for (Range& range : recording_.ranges) range.name = names[static_cast<size_t>(range.name)];
    for (Statistics& row : recording_.statistics) {
      if (row.of <= Statistics::Of::kProjections) row.name = spelled(row.name);
    }
  }

 private:
  void Begin(const Header& header) {
    ++tables_;
    is_repeat_ = !header.is_summary() &&
                 file_of_kind_.try_emplace(header.kind, files_).first->second != files_;
    if (is_repeat_) return;
    recording_.has_push_pop_report |= header.kind == ReportKind::kPushPop;
    recording_.has_projection_report |= header.kind == ReportKind::kProjection;
    recording_.has_gpu_report |= header.kind == ReportKind::kGpuTrace;
    if (std::ranges::max(header.labels, {}, &Header::Label::decimals).decimals <=
        kMostExactDecimals)
      return;
    if (std::exchange(recording_.has_exact_times, false))
      context_->Warn("rounded_times",
                     "nsys has rounded its times to four decimals (its --timeunit ns is exact)");
  }

  void Add(const ReportRow& row) {
    const Header& header = row.header();
    if (is_repeat_) return;
    if (CheckedName(row.Text(Field::kName)).ends_with("…"))
      context_->WarnAt(
          "clipped_names", "a name",
          "nsys has clipped it, so it matches no other run's (its --format csv does not)");
    if (header.is_summary()) {
      AddStatistics(row);
    } else if (header.kind == ReportKind::kGpuTrace) {
      AddOperation(row);
    } else if (header.kind == ReportKind::kPushPop) {
      push_pop_.push_back(RangeIn(row));
    } else if (row.Integer(Field::kRangeId).value_or(0) !=
               0) {  // 2024.1 has a row for all other work.
      const int64_t start_ns = row.Required(Field::kProjectedStart);
      const nvtx::Work work{.start_ns = start_ns,
                            .end_ns = start_ns + NotNegative(row, Field::kProjectedDuration),
                            .calls = static_cast<uint32_t>(std::clamp<int64_t>(
                                row.Integer(Field::kCalls).value_or(1), 1, UINT32_MAX))};
      projected_.emplace_back(RangeIn(row), work);
    }
  }

  void NoteName(std::string_view name) {
    has_colon_in_every_name_ &= name.find(':') != std::string_view::npos;
  }

  StatedRange RangeIn(const ReportRow& row) {
    const int64_t start_ns = row.Required(Field::kStart);
    const int64_t end_ns =
        row.Integer(Field::kEnd).value_or(start_ns + NotNegative(row, Field::kDuration));
    if (end_ns < start_ns) throw BadRecord("it ends before it starts");
    const nvtx::Thread thread{static_cast<uint32_t>(row.Required(Field::kPid)),
                              static_cast<uint32_t>(row.Required(Field::kTid))};
    NoteName(row.Text(Field::kName));
    return {{start_ns, end_ns, row.Required(Field::kRangeId), thread,
             names_.Intern(row.Text(Field::kName)), StyleIn(row)},
            row.Integer(Field::kParentId).value_or(0)};
  }

  void AddOperation(const ReportRow& row) {
    const std::string_view name = row.Text(Field::kName);
    Operation::Kind kind = Operation::Kind::kKernel;
    if (name.starts_with("[CUDA "))
      kind = name.starts_with("[CUDA memset") ? Operation::Kind::kMemset : Operation::Kind::kCopy;
    std::string_view device = row.Text(Field::kDevice);  // "NVIDIA A100 (0)"
    device.remove_prefix(device.rfind('(') + 1);
    const int64_t start_ns = row.Required(Field::kStart);
    recording_.operations.push_back(
        {.start_ns = start_ns,
         .end_ns = start_ns + NotNegative(row, Field::kDuration),
         .correlation = row.Integer(Field::kCorrelation).value_or(nvtx::kNoCorrelation),
         .stream = static_cast<uint32_t>(row.Integer(Field::kStream).value_or(0)),
         .name = recording_.cuda_names.Intern(ModernCopyName(name)),
         .device = static_cast<uint16_t>(ParseInteger(TakeDigits(device)).value_or(0)),
         .kind = kind});
  }

  void AddStatistics(const ReportRow& row) {
    auto of = static_cast<Statistics::Of>(static_cast<int>(row.header().kind) -
                                          static_cast<int>(ReportKind::kRangeSummary));
    if (row.Text(Field::kCategory) == "CUDA_KERNEL") of = Statistics::Of::kKernels;
    if (row.Text(Field::kCategory) == "CUDA_API") of = Statistics::Of::kApiCalls;
    // Calls to the operating system, and to other libraries, are summed under the same labels.
    const std::string name = ModernCopyName(row.Text(Field::kName));
    if ((of == Statistics::Of::kApiCalls && !name.starts_with("cu")) ||
        (of == Statistics::Of::kOtherOperations && !name.starts_with("[CUDA "))) {
      context_->WarnAt("other_rows", name, "left out, since it is neither CUDA's nor a range");
      return;
    }
    if (table_of_name_.try_emplace({of, name}, tables_).first->second != tables_) return;
    const int64_t count = NotNegative(row, Field::kCount);
    if (count == 0) throw BadRecord("its count is 0");
    if (of <= Statistics::Of::kProjections) NoteName(row.Text(Field::kName));
    recording_.statistics.push_back(
        {.of = of,
         .name = name,
         .style = StyleIn(row),
         .count = count,
         .total_ns = NotNegative(row, Field::kTotal),
         .median_ns = row.Real(Field::kMedian),
         .stddev_ns = row.Real(Field::kStddev),
         .min_ns = row.Integer(Field::kMin),
         .max_ns = row.Integer(Field::kMax),
         .range_total_ns = row.Integer(Field::kRangeTotal).value_or(0),
         .calls = row.Integer(Field::kCalls).value_or(0),
         .levels = row.Real(Field::kMeanLevel).value_or(0) * static_cast<double>(count),
         .children = row.Real(Field::kMeanChildren).value_or(0) * static_cast<double>(count)});
  }

  void Keep(const StatedRange& stated, const nvtx::Work& work, const std::string& files) {
    if (!recording_.ranges.empty() && recording_.ranges.back().id == stated.range.id)
      throw Error(fmt::format(
          "{}: RangeId {} occurs twice (give each capture's report as a file of its own)", files,
          stated.range.id));
    recording_.ranges.push_back(stated.range);
    recording_.stated_parents.push_back(stated.parent);
    if (recording_.has_projection_report) recording_.stated_work.push_back(work);
  }

  /// The two reports can give one range different parents, so only its id joins them.
  void Join(const std::string& files) {
    std::ranges::sort(push_pop_, {}, [](const StatedRange& stated) { return stated.range.id; });
    const auto id_of = [](const auto& row) { return row.first.range.id; };
    if (!std::ranges::is_sorted(projected_, {}, id_of)) std::ranges::sort(projected_, {}, id_of);
    const size_t least = std::max(push_pop_.size(), projected_.size());
    recording_.ranges.reserve(least);
    recording_.stated_parents.reserve(least);
    recording_.stated_work.reserve(recording_.has_projection_report ? least : 0);
    auto other = projected_.begin();
    for (const StatedRange& stated : push_pop_) {
      const Range& range = stated.range;
      for (; other != projected_.end() && other->first.range.id < range.id; ++other)
        Keep(other->first, other->second, files);
      const bool has_twin = other != projected_.end() && other->first.range.id == range.id;
      if (has_twin &&
          (other->first.range.thread != range.thread ||
           (recording_.has_exact_times && other->first.range.start_ns != range.start_ns))) {
        throw Error(
            fmt::format("{}: RangeId {} is another range in each report (are they of one capture?)",
                        files, range.id));
      }
      Keep(stated, has_twin ? (other++)->second : nvtx::Work{}, files);
    }
    for (; other != projected_.end(); ++other) Keep(other->first, other->second, files);
  }

  nvtx::Recording& recording_;
  ReadContext* context_ = nullptr;
  int files_ = 0;
  int tables_ = 0;
  bool is_repeat_ = false;  ///< The present report is an earlier one again, in another file.
  std::map<ReportKind, int> file_of_kind_;
  std::map<std::pair<Statistics::Of, std::string>, int> table_of_name_;
  StringPool names_;
  bool has_colon_in_every_name_ = true;
  std::deque<StatedRange> push_pop_;
  std::deque<std::pair<StatedRange, nvtx::Work>> projected_;
};

bool IsSummary(ReportKind kind) { return kind >= ReportKind::kRangeSummary; }

Glimpse GlimpseAt(const Probe& probe) {
  const bool may_be_report =
      probe.container == Probe::Container::kText || probe.container == Probe::Container::kJsonArray;
  return may_be_report ? GlimpseOf(probe.head) : Glimpse{};
}

}  // namespace

bool IsTraceReport(const Probe& probe) {
  const Glimpse glimpse = GlimpseAt(probe);
  return !std::ranges::all_of(glimpse.kinds, IsSummary) ||
         (glimpse.has_chatter && !glimpse.has_other_text);
}

bool IsSummaryReport(const Probe& probe) { return !GlimpseAt(probe).kinds.empty(); }

size_t FindReportName(std::string_view file_name) {
  size_t first = std::string_view::npos;
  for (const char* const start :
       {"_nvtx_gpu", "_nvtx_pushpop", "_nvtx_startend", "_nvtx_kern", "_nvtx_sum", "_nvtxgpu",
        "_nvtxpp", "_nvtxse", "_nvtxkern", "_nvtxsum", "_cuda_api", "_cuda_gpu", "_cudaapi",
        "_gpukern", "_gpumem", "_gpusum", "_gputrace", "_osrt"}) {
    first = std::min(first, file_name.rfind(start));
  }
  return first;
}

bool IsNamedAsReport(std::string_view path) {
  const std::string name = std::filesystem::path(path).filename().string();
  return FindReportName(name) != std::string::npos &&
         (name.ends_with(".json") || name.ends_with(".csv") || name.ends_with(".tsv"));
}

ReportContents ContentsOf(std::string_view head) {
  const std::vector<ReportKind> kinds = GlimpseOf(head).kinds;
  return {!kinds.empty(), !std::ranges::all_of(kinds, IsSummary),
          std::ranges::count(kinds, ReportKind::kPushPop) > 0,
          std::ranges::count(kinds, ReportKind::kProjection) > 0};
}

void ReadReports(ReadContext& context, nvtx::Recording& recording) {
  RecordingBuilder builder(recording);
  builder.Read(context);
  std::string files = context.input().name();
  for (ReadContext& companion : context.ForCompanions()) {
    builder.Read(companion);
    // An empty report says only by its name what it is.
    const std::string& name = companion.input().name();
    recording.has_projection_report |= name.find("_proj_trace") != std::string::npos ||
                                       name.find("nvtxgpuproj") != std::string::npos;
    files += " and " + name;
  }
  builder.Finish(files);
}

}  // namespace tracekit::nsys
