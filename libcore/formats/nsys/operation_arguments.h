/// The arguments of kernels, copies, memsets and graphs. Where PyTorch's profiler has a key for the
/// same thing, it is that key, so that both kinds of trace give the same attributes.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/cell.h"
#include "model/nvtx.h"

namespace tracekit::nsys {

/// The columns that ArgumentsOf() needs. A table may lack any of them.
std::span<const std::string_view> ArgumentColumnsOf(nvtx::Operation::Kind kind);

/// A JSON object, from a row of those columns. It is empty if the row
/// says nothing but where the operation ran, which its event says already.
std::string ArgumentsOf(nvtx::Operation::Kind kind, Row row);

}  // namespace tracekit::nsys
