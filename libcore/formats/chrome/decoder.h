/// Decodes the elements of `traceEvents` into records, a chunk at a time and on any thread.
#pragma once

#include "formats/chrome/phases.h"
#include "io/json_chunks.h"

namespace tracekit::chrome {

/// The decoders pass their records to `phases`, which must outlive them.
NewChunkDecoder EventDecoders(const EventRequest& request, PhaseReader& phases);

}  // namespace tracekit::chrome
