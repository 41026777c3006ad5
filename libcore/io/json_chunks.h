/// Reads a long JSON array, or JSON Lines, in chunks that any number of threads can decode. It
/// finds the place of a bad element, and can repair it. The parsing is left to a ChunkDecoder.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "io/json_repair.h"
#include "io/json_stream.h"
#include "io/read_context.h"

namespace tracekit {

/// Each instance has one chunk at a time.
class ChunkDecoder {
 public:
  virtual ~ChunkDecoder() = default;

  /// Does all that needs no other chunk. It runs on any thread, beside other instances.
  ///
  /// `elements` are one or more, with commas between them. The decoder may overwrite the byte
  /// before them and InputStream::kPaddingBytes after them. They stay valid until PassOn() returns.
  virtual void Prepare(std::span<char> elements) = 0;

  /// Runs for one chunk at a time, in the order of the file. It throws BadRecord at the first bad
  /// element, and `passed` then counts those before it.
  virtual void PassOn(size_t& passed) = 0;
};

using NewChunkDecoder = std::function<std::unique_ptr<ChunkDecoder>()>;

/// Reads the array that comes next in `stream`.
void ReadJsonArray(JsonStream& stream, ReadContext& context, const NewChunkDecoder& new_decoder);

struct RepairPolicy {
  JsonRepair repair;

  /// Whether the file may end after any element, without the array's `]`.
  bool may_end_open;
};

/// Like ReadJsonArray(), but where the array is not valid JSON it goes on for a while with
/// `policy.repair`, and then tries the fast way again.
void ReadRepairedJsonArray(JsonStream& stream, ReadContext& context, RepairPolicy policy,
                           const NewChunkDecoder& new_decoder);

/// Reads objects up to the end of `stream`. They may span lines, as `jq` writes them by default.
void ReadJsonLines(JsonStream& stream, ReadContext& context, const NewChunkDecoder& new_decoder);

}  // namespace tracekit
