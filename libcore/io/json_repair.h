/// Reads JSON that a producer got wrong, one value at a time, through a function that knows that
/// producer's faults.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/json_stream.h"
#include "io/read_context.h"

namespace tracekit {

struct RepairResult {
  enum class Status : uint8_t { kValid, kRepaired, kNeedsMore, kBroken };

  Status status;
  size_t length = 0;  ///< Of the value in the text, if it is valid or repaired.
  std::string limit;  ///< If it is broken only by being past a limit, the cause for a message.
};

/// Appends the value at the start of `text` to `out`, as valid JSON.
using JsonRepair = RepairResult (*)(std::string_view text, std::string& out);

/// Consumes the value that comes next, and returns it as valid JSON. A repair is counted in one
/// warning. Throws Damage if the file ends in the value, or it is beyond repair.
std::string ReadRepairedValue(JsonStream& stream, ReadContext& context, JsonRepair repair);

/// The same for an array's element. One that is beyond repair is an error, or with `--salvage` is
/// passed over; the result is then empty.
std::string ReadRepairedElement(JsonStream& stream, ReadContext& context, JsonRepair repair);

}  // namespace tracekit
