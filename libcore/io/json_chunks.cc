#include "io/json_chunks.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/pipeline.h"
#include "base/text.h"
#include "base/utf8.h"

namespace tracekit {
namespace {

/// Decoding takes several times the memory of the text, so only one decoder ever gets a huge
/// element.
constexpr size_t kMaxChunkBytes = 4 * InputStream::kChunkBytes;

/// False if something other than a comma or the array's end follows an element. A bare `"}` in a
/// string does that, and the part before it would pass for a whole element.
bool HasSeparators(const JsonChunk& chunk, size_t following_bytes) {
  const std::string_view text(chunk.text.data(), chunk.text.size() + following_bytes);
  return std::ranges::all_of(chunk.ends, [text](size_t at) {
    while (at < text.size() && IsSpace(text[at])) ++at;
    return at == text.size() || text[at] == ',' || text[at] == ']';
  });
}

/// A chunk that owns its text.
struct OwnedChunk {
  std::vector<char> buffer;
  std::vector<uint32_t> ends;
  JsonGap gap;
  JsonChunk chunk;
  std::unique_ptr<ChunkDecoder> decoder;
  bool can_decode_at_once = false;
  bool is_used = true;

  /// False at the end of the array.
  bool Fill(JsonStream& stream, size_t max_bytes) {
    const std::optional<JsonChunk> next = stream.NextChunk(max_bytes);
    if (!next) return false;
    is_used = false;
    gap = stream.gap();
    ends.assign(next->ends.begin(), next->ends.end());
    chunk = {.text = next->text, .ends = ends, .offset = next->offset};
    can_decode_at_once =
        chunk.text.size() <= kMaxChunkBytes && HasSeparators(chunk, stream.input().window().size());
    TakeText(stream.input());
    return true;
  }

  /// Copies the chunk or the rest of the window, whichever is shorter.
  void TakeText(InputStream& input) {
    if (input.window().size() <= chunk.text.size()) {
      input.ExchangeBuffer(buffer);
      return;
    }
    buffer.resize(std::max(buffer.size(), 1 + chunk.text.size() + InputStream::kPaddingBytes));
    std::ranges::copy(chunk.text, &buffer[1]);
    chunk.text = std::span(buffer).subspan(1, chunk.text.size());
  }

  /// Returns how many elements there were before the first bad one.
  size_t PassOn() const {
    size_t passed = 0;
    try {
      if (can_decode_at_once) decoder->PassOn(passed);
    } catch (const BadRecord&) {
      return passed;
    }
    return passed;
  }
};

/// Passes the rest of the array that was entered to `use`.
void ForEachChunk(JsonStream& stream, const ReadContext& context,
                  const NewChunkDecoder& new_decoder, std::vector<OwnedChunk>& chunks,
                  size_t max_bytes, const std::function<void(OwnedChunk&)>& use) {
  const auto fill = [&](OwnedChunk& owned) { return owned.Fill(stream, max_bytes); };
  const auto prepare = [&new_decoder](OwnedChunk& owned) {
    if (!owned.decoder) owned.decoder = new_decoder();
    if (owned.can_decode_at_once) owned.decoder->Prepare(owned.chunk.text);
  };
  RunPipeline(context.policy().threads, chunks, fill, prepare, use);
}

/// Decodes one element at a time, to repair its text or to name its place.
class SingleReader {
 public:
  SingleReader(const InputStream& input, ReadContext& context, const NewChunkDecoder& new_decoder)
      : input_(input), context_(context), new_decoder_(new_decoder) {}

  void Read(std::string_view element, uint64_t offset) {
    text_ = " ";
    if (IsUtf8(element)) {
      text_ += element;
    } else {
      text_ += context_.DecodeText(element, input_.Place(offset));
    }
    const size_t length = text_.size() - 1;
    text_.resize(text_.size() + InputStream::kPaddingBytes);
    if (!decoder_) decoder_ = new_decoder_();
    try {
      size_t passed = 0;
      decoder_->Prepare(std::span(text_).subspan(1, length));
      decoder_->PassOn(passed);
    } catch (const BadRecord& error) {
      context_.LoseRecord(input_.DamageAt(offset, error.what()));
    }
  }

  /// The chunk's elements from `first` on.
  void Read(const JsonChunk& chunk, size_t first, std::string_view separator) {
    const std::string_view text(chunk.text.data(), chunk.text.size());
    for (size_t i = first; i < chunk.ends.size(); ++i) {
      const size_t gap_begin = i == 0 ? 0 : chunk.ends[i - 1];
      const size_t begin = std::min<size_t>(text.find_first_of("{[", gap_begin), chunk.ends[i]);
      if (i > 0 && Trim(text.substr(gap_begin, begin - gap_begin)) != separator) {
        context_.LoseRecord(input_.DamageAt(chunk.offset + gap_begin,
                                            "what follows this record is not a JSON object"));
      }
      Read(text.substr(begin, chunk.ends[i] - begin), chunk.offset + begin);
    }
  }

