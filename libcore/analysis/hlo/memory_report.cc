// The report `memory_viewer`: the peak, and in a few lines what makes it up.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/hlo/memory_tables.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

namespace tracekit::hlo {
namespace {

constexpr int64_t kXprofSmallBufferBytes = int64_t{16} << 10;

std::string Size(int64_t bytes) { return ReadableBytes(static_cast<double>(bytes)); }

std::string SpaceLabel(int64_t space) {
  const std::string_view name = SpaceName(space);
  return name.empty() ? std::to_string(space) : fmt::format("{} ({})", space, name);
}

/// Nothing if nothing is temporary.
std::optional<Index> PeakInstruction(const Module& module, const Heap& heap) {
  if (heap.events.empty() || !module.assignment) return std::nullopt;
  const HeapEvent& event = heap.events[static_cast<size_t>(heap.peak_position)];
  return module.assignment->buffers[event.buffer].instruction;
}

int64_t IndefinitePadding(const Heap& heap) {
  int64_t bytes = 0;
  for (const LiveBuffer& live : heap.at_peak) {
    if (!live.span) bytes += std::max<int64_t>(live.bytes - live.unpadded_bytes, 0);
  }
  return bytes;
}

/// `1.00 GiB temporaries, 2.00 MiB parameters`, without the parts under a thousandth of the peak.
std::string ListOfSizes(const Heap& heap,
                        std::initializer_list<std::pair<int64_t, std::string_view>> parts) {
  std::vector<std::string> texts;
  for (const auto& [bytes, what] : parts) {
    if (bytes > heap.peak.bytes / 1000) texts.push_back(fmt::format("{} {}", Size(bytes), what));
  }
  return Join(texts, ", ");
}

std::string MakeUpOf(const Heap& heap) {
  int64_t output_bytes = 0;  // Without the donated parameters.
  for (const LiveBuffer& live : heap.at_peak) {
    if (live.group() == "Output") output_bytes += live.bytes;
  }
  const int64_t other_bytes = heap.indefinite_bytes - heap.parameter_bytes - output_bytes;
  return ListOfSizes(heap, {{heap.peak.bytes - heap.indefinite_bytes, "temporaries"},
                            {heap.parameter_bytes, "parameters"},
                            {output_bytes, "outputs"},
                            {other_bytes, "constants"}});
}

/// The line of the user's code that holds the most.
std::string TopSourceOf(const MemoryView& view) {
  for (const BufferGroup& group : GroupPeak(view, BufferKey::kUserSource)) {
    const Buffer* const largest = group.largest->buffer;
    if (largest == nullptr || view.origins.SourceOf(largest->instruction).text.empty()) continue;
    return fmt::format("{}, with {} in {}", group.name, Size(group.bytes),
                       Counted(group.buffers, "buffer"));
  }
  return "";
}

std::vector<std::string> Explain(const MemoryView& view) {
  const auto& [module, heap, origins] = view;
  std::vector<std::string> lines;
  const auto add = [&lines](std::string_view title, const std::string& text) {
    if (!text.empty()) lines.push_back(fmt::format("{}: {}", title, text));
  };
  add(heap.is_peak_known ? "at the peak" : "alive throughout", MakeUpOf(heap));
  if (heap.is_peak_known) add("top source line", TopSourceOf(view));
  const int64_t padding = heap.peak.bytes - heap.peak.unpadded_bytes + IndefinitePadding(heap);
  add("waste",
      ListOfSizes(heap, {{padding, "padding"}, {heap.fragmentation_bytes(), "fragmentation"}}));
  if (heap.space == 1 && module->scoped_vmem.bytes > 0) {
    add("besides", fmt::format("{} that {} takes for itself", Size(module->scoped_vmem.bytes),
                               module->instructions[module->scoped_vmem.instruction].name));
  }
  std::vector<std::string> others;
  for (const int64_t space : SpacesOf(*module)) {
    if (space != heap.space) others.push_back(SpaceLabel(space));
  }
  add("other spaces (see --memory-space)", Join(others, ", "));
  return lines;
}

std::vector<SummaryValue> SummaryOf(const MemoryView& view) {
  const auto& [module, heap, origins] = view;
  const std::optional<Index> at_peak = PeakInstruction(*module, heap);
  const std::string source = at_peak ? origins.SourceOf(*at_peak).Label() : "";
  const bool is_vmem = heap.space == 1;
  const auto of_peak = [&view](int64_t figure) { return CellOrAbsent(view.heap.OfPeak(figure)); };
  return {{"module", Unit::kText, module->label},
          {"memory_space", Unit::kNumber, heap.space},
          {"peak_bytes", Unit::kBytes, of_peak(heap.peak.bytes)},
          {"peak_unpadded_bytes", Unit::kBytes, of_peak(heap.peak.unpadded_bytes)},
          {"total_allocation_bytes", Unit::kBytes, heap.total_allocation_bytes},
          {"peak_position", Unit::kNumber, of_peak(heap.peak_position)},
          {"peak_instruction", Unit::kText,
           at_peak ? Cell(module->instructions[*at_peak].name) : Cell()},
          {"peak_source", Unit::kText, AbsentIfEmpty(source)},
          {"indefinite_bytes", Unit::kBytes, heap.indefinite_bytes},
          {"parameter_bytes", Unit::kBytes, heap.parameter_bytes},
          {"maybe_live_out_bytes", Unit::kBytes, heap.output_bytes},
          {"constant_bytes", Unit::kBytes, heap.constant_bytes},
          {"thread_local_bytes", Unit::kBytes, heap.thread_local_bytes},
          {"temp_allocation_bytes", Unit::kBytes, heap.temporary_allocation_bytes()},
          {"padding_bytes", Unit::kBytes, of_peak(heap.peak.bytes - heap.peak.unpadded_bytes)},
          {"indefinite_padding_bytes", Unit::kBytes, IndefinitePadding(heap)},
          {"fragmentation_bytes", Unit::kBytes, of_peak(heap.fragmentation_bytes())},
          {"max_scoped_bytes", Unit::kBytes, is_vmem ? Cell(module->scoped_vmem.bytes) : Cell()}};
}

}  // namespace

std::string BudgetClause(int64_t bytes, int64_t max_bytes) {
  if (bytes <= max_bytes) return ", within the budget of " + Size(max_bytes);
  return fmt::format(", {} over the budget of {}", Size(bytes - max_bytes), Size(max_bytes));
}

std::string WhyNoPeak(const Module& module) {
  return fmt::format(
      "{} has no live ranges, so its peak is not known (keep *-live-range.txt beside it; an XLA "
      "that writes none needs --xla_dump_hlo_as_proto)",
      module.label);
}

void WarnOfUntraced(const Module& module, const Heap& heap, Diagnostics& diagnostics) {
  if (heap.peak.bytes > heap.total_allocation_bytes) {
    diagnostics.push_back(
        {Severity::kWarning, "peak_over_total", module.file,
         fmt::format("{} uses more than it allocates, so its buffer assignment is damaged",
                     module.label)});
  }
  if (!heap.is_peak_known) {
    diagnostics.push_back({Severity::kWarning, "untraced", module.file, WhyNoPeak(module)});
    return;
  }
  // A few bytes for a loop's counter are usual.
  constexpr int64_t kShareOfPeak = 100;
  if (heap.untraced_bytes <= heap.peak.bytes / kShareOfPeak) return;
  diagnostics.push_back(
      {Severity::kWarning, "untraced", module.file,
       fmt::format("{} has no heap trace for {} of temporaries, so its peak lacks them; its total "
                   "allocation has them",
                   module.label, Size(heap.untraced_bytes))});
}

Report MemoryViewerReport(const ModulePointer& module, const MemoryOptions& options,
                          Diagnostics& diagnostics) {
  if (options.small_buffer_bytes && options.by.value_or(BufferKey::kBuffer) != BufferKey::kBuffer)
    throw Error("--small-buffers applies to single buffers, not to the groups of --by");
  const int64_t space = options.space.value_or(0);
  const auto view =
      std::make_shared<const MemoryView>(MemoryView::Of(module, space, options.threads));
  const Heap& heap = view->heap;
  WarnOfUntraced(*module, heap, diagnostics);
  if (const std::vector<int64_t> spaces = SpacesOf(*module);
      std::ranges::count(spaces, space) == 0) {
    if (options.max_bytes)
      throw Error(
          fmt::format("--max-bytes: {} has nothing in memory space {}", module->label, space));
    diagnostics.push_back({Severity::kWarning, "unused_space", module->file,
                           fmt::format("{} has nothing in memory space {} (it uses {})",
                                       module->label, space, fmt::join(spaces, ", "))});
  }

  Report report{.name = "memory_viewer",
                .headline = fmt::format("{}: peak {}{}, total allocation {}", module->label,
                                        heap.is_peak_known ? Size(heap.peak.bytes) : "unknown",
                                        space != 0 ? " in memory space " + SpaceLabel(space) : "",
                                        Size(heap.total_allocation_bytes)),
                .details = Explain(*view),
                .summary = SummaryOf(*view),
                .tables = {BuffersTable(view, options), TimelineTable(view), SpacesTable(module)}};
  if (options.max_bytes) {
    report.headline += BudgetClause(heap.needed_bytes(), *options.max_bytes);
    report.fails_gate = heap.needed_bytes() > *options.max_bytes;
  }
  for (const Heap::Point& point : heap.timeline)
    report.sparkline.push_back(static_cast<double>(point.bytes));
  const int64_t small_bytes = options.small_buffer_bytes.value_or(kXprofSmallBufferBytes);
  report.document = {{kXprofFormat}, [view, small_bytes](const TextWriter& write) {
                       WritePreprocessResult(*view->module, view->heap, small_bytes, write);
                     }};
  return report;
}

}  // namespace tracekit::hlo
