#include "fields.h"

#include <fmt/format.h>

#include "base/text.h"

namespace tracekit::view {

using Kind = JsonValue::Kind;

const JsonValue* Fields::Find(std::string_view key) const {
  const JsonValue* const found = object_->Find(key);
  return found != nullptr && found->kind != Kind::kNull ? found : nullptr;
}

const JsonValue& Fields::Require(std::string_view key, Kind kind, std::string_view noun) const {
  const JsonValue* const found = Find(key);
  if (found == nullptr || found->kind != kind)
    throw Error(fmt::format("the request's '{}' must be {}", key, noun));
  return *found;
}

std::string Fields::Text(std::string_view key) const {
  return Require(key, Kind::kString, "a string").text;
}

std::optional<std::string> Fields::TextIfAny(std::string_view key) const {
  return Has(key) ? std::optional(Text(key)) : std::nullopt;
}

std::vector<std::string> Fields::Texts(std::string_view key) const {
  std::vector<std::string> texts;
  for (const JsonValue& item : Array(key)) texts.push_back(item.text);
  return texts;
}

bool Fields::Flag(std::string_view key) const {
  return Has(key) && Require(key, Kind::kBool, "true or false").text == "true";
}

std::optional<int64_t> Fields::CountIfAny(std::string_view key) const {
  if (!Has(key)) return std::nullopt;
  const int64_t count = ParseInteger(Require(key, Kind::kNumber, "a number").text).value_or(-1);
  if (count < 0) throw Error(fmt::format("the request's '{}' must be a whole number from 0", key));
  return count;
}

size_t Fields::Count(std::string_view key, size_t if_missing) const {
  const std::optional<int64_t> count = CountIfAny(key);
  return count ? static_cast<size_t>(*count) : if_missing;
}

Fields Fields::Object(std::string_view key) const {
  return Fields(Require(key, Kind::kObject, "an object"));
}

std::span<const JsonValue> Fields::Array(std::string_view key) const {
  return Require(key, Kind::kArray, "an array").items;
}

JsonValue ParseRequest(std::string_view text) {
  // A filter may list every distinct text of a column.
  std::optional<JsonValue> object = ParseJsonObject(text.empty() ? "{}" : text, SIZE_MAX);
  if (!object) throw Error("the request's body is not a JSON object");
  return std::move(*object);
}

}  // namespace tracekit::view
