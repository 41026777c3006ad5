/// Reads and checks JSON in one pass, for the decoder of a format whose speed is a headline.
///
/// This is tuned code. It takes half the time of simdjson On-Demand on a trace's small objects,
/// because it builds no index. Its plain twin is AppendCheckedJson() in json_value.h, and the tests
/// compare the two. Faults throw BadRecord.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/text.h"
#include "base/text_arena.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace tracekit {

/// The causes in messages, whichever parser has found the fault.
constexpr std::string_view kInvalidJson = "this record is not valid JSON";
constexpr std::string_view kWrongJsonType = "a value in this record has the wrong type";
constexpr std::string_view kBadJsonEscape =
    "this record is not valid JSON: a string has a bad escape";
constexpr std::string_view kRawControlInJson =
    "this record is not valid JSON: a string has a raw control character, or lacks a quote";

class JsonCursor {
 public:
  /// The text must be followed by this many bytes that can be read. The first of them must be 0.
  static constexpr size_t kPaddingBytes = 16;

  /// The texts that it returns point into the JSON, or into `unescaped` if they have escapes.
  JsonCursor(const char* text, TextArena& unescaped) : next_(text), unescaped_(unescaped) {}

  /// The first character of the next token, or 0 at the end.
  [[gnu::always_inline]] char Peek() {
    const char* next = next_;
    while (*next <= ' ' && IsSpace(*next)) ++next;
    next_ = next;
    return *next;
  }

  [[gnu::always_inline]] void Expect(char token) {
    if (Peek() != token) Fail(kInvalidJson);
    ++next_;
  }

  const char* position() const { return next_; }

  /// Reads an object. `visit` gets each key, and must take that key's value.
  template <typename Visit>
  [[gnu::always_inline]] void ForEachMember(const Visit& visit) {
    if (Peek() != '{') Fail(kWrongJsonType);
    ++next_;
    if (TakeIf('}')) return;
    do {
      if (Peek() != '"') Fail(kInvalidJson);
      const std::string_view key = TakeString();
      Expect(':');
      visit(key);
    } while (TakeIf(','));
    Expect('}');
  }

  /// A string's content, or any other scalar as it is written, since producers write the same
  /// number as a string in some versions. A bare word passes too. The result is empty for null, and
  /// is the opening bracket for a container.
  [[gnu::always_inline]] std::string_view TakeScalar() {
    const char first = Peek();
    if (first == '"') return TakeString();
    if (first == '{' || first == '[') return TakeValue().substr(0, 1);
    const std::string_view word = TakeWord();
    return word == "null" ? std::string_view() : word;
  }

  /// Checks the next value, and returns it as it is written.
  [[gnu::always_inline]] std::string_view TakeValue() {
    const char first = Peek();
    const char* const start = next_;
    if (first == '{' || first == '[') {
      TakeContainer(nullptr, 1);
    } else {
      CheckScalar(first);
    }
    return {start, next_};
  }

  /// The same, and appends the value to `out` without its white space.
  std::string_view CopyValue(std::string& out);

 private:
  static constexpr std::array<bool, 256> kIsInWord = [] {
    std::array<bool, 256> is_in_word{};
    for (char c = '!'; c <= '~'; ++c)
      is_in_word[static_cast<unsigned char>(c)] =
          std::string_view(R"(,:[]{}"\)").find(c) == std::string::npos;
    return is_in_word;
  }();

  [[noreturn]] static void Fail(std::string_view cause);

  /// The first quote, backslash, control character or byte beyond ASCII.
  [[gnu::always_inline]] static const char* FindSpecial(const char* text) {
#ifdef __SSE2__
    for (;; text += sizeof(__m128i)) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text));
      // The comparison is signed, so it also finds the bytes beyond ASCII.
      const auto found = static_cast<unsigned>(_mm_movemask_epi8(
          _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')) | _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')) |
          _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'))));
      if (found != 0) return text + std::countr_zero(found);
    }
#else
    while (static_cast<signed char>(*text) >= ' ' && *text != '"' && *text != '\\') ++text;
    return text;
#endif
  }

  [[gnu::always_inline]] static const char* SkipDigits(const char* text) {
#ifdef __SSE2__
    for (;; text += sizeof(__m128i)) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text));
      const auto found = static_cast<unsigned>(_mm_movemask_epi8(
          _mm_cmplt_epi8(bytes, _mm_set1_epi8('0')) | _mm_cmpgt_epi8(bytes, _mm_set1_epi8('9'))));
      if (found != 0) return text + std::countr_zero(found);
    }
#else
    while (IsDigit(*text)) ++text;
    return text;
#endif
  }

  static bool IsInWord(char c) { return kIsInWord[static_cast<unsigned char>(c)]; }

  [[gnu::always_inline]] bool TakeIf(char token) {
    if (Peek() != token) return false;
    ++next_;
    return true;
  }

  /// The cursor is at the opening quote.
  [[gnu::always_inline]] std::string_view TakeString() {
    const char* const start = next_ + 1;
    const char* const end = FindSpecial(start);
    if (*end != '"') return TakeUnusualString();
    next_ = end + 1;
    return {start, end};
  }

  [[gnu::always_inline]] std::string_view TakeWord() {
    const char* const start = next_;
    const char* end = SkipDigits(start);
    while (IsInWord(*end)) ++end;
    if (end == start) Fail(kInvalidJson);
    next_ = end;
    return {start, end};
  }

  [[gnu::always_inline]] void CheckScalar(char first) {
    if (first == '"') {
      TakeString();
      return;
    }
    const char* const end = SkipDigits(next_);
    const bool is_whole_number =
        end != next_ && !IsInWord(*end) && (first != '0' || end == next_ + 1);
    if (is_whole_number) {
      next_ = end;
    } else {
      CheckWord();
    }
  }

  void CheckWord();
  std::string_view TakeUnusualString();
  std::string_view Unescape(std::string_view token);
  void TakeItem(std::string* out, int depth);
  void TakeContainer(std::string* out, int depth);

  const char* next_;
  TextArena& unescaped_;
  std::string scratch_;
};

}  // namespace tracekit
