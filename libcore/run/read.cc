#include "run/read.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/ttnn/call_events.h"
#include "analysis/xprof/reports.h"
#include "base/text.h"
#include "formats/catalog.h"
#include "io/json_members.h"
#include "model/nvtx_events.h"

namespace tracekit {
namespace {

/// Gives each event the attributes that were asked for. They are taken from its arguments, so that
/// a file, a table of its events and a store of any version all give the same ones.
class AttributeReader final : public EventFilter {
 public:
  AttributeReader(AttributeSet wanted, EventSink& next) : EventFilter(next) {
    for (const FormatFamily& family : FormatFamilies()) {
      for (const AttributeKey& key : family.attribute_keys) {
        if (wanted.Has(key.attribute)) keys_.push_back(key);
      }
      if (wanted.Has(Attribute::kColumns) && family.describes_operation != nullptr)
        column_tests_.push_back(family.describes_operation);
    }
  }

  std::vector<std::string_view> Keys() const {
    std::vector<std::string_view> keys;
    keys.reserve(keys_.size());
    for (const AttributeKey& known : keys_) keys.push_back(known.key);
    return keys;
  }

  void OnEvent(const Event& event) override {
    if (event.args.empty()) return EventFilter::OnEvent(event);
    values_.clear();
    if (event.pid == kMeshProcess) {
      TakeColumns(event.args);
    } else if (MayHaveAny(event)) {
      members_.ForEach(event.args,
                       [this](std::string_view key, std::string_view text) { Take(key, text); });
    }
    Event with_attributes = event;
    with_attributes.attributes = values_;
    EventFilter::OnEvent(with_attributes);
  }

 private:
  /// Searching is much quicker than parsing.
  bool MayHaveAny(const Event& event) const {
    const auto occurs = [&event](const AttributeKey& key) {
      return event.args.find(key.key) != std::string_view::npos;
    };
    return std::ranges::any_of(keys_, occurs);
  }

  void TakeColumns(std::string_view args) {
    if (column_tests_.empty()) return;
    columns_.clear();
    members_.ForEach(args, [this](std::string_view key, std::string_view text) {
      if (std::ranges::any_of(column_tests_, [key](const auto test) { return test(key); }))
        columns_.append(key).append(1, '=').append(text).append(1, '\n');
    });
    values_.push_back({Attribute::kColumns, std::string_view(columns_)});
  }

  void Take(std::string_view key, std::string_view text) {
    const auto known = std::ranges::find(keys_, key, &AttributeKey::key);
    if (known == keys_.end()) return;
    const Cell value = HoldsInteger(known->attribute) ? CellOrAbsent(ParseInteger(text)) : text;
    if (!IsAbsent(value)) values_.push_back({known->attribute, value});
  }

  std::vector<AttributeKey> keys_;
  std::vector<bool (*)(std::string_view)> column_tests_;
  std::string columns_;
  JsonMembers members_;
  std::vector<AttributeValue> values_;
};

void ReadProfileAsEvents(const Run& run, const Source& source, const EventRequest& request,
                         EventSink& sink, Diagnostics& diagnostics) {
  run.Read(source, diagnostics, [&](ReadContext& context) {
    PushEvents(source.format->read_profile(context, context.policy().threads), request, sink,
               diagnostics);
  });
  CountAsRead(run, source);
}

void ReadRangesAsEvents(const Run& run, const Source& source, const EventRequest& request,
                        EventSink& sink, Diagnostics& diagnostics) {
  nvtx::Recording recording{.wants_arguments = request.args,
                            .skips_kernel_arguments = !request.only_args.empty()};
  ReadRanges(run, source, recording, diagnostics);
  if (!recording.statistics.empty()) {
    diagnostics.push_back({Severity::kWarning, "summaries_left_out", source.input.name(),
                           "its summaries have no single events, so only its traces count here "
                           "(the export has all)"});
  }
  recording.EndUnclosedRanges(nvtx::Style::kPushPop);
  PushEvents(recording, request, sink);
}

void ReadCallsAsEvents(const Run& run, const Source& source, ArgumentStyle style, EventSink& sink,
                       Diagnostics& diagnostics) {
  ttnn::CallEventSink calls(sink);
  ReadCalls(run, source, {.arguments = style, .python_arguments = style != ArgumentStyle::kNone},
            calls, diagnostics);
  calls.Finish(source.input.name(), diagnostics);
}

}  // namespace

void ReadEvents(const Run& run, const Source& source, const EventRequest& request, EventSink& sink,
                Diagnostics& diagnostics, ArgumentStyle argument_style) {
  const InputFormat& format = *source.format;
  if (!request.attributes.empty()) {
    AttributeReader attributes(request.attributes, sink);
    ReadEvents(run, source,
               {.args = true,
                .analysis = request.analysis,
                .flows = request.flows,
                .only_args = attributes.Keys()},
               attributes, diagnostics, argument_style);
  } else if (source.replay) {
    source.replay(request, run.ThreadsPerSource(), sink, diagnostics);
  } else if (format.read_events != nullptr) {
    run.Read(source, diagnostics,
             [&](ReadContext& context) { format.read_events(context, request, sink); });
  } else if (format.read_profile != nullptr) {
    ReadProfileAsEvents(run, source, request, sink, diagnostics);
  } else if (format.read_ranges != nullptr) {
    ReadRangesAsEvents(run, source, request, sink, diagnostics);
  } else {
    ReadCallsAsEvents(run, source, request.args ? argument_style : ArgumentStyle::kNone, sink,
                      diagnostics);
  }
}

void ReadCalls(const Run& run, const Source& source, const CaptureRequest& request,
               CaptureSink& sink, Diagnostics& diagnostics) {
  run.Read(source, diagnostics,
           [&](ReadContext& context) { source.format->read_calls(context, request, sink); });
}

void ReadRanges(const Run& run, const Source& source, nvtx::Recording& recording,
                Diagnostics& diagnostics) {
  if (source.replay) {
    nvtx::ExportRebuilder rebuilder(recording);
    source.replay({.args = true}, run.ThreadsPerSource(), rebuilder, diagnostics);
  } else {
    run.Read(source, diagnostics,
             [&](ReadContext& context) { source.format->read_ranges(context, recording); });
  }
}

RowBuffer ReadSavedRows(const Run& run, Diagnostics& diagnostics) {
  const Source& source = run.sources.front();
  if (run.sources.size() > 1) {
    throw Error(
        fmt::format("{}: has {} and other files, and percentiles cannot be added up (give "
                    "one table, or the traces)",
                    run.name, source.name.in_run));
  }

  RowBuffer rows;
  run.Read(source, diagnostics, [&](ReadContext& context) {
    source.format->read_saved_rows(context, [&rows](Row row) { rows.Append(row); });
  });
  return rows;
}

void CountAsRead(const Run& run, const Source& source) {
  if (run.options.progress != nullptr)
    run.options.progress->done_bytes += source.input.size_bytes();
}

}  // namespace tracekit
