/// Starts a worker thread, and says what to do if the system has no room for one.
#pragma once

#include <future>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.h"

namespace tracekit {

template <typename Work>
std::jthread StartThread(Work&& work) {
  try {
    return std::jthread(std::forward<Work>(work));
  } catch (const std::system_error&) {
    throw Error(
        "no thread could start, because of a limit on memory or on processes (try --jobs 1, or see "
        "ulimit -v and ulimit -u)");
  }
}

/// With several `threads`, it starts `work` at once on another. Otherwise, or if no thread can
/// start, the work is done when its result is asked for.
template <typename Work>
auto StartBeside(size_t threads, Work&& work) {
  return std::async(
      threads > 1 ? std::launch::async | std::launch::deferred : std::launch::deferred,
      std::forward<Work>(work));
}

}  // namespace tracekit
