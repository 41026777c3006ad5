/// Refuses a small file that inflates without end, before it costs minutes or fills `$TMPDIR`.
#pragma once

#include <memory>
#include <string>

#include "io/byte_source.h"

namespace tracekit {

/// Compares the bytes at the two ends of a chain of decoders. Its sources may outlive it.
class InflationLimit {
 public:
  /// Traces reach about 60 times their size, and one line over and over about 400.
  static constexpr uint64_t kMaxRatio = 500;

  /// Up to here, any ratio is harmless.
  static constexpr uint64_t kFreeBytes = uint64_t{128} << 20;

  std::unique_ptr<ByteSource> Count(std::unique_ptr<ByteSource> compressed) const;

  /// `name` is for the Error that its reads may throw.
  std::unique_ptr<ByteSource> Enforce(std::unique_ptr<ByteSource> inflated, std::string name) const;

 private:
  std::shared_ptr<uint64_t> compressed_bytes_ = std::make_shared<uint64_t>(0);
};

}  // namespace tracekit
