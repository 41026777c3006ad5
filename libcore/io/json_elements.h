/// Parses the objects of a long JSON array, or of JSON Lines, with simdjson On-Demand.
///
/// simdjson takes seconds to compile, so only the .cc files of decoders may include this header.
/// On-Demand checks what is read, and only the nesting of what is skipped.
#pragma once

#include <simdjson.h>

#include <functional>
#include <string_view>

#include "base/find_byte.h"
#include "base/text.h"
#include "io/json_chunks.h"
#include "io/json_value.h"
#include "io/read_context.h"

namespace tracekit {

/// Views into the object are valid until the decoder returns. A decoder reads the whole object
/// before it passes anything on, so that a bad object has no effect.
using JsonDecoder = std::function<void(simdjson::ondemand::object)>;

/// These do what the functions of json_chunks.h do, and give each object to `decode`.
void ForEachJsonElement(JsonStream& stream, ReadContext& context, const JsonDecoder& decode);
void ForEachRepairedElement(JsonStream& stream, ReadContext& context, RepairPolicy policy,
                            const JsonDecoder& decode);
void ForEachJsonLine(JsonStream& stream, ReadContext& context, const JsonDecoder& decode);

JsonValue ReadJsonValue(simdjson::ondemand::value value);
JsonValue ReadJsonValue(simdjson::ondemand::object object);

/// A field's key, copied only if it is long or has escapes.
[[gnu::always_inline]] inline std::string_view KeyOf(simdjson::ondemand::field& field) {
  // The parser's padding follows the text, so this much can always be read.
  const std::string_view start(field.key().raw(), simdjson::SIMDJSON_PADDING);
  const size_t end = FindFirstOf(start, '"', '\\');
  return end < start.size() && start[end] == '"' ? start.substr(0, end)
                                                 : field.unescaped_key().value();
}

/// A scalar as it is written, quotes included, or a container's opening bracket.
[[gnu::always_inline]] inline std::string_view TokenOf(simdjson::ondemand::value& value) {
  return Trim(value.raw_json_token());
}

/// A string's content, copied only if it has escapes.
[[gnu::always_inline]] inline std::string_view StringOf(simdjson::ondemand::value& value) {
  const std::string_view token = TokenOf(value);
  if (!token.starts_with('"') || FindFirstOf(token, '\\') < token.size()) {
    return value.get_string().value();
  }
  return token.substr(1, token.size() - 2);
}

/// A scalar's text, since producers write the same number as a string in some versions. Empty for
/// null.
[[gnu::always_inline]] inline std::string_view ScalarOf(simdjson::ondemand::value& value) {
  const std::string_view token = TokenOf(value);
  if (token.starts_with('"')) return StringOf(value);
  return token == "null" ? std::string_view() : token;
}

}  // namespace tracekit
