"""What people read: headings, time stamps and the short help."""

import re

import pytest

from support.tools import BUILD, run
from support.traces import kernel, save, training

TOOLS = sorted(program.name for program in (BUILD / "bin").iterdir())


def table(*arguments):
    return run(*arguments, "--format", "table").text.splitlines()


def test_a_heading_drops_the_unit_that_its_cells_show_and_options_take_it():
    path = save([kernel("short", 0, 5), kernel("long", 5, 7)])
    lines = table(path, "--report", "summary", "--columns", "name,max_ns,mean", "--sort", "max")
    assert [line.split() for line in lines[-3:]] == [
        ["name", "max", "mean"],
        ["short", "5.00", "µs", "5.00", "µs"],
        ["long", "7.00", "µs", "7.00", "µs"],
    ]


def test_two_columns_never_share_a_heading():
    sql = "SELECT 'a' AS base, 1 AS base_ns, 2 AS base_bytes"
    assert table(save([kernel("k", 0, 1)]), "--sql", sql)[0].split() == [
        "base",
        "base_time",
        "base_size",
    ]


def test_a_narrow_terminal_breaks_headings_only_between_words(monkeypatch):
    monkeypatch.setenv("COLUMNS", "24")
    sql = "SELECT 1 AS delta_percent, 2 AS p_value, 3 AS device_self_ns"
    lines = table(save(training({"k": [1]})), "--sql", sql)
    assert [line.split() for line in lines[:2]] == [
        ["delta", "device"],
        ["percent", "p_value", "self"],
    ]


def test_time_stamps_count_from_the_earliest():
    start = 1_700_000_000_000_000
    path = save([kernel("late", start + 1500, 5), kernel("early", start, 5)])
    assert table(path, "--columns", "name,start_ns")[-5:] == [
        "name      start",
        "late   1.500 ms",
        "early  0.000 ms",
        "",
        f"times count from {start}000 ns on the trace's clock",
    ]


@pytest.mark.parametrize("tool", TOOLS)
def test_the_short_help_is_one_screen_with_examples_and_options(tool):
    short, whole = run("-h", tool=tool).text, run("--help", tool=tool).text
    assert len(short.splitlines()) <= 24
    assert max(len(line) for line in short.splitlines()) <= 80
    assert len(re.findall(rf"^  {tool}\b", short, re.MULTILINE)) == 3
    options = re.findall(r"^  (?:-\w,| {3}) (--[\w-]+)", short, re.MULTILINE)
    assert len(options) >= 5
    assert all(option in whole for option in options)
