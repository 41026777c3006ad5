"""The commands that pip puts on the PATH. Each replaces its process with a tool of the wheel.

This module is outside the package, so that a tool's start does not wait for the package's imports.
"""

import os
import signal
import sys


class _Launcher:
    def __init__(self, name: str) -> None:
        self._name = name

    def __call__(self) -> None:
        # Python ignores these two, and a program would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        program = os.path.join(os.path.dirname(__file__), "tracekit", "bin", self._name)
        os.execv(program, [program, *sys.argv[1:]])


hlo_convert = _Launcher("hlo-convert")
nvtx_parse = _Launcher("nvtx-parse")
trace_diff = _Launcher("trace-diff")
trace_explain = _Launcher("trace-explain")
trace_store = _Launcher("trace-store")
trace_to_csv = _Launcher("trace-to-csv")
trace_to_sheets = _Launcher("trace-to-sheets")
trace_view = _Launcher("trace-view")
