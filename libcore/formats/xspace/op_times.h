/// Decodes only the type and the times of a TPU's operation, of which a profile has millions.
///
/// This is tuned code. It knows an event only in the form in which the profiler writes it. Any
/// other event, damaged or not, is left to the general decoder in plane.cc, which is its plain
/// twin.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace tracekit::xspace {

/// The numbers as the file has them.
struct RawOpTimes {
  int64_t type = 0;
  int64_t offset_ps = 0;
  int64_t duration_ps = 0;
  int64_t device_offset_ps = -1;  ///< Each is negative if the event does not state it.
  int64_t device_duration_ps = -1;
};

class OpTimesDecoder {
 public:
  /// It may read this many bytes past the end of an event.
  static constexpr size_t kPaddingBytes = 32;

  /// Takes the ids of the two stats that hold the device's own times.
  OpTimesDecoder(int64_t offset_stat, int64_t duration_stat)
      : offset_stat_(offset_stat), duration_stat_(duration_stat) {}

  /// False if the event is of another form.
  [[gnu::always_inline]] bool Decode(std::string_view event, RawOpTimes& times) const {
    const char* next = event.data();
    const char* const end = next + event.size();
    if (next < end && *next == kTypeKey) times.type = TakeNumber(++next);
    if (next < end && *next == kOffsetKey) times.offset_ps = TakeNumber(++next);
    if (next < end && *next == kDurationKey) times.duration_ps = TakeNumber(++next);
    while (next < end) {
      const auto length = static_cast<unsigned char>(next[1]);
      if (*next != kStatKey || length >= 0x80 || length > end - next - 2) return false;
      if (!DecodeStat({next + 2, length}, times)) return false;
      next += 2 + length;
    }
    return next == end && (times.type | times.offset_ps | times.duration_ps) >= 0;
  }

 private:
  /// A key is a field's number times 8, plus its wire type.
  enum EventKey : uint8_t {
    kTypeKey = 0x08,
    kOffsetKey = 0x10,
    kDurationKey = 0x18,
    kStatKey = 0x22
  };
  enum StatKey : uint8_t { kIdKey = 0x08, kRealKey = 0x11, kUnsignedKey = 0x18, kSignedKey = 0x20 };

  /// Takes a varint without a branch for each byte. One of over eight bytes gives -1.
  [[gnu::always_inline]] static int64_t TakeNumber(const char*& next) {
    static_assert(std::endian::native == std::endian::little);
    uint64_t word = 0;
    std::memcpy(&word, next, sizeof word);
    if ((word & 0x80) == 0) {
      ++next;
      return static_cast<int64_t>(word & 0x7F);
    }
    const uint64_t last_bytes = ~word & 0x8080'8080'8080'8080;
    if (last_bytes == 0) return -1;
    next += (std::countr_zero(last_bytes) + 1) / 8;
    word &= last_bytes ^ (last_bytes - 1);
    // Each step closes the gaps between groups of 7, 14 and then 28 bits.
    word = (word & 0x007F'007F'007F'007F) | ((word & 0x7F00'7F00'7F00'7F00) >> 1);
    word = (word & 0x0000'3FFF'0000'3FFF) | ((word & 0x3FFF'0000'3FFF'0000) >> 2);
    word = (word & 0x0000'0000'0FFF'FFFF) | ((word & 0x0FFF'FFFF'0000'0000) >> 4);
    return static_cast<int64_t>(word);
  }

  [[gnu::always_inline]] bool DecodeStat(std::string_view stat, RawOpTimes& times) const {
    const char* next = stat.data();
    const char* const end = next + stat.size();
    if (*next != kIdKey) return false;
    const int64_t id = TakeNumber(++next);
    if (id < 0) return false;
    const char key = *next++;
    if (key == kRealKey) return end - next == 8 && id != offset_stat_ && id != duration_stat_;
    if (key != kUnsignedKey && key != kSignedKey) return false;

    const int64_t value = TakeNumber(next);
    if (id == offset_stat_ && times.device_offset_ps < 0) times.device_offset_ps = value;
    if (id == duration_stat_ && times.device_duration_ps < 0) times.device_duration_ps = value;
    return value >= 0 && next == end;
  }

  int64_t offset_stat_;
  int64_t duration_stat_;
};

}  // namespace tracekit::xspace
