#include "io/json_cursor.h"

#include "base/json_text.h"
#include "base/utf8.h"
#include "io/json_scanner.h"
#include "io/json_value.h"
#include "io/read_context.h"

namespace tracekit {

void JsonCursor::Fail(std::string_view cause) { throw BadRecord(std::string(cause)); }

void JsonCursor::CheckWord() {
  const std::string_view word = TakeWord();
  if (!IsJsonNumber(word) && word != "true" && word != "false" && word != "null")
    Fail(kInvalidJson);
}

std::string_view JsonCursor::TakeUnusualString() {
  const char* end = next_ + 1;
  bool has_escapes = false;
  while (*(end = FindSpecial(end)) != '"') {
    if (*end == '\\') {
      has_escapes = true;
      ++end;
    }
    if (static_cast<unsigned char>(*end) < ' ') Fail(kRawControlInJson);
    ++end;
  }
  const std::string_view token(next_, end + 1);
  if (!IsUtf8(token)) Fail(kInvalidJson);
  next_ = end + 1;
  return has_escapes ? Unescape(token) : token.substr(1, token.size() - 2);
}

std::string_view JsonCursor::Unescape(std::string_view token) {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  scratch_.clear();
  std::string_view rest = token.substr(1, token.size() - 2);
  for (size_t backslash = 0; (backslash = rest.find('\\')) != std::string_view::npos;) {
    const size_t letter = kLetters.find(rest[backslash + 1]);
    if (letter == std::string_view::npos) {  // Code points are rare, and are left to the library.
      const std::optional<std::string> content = UnescapeJsonString(token);
      if (!content) Fail(kBadJsonEscape);
      return unescaped_.Keep(*content);
    }
    scratch_.append(rest.substr(0, backslash)) += kMeanings[letter];
    rest.remove_prefix(backslash + 2);
  }
  return unescaped_.Keep(scratch_ += rest);
}

[[gnu::always_inline]] inline void JsonCursor::TakeItem(std::string* out, int depth) {
  const char first = Peek();
  if (first == '{' || first == '[') {
    TakeContainer(out, depth + 1);
    return;
  }
  const char* const start = next_;
  CheckScalar(first);
  if (out != nullptr) out->append(start, static_cast<size_t>(next_ - start));
}

void JsonCursor::TakeContainer(std::string* out, int depth) {
  if (depth > kMaxJsonDepth) Fail(TooDeepJson());
  const auto write = [out](char token) {
    if (out != nullptr) *out += token;
  };
  const char opener = *next_++;
  const char closer = opener == '{' ? '}' : ']';
  write(opener);
  for (bool has_more = Peek() != closer; has_more;) {
    if (opener == '{') {
      if (Peek() != '"') Fail(kInvalidJson);
      const std::string_view key = TakeString();
      if (out != nullptr) AppendJsonString(*out, key);
      Expect(':');
      write(':');
    }
    TakeItem(out, depth);
    has_more = TakeIf(',');
    if (has_more) write(',');
  }
  Expect(closer);
  write(closer);
}

std::string_view JsonCursor::CopyValue(std::string& out) {
  Peek();
  const char* const start = next_;
  TakeItem(&out, 0);
  return {start, next_};
}

}  // namespace tracekit
