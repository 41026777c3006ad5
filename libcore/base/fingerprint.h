/// A 128-bit hash that stands in for a long string, so that sets and caches need not keep the
/// string. Among a billion strings, the chance that any two collide is below 1e-20.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace tracekit {

struct Fingerprint {
  uint64_t low = 0;
  uint64_t high = 0;

  bool operator==(const Fingerprint&) const = default;

  struct Hash {
    size_t operator()(const Fingerprint& fingerprint) const noexcept { return fingerprint.low; }
  };
};

Fingerprint FingerprintOf(std::string_view bytes);

/// Of a number and some texts, in their order. It is quicker than joining them first.
Fingerprint FingerprintOf(uint64_t number, std::initializer_list<std::string_view> texts);

template <typename Value>
using FingerprintMap = tsl::robin_map<Fingerprint, Value, Fingerprint::Hash>;

}  // namespace tracekit
