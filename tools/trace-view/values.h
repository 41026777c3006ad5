/// Writes a page of the route `values`.
#pragma once

#include <span>

#include "base/json_writer.h"
#include "frame.h"

namespace tracekit::view {

/// Writes the member `columns` for as many of `rows` as fit a page.
///
/// Events' arguments mostly differ only in a few counters. With `uses_templates`, a cell of JSON is
/// therefore sent as the number of a template and those counters, in about a fifth of the bytes.
void WriteValues(const Frame& frame, std::span<const size_t> columns,
                 std::span<const uint32_t> rows, bool uses_templates, JsonWriter& json);

}  // namespace tracekit::view
