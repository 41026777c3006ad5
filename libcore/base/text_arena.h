/// Holds copies of texts that never move, and gives them all up at once.
#pragma once

#include <memory>
#include <memory_resource>
#include <string_view>

namespace tracekit {

class TextArena {
 public:
  /// The copy is valid until Clear().
  std::string_view Keep(std::string_view text) {
    if (text.empty()) return {};
    auto* const copy = static_cast<char*>(memory_->allocate(text.size(), 1));
    return {copy, text.copy(copy, text.size())};
  }

  void Clear() { memory_->release(); }

 private:
  std::unique_ptr<std::pmr::monotonic_buffer_resource> memory_ =
      std::make_unique<std::pmr::monotonic_buffer_resource>();
};

}  // namespace tracekit
