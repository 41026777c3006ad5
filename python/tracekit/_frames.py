"""The rows of a tool's JSON as a pandas DataFrame, with no integer rounded."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

Row = dict[str, Any]


def data_frame(rows: Sequence[Row], columns: Sequence[str]) -> pandas.DataFrame:
    try:
        import pandas
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "a DataFrame needs pandas (pip install pandas); a report's .rows needs nothing",
            name=error.name,
        ) from error

    series = {}
    for name in columns:
        cells = [row[name] for row in rows]
        series[name] = pandas.Series(cells, dtype=_exact_type(cells))
    return pandas.DataFrame(series)


def _exact_type(cells: Sequence[Any]) -> str | None:
    """Left to itself, pandas makes floats of integers as soon as one cell is missing."""
    kinds = set(map(type, cells))
    has_gaps = type(None) in kinds
    kinds.discard(type(None))
    integers = [cell for cell in cells if type(cell) is int]
    lowest, highest = min(integers, default=0), max(integers, default=0)
    if kinds == {int} and lowest >= -(2**63) and highest < 2**63:
        return "Int64" if has_gaps else "int64"
    if kinds in ({float}, {int, float}) and max(-lowest, highest) <= 2**53:
        return "float64"  # The tools write a float that is whole without a point.
    if kinds == {bool}:
        return "boolean" if has_gaps else "bool"
    return None if kinds == {str} else "object"  # The type of text depends on pandas' version.
