#include "base/fingerprint.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tracekit {

Fingerprint FingerprintOf(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {.low = hash.low64, .high = hash.high64};
}

Fingerprint FingerprintOf(uint64_t number, std::initializer_list<std::string_view> texts) {
  constexpr uint64_t kOddFactor = 0x9E3779B97F4A7C15;
  const auto mix = [](uint64_t sum, uint64_t part) {
    const uint64_t product = (sum ^ part) * kOddFactor;
    return product ^ (product >> 32U);
  };
  Fingerprint all{mix(0, number), mix(1, number)};
  for (const std::string_view text : texts) {
    const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
    all = {mix(all.low, hash.low64), mix(all.high, hash.high64)};
  }
  return all;
}

}  // namespace tracekit
