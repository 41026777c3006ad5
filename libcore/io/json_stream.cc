#include "io/json_stream.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/utf8.h"
#include "io/json_scanner.h"
#include "io/json_value.h"

namespace tracekit {

void JsonStream::Pass(size_t count) {
  constexpr size_t kLongestGap = size_t{1} << 20;
  const bool goes_on = gap_.offset + gap_.text.size() == input_.offset();
  if (goes_on && gap_.text.size() < kLongestGap) gap_.text += input_.window().substr(0, count);
  input_.Consume(count);
}

std::optional<char> JsonStream::Peek() {
  do {
    const std::string_view window = input_.window();
    size_t spaces = 0;
    while (spaces < window.size() && IsSpace(window[spaces])) ++spaces;
    Pass(spaces);
    if (spaces < window.size()) return window[spaces];
  } while (input_.ReadMore());
  return std::nullopt;
}

char JsonStream::PeekOrThrow() {
  const std::optional<char> next = Peek();
  if (!next) ThrowCut();
  return *next;
}

void JsonStream::Expect(char token) {
  if (PeekOrThrow() != token) ThrowUnexpected(fmt::format("'{}'", token));
  Pass(1);
}

void JsonStream::Enter(char opener) {
  Expect(opener);
  is_first_item_ = true;
}

bool JsonStream::NextItem(char closer) {
  const bool is_first = std::exchange(is_first_item_, false);
  has_left_container_ = false;
  if (PeekOrThrow() == closer) {
    has_left_container_ = true;
    Pass(1);
    return false;
  }
  if (!is_first) Expect(',');
  return true;
}

std::optional<std::string> JsonStream::NextKey() {
  if (!NextItem('}')) return std::nullopt;
  if (PeekOrThrow() == '}') {  // A comma before the brace loses nothing.
    input_.Consume(1);
    return std::nullopt;
  }
  if (PeekOrThrow() != '"') ThrowUnexpected("a key in double quotes");
  const size_t length = StringLength();
  const std::string_view token = input_.window().substr(0, length);
  std::string key(token.substr(1, length - 2));
  if (key.find('\\') != std::string::npos) key = UnescapeJsonString(token).value_or(key);
  input_.Consume(length);
  Expect(':');
  return key;
}

std::optional<JsonChunk> JsonStream::NextChunk(size_t max_bytes) {
  gap_ = {.offset = input_.offset()};
  if (!NextItem(']')) return std::nullopt;
  return CutChunk(max_bytes);
}

std::optional<JsonChunk> JsonStream::NextTopLevelObjects() {
  if (!Peek()) return std::nullopt;
  return CutChunk(SIZE_MAX);
}

JsonChunk JsonStream::CutChunk(size_t max_bytes) {
  if (const char next = PeekOrThrow(); next != '{' && next != '[') ThrowUnexpected("an object");
  ends_.clear();
  // A decoded element may take far more memory than its text, so their number has a limit too.
  constexpr size_t kMostElements = 2048;
  constexpr size_t kStepBytes = size_t{32} << 10;
  JsonScanner scanner;
  for (size_t scanned = 0; ends_.size() < kMostElements;) {
    const bool is_all_scanned = scanned == input_.window().size();
    if (!ends_.empty() && (is_all_scanned || scanned >= InputStream::kChunkBytes)) break;
    if (is_all_scanned) {
      if (scanned > max_bytes) ThrowUnexpected("a shorter record");
      if (!input_.ReadMore()) ThrowCut();
    }
    const size_t known = ends_.size();
    const JsonScanner::Result result =
        scanner.Scan(input_.window().substr(scanned, kStepBytes), ends_);
    for (uint32_t& end : std::span(ends_).subspan(known)) end += static_cast<uint32_t>(scanned);
    scanned += result.offset;
    if (result.stop == JsonScanner::Stop::kEndOfText) continue;
    if (ends_.empty()) ThrowTooDeep(scanned);
    break;
  }
  ends_.resize(std::min(ends_.size(), kMostElements));
  const JsonChunk chunk{
      .text = {input_.mutable_window(), ends_.back()}, .ends = ends_, .offset = input_.offset()};
  input_.Consume(chunk.text.size());
  return chunk;
}

size_t JsonStream::StringLength() {
  for (size_t at = 1;; ++at) {
    while (at >= input_.window().size()) {
      if (!input_.ReadMore()) ThrowCut();
    }
    const char c = input_.window()[at];
    if (c == '"') return at + 1;
    if (c == '\\') ++at;
  }
}

void JsonStream::SkipContainer() {
  input_.Consume(1);
  JsonScanner scanner;
  do {
    ends_.clear();
    const JsonScanner::Result result = scanner.Scan(input_.window(), ends_);
    if (result.stop == JsonScanner::Stop::kTooDeep) ThrowTooDeep(result.offset);
    input_.Consume(result.offset);
    if (result.stop == JsonScanner::Stop::kClosed) {
      input_.Consume(1);
      return;
    }
  } while (input_.ReadMore());
  ThrowCut();
}

void JsonStream::SkipValue() {
  const auto is_scalar_char = [](char c) {
    return IsWordChar(c) || c == '-' || c == '+' || c == '.';
  };
  const char first = PeekOrThrow();
  if (first == '{' || first == '[') {
    SkipContainer();
  } else if (first == '"') {
    input_.Consume(StringLength());
  } else if (is_scalar_char(first)) {
    while (!input_.Peek(1).empty() && is_scalar_char(input_.window().front())) input_.Consume(1);
  } else {
    ThrowUnexpected("a value");
  }
}

void JsonStream::ExpectEnd() {
  if (Peek()) ThrowUnexpected("the end of the file (each trace needs a file of its own)");
}

void JsonStream::ThrowCut() const {
  throw input_.DamageAt(input_.offset() + input_.window().size(),
                        "the file is cut short: it ends in the middle of its JSON");
}

void JsonStream::ThrowTooDeep(size_t window_offset) const {
  throw input_.DamageAt(input_.offset() + window_offset, TooDeepJson());
}

void JsonStream::ThrowUnexpected(std::string_view expected) const {
  constexpr size_t kExcerptBytes = 16;
  const std::string_view excerpt = FirstCharacters(input_.window(), kExcerptBytes);
  throw input_.DamageAt(input_.offset(),
                        fmt::format("expected {}, found '{}'", expected, Printable(Trim(excerpt))));
}

}  // namespace tracekit
