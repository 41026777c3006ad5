"""trace-store query."""

import math
import os
import random
import statistics
import subprocess
from pathlib import Path

import pytest

from support.tools import EXAMPLES, query, run, store, store_fails, table
from support.traces import host, save

TRAIN = EXAMPLES / "pytorch/train.json"


@pytest.mark.parametrize(("view", "name"), [("events", "events"), ("summaries", "summary")])
def test_the_views_are_the_reports_with_the_run(view, name):
    for path in (TRAIN, EXAMPLES / "ttnn", EXAMPLES / "tt-metal"):
        run_id = int(store("add", path, "r").text)
        expected = [{**row, "run": "r", "run_id": run_id} for row in table(path, name)]
        sql = f"SELECT * FROM {view} WHERE run_id = {run_id}"
        assert store("query", sql, "--format", "jsonl").records() == expected
        assert store("query", sql).rows()[0] == list(expected[0])


def test_plain_sqlite3_reads_every_view():
    store("add", TRAIN)
    for view in ("runs", "events", "summaries", "sources", "csv_rows", "parsers"):
        command = ["sqlite3", "-readonly", "tracekit.db", f"SELECT * FROM {view}"]
        lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
        assert len(lines) == len(query(f"SELECT 1 FROM {view}"))


def test_a_query_on_traces_needs_and_leaves_no_store():
    save([host("a", 0, 1), host("b", 1, 1)])
    sql = "SELECT run, count(*) FROM events GROUP BY run_id"
    rows = query(sql, "t.json", "-", stdin=save([host("c", 0, 1)], "u.json").read_bytes())
    assert rows == [("t.json", 2), ("stdin", 1)]
    assert sorted(os.listdir()) == ["t.json", "u.json"]
    assert os.listdir(os.environ["TMPDIR"]) == []
    store("add", "u.json", "kept")
    assert query(sql, "@kept", "t.json") == [("kept", 1), ("t.json", 2)]


def test_a_result_is_an_input():
    store("add", TRAIN)
    events = store("query", "SELECT * FROM events").stdout
    assert table("-", "operators", stdin=events) == table(TRAIN, "operators")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_sql_comes_from_a_file_or_stdin(encoding):
    store("add", TRAIN)
    text = "-- A comment.\r\nSELECT 'é' AS x\r\nFROM runs; /* The end. */\r\n"
    Path("q.sql").write_bytes(text.encode(encoding))
    assert query("q.sql") == query("-", stdin=text.encode(encoding)) == query(text) == [("é",)]


def test_statistics_agree_with_python():
    rng = random.Random(2)
    for count in (1, 2, 10, 100, 333):
        times = [rng.randrange(1, 10**6) for _ in range(count)]
        save([host("op", 0, time) for time in times])
        ordered = sorted(1000 * time for time in times)
        many = count > 1
        expected = (
            statistics.median(ordered),
            statistics.quantiles(ordered, n=10, method="inclusive")[8] if many else ordered[0],
            ordered[math.ceil(7 * count / 100) - 1],
            statistics.stdev(ordered) if many else None,
        )
        sql = (
            "SELECT median(d), percentile(d, 90), percentile_disc(d, 0.07), stddev(d) "
            "FROM (SELECT duration_ns AS d FROM events UNION ALL SELECT NULL)"
        )
        assert query(sql, "t.json") == [pytest.approx(expected)]
    assert query("SELECT median(duration_ns) FROM events WHERE 0", "t.json") == [(None,)]


def test_regular_expressions_short_names_and_json():
    save([host("void a::k<1>(int)", 0, 1, dims=[2, 3]), host("other", 0, 1)])
    sql = (
        "SELECT short_name(name), json_extract(args, '$.dims[1]') FROM events "
        "WHERE name REGEXP '(?i)K<\\d'"
    )
    assert query(sql, "t.json") == [("a::k", 3)]


def test_parameters_and_quotes_do_not_mislead():
    store("add", TRAIN)
    sql = "SELECT max(events) > :limit FROM runs"
    assert query(sql, "--number", "limit=5") == [(1,)]
    assert "pass --number" in store("query", sql, "--param", "limit=5").stderr
    said = store("query", 'SELECT "evnts" FROM runs').stderr
    assert "no such column: evnts" in said.replace('"', "")
    assert store("query", 'SELECT "events" FROM runs').stderr == ""


def test_cells_keep_their_values():
    store("add", TRAIN)
    sql = "SELECT 1 AS a, 2 AS a, x'00ff' AS b, 1e999 AS c, '=1' AS args, 9007199254740993 AS n"
    assert store("query", sql).text == "a,a_2,b,c,args,n\n1,2,00FF,inf,'=1,9007199254740993\n"
    assert store("query", "SELECT name FROM runs WHERE 0").text == "name\n"


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM run",
        "DELETE FROM runs",
        "DELETE FROM run RETURNING id",
        "DROP VIEW events",
        "CREATE TEMP TABLE t (x)",
        "ATTACH 'made.db' AS other",
        "VACUUM INTO 'made.db'",
        "PRAGMA journal_mode = wal",
        "PRAGMA query_only = OFF",
        "BEGIN EXCLUSIVE",
        "SELECT 1; DELETE FROM run",
        "SELECT load_extension('made')",
    ],
)
def test_a_query_only_reads(sql):
    store("add", TRAIN)
    before = Path("tracekit.db").read_bytes()
    assert "SQL: " in store_fails("query", sql)
    assert Path("tracekit.db").read_bytes() == before
    assert os.listdir() == ["tracekit.db"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["SELECT 1,\n nme FROM events"], "no such column: nme (events has source, side"),
        (["SELECT * FROM summery"], "the views are runs, events"),
        (["SELECT 'a' REGEXP '('"], "not a valid regular expression"),
        (["SELECT percentile(1, 101)"], "from 0 to 100"),
        (["SELECT median(name) FROM events"], "needs numbers"),
        (["SELECT :x"], "--param x=TEXT"),
        (["SELECT 1", "--param", "x=1"], "has no :x"),
        ([" -- nothing"], "no statement"),
        (["missing.sql"], "missing.sql: cannot open"),
        ([TRAIN, "SELECT 1"], "the SQL comes first"),
        (["SELECT 1", "--format", "csv", "-o", "tracekit.db"], "not overwritten"),
    ],
)
def test_a_mistake_is_named(words, message):
    store("add", TRAIN)
    assert message in store_fails("query", *words)


def test_rows_stream_and_a_late_failure_ends_them_with_an_error_record():
    store("add", TRAIN)
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
    script = f"set -o pipefail; trace-store query '{numbers} SELECT i FROM n' | head -n 3"
    assert run("-c", script, tool="bash").text == "i\n1\n2\n"
    failing = numbers + "SELECT iif(i < 100000, i, json('{')) FROM n"
    last_line = store("query", failing, status=2).text.splitlines()[-1]
    assert last_line.startswith("#tracekit-error: SQL: malformed JSON")
