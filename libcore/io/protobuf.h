/// The fields of a protocol buffer, without a copy. Every read is checked against the message's end
/// and the field's wire type. protozero is not used: it cuts lengths to 32 bits, cannot say where a
/// fault is, and is not in conda-forge.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "io/mapped_file.h"

namespace tracekit {

/// DecodeIn() gives it its file and offset.
class BadProtobuf : public std::runtime_error {
 public:
  BadProtobuf(const char* where, const std::string& cause)
      : std::runtime_error(cause), where_(where) {}
  BadProtobuf(std::string_view message, const std::string& cause)
      : BadProtobuf(std::to_address(message.begin()), cause) {}

  const char* where() const { return where_; }

 private:
  const char* where_;
};

/// A cursor. After Next() it is also the current field: `for (Fields f(bytes); f.Next();)`.
class ProtoFields {
 public:
  enum class End : uint8_t {
    kWhole,
    kMayBeCut,  ///< The last field gives as much of its bytes as there is.
  };

  explicit ProtoFields(std::string_view message, End end = End::kWhole)
      : next_(message.data()), end_(message.data() + message.size()), end_kind_(end) {}

  [[gnu::always_inline]] bool Next() {
    if (next_ == end_) return false;
    start_ = next_;
    const uint64_t key = TakeVarint();
    number_ = key >> 3;
    type_ = static_cast<WireType>(key & 7);
    if (number_ == 0) Fail("is no field");
    if (type_ == WireType::kVarint) {
      value_ = TakeVarint();
    } else if (type_ == WireType::kBytes) {
      TakeBytes(TakeVarint());
    } else if (type_ == WireType::kFixed64 || type_ == WireType::kFixed32) {
      TakeBytes(type_ == WireType::kFixed64 ? sizeof(uint64_t) : sizeof(uint32_t));
    } else {
      Fail("is no field");
    }
    return true;
  }

  /// In place of Next(), where a message follows its length without being a field.
  std::string_view NextDelimited() {
    start_ = next_;
    TakeBytes(TakeVarint());
    return {next_ - value_, value_};
  }

  uint64_t number() const { return number_; }
  bool has_bytes() const { return type_ == WireType::kBytes; }

  /// What follows the current field.
  std::string_view rest() const { return {next_, end_}; }

  int64_t Integer() const {
    if (type_ != WireType::kVarint) Fail("should be an integer, but is of another type");
    return static_cast<int64_t>(value_);
  }

  bool Bool() const { return Integer() != 0; }

  /// Text, or a message.
  std::string_view Bytes() const {
    if (!has_bytes()) Fail("should be text or a message, but is a number");
    return {next_ - value_, value_};
  }

  double Double() const {
    static_assert(std::endian::native == std::endian::little);
    if (type_ != WireType::kFixed64 || value_ != sizeof(double)) Fail("should be a real number");
    double real = 0;
    std::memcpy(&real, next_ - sizeof real, sizeof real);
    return real;
  }

  /// The four or eight bytes of a number of fixed size.
  std::string_view FixedBytes() const {
    if (type_ != WireType::kFixed32 && type_ != WireType::kFixed64) Fail("should be a real number");
    return {next_ - value_, value_};
  }

  /// Of a repeated field, which may be packed or not.
  void AppendIntegers(std::vector<int64_t>& integers) const;

 private:
  enum class WireType : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

  [[gnu::always_inline]] uint64_t TakeVarint() {
    if (next_ != end_ && static_cast<signed char>(*next_) >= 0)
      return static_cast<unsigned char>(*next_++);
    return TakeLongVarint();
  }

  [[gnu::always_inline]] void TakeBytes(uint64_t length) {
    const auto left = static_cast<uint64_t>(end_ - next_);
    if (length > left && end_kind_ == End::kWhole) FailToFit(start_, length, left);
    value_ = std::min(length, left);
    next_ += value_;
  }

  [[gnu::always_inline]] uint64_t TakeLongVarint() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && next_ != end_; shift += 7) {
      const auto byte = static_cast<unsigned char>(*next_++);
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    Fail("has a number that is cut short or too long");
  }

  /// The cursor's address never escapes, so it can stay in registers.
  [[noreturn]] void Fail(const char* cause) const { FailAt(start_, cause); }
  [[noreturn]] static void FailAt(const char* where, const char* cause);
  [[noreturn]] static void FailToFit(const char* where, uint64_t length, uint64_t left);

  const char* next_;
  const char* end_;
  End end_kind_;
  const char* start_ = next_;
  uint64_t number_ = 0;
  WireType type_ = WireType::kVarint;
  uint64_t value_ = 0;  ///< An integer, or the length of the bytes before `next_`.
};

/// For a pass that hops from field to field through the long `message`, and is now at `position`.
/// The CPU fetches ahead by itself only within a page.
inline void FetchAhead(const char* position, std::string_view message) {
  constexpr ptrdiff_t kAheadBytes = 2048;
  constexpr ptrdiff_t kLineBytes = 64;
  if (std::to_address(message.end()) - position < kAheadBytes + (2 * kLineBytes)) return;
  for (ptrdiff_t line = 0; line < 3; ++line)
    __builtin_prefetch(position + kAheadBytes + (line * kLineBytes));
}

/// A field's last value; one that is absent is empty or 0.
std::string_view BytesField(std::string_view message, uint64_t number);
int64_t IntegerField(std::string_view message, uint64_t number);

std::vector<int64_t> IntegersField(std::string_view message, uint64_t number);

void AppendVarint(std::string& out, uint64_t number);
void AppendBytesField(std::string& message, uint64_t number, std::string_view bytes);

/// The first text or message of that number in what may be cut short, or no protocol buffer at all.
std::optional<std::string_view> PeekBytesField(std::string_view start, uint64_t number);

/// Likewise, the message that follows its length at the very start.
std::optional<std::string_view> PeekDelimited(std::string_view start);

/// Runs a decoder on parts of `file`, and turns what it finds wrong into Damage.
template <typename Decode>
auto DecodeIn(const MappedFile& file, const Decode& decode) {
  try {
    return decode();
  } catch (const BadProtobuf& fault) {
    throw file.DamageAt(fault.where(), fault.what());
  }
}

}  // namespace tracekit
