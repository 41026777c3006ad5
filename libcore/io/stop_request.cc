#include "io/stop_request.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace tracekit {
namespace {

std::atomic<bool> is_stop_requested = false;
std::atomic<int> stop_delays = 0;
thread_local int delays_on_this_thread = 0;

[[noreturn]] void RestForGood() {
  while (true) pause();
}

}  // namespace

StopDelay::StopDelay() {
  if (delays_on_this_thread++ > 0) return;
  ++stop_delays;
  if (!is_stop_requested) return;
  --stop_delays;
  RestForGood();
}

StopDelay::~StopDelay() {
  if (--delays_on_this_thread > 0) return;
  --stop_delays;
  if (is_stop_requested) RestForGood();
}

bool IsStopRequested() { return is_stop_requested; }

void RequestStop() {
  using std::chrono::steady_clock;
  const steady_clock::time_point deadline = steady_clock::now() + std::chrono::seconds(5);
  is_stop_requested = true;
  while (stop_delays > 0 && steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace tracekit