 private:
  const InputStream& input_;
  ReadContext& context_;
  const NewChunkDecoder& new_decoder_;
  std::unique_ptr<ChunkDecoder> decoder_;
  std::string text_;
};

/// A stray quote misleads the cutter as well as the parser, so nothing after the last good element
/// can be trusted. That part is put back into the stream, and read again with repairs.
class RepairingReader {
 public:
  RepairingReader(JsonStream& stream, ReadContext& context, RepairPolicy policy,
                  const NewChunkDecoder& new_decoder)
      : stream_(stream),
        context_(context),
        policy_(policy),
        new_decoder_(new_decoder),
        singly_(stream.input(), context, new_decoder) {}

  void Read() {
    stream_.Enter('[');
    while (!ReadStrictly() && !ReadWithRepairs()) stream_.NoteItem();
  }

 private:
  struct BadElement : std::exception {};

  /// True at the end of the array.
  bool ReadStrictly() {
    good_until_ = stream_.input().offset();
    try {
      ForEachChunk(stream_, context_, new_decoder_, chunks_, kMaxChunkBytes,
                   [this](OwnedChunk& chunk) { Use(chunk); });
      return true;
    } catch (const BadElement&) {
      PutBack();
    } catch (const Damage&) {
      PutBack();  // If the damage is real, the repairs meet it again.
    }
    return false;
  }

  void Use(OwnedChunk& owned) {
    const size_t decoded = owned.PassOn();
    if (decoded > 0) good_until_ = owned.chunk.offset + owned.ends[decoded - 1];
    if (decoded < owned.ends.size()) throw BadElement();
    owned.is_used = true;
  }

  /// What seemed a gap between two chunks may be the middle of a string, so it goes back too.
  void PutBack() {
    const bool has_seen_end = stream_.has_left_container();
    const uint64_t end = stream_.input().offset();
    uint64_t begin = has_seen_end ? end - 1 : end;
    for (const OwnedChunk& owned : chunks_) {
      if (!owned.is_used) begin = std::min(begin, std::max(owned.chunk.offset, good_until_));
    }
    std::string bytes(end - begin, ' ');
    const auto put = [&](uint64_t offset, std::span<const char> text) {
      if (offset + text.size() <= begin) return;
      const uint64_t from = std::max(offset, begin);
      std::ranges::copy(text.subspan(from - offset), &bytes[from - begin]);
    };
    for (OwnedChunk& owned : chunks_) {
      if (std::exchange(owned.is_used, true)) continue;
      put(owned.gap.offset, owned.gap.text);
      put(owned.chunk.offset, owned.chunk.text);
    }
    put(stream_.gap().offset, stream_.gap().text);
    if (has_seen_end) bytes.back() = ']';
    stream_.input().Unread(bytes);
  }

  /// Goes on until a chunk's worth of text has been read, so that many faults cost no more than a
  /// few. True at the end of the array.
  bool ReadWithRepairs() {
    InputStream& input = stream_.input();
    for (const uint64_t start = input.offset();
         input.offset() - start < InputStream::kChunkBytes;) {
      while (stream_.Peek() == ',') input.Consume(1);
      const std::optional<char> next = stream_.Peek();
      if (next == ']') {
        input.Consume(1);
        stream_.NoteItem();
        return true;
      }
      if (!next) {
        if (!policy_.may_end_open) stream_.ThrowCut();
        context_.Warn("open_array",
                      "the array has no end; the format allows that, but the writer may have been "
                      "stopped early");
        return true;
      }
      const uint64_t offset = input.offset();
      const std::string element = ReadRepairedElement(stream_, context_, policy_.repair);
      if (!element.empty()) singly_.Read(element, offset);
    }
    return false;
  }

  JsonStream& stream_;
  ReadContext& context_;
  RepairPolicy policy_;
  const NewChunkDecoder& new_decoder_;
  SingleReader singly_;
  std::vector<OwnedChunk> chunks_;
  uint64_t good_until_ = 0;
};

}  // namespace

void ReadJsonArray(JsonStream& stream, ReadContext& context, const NewChunkDecoder& new_decoder) {
  SingleReader singly(stream.input(), context, new_decoder);
  std::vector<OwnedChunk> chunks;
  stream.Enter('[');
  ForEachChunk(stream, context, new_decoder, chunks, SIZE_MAX, [&singly](const OwnedChunk& owned) {
    singly.Read(owned.chunk, owned.PassOn(), ",");
  });
}

void ReadRepairedJsonArray(JsonStream& stream, ReadContext& context, RepairPolicy policy,
                           const NewChunkDecoder& new_decoder) {
  RepairingReader(stream, context, policy, new_decoder).Read();
}

void ReadJsonLines(JsonStream& stream, ReadContext& context, const NewChunkDecoder& new_decoder) {
  SingleReader singly(stream.input(), context, new_decoder);
  while (const std::optional<JsonChunk> chunk = stream.NextTopLevelObjects())
    singly.Read(*chunk, 0, "");
}

}  // namespace tracekit
