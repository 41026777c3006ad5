"""What trace-to-csv and trace-diff print with `--format json`, as Python values."""

from __future__ import annotations

import csv
import io
import json
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._display import as_html, as_text
from ._frames import Row, data_frame
from ._tools import Error, Input, Option, TraceWarning, flags, input_argument, run

if TYPE_CHECKING:
    import pandas

_NOT_FINITE = ("inf", "-inf", "nan")  # As the tools' JSON spells them.
_NAMES = ("name", "source", "culprit")  # These stay text, even for a layer that is called "inf".


@dataclass(frozen=True)
class Diagnostic:
    """What a tool has to say of its input. docs/messages.md lists the codes."""

    severity: str  # note, warning or loss
    code: str
    file: str | None
    message: str

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.severity, self.file, self.message]))


class Report:
    """A summary of named values, one or more tables, and the tool's diagnostics."""

    name: str
    summary: dict[str, Any]
    rows: dict[str, list[Row]]
    """Each table as a list of dicts, which needs no pandas."""
    tables: Mapping[str, pandas.DataFrame]
    """Each table as a DataFrame, which is made on first use."""
    diagnostics: list[Diagnostic]
    failed: bool
    """The tool exited with 1: it found a regression or a difference, or a limit was passed."""

    def __init__(self, tool: str, arguments: Sequence[str]) -> None:
        output, status = run(tool, ["--format=json", *arguments])
        document = json.loads(output)
        self.name = document["report"]
        self.summary = document["summary"]
        self.rows = document["tables"]
        for rows in [[self.summary], *self.rows.values()]:
            _restore_not_finite(rows)
        self.tables = _Tables(self.rows, tool, arguments)
        self.diagnostics = [
            Diagnostic(entry["severity"], entry["code"], entry["file"], entry["message"])
            for entry in document["diagnostics"]
        ]
        self.failed = status == 1

    def __repr__(self) -> str:
        return as_text(self.name, self.summary, self.rows, map(str, self.diagnostics))

    def _repr_html_(self) -> str:
        return as_html(self.name, self.summary, self.rows, map(str, self.diagnostics))


class Diff(Report):
    """The report of trace-diff."""

    @property
    def verdict(self) -> str:
        """One of same, improved, regressed, different and inconclusive."""
        return str(self.summary["verdict"])


class _Tables(Mapping[str, "pandas.DataFrame"]):
    def __init__(
        self, rows: Mapping[str, Sequence[Row]], tool: str, arguments: Sequence[str]
    ) -> None:
        self._rows = rows
        self._tool = tool
        self._arguments = arguments
        self._frames: dict[str, pandas.DataFrame] = {}

    def __getitem__(self, name: str) -> pandas.DataFrame:
        if name not in self._frames:
            rows = self._rows[name]
            self._frames[name] = data_frame(rows, list(rows[0]) if rows else self._header(name))
        return self._frames[name]

    def _header(self, name: str) -> list[str]:
        """JSON does not name the columns of a table without rows, so this asks for it as CSV."""
        arguments = self._arguments
        if name != next(iter(self._rows)):
            for_the_first = ("--columns=", "--sort=")
            arguments = [word for word in arguments if not word.startswith(for_the_first)]
            arguments.insert(0, f"--table={name}")
        try:
            output, _ = run(self._tool, ["--format=csv", "--no-formula-guard", *arguments])
        except Error:
            return []  # The input has gone since the report was made. The table is still empty.
        return next(csv.reader(io.StringIO(output.decode(), newline="")))

    def __contains__(self, name: object) -> bool:
        return name in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"<tables: {', '.join(self)}>"


def report(run: Input, /, **options: Option) -> Report:
    """A report of trace-to-csv on a file, a folder, an archive or `"@NAME"`."""
    return Report("trace-to-csv", [*flags(options), "--", input_argument(run)])


def table(run: Input, /, **options: Option) -> pandas.DataFrame:
    """The table that trace-to-csv would write. Its warnings and losses become TraceWarning."""
    result = report(run, **options)
    for diagnostic in result.diagnostics:
        if diagnostic.severity != "note":
            warnings.warn(str(diagnostic), TraceWarning, stacklevel=2)
    return next(iter(result.tables.values()))


def diff(base: Input | Sequence[Input], new: Input | Sequence[Input], /, **options: Option) -> Diff:
    """Compares two runs with trace-diff. A side that is a list holds repeats of one run."""
    bases, news = _repeats(base), _repeats(new)
    if len(bases) == len(news) == 1:
        return Diff("trace-diff", [*flags(options), "--", *bases, *news])
    return Diff("trace-diff", [*flags(options), *flags({"base": bases, "new": news})])


def _repeats(side: Input | Sequence[Input]) -> list[str]:
    runs = [side] if isinstance(side, str | os.PathLike) else side
    return [input_argument(path) for path in runs]


def _restore_not_finite(rows: Sequence[Row]) -> None:
    """Makes floats of "inf", "-inf" and "nan" in each column that has no other text."""
    for column in rows[0] if rows else ():
        if column in _NAMES:
            continue
        if all(row[column] in _NOT_FINITE for row in rows if isinstance(row[column], str)):
            for row in rows:
                if isinstance(row[column], str):
                    row[column] = float(row[column])
