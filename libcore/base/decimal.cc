#include "base/decimal.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>

#include "base/text.h"

namespace tracekit {
namespace {

constexpr int64_t kMaxExponent = 1000;

/// The digits of a number without its point, followed by endless zeros.
struct Digits {
  std::string_view whole;
  std::string_view fraction;

  size_t size() const { return whole.size() + fraction.size(); }

  int operator[](size_t at) const {
    if (at < whole.size()) return whole[at] - '0';
    return at < size() ? fraction[at - whole.size()] - '0' : 0;
  }

  bool RoundsUp(size_t first_dropped, bool is_odd) const {
    if ((*this)[first_dropped] != 5) return (*this)[first_dropped] > 5;
    for (size_t at = first_dropped + 1; at < size(); ++at) {
      if ((*this)[at] != 0) return true;
    }
    return is_odd;
  }
};

/// Nearly every time stamp is plain digits, with a point or without, and needs no rounding.
std::optional<int64_t> ScaledIfPlain(std::string_view text, size_t decimals) {
  constexpr size_t kSafeDigits = 19;  // So many always fit 64 bits without a sign.
  uint64_t value = 0;
  const auto take_digits = [&value](const char* next, const char* end) {
    for (; next != end && IsDigit(*next); ++next)
      value = (value * 10) + static_cast<uint64_t>(*next - '0');
    return next;
  };
  const char* const end = std::to_address(text.end());
  const char* const point = take_digits(std::to_address(text.begin()), end);
  const auto whole_digits = static_cast<size_t>(point - text.data());
  if (whole_digits == 0 || whole_digits + decimals > kSafeDigits) return std::nullopt;
  if (point != end) {
    const auto fraction_digits = static_cast<size_t>(end - point - 1);
    if (*point != '.' || fraction_digits > decimals || take_digits(point + 1, end) != end)
      return std::nullopt;
    decimals -= fraction_digits;
  }
  for (; decimals > 0; --decimals) value *= 10;
  return value < uint64_t{1} << 62U ? std::optional(static_cast<int64_t>(value)) : std::nullopt;
}

}  // namespace

std::optional<int64_t> ParseScaled(std::string_view text, int decimals) {
  if (decimals >= 0) {
    if (const auto plain = ScaledIfPlain(text, static_cast<size_t>(decimals))) return plain;
  }
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  Digits digits{.whole = TakeDigits(text)};
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    digits.fraction = TakeDigits(text);
  }
  if (digits.size() == 0) return std::nullopt;

  int64_t kept = std::ssize(digits.whole) + decimals;
  if (!text.empty()) {
    if (text.front() != 'e' && text.front() != 'E') return std::nullopt;
    const std::optional<int64_t> exponent =
        ParseInteger(text.substr(text.substr(1).starts_with('+') ? 2 : 1));
    if (!exponent) return std::nullopt;
    kept += std::clamp(*exponent, -kMaxExponent, kMaxExponent);
  }
  if (kept < 0) return 0;

  int64_t value = 0;
  for (size_t at = 0; at < static_cast<size_t>(kept); ++at) {
    if (value >= std::numeric_limits<int64_t>::max() / 10) return std::nullopt;
    value = (value * 10) + digits[at];
  }
  if (digits.RoundsUp(static_cast<size_t>(kept), value % 2 == 1)) ++value;
  return is_negative ? -value : value;
}

double RoundedTo(int decimals, double value) {
  return ParseNumber(fmt::format("{:.{}f}", value, decimals)).value_or(value);
}

void AppendMicroseconds(std::string& out, int64_t nanoseconds) {
  const auto bits = static_cast<uint64_t>(nanoseconds);
  const uint64_t magnitude = nanoseconds < 0 ? 0 - bits : bits;
  std::array<char, 24> text{};
  out.append(text.data(),
             fmt::format_to(text.data(), FMT_COMPILE("{}{}.{:03}"), nanoseconds < 0 ? "-" : "",
                            magnitude / 1000, magnitude % 1000));
}

}  // namespace tracekit
