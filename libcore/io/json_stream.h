/// Walks the outer levels of a JSON document of any size, in constant memory. Long arrays are
/// handed out in chunks of whole elements, for json_elements.h to parse. Faults throw Damage.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/input_stream.h"

namespace tracekit {

/// Consecutive elements of an array, with the commas between them, in the stream's own window.
/// Valid until the stream is used again.
struct JsonChunk {
  std::span<char> text;
  std::span<const uint32_t> ends;  ///< The offset in `text` after each element.
  uint64_t offset;                 ///< Of `text` in the stream.
};

/// The white space and punctuation that the stream has passed on its way to a chunk.
struct JsonGap {
  uint64_t offset = 0;
  std::string text;  ///< Only its start, if it is longer than any string with a name in it.
};

class JsonStream {
 public:
  explicit JsonStream(InputStream input) : input_(std::move(input)) {}

  /// The first character of the next token, or nothing at the end.
  std::optional<char> Peek();

  /// Passes the `{` or `[` that must come next.
  void Enter(char opener);

  /// The next key of the object that was entered, or nothing once that has been left. The key's
  /// value must be read or skipped next.
  std::optional<std::string> NextKey();

  /// Whether the array that was entered has a further element, which must then be read or skipped.
  bool NextElement() { return NextItem(']'); }

  /// The next elements of the array that was entered, or nothing once that has been left.
  /// The elements must be objects or arrays.
  /// It is damage if the first is longer than `max_bytes`.
  std::optional<JsonChunk> NextChunk(size_t max_bytes = SIZE_MAX);

  /// The next objects of JSON Lines, which have no commas between them, or nothing at the end.
  std::optional<JsonChunk> NextTopLevelObjects();

  void SkipValue();

  /// Checks that only white space is left. This also verifies a compressed file's checksum.
  void ExpectEnd();

  /// Says that the caller has itself consumed an item of the array or object that was entered.
  void NoteItem() { is_first_item_ = false; }

  /// Whether the last NextKey() or NextChunk() passed the closing bracket.
  bool has_left_container() const { return has_left_container_; }

  /// Of the last NextChunk(), also if that found no chunk or has thrown.
  const JsonGap& gap() const { return gap_; }

  [[noreturn]] void ThrowCut() const;

  InputStream& input() { return input_; }

 private:
  void Pass(size_t count);
  char PeekOrThrow();
  void Expect(char token);
  bool NextItem(char closer);
  size_t StringLength();
  void SkipContainer();
  JsonChunk CutChunk(size_t max_bytes);
  [[noreturn]] void ThrowTooDeep(size_t window_offset) const;
  [[noreturn]] void ThrowUnexpected(std::string_view expected) const;

  InputStream input_;
  bool is_first_item_ = false;
  bool has_left_container_ = false;
  std::vector<uint32_t> ends_;
  JsonGap gap_;
};

}  // namespace tracekit
