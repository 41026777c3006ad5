"""A report as text and as HTML. Names come from the trace, so HTML escapes every cell."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ._frames import Row

_SHOWN_ROWS = 20


def as_text(
    title: str, summary: Row, tables: Mapping[str, Sequence[Row]], notes: Iterable[str]
) -> str:
    lines = [title, *_explanation(summary)]
    lines += [f"  {key}: {value}" for key, value in _figures(summary)]
    lines += [f"  table {name}: {_count(rows)}" for name, rows in tables.items()]
    lines += [f"  {note}" for note in notes]
    # A control character in a name would reach the terminal.
    return "\n".join(
        "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines
    )


def as_html(
    title: str, summary: Row, tables: Mapping[str, Sequence[Row]], notes: Iterable[str]
) -> str:
    parts = [_element("h4", title), *(_element("p", line) for line in _explanation(summary))]
    parts.append(_table([], _figures(summary)))
    for name, rows in tables.items():
        cut = f", of which the first {_SHOWN_ROWS} are shown" if len(rows) > _SHOWN_ROWS else ""
        parts.append(_element("p", f"{name}: {_count(rows)}{cut}"))
        if rows:
            parts.append(_table(rows[0], (row.values() for row in rows[:_SHOWN_ROWS])))
    parts += [_element("p", note) for note in notes]
    # With these classes, Jupyter does not take the text between two dollar signs for a formula.
    return '<div class="tex2jax_ignore mathjax_ignore">' + "\n".join(parts) + "</div>"


def _explanation(summary: Row) -> list[str]:
    return str(summary.get("explanation") or "").splitlines()


def _figures(summary: Row) -> list[tuple[str, Any]]:
    return [item for item in summary.items() if item[0] != "explanation" and item[1] is not None]


def _count(rows: Sequence[Row]) -> str:
    return "1 row" if len(rows) == 1 else f"{len(rows):,} rows"


def _table(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    lines = ["".join(_element("th", name) for name in header)]
    lines += ["".join(_cell(value) for value in row) for row in rows]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines if line) + "</table>"


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return f'<td style="text-align: left">{html.escape(value)}</td>'
    if isinstance(value, float):
        value = f"{value:.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.7g}"
    return _element("td", "" if value is None else str(value))


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{html.escape(text)}</{tag}>"
