/// Ctrl-C ends the process at once, but for work that would leave a file behind unless it is
/// undone.
#pragma once

namespace tracekit {

/// While one exists, a stop waits. Its owner must watch IsStopRequested(), and undo its work.
class StopDelay {
 public:
  /// After a request, those of the outermost do not return: the thread rests until the process has
  /// ended.
  StopDelay();
  ~StopDelay();

  StopDelay(const StopDelay&) = delete;
  StopDelay& operator=(const StopDelay&) = delete;
};

bool IsStopRequested();

/// Returns when nothing delays the stop any more, or after some seconds. Not for a signal handler.
void RequestStop();

}  // namespace tracekit
