// The containers of the events: a bare array, or an object with a header.

#include <array>

#include "formats/chrome/chrome.h"
#include "formats/chrome/decoder.h"
#include "formats/chrome/header.h"
#include "formats/chrome/phases.h"
#include "formats/chrome/repair.h"
#include "io/table_text.h"

namespace tracekit::chrome {
namespace {

void ReadEvents(JsonStream& stream, ReadContext& context, const EventRequest& request,
                PhaseReader& phases, bool may_end_open) {
  ReadRepairedJsonArray(stream, context, {.repair = RepairValue, .may_end_open = may_end_open},
                        EventDecoders(request, phases));
}

void ReadObject(JsonStream& stream, ReadContext& context, const EventRequest& request,
                PhaseReader& phases, HeaderReader& header) {
  bool has_events = false;
  stream.Enter('{');
  while (const std::optional<std::string> key = stream.NextKey()) {
    if (key == kArrayKey) {
      has_events = true;
      ReadEvents(stream, context, request, phases, false);
    } else {
      header.Read(*key, stream);
    }
  }
  if (!has_events)
    throw Error(context.input().name() + ": a Chrome trace needs the key 'traceEvents'");
}

}  // namespace

bool IsOurExport(const Probe& probe) { return probe.head.starts_with(kChromeExportStart); }

bool IsTrace(const Probe& probe) {
  if (probe.container == Probe::Container::kJsonObject) {
    // Damage, or a bare quote in a log line, can hide the events behind Kineto's first keys.
    const bool is_kineto = probe.names.Has("schemaVersion") || probe.names.Has("deviceProperties");
    return probe.array_key == kArrayKey ||
           (is_kineto && (probe.damage || probe.head.find("\"traceEvents\"") != std::string::npos));
  }
  constexpr auto kEventKeys =
      std::to_array<std::string_view>({"cat", "name", "pid", "tid", "ts", "dur"});
  const NameSet& keys = probe.element_keys;
  if (probe.container != Probe::Container::kJsonArray) return false;
  const bool has_phase_later = probe.head.find("\"ph\":") != std::string::npos;
  if (!probe.damage) return keys.Has("ph") || (keys.empty() && has_phase_later);
  return keys.Has("ph") ||
         (keys.IsWithin(kEventKeys) && (keys.names().size() > 1 || has_phase_later));
}

void ReadTrace(ReadContext& context, const EventRequest& request, EventSink& sink) {
  JsonStream stream(context.input().Read());
  PhaseReader phases(context, request, sink);
  HeaderReader header(context, sink);
  context.ReadOrSalvage([&] {
    if (stream.Peek() == '[') {
      ReadEvents(stream, context, request, phases, true);
    } else {
      ReadObject(stream, context, request, phases, header);
    }
    stream.ExpectEnd();
  });
  phases.Finish();
  header.Finish();
}

}  // namespace tracekit::chrome
