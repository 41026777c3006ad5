/// Follows the nesting of JSON text without parsing it, to find where an array's elements end.
/// It checks nothing else: what it cuts out goes to a real parser.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/json_masks.h"

namespace tracekit {

/// Real traces nest fewer than ten levels deep.
constexpr int kMaxJsonDepth = 256;

/// The cause, for a message.
inline std::string TooDeepJson() {
  return "the JSON is nested deeper than the limit of " + std::to_string(kMaxJsonDepth) + " levels";
}

/// Starts just inside an array or object, and may be given the text in any number of pieces.
class JsonScanner {
 public:
  enum class Stop : uint8_t {
    kEndOfText,
    kClosed,   ///< At the bracket that closes the container.
    kTooDeep,  ///< At the bracket that passes kMaxJsonDepth.
  };

  struct Result {
    Stop stop;
    size_t offset;
  };

  /// Appends to `ends` the offset after each array or object directly inside the container.
  Result Scan(std::string_view text, std::vector<uint32_t>& ends);

 private:
  /// The bytes of a block that are not in a string. Only the first `length` bytes count.
  uint64_t OutsideStrings(const JsonMasks& block, size_t length);

  int depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
};

}  // namespace tracekit
