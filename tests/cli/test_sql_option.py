"""`--sql`: one SELECT over the reports of an input."""

from pathlib import Path

import pytest

from support.tools import EXAMPLES, fails, run, store
from support.traces import kernel, save, training

JOIN = """SELECT o.operator, o.device_ns, s.count AS calls FROM operators AS o
          JOIN summary AS s ON s.name = o.operator ORDER BY 2 DESC"""


def two_steps(name="run/t.json"):
    return save(training({"gemm": [30, 50], "relu": [4]}, steps=2, gap=1), name)


def lines(*arguments, **options):
    return run(*arguments, **options).text.splitlines()


@pytest.mark.parametrize("given", ["run/t.json", "run", "@nightly", "-"])
def test_a_join_works_on_a_file_a_folder_a_stored_run_and_a_pipe(given):
    path = two_steps()
    store("add", path, "nightly")
    assert lines(given, "--sql", JOIN, stdin=path.read_bytes()) == [
        "operator,device_ns,calls",
        "op:gemm,160000,4",
        "op:relu,8000,2",
    ]


def test_each_report_gets_the_options_that_it_takes():
    done = run(two_steps(), "--sql", JOIN, "--steps", "1:", "--side", "host", "--l1-banks", "64")
    assert done.text.splitlines()[1] == "op:gemm,80000,2"
    assert "--side does not apply to operators" in done.stderr
    assert "--l1-banks has no effect, since no report in the SQL takes it" in done.stderr


def test_other_tables_and_names_with_a_dash():
    # Each of the six kernels but the last is followed by a gap of 1 µs.
    sql = """SELECT (SELECT sum(duration_ns) FROM Idle_Gaps) AS gaps_ns,
                    (SELECT sum(idle_ns) FROM idle) AS idle_ns, sum(duration_ns) AS path_ns
             FROM critical_path"""
    assert lines(two_steps(), "--sql", sql, tool="trace-explain")[1] == "5000,5000,174000"


def test_a_first_table_may_be_named_in_both_ways():
    sql = "SELECT (SELECT sum(idle_ns) FROM idle) AS short, sum(idle_ns) AS long FROM idle_idle"
    assert lines(two_steps(), "--sql", sql) == ["short,long", "5000,5000"]
    assert lines(two_steps(), "--sql", "SELECT min(idle.rowid) FROM idle_idle AS idle")[1] == "1"


def test_only_the_reports_that_it_names_are_computed():
    path = save([kernel("k", 0, 5, correlation=1)])
    assert "no launches" in run(path, "--sql", "SELECT * FROM operators").stderr
    quiet = run(path, "--sql", "SELECT name AS operators FROM summary")
    assert (quiet.text, quiet.stderr) == ("operators\nk\n", "")


def test_columns_keep_their_units_under_any_name_and_our_functions_are_there():
    sql = """SELECT short_name(name) AS kernel, total_ns AS spent, median(max_ns), percent AS share
             FROM summary WHERE name REGEXP '^g' GROUP BY name"""
    row = lines(two_steps(), "--sql", sql, "--format", "table")[1]
    assert row.split() == ["gemm", "160", "µs", "50.0", "µs", "95.2%"]


def test_text_that_looks_like_a_number_is_found_and_arguments_are_json():
    sql = "SELECT args AS given FROM events WHERE device = 0 LIMIT 1"
    done = run(save([kernel("k", 0, 5, correlation=7)]), "--sql", sql, "--format", "json")
    assert done.json()["tables"]["query"] == [{"given": {"correlation": 7}}]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT * FROM sumary", "no such table: sumary (the tables are events, summary, "),
        ("SELECT * FROM idle_gap", "idle, idle_gaps, "),
        ("SELECT nam FROM steps", "no such column: nam (steps has source, step, "),
        ("SELECT * FROM hlo_stats", "the report 'hlo_stats' needs"),
        ("SELEC 1", "syntax error"),
        ("DELETE FROM summary", "only reads"),
        ("ATTACH 'made.db' AS other", "only reads"),
        ("VACUUM INTO 'made.db'", "only reads"),
        ("SELECT 1; SELECT 2", "more than one statement"),
        ("SELECT :name", "takes no parameters"),
    ],
)
def test_a_wrong_query_is_explained_and_writes_nothing(sql, message):
    assert message in fails(two_steps(), "out.csv", "--sql", sql)
    assert not Path("out.csv").exists()
    assert not Path("made.db").exists()


def test_a_comparison_is_the_table_diff_and_keeps_its_verdict():
    base, new = EXAMPLES / "pytorch", EXAMPLES / "changed/train.json"
    sql = "SELECT name FROM diff WHERE new_ns > 1.2 * base_ns"
    done = run(base, new, "--sql", sql, tool="trace-diff", status=1)
    assert done.text == "name\nampere_sgemm_64x64_nt\n"
    assert "regressed" in done.stderr


def test_a_gate_of_a_named_report_still_fails():
    sql = "SELECT count(*) FROM findings"
    run(EXAMPLES / "pytorch", "--sql", sql, "--fail-on", "host", tool="trace-explain", status=1)


@pytest.mark.parametrize(
    ("tool", "example", "table"),
    [("hlo-convert", "xla", "instructions"), ("nvtx-parse", "nsys", "paths")],
)
def test_the_vendors_tools_take_it(tool, example, table):
    rows = len(run(EXAMPLES / example, "--report", table).rows()) - 1
    assert lines(EXAMPLES / example, "--sql", f"SELECT count(*) FROM {table}", tool=tool)[1:] == [
        str(rows)
    ]


def test_a_spreadsheet_gets_the_result():
    plan = lines(two_steps(), "--sql", JOIN, "--dry-run", tool="trace-to-sheets")
    assert plan[1].startswith("query,2,3,")


def test_a_query_has_no_summary_to_get():
    assert "does not go with --sql" in fails(two_steps(), "--sql", JOIN, "--get", "events")
