"""The module gives what the tools print, and passes them exactly what it is given."""

import json
import math
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tracekit
from support.tools import EXAMPLES, ROOT, diff_fails, report, run, store
from support.traces import save, training
from tracekit._frames import data_frame

TRACE = EXAMPLES / "pytorch/train.json"
SLOWER = EXAMPLES / "changed/train.json"


def write_trace(*names, path="t.json", start_us=1000):
    events = [
        {"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": start_us + 10 * position, "dur": 5}
        for position, name in enumerate(names)
    ]
    Path(path).write_text(json.dumps({"traceEvents": events}))
    return path


def test_a_table_has_the_cells_of_the_command_line():
    frame = tracekit.table(TRACE, report="summary", steps="1:")
    written = run(TRACE, "--report", "summary", "--steps", "1:")
    assert list(frame.columns) == written.rows()[0]
    assert list(frame["name"]) == written.column("name")
    assert [str(cell) for cell in frame["total_ns"]] == written.column("total_ns")
    assert frame["total_ns"].dtype == "int64"


def test_integers_beyond_2_to_the_53_stay_exact_beside_missing_cells():
    start_us = 1_700_000_000_000_001
    frame = tracekit.table(write_trace("a", "b", start_us=start_us))
    assert frame["start_ns"].tolist() == [start_us * 1000, (start_us + 10) * 1000]
    lost_ns = tracekit.table(TRACE, report="findings")["lost_ns"]
    assert lost_ns.dtype == "Int64"
    assert lost_ns.isna().tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("cells", "dtype"),
    [
        ([2**53 + 1, None, -(2**63)], "Int64"),
        ([2**64 - 1, None], "object"),
        ([2**53 + 1, 0.5], "object"),
        ([0, 0.5, None], "float64"),
        ([True, None], "boolean"),
        ([2**53 + 1, "text", None], "object"),
    ],
)
def test_a_column_gets_a_type_that_holds_its_cells(cells, dtype):
    column = data_frame([{"x": cell} for cell in cells], ["x"])["x"]
    assert column.dtype == dtype
    assert [None if pd.isna(cell) else cell for cell in column.tolist()] == cells


def test_a_table_without_rows_keeps_its_columns():
    frame = tracekit.table(TRACE, report="summary", filter="no such name")
    assert frame.empty
    assert list(frame.columns) == run(TRACE, "--report", "summary").rows()[0]
    healthy = EXAMPLES / "snapshot/healthy.pickle"
    failures = tracekit.report(healthy, report="allocations", columns="name").tables["oom"]
    written = run(healthy, "--report", "allocations", "--table", "oom")
    assert [list(failures.columns)] == written.rows()


def test_infinity_is_a_float_and_a_name_stays_text():
    np.savez("ref.npz", inf=np.arange(9.0))
    shutil.copy("ref.npz", "test.npz")
    (layer,) = next(iter(tracekit.diff("ref.npz", "test.npz").rows.values()))
    assert (layer["name"], layer["sqnr_db"]) == ("inf", math.inf)


def test_a_report_has_all_of_the_json():
    result = tracekit.report(EXAMPLES / "ranks", report="ranks")
    printed = report(EXAMPLES / "ranks", "--report", "ranks")
    assert (result.summary, result.rows) == (printed["summary"], printed["tables"])
    assert list(result.tables) == ["ranks", "causes"]
    assert len(result.tables["ranks"]) == 4
    causes = tracekit.table(EXAMPLES / "ranks", report="ranks", table="causes")
    assert causes.equals(result.tables["causes"])


def test_lost_data_is_a_diagnostic_of_a_report_and_a_warning_of_a_table():
    Path("cut.json").write_bytes(TRACE.read_bytes()[:6000])
    with pytest.raises(tracekit.Error, match="--salvage"):
        tracekit.report("cut.json", salvage=False)
    assert "loss" in [
        entry.severity for entry in tracekit.report("cut.json", salvage=True).diagnostics
    ]
    with pytest.warns(tracekit.TraceWarning, match="loss: cut.json"):
        tracekit.table("cut.json", salvage=True)


def test_a_finding_is_a_result_and_an_error_is_raised():
    slower, same = tracekit.diff(TRACE, SLOWER), tracekit.diff(TRACE, SLOWER, threshold=50.5)
    assert (slower.verdict, slower.failed) == ("regressed", True)
    assert (same.verdict, same.failed) == ("same", False)
    assert tracekit.report(TRACE, report="findings", fail_on=["copy", "host"]).failed
    with pytest.raises(tracekit.Error) as raised:
        tracekit.diff(TRACE, "nowhere")
    assert str(raised.value) == diff_fails(TRACE, "nowhere").strip()


