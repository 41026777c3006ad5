/// Keeps each distinct string once, under a small id.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

namespace tracekit {

/// Ids count from 0 in order of first use.
enum class StringId : uint32_t {};

class StringPool {
 public:
  StringPool() = default;
  StringPool(const StringPool&) = delete;  // The map points into the strings.
  StringPool& operator=(const StringPool&) = delete;

  StringId Intern(std::string_view text) {
    if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
    const auto id = static_cast<StringId>(strings_.size());
    ids_.emplace(strings_.emplace_back(text), id);
    return id;
  }

  /// Valid for as long as the pool.
  std::string_view operator[](StringId id) const { return strings_[static_cast<size_t>(id)]; }

  size_t size() const { return strings_.size(); }

 private:
  std::deque<std::string> strings_;
  tsl::robin_map<std::string_view, StringId, std::hash<std::string_view>, std::equal_to<>,
                 std::allocator<std::pair<std::string_view, StringId>>, /*StoreHash=*/true>
      ids_;
};

}  // namespace tracekit
