"""Runs tracekit's tools, and gives their reports as Python values.

All analysis is in the tools. A keyword option is the tool's flag of that name: `steps="1:"` is
`--steps 1:`, and `no_duplicates=True` is `--no-duplicates`. See docs/python.md.
"""

from ._layers import record_layers
from ._reports import Diagnostic, Diff, Report, diff, report, table
from ._tools import Error, TraceWarning

__all__ = [
    "Diagnostic",
    "Diff",
    "Error",
    "Report",
    "TraceWarning",
    "diff",
    "record_layers",
    "report",
    "table",
]

Error.__module__ = __name__  # Tracebacks then show the name under which to catch it.
