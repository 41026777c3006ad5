"""A filter gives the right rows or a message, from the server and in an exported page alike."""

import subprocess
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from support.browser import button, column, csv_rows, enter, export, menu, settle
from support.captures import Capture, tensor
from support.traces import kernel, save

LONG = "void at::native::(anonymous namespace)::reduce_kernel<128, at::native::MeanOps>(float*)"
SHOWN = "reduce_kernel<128, MeanOps>(float*)"


@pytest.fixture(params=["served", "exported"])
def opened(request, page, show):
    def start(path, report):
        place = urlencode({"run": "input-1", "report": report})
        if request.param == "served":
            show(path, at=place)
            return
        subprocess.run(["trace-view", path, "--export", "page.html"], check=True)
        page.goto(f"{Path('page.html').resolve().as_uri()}#{place}")
        settle(page)

    return start


def capture_of(arguments):
    capture = Capture()
    for name, (shape, text) in arguments.items():
        capture.call(name, tensor(shape), text)
    return capture.save(Path("capture.json"))


CALLS = {"a": ([1, 384], "10"), "b": ([384, 2], "5"), "c": ([1, 64], "5.5"), "d": ([9], "auto")}


def check(page, label, shown, cases):
    """Each case is a filter, and the names that it keeps or a part of its message."""
    for text, expected in cases:
        enter(page, label, text)
        if isinstance(expected, str):
            expect(page.get_by_role("alert")).to_contain_text(expected)
        else:
            expect(column(page, shown)).to_have_text(expected)
            settle(page)
            expect(page.get_by_role("alert")).to_have_count(0)
    enter(page, label, "")


def test_an_assignment_is_not_taken_for_a_comparison(page, opened):
    opened(capture_of(CALLS), "calls")
    cases = [
        ("tensorShape(value)[1] = 384", "write =="),
        ("tensorShape(value)[1] == 384", ["a"]),
        ("tensorShape(value).length = 1", "write =="),
        ("const s = tensorShape(value); let n; n = s[0]; return n > 1", ["b", "d"]),
        ("value && tensorShape(value)[0] = 1", "write =="),
        ("value => 5", "write >="),
        ("!value.includes('x = 1') && /=?64/.test(value)", ["c"]),
    ]
    check(page, "Filter arg0", "operation", cases)
    cases = [
        ("(row) => row.nosuch > 1", "no column 'nosuch'"),
        ('row.operation == "b" || row.arg1 == "row.nosuch"', ["b"]),
        ("row['arg' + 1] = 3", "write =="),
        ("({ arg1 }) => arg1 == row.arg1 && arg1 > 9", ["a"]),
    ]
    check(page, "Row filter", "operation", cases)


def test_numbers_that_are_held_as_text_take_a_limit(page, opened):
    opened(capture_of(CALLS), "calls")
    cases = [
        ("> 5", ["a", "c"]),
        ("<= 5.5", ["b", "c"]),
        ("value === 5", ["b"]),
        ("!= 5", ["a", "c", "d"]),
        ("> 2 ms", "no unit"),
        ("== auto", 'value == "text"'),
    ]
    check(page, "Filter arg1", "operation", cases)
    check(page, "Filter operation", "operation", [("> 5", "holds no numbers")])


def test_a_limit_with_a_unit_is_exact(page, opened):
    late = 1_700_000_000_000_000
    times = {"a": 1016.999, "b": 1017, "c": 1017.001, "d": 4105}
    events = [kernel(name, late + i, time) for i, (name, time) in enumerate(times.items())]
    opened(save(events), "events")
    assert 1.017 * 1e6 < 1_017_000 < 4_105_000 != 4.105 * 1e6  # So floating point would not do.
    cases = [
        ("<= 1.017 ms", ["a", "b"]),
        ("> 1.017ms ", ["c", "d"]),
        ("= 0.001017 s", ["b"]),
        ("!= 1017 \N{GREEK SMALL LETTER MU}s", ["a", "c", "d"]),
        (">= 4.105 ms", ["d"]),
        ("< 1.0170005e3 \N{MICRO SIGN}s", ["a", "b"]),
    ]
    check(page, "Filter duration_ns", "name", cases)
    check(page, "Filter start_ns", "name", [(f"> {late + 1}999", ["c", "d"])])


def test_a_name_is_found_as_it_is_shown(page, opened):
    names = [LONG, "key/value", "tab\there", "plain"]
    opened(save([kernel(name, i, 1) for i, name in enumerate(names)]), "events")
    shown = column(page, "name").all_text_contents()
    assert shown[0] == SHOWN
    cases = [(text, [text]) for text in shown]
    cases += [("<128", [SHOWN]), (" plain ", ["plain"]), ("at::native::Mean", [SHOWN])]
    check(page, "Filter name", "name", [*cases, ("nosuch(value)", "nosuch is not defined")])


def test_a_hidden_column_keeps_its_filter(page, show):
    show(capture_of(CALLS), at="run=input-1&report=calls")
    enter(page, "Filter arg0", "384")
    menu(page, "Columns")
    page.get_by_label("arg0", exact=True).first.uncheck()
    page.reload()
    expect(button(page, "Remove the filter on arg0")).to_contain_text("arg0: 384")
    expect(column(page, "operation")).to_have_text(["a", "b"])
    _, data = export(page, "Export rows", "Visible rows as CSV")
    assert [row[1:] for row in csv_rows(data)] == [["operation", "arg1"], ["a", "10"], ["b", "5"]]
    button(page, "Remove the filter on arg0").click()
    expect(column(page, "operation")).to_have_text(list(CALLS))
