#pragma once

#include <cstdlib>
#include <string>
#include <string_view>

namespace tracekit {

/// An environment variable. One that is empty counts as not set.
inline std::string Environment(const char* name, std::string_view if_not_set = "") {
  const char* const value = std::getenv(name);
  return std::string(value != nullptr && *value != '\0' ? value : if_not_set);
}

}  // namespace tracekit
