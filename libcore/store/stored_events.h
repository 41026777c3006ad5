#pragma once

#include "model/event.h"
#include "store/run_reader.h"

namespace tracekit::store {

/// Pushes what the reader of the run's source at `position` once pushed. The sink gets only what
/// has passed its checksum. No lock is held while the sink works, so a stalled pipe keeps no writer
/// waiting.
void ReplayEvents(RunReader& run, int64_t position, const SourceRecord& source,
                  const EventRequest& request, size_t threads, EventSink& sink);

}  // namespace tracekit::store