def test_a_side_may_be_repeats():
    bases = [shutil.copy(TRACE, f"-base {number}.json") for number in range(3)]
    news = [shutil.copy(SLOWER, f"[new,{number}]") for number in range(3)]
    arguments = ["--base", *(f"./{path}" for path in bases), "--new"]
    arguments += [f"./{path}" for path in news]
    printed = report(*arguments, tool="trace-diff", status=1)
    assert tracekit.diff(bases, news).summary == printed["summary"]


def test_keywords_become_flags():
    options = {"columns": ["count", "name"], "sort": ("-count", "name"), "top": np.int64(2)}
    rows = tracekit.report(TRACE, report="summary", from_="chrome", filter="", by=None, **options)
    words = ("--columns", "count,name", "--sort", "-count,name", "--top", "2")
    assert rows.rows == report(TRACE, "--report", "summary", *words)["tables"]
    np.savez("ref.npz", a=np.arange(9.0), b=np.ones(9), c=np.arange(5.0))
    shutil.copy("ref.npz", "test.npz")
    layers = next(iter(tracekit.diff("ref.npz", "test.npz", layer=["a", "c"]).rows.values()))
    assert [layer["name"] for layer in layers] == ["a", "c"]


@pytest.mark.parametrize(
    "options", [{"output": "t.csv"}, {"format": "csv"}, {"top=1": True}, {"top": {}}, {"by": b"x"}]
)
def test_what_cannot_be_a_flag_is_refused(options):
    with pytest.raises(TypeError):
        tracekit.table(TRACE, **options)


@pytest.mark.parametrize("text", ["--help", "-", "-o", "; touch ran", "`touch ran`", "a 'b' \"c\""])
def test_a_users_text_is_never_an_option_or_a_command(text):
    write_trace(text, "other", path=text)
    assert tracekit.table(text, filter=text)["name"].tolist() == [text]
    assert [path.name for path in Path().iterdir()] == [text]


def test_a_string_may_name_a_stored_run_and_a_path_may_not():
    store("add", write_trace("stored"), "run", "--db", "runs.db")
    write_trace("file", path="@run")
    assert tracekit.table("@run", db=Path("runs.db"))["name"].tolist() == ["stored"]
    assert tracekit.table(Path("@run"))["name"].tolist() == ["file"]


def test_a_notebook_gets_names_as_text_and_only_the_first_rows():
    class Page(HTMLParser):
        tags, texts = set(), []

        def handle_starttag(self, tag, _attributes):
            self.tags.add(tag)

        def handle_data(self, text):
            self.texts.append(text)

    name = "<script>f<int>() && g</script>"
    result = tracekit.report(write_trace(name, *map(str, range(30)), path="<b>.json"))
    result.summary |= {"explanation": "<i>", "<u>": "<s>"}
    result.diagnostics.append(tracekit.Diagnostic("note", "code", "<em>", "\x1b[2J"))
    Page().feed(result._repr_html_())
    assert Page.tags == {"div", "h4", "p", "table", "tr", "th", "td"}
    assert {name, "<b>.json", "events: 31 rows, of which the first 20 are shown"} <= {*Page.texts}
    assert Page.texts.count("<b>.json") == 20
    assert "table events: 31 rows\n  note: <em>: \\x1b[2J" in repr(result)


def test_only_a_data_frame_needs_another_package():
    script = f"""
import sys
sys.path.insert(0, {str(ROOT / "python")!r})
import tracekit
result = tracekit.diff({str(TRACE)!r}, {str(SLOWER)!r})
print(result.verdict, "names" in result.tables, "<table>" in result._repr_html_())
result.tables["names"]
"""
    done = subprocess.run([sys.executable, "-BS", "-c", script], capture_output=True, text=True)
    assert done.stdout == "regressed True True\n"
    assert "needs pandas" in done.stderr.splitlines()[-1]


def test_a_missing_tool_is_an_error(monkeypatch):
    monkeypatch.setenv("PATH", "nowhere")
    with pytest.raises(tracekit.Error, match="trace-to-csv is neither"):
        tracekit.report(TRACE)


def test_sql_joins_reports_and_keeps_the_columns_of_an_empty_result():
    sql = "SELECT operator, device_ns FROM operators JOIN summary ON name = operator"
    path = save(training({"gemm": [30, 50]}))
    assert tracekit.table(path, sql=sql).to_numpy().tolist() == [["op:gemm", 80_000]]
    assert list(tracekit.table(path, sql=f"{sql} WHERE 0").columns) == ["operator", "device_ns"]
