#include "mutators.h"

#include <array>
#include <vector>

#include "base/text.h"
#include "io/protobuf.h"

namespace tracekit::fuzz {
namespace {

constexpr auto kExtremeTexts = std::to_array<std::string_view>(
    {"0", "1", "-1", "65536", "2147483648", "4294967296", "281474976710655", "4611686018427387",
     "-4611686018427387", "4611686018427387903", "-4611686018427387903", "9223372036854775807",
     "-9223372036854775808", "18446744073709551615", "1e308", "1e-320", "0.0005", "null", "\"\""});

constexpr auto kExtremeIntegers =
    std::to_array<int64_t>({0, 1, 2, 3, -1, 255, INT32_MAX, int64_t{1} << 32, int64_t{1} << 47,
                            (int64_t{1} << 57) - 1, int64_t{1} << 62, INT64_MAX, INT64_MIN});

template <typename Items>
auto AnyOf(const Items& items, std::minstd_rand& random) {
  return items[random() % items.size()];
}

std::string Replaced(std::string_view whole, std::string_view part, std::string_view replacement) {
  return std::string(whole).replace(static_cast<size_t>(part.begin() - whole.begin()), part.size(),
                                    replacement);
}

std::string DroppedOrRepeated(std::string_view whole, std::string_view part,
                              std::minstd_rand& random) {
  return Replaced(whole, part, random() % 2 == 0 ? "" : std::string(part).append(part));
}

struct Pieces {
  std::vector<std::string_view> numbers;
  std::vector<std::string_view> words;
  std::vector<std::string_view> records;  ///< With what parts them from the next.
};

Pieces PiecesOf(std::string_view text) {
  Pieces pieces;
  std::vector<size_t> open_braces;
  size_t line = 0;
  size_t word = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (IsWordChar(c) || c == '.' || c == '-') continue;
    if (i > word)
      (IsDigit(text[i - 1]) ? pieces.numbers : pieces.words).push_back(text.substr(word, i - word));
    word = i + 1;
    if (c == '{') open_braces.push_back(i);
    if (c == '}' && !open_braces.empty()) {
      if (text.substr(i).starts_with("},"))
        pieces.records.push_back(text.substr(open_braces.back(), i + 2 - open_braces.back()));
      open_braces.pop_back();
    }
    if (c == '\n') pieces.records.push_back(text.substr(line, i + 1 - line));
    if (c == '\n') line = i + 1;
  }
  return pieces;
}

std::string Varint(int64_t number) {
  std::string bytes;
  AppendVarint(bytes, static_cast<uint64_t>(number));
  return bytes;
}

/// Each with its key. None if the bytes are no message.
std::vector<std::string_view> FieldsOf(std::string_view message) {
  std::vector<std::string_view> fields;
  try {
    ProtoFields cursor(message);
    for (std::string_view rest = message; cursor.Next(); rest = cursor.rest())
      fields.push_back(rest.substr(0, rest.size() - cursor.rest().size()));
  } catch (const BadProtobuf&) {
    fields.clear();
  }
  return fields;
}

}  // namespace

std::string MutateText(std::string_view text, std::minstd_rand& random) {
  const Pieces pieces = PiecesOf(text);
  const auto choice = random() % 4;
  if (choice == 0 && !pieces.records.empty())
    return DroppedOrRepeated(text, AnyOf(pieces.records, random), random);
  const std::vector<std::string_view>& kind = choice == 1 ? pieces.words : pieces.numbers;
  if (kind.empty()) return std::string(text);
  const std::string_view place = AnyOf(kind, random);
  return Replaced(
      text, place,
      choice == 1 || random() % 4 == 0 ? AnyOf(kind, random) : AnyOf(kExtremeTexts, random));
}

std::string MutateMessage(std::string_view message, std::minstd_rand& random) {
  const std::vector<std::string_view> fields = FieldsOf(message);
  if (fields.empty()) {  // Text, or packed numbers.
    const bool is_text = message.size() > 1 && IsWordChar(message.front());
    if (is_text) return std::string(Trim(MutateText(std::string(message) + ' ', random)));
    return Varint(AnyOf(kExtremeIntegers, random))
        .append(message.substr(std::min<size_t>(message.size(), random() % 2)));
  }
  // Half of the time, a field's chance goes by its size.
  std::string_view field = AnyOf(fields, random);
  if (random() % 2 == 0) {
    const char* const byte = &message[random() % message.size()];
    field = *std::ranges::find_if(fields,
                                  [byte](std::string_view each) { return byte <= &each.back(); });
  }
  if (random() % 12 == 0) return DroppedOrRepeated(message, field, random);

  ProtoFields cursor(field);
  cursor.Next();
  std::string changed;
  if (cursor.has_bytes()) {
    AppendBytesField(changed, cursor.number(), MutateMessage(cursor.Bytes(), random));
  } else {
    AppendVarint(changed, cursor.number() << 3);
    changed += Varint(random() % 3 == 0 ? static_cast<int64_t>(random() % 32)
                                        : AnyOf(kExtremeIntegers, random));
  }
  return Replaced(message, field, changed);
}

}  // namespace tracekit::fuzz
