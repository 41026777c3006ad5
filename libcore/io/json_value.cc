#include "io/json_value.h"

#include <algorithm>

#include "base/text.h"
#include "io/json_elements.h"
#include "io/json_scanner.h"

namespace tracekit {
namespace {

namespace ondemand = simdjson::ondemand;
using Kind = JsonValue::Kind;

template <typename... Chars>
bool TakeOneOf(std::string_view& text, Chars... choices) {
  if (text.empty() || ((text.front() != choices) && ...)) return false;
  text.remove_prefix(1);
  return true;
}

/// Calls `read` with the one value in `text`. False if the text is not valid.
template <typename Read>
bool WithParsed(std::string_view text, const Read& read) {
  // In an array, a scalar is a value like any other, and text after it is noticed.
  thread_local ondemand::parser parser;
  std::string array = "[";
  array.append(text) += ']';
  const size_t length = array.size();
  array.resize(length + simdjson::SIMDJSON_PADDING);
  std::vector<uint32_t> ends;
  const JsonScanner::Result nesting = JsonScanner().Scan(std::string_view(array).substr(1), ends);
  if (nesting.stop != JsonScanner::Stop::kClosed || nesting.offset != text.size()) return false;
  try {
    ondemand::document document = parser.iterate(array.data(), length, array.size());
    int count = 0;
    for (ondemand::value value : document.get_array()) {
      read(value);
      ++count;
    }
    return count == 1;
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
    return false;
  } catch (const BadRecord&) {
    return false;
  }
}

JsonValue ReadScalar(std::string_view token) {
  if (token == "null") return {};
  if (token == "true" || token == "false") return {.kind = Kind::kBool, .text = std::string(token)};
  if (!IsJsonNumber(token)) throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  return {.kind = Kind::kNumber, .text = std::string(token)};
}

/// Throws unless `value`, whose text is `token`, is a valid string, number, boolean or null.
void CheckScalar(ondemand::value& value, std::string_view token) {
  if (token.starts_with('"')) {
    StringOf(value);
  } else if (!IsJsonNumber(token)) {
    ReadScalar(token);
  }
}

/// Checks the value, and writes it.
void CopyValue(ondemand::value& value, JsonWriter& json) {
  const std::string_view token = TokenOf(value);
  if (token.starts_with('[')) {
    json.Array([&] {
      for (ondemand::value element : value.get_array()) CopyValue(element, json);
    });
  } else if (token.starts_with('{')) {
    json.Object([&] {
      for (ondemand::field field : value.get_object()) {
        json.Key(KeyOf(field));
        CopyValue(field.value(), json);
      }
    });
  } else {
    CheckScalar(value, token);
    json.Raw(token);
  }
}

class TreeReader {
 public:
  explicit TreeReader(size_t most_values) : room_(most_values) {}

  JsonValue Read(ondemand::object object) {
    JsonValue result{.kind = Kind::kObject};
    for (ondemand::field field : object) {
      const std::string_view key = KeyOf(field);
      result.items.push_back(Read(field.value()));
      result.items.back().key = key;
    }
    return result;
  }

  JsonValue Read(ondemand::value value) {
    if (room_-- == 0) throw BadRecord(TooManyJsonValues());
    const std::string_view token = TokenOf(value);
    if (token.starts_with('{')) return Read(value.get_object().value());
    if (token.starts_with('"'))
      return {.kind = Kind::kString, .text = std::string(value.get_string().value())};
    if (!token.starts_with('[')) return ReadScalar(token);
    JsonValue result{.kind = Kind::kArray};
    for (auto element : value.get_array()) result.items.push_back(Read(element.value()));
    return result;
  }

 private:
  size_t room_;
};

}  // namespace

std::string TooManyJsonValues() {
  return "this record has more than the limit of " + std::to_string(kMaxJsonValues) + " values";
}

const JsonValue* JsonValue::Find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &JsonValue::key);
  return kind == Kind::kObject && found != items.end() ? &*found : nullptr;
}

bool IsJsonNumber(std::string_view text) {
  TakeOneOf(text, '-');
  if (!TakeOneOf(text, '0') && TakeDigits(text).empty()) return false;
  if (TakeOneOf(text, '.') && TakeDigits(text).empty()) return false;
  if (TakeOneOf(text, 'e', 'E')) {
    TakeOneOf(text, '+', '-');
    if (TakeDigits(text).empty()) return false;
  }
  return text.empty();
}

std::optional<std::string> UnescapeJsonString(std::string_view token) {
  std::string content;
  if (!WithParsed(token, [&content](ondemand::value& value) { content = StringOf(value); }))
    return std::nullopt;
  return content;
}

std::optional<JsonValue> ParseJsonObject(std::string_view text, size_t most_values) {
  JsonValue object;
  const auto read = [&](ondemand::value& value) {
    object = TreeReader(most_values).Read(value.get_object().value());
  };
  if (!WithParsed(text, read)) return std::nullopt;
  return object;
}

std::vector<std::string> ParseJsonStrings(std::string_view text) {
  std::vector<std::string> texts;
  if (const auto wrapped = ParseJsonObject(std::string(R"({"list":)").append(text) + "}")) {
    for (const JsonValue& item : wrapped->items.front().items) texts.push_back(item.text);
  }
  return texts;
}

bool AppendCheckedJson(std::string& out, std::string_view text) {
  JsonWriter json(out);
  return WithParsed(text, [&json](ondemand::value& value) { CopyValue(value, json); });
}

void WriteJsonValue(JsonWriter& json, const JsonValue& value) {
  if (value.kind == Kind::kNull) {
    json.Null();
  } else if (value.kind == Kind::kString) {
    json.String(value.text);
  } else if (value.kind == Kind::kArray) {
    json.ArrayOf(value.items, [&json](const JsonValue& item) { WriteJsonValue(json, item); });
  } else if (value.kind == Kind::kObject) {
    json.Object([&] {
      for (const JsonValue& item : value.items) WriteJsonValue(json.Key(item.key), item);
    });
  } else {
    json.Raw(value.text);
  }
}

void AppendCompactJson(std::string& out, const JsonValue& value) {
  JsonWriter json(out);
  WriteJsonValue(json, value);
}

JsonValue ReadJsonValue(ondemand::object object) { return TreeReader(kMaxJsonValues).Read(object); }
JsonValue ReadJsonValue(ondemand::value value) { return TreeReader(kMaxJsonValues).Read(value); }

}  // namespace tracekit
