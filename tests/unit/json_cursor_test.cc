#include "io/json_cursor.h"

#include <array>

#include "io/json_value.h"
#include "io/read_context.h"
#include "support.h"

namespace tracekit::testing {
namespace {

std::string AnyJsonString(Random& random) {
  constexpr auto kPieces = std::to_array<std::string_view>(
      {"a", "a long run of plain letters", " ", "{", "]", ":", "\\\"", "\\\\", "\\n", "\\/", "é",
       "😀", "\\u00e9", "\\ud83d\\ude00", "\x7f"});
  std::string text = "\"";
  for (size_t i = random.Below(5); i > 0; --i) text += kPieces[random.Below(kPieces.size())];
  return text + '"';
}

std::string AnyJsonValue(Random& random, int depth) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"0", "7", "-0", "12345678901234567890123", "-1.50", "2e-3",
                                       "1E+9", "true", "false", "null"});
  const auto space = [&random] { return random.Text(" \n\t\r", random.Below(3)); };
  const size_t kind = random.Below(depth < 4 ? 4 : 2);
  if (kind == 0) return AnyJsonString(random);
  if (kind == 1) return std::string(kWords[random.Below(kWords.size())]);
  std::string text = kind == 2 ? "[" : "{";
  for (size_t left = random.Below(4); left > 0; --left) {
    if (kind == 3) text += space() + AnyJsonString(random) + space() + ":";
    text += space() + AnyJsonValue(random, depth + 1) + space() + (left > 1 ? "," : "");
  }
  return text + space() + (kind == 2 ? "]" : "}");
}

/// Nothing if the cursor refuses the text.
std::optional<std::string> CopiedByCursor(const std::string& text) {
  const std::string padded = text + std::string(JsonCursor::kPaddingBytes, '\0');
  TextArena arena;
  JsonCursor copier(padded.data(), arena);
  std::string copy;
  try {
    const std::string_view written = copier.CopyValue(copy);
    CHECK((JsonCursor(padded.data(), arena).TakeValue() == written));
  } catch (const BadRecord&) {
    CHECK_THROWS_AS(JsonCursor(padded.data(), arena).TakeValue(), BadRecord);
    return std::nullopt;
  }
  copier.Peek();
  return copier.position() == &padded[text.size()] ? std::optional(copy) : std::nullopt;
}

TEST_CASE("the JSON cursor accepts, refuses and copies what simdjson does") {
  Random random(1);
  int refused = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string text = AnyJsonValue(random, 0);
    if (round % 2 == 1) {
      text.replace(random.Below(text.size()), random.Below(2),
                   random.Text("\"\\,:[]{}0.-eux \x01\xff", random.Below(3)));
    }
    CAPTURE(text);
    std::string expected;
    const bool is_valid = AppendCheckedJson(expected, text);
    REQUIRE((is_valid || round % 2 == 1));
    REQUIRE((CopiedByCursor(text) == (is_valid ? std::optional(expected) : std::nullopt)));
    refused += is_valid ? 0 : 1;
  }
  CHECK(refused > 500);
}

TEST_CASE("the JSON cursor unescapes strings as simdjson does") {
  Random random(2);
  for (int round = 0; round < 500; ++round) {
    const std::string token = AnyJsonString(random);
    const std::string padded = token + std::string(JsonCursor::kPaddingBytes, '\0');
    TextArena arena;
    REQUIRE((JsonCursor(padded.data(), arena).TakeScalar() == UnescapeJsonString(token)));
  }
}

}  // namespace
}  // namespace tracekit::testing
