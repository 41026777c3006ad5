#include "base/json_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/utf8.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace tracekit {
namespace {

/// A lookup is quicker than four comparisons.
constexpr std::array<bool, 256> kIsPlain = [] {
  std::array<bool, 256> is_plain{};
  for (size_t c = ' '; c <= '~'; ++c) is_plain[c] = c != '"' && c != '\\';
  return is_plain;
}();

/// How many bytes at the start of `text` go into a JSON string as they are.
[[gnu::always_inline]] inline size_t PlainLength(std::string_view text) {
#ifdef __SSE2__
  if (constexpr size_t kStep = sizeof(__m128i); text.size() >= kStep) {
    for (size_t next = 0; next < text.size(); next += kStep) {
      const size_t at = std::min(next, text.size() - kStep);  // The last step overlaps.
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&text[at]));
      const auto equal = [bytes](char c) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c)); };
      // The comparison is signed, so it also finds the bytes beyond ASCII.
      const __m128i below_space = _mm_cmplt_epi8(bytes, _mm_set1_epi8(' '));
      const auto found = static_cast<unsigned>(
          _mm_movemask_epi8(below_space | equal('\x7f') | equal('"') | equal('\\')));
      if (found != 0) return at + static_cast<size_t>(std::countr_zero(found));
    }
    return text.size();
  }
#endif
  size_t length = 0;
  while (length < text.size() && kIsPlain[static_cast<unsigned char>(text[length])]) ++length;
  return length;
}

void AppendEscape(std::string& out, char32_t c) {
  constexpr std::u32string_view kSpecial = U"\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  const auto value = static_cast<uint32_t>(c);
  if (const size_t at = kSpecial.find(c); at != std::u32string_view::npos) {
    out += '\\';
    out += kLetters[at];
  } else if (value < 0x10000) {
    out += fmt::format("\\u{:04x}", value);
  } else {
    out += fmt::format("\\u{:04x}\\u{:04x}", 0xD800 + ((value - 0x10000) >> 10),
                       0xDC00 + (value & 0x3FF));
  }
}

/// `text` starts with a byte that is not plain. Few texts have one, so this is kept out of line.
[[gnu::noinline]] void AppendWithEscapes(std::string& out, std::string_view text,
                                         JsonCharset charset) {
  while (!text.empty()) {
    if (text.front() == '"') {  // Nearly every escape is this one, in an event's arguments.
      (out += '\\') += '"';
      text.remove_prefix(1);
    } else if (const char32_t c = TakeCodePoint(text).value_or(kReplacementCharacter);
               c < 0x80 || charset == JsonCharset::kAscii || IsControl(c)) {
      AppendEscape(out, c);
    } else {
      AppendUtf8(out, c);
    }
    const size_t plain = PlainLength(text);
    out += text.substr(0, plain);
    text.remove_prefix(plain);
  }
}

}  // namespace

void AppendJsonString(std::string& out, std::string_view text, JsonCharset charset) {
  const size_t plain = PlainLength(text);
  out += '"';
  out.append(text.data(), plain);
  if (plain < text.size()) AppendWithEscapes(out, text.substr(plain), charset);
  out += '"';
}

}  // namespace tracekit
