#include "io/json_repair.h"

#include <optional>
#include <utility>
#include <variant>

namespace tracekit {
namespace {

using Status = RepairResult::Status;

constexpr std::string_view kBeyondRepair = "this record is not valid JSON, and is beyond repair";

/// The value, or with nothing consumed why it is beyond repair.
std::variant<std::string, Damage> TryRepair(JsonStream& stream, ReadContext& context,
                                            JsonRepair repair) {
  // A broken name's end must be in view before the repair settles for another reading.
  constexpr size_t kLookAheadBytes = size_t{64} << 10;
  InputStream& input = stream.input();
  stream.Peek();
  input.Peek(kLookAheadBytes);
  std::string json;
  RepairResult result = repair(input.window(), json);
  for (; result.status == Status::kNeedsMore; result = repair(input.window(), json)) {
    if (!input.ReadMore()) stream.ThrowCut();
  }
  if (result.status == Status::kBroken)
    return input.DamageAt(input.offset(), result.limit.empty() ? kBeyondRepair : result.limit);
  if (result.status == Status::kRepaired) {
    context.WarnAt("repaired_json", input.Place(input.offset()),
                   "repaired a record that is not valid JSON");
  }
  input.Consume(result.length);
  return json;
}

/// Moves to the next `{` that follows a `}` and a comma, which is most likely the next element.
void SkipToNextElement(JsonStream& stream) {
  char before_last = '\0';
  char last = '\0';
  for (std::optional<char> next = stream.Peek(); next; next = stream.Peek()) {
    if (before_last == '}' && last == ',' && next == '{') return;
    before_last = std::exchange(last, *next);
    stream.input().Consume(1);
  }
  stream.ThrowCut();
}

}  // namespace

std::string ReadRepairedValue(JsonStream& stream, ReadContext& context, JsonRepair repair) {
  std::variant<std::string, Damage> json = TryRepair(stream, context, repair);
  if (const Damage* const damage = std::get_if<Damage>(&json)) throw *damage;
  return std::get<std::string>(std::move(json));
}

std::string ReadRepairedElement(JsonStream& stream, ReadContext& context, JsonRepair repair) {
  const InputStream& input = stream.input();
  std::variant<std::string, Damage> json = stream.Peek() == '{'
                                               ? TryRepair(stream, context, repair)
                                               : input.DamageAt(input.offset(), kBeyondRepair);
  if (std::string* const element = std::get_if<std::string>(&json)) return std::move(*element);
  context.LoseRecord(std::get<Damage>(json));
  SkipToNextElement(stream);
  return {};
}

}  // namespace tracekit
