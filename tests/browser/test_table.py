"""The table, and custom parsers in it."""

import http.server
import json
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.browser import button, column, csv_rows, enter, export, menu, settle
from support.captures import Capture, tensor
from support.tools import query, store
from support.traces import kernel, save
from support.viewer import write_viewer_database

CALLS = [("add", [1, 384]), ("mul", [8, 384]), ("add", [1, 384]), ("add", [32, 64]), ("exp", [2])]
CALLS_PLACE = "run=input-1&report=calls"


@pytest.fixture
def calls(show):
    capture = Capture()
    for name, shape in CALLS:
        capture.call(name, tensor(shape), str(shape[0]))
    return show(capture.save(Path("capture.json")), at=CALLS_PLACE)


def write_parser(page, code):
    page.get_by_role("link", name="Parsers").click()
    page.get_by_role("textbox", name="Code").fill(code)


def test_sort_filter_unique_and_export_are_restored_by_the_url(page, calls):
    button(page, "arg1").click()
    expect(column(page, "arg1")).to_have_text(["1", "1", "2", "8", "32"])
    button(page, "↑ arg1").click()
    expect(column(page, "arg1")).to_have_text(["32", "8", "2", "1", "1"])
    enter(page, "Filter arg0", "384")
    expect(column(page, "arg1")).to_have_text(["8", "1", "1"])
    enter(page, "Filter arg0", "tensorShape(value).length === 2")
    enter(page, "Row filter", 'row.operation == "add" || row["arg1"] > 100')
    expect(column(page, "arg1")).to_have_text(["32", "1", "1"])
    page.get_by_label("Unique rows").check()
    menu(page, "Columns")
    page.get_by_label("arg0", exact=True).first.uncheck()

    page.reload()
    expect(column(page, "arg1")).to_have_text(["32", "1"])
    expect(page.get_by_label("Row count")).to_have_text("2 of 5 rows")
    _, data = export(page, "Export rows", "Visible rows as CSV")
    rows = [["capture.json", "add", "32"], ["capture.json", "add", "1"]]
    assert csv_rows(data) == [["source", "operation", "arg1"], *rows]


def test_a_bad_filter_is_explained_and_hides_nothing(page, calls):
    for code, message in [
        ("row.nosuch > 1", "no column 'nosuch'"),
        ("row.arg1 >", "SyntaxError"),
        ("row.arg1 = 8", "write =="),
    ]:
        enter(page, "Row filter", code)
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(column(page, "operation")).to_have_count(len(CALLS))
    enter(page, "Row filter", "(row) => Object.values(row).includes('exp')")
    expect(column(page, "operation")).to_have_text(["exp"])


def test_what_a_filter_on_numbers_means(page, show):
    late = 1_700_000_000_000_000
    trace = save(
        [kernel(name, late + time, time) for name, time in [("a", 0), ("b", 9), ("c", 2000)]]
    )
    show(trace, at="run=input-1&report=events")
    for text, names in [
        ("> 1 ms", "c"),
        ("!= 0", "bc"),
        ("9000 == value", "b"),
        ("value>1&&value<1e6", "b"),
        ("200", "c"),
    ]:
        enter(page, "Filter duration_ns", text)
        expect(column(page, "name")).to_have_text(list(names))
    enter(page, "Filter duration_ns", "9.00 µs")
    expect(page.get_by_role("alert")).to_contain_text("give a limit")
    enter(page, "Filter duration_ns", "")
    enter(page, "Row filter", f"row.start_ns + row.duration_ns < {late + 100}000")
    expect(column(page, "name")).to_have_text(["a", "b"])


def test_columns_resize_and_fit(page, calls):
    heading = page.get_by_role("columnheader", name="operation")
    expect(column(page, "operation")).to_have_count(len(CALLS))
    box = heading.bounding_box()
    page.mouse.move(box["x"] + box["width"], box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 150, box["y"] + 10)
    page.mouse.up()
    expect(heading).to_have_css("width", f"{box['width'] + 150:.0f}px")
    heading.locator(".handle").dblclick()
    expect(heading).to_have_css("width", f"{box['width']:.0f}px")


def test_the_keyboard_opens_a_rows_argument_tree(page, calls):
    page.get_by_role("grid").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    detail = page.get_by_label("Row detail")
    expect(detail.locator("summary", has_text="logical_shape")).to_have_text("logical_shape Shape")
    expect(detail.get_by_role("listitem").get_by_text("[8, 384]")).to_be_visible()
    expect(detail.locator("li", has_text="buffer_type").last).to_contain_text("DRAM")
    page.keyboard.press("Escape")
    expect(detail).to_have_count(0)


def test_a_long_table_has_few_elements_and_reaches_its_last_row(page, show):
    count = 300_000  # More than a browser could lay out at a row's height.
    show(save([kernel(f"k{i}", i, i % 1000) for i in range(count)]), at="run=input-1&report=events")
    expect(page.get_by_label("Row count")).to_have_text("300,000 rows")
    grid = page.get_by_role("grid")
    grid.evaluate("grid => grid.scrollTop = grid.scrollHeight")
    expect(column(page, "name").last).to_have_text(f"k{count - 1}")
    assert page.get_by_role("row").count() < 60
    grid.press("Home")
    expect(column(page, "name").first).to_have_text("k0")
    enter(page, "Filter duration_ns", ">= 999000")
    expect(page.get_by_label("Row count")).to_have_text("300 of 300,000 rows")


def test_a_parser_is_written_tried_used_edited_and_deleted(page, calls):
    write_parser(page, "const first = (all) => all[0]\nconst batch = (x) => first(tensorShape(x))")
    page.get_by_label("Sample").fill("Tensor[7,9 | FLOAT32]")
    button(page, "Try it").click()
    expect(page.get_by_label("Result")).to_have_text("7")
    button(page, "Save").click()
    expect(page.get_by_role("heading", name="batch")).to_be_visible()

    page.get_by_role("link", name="New parser").click()
    expect(page.get_by_role("heading", name="A new parser")).to_be_visible()
    page.get_by_role("textbox", name="Code").fill("function batch(x) { return 0 }")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("already")

    page.goto(f"{calls.url}#{CALLS_PLACE}")
    menu(page, "Columns")
    button(page, "Add a column from a parser…").click()
    enter(page, "Expression of value", "batch(value)")
    expect(column(page, "batch(arg0)")).to_have_text(["1", "8", "1", "32", "2"])
    button(page, "batch(arg0)").click()
    enter(page, "Filter arg0", "batch(value) > 1")
    expect(column(page, "batch(arg0)")).to_have_text(["32", "8", "2"])
    table = page.url

    page.get_by_role("link", name="Parsers").click()
    page.get_by_role("link", name="batch").click()
    expect(page.get_by_role("heading", name="batch")).to_be_visible()
    editor = page.url
    page.get_by_role("textbox", name="Code").fill("const batch = x => 2 * tensorShape(x)[0]")
    button(page, "Save").click()
    expect(button(page, "Save")).to_be_disabled()
    page.goto(table)
    expect(column(page, "batch(arg0)")).to_have_text(["64", "16", "4", "2", "2"])

    page.goto(editor)
    button(page, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_role("link", name="batch")).to_have_count(0)
    assert query("SELECT name FROM parsers") == []


def test_a_parser_that_throws_or_loops_is_stopped(page, calls):
    write_parser(page, "function broken(x) { throw new RangeError('no good') }")
    button(page, "Try it").click()
    expect(page.get_by_role("alert")).to_contain_text("RangeError: no good")
    write_parser(page, "function broken(x) {")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("SyntaxError")
    write_parser(page, "function spin(x) { for (;;); }")
    button(page, "Save").click()
    expect(page.get_by_role("heading", name="spin")).to_be_visible()
    page.goto(f"{calls.url}#{CALLS_PLACE}")
    enter(page, "Filter arg0", "spin(value)")
    expect(page.get_by_role("alert")).to_contain_text("was stopped")
    enter(page, "Filter arg0", "64")
    expect(column(page, "arg1")).to_have_text(["32"])


def test_a_parser_can_make_no_request(page, calls):
    asked = []

    class Witness(http.server.BaseHTTPRequestHandler):
        def do_GET(self):  # noqa: N802
            asked.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), Witness) as witness:
        threading.Thread(target=witness.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{witness.server_port}/"
        get = f"const r = new XMLHttpRequest(); r.open('GET', '{url}', false); r.send()"
        for body in (get, f"importScripts('{url}')"):
            write_parser(page, f"function leak(x) {{ {body} }}")
            button(page, "Try it").click()
            expect(page.get_by_role("alert")).to_contain_text("NetworkError")
        witness.shutdown()
    assert asked == []
    page.faults.clear()  # The browser logs what its policy has blocked.


def test_the_legacy_tools_parsers_run_after_a_click(page, show):
    rows = [["operation", "arg0"], ["add", "Tensor[1,2]"], ["add", "Tensor[1,2,3]"]]
    code = "function rank(text) {\n  return text.match(/\\d+/g).length;\n}"
    write_viewer_database("old.db", {"old": {"add.csv": rows}}, {"rank": code})
    store("import", "old.db")
    viewer = show()
    page.goto(f"{viewer.url}#run=1&report=calls")
    enter(page, "Filter arg0", "rank(value) === 3")
    expect(page.get_by_role("alert")).to_contain_text("was imported")
    table = page.url
    page.get_by_role("link", name="Parsers").click()
    page.get_by_role("link", name="rank").click()
    button(page, "Allow").click()
    page.goto(table)
    settle(page)
    expect(column(page, "arg0")).to_have_text(["Tensor[1,2,3]"])


def test_code_gets_the_exact_arguments_of_more_events_than_one_worker_takes(page, show):
    count = 100_010
    note = '5% "%d" %%'
    events = [
        {"ph": "X", "name": "op", "pid": 1, "tid": 1, "ts": i, "dur": 1}
        | {"args": {"n": i, "note": note, "big": 2**60 + i}}
        for i in range(count)
    ]
    Path("t.json").write_text(json.dumps(events))
    show("t.json", at="run=input-1&report=events")
    wanted = [json.dumps(events[i]["args"], separators=(",", ":")) for i in (3, 50_004, count - 1)]
    enter(page, "Row filter", f"{json.dumps(wanted)}.includes(row.args)")
    expect(page.get_by_label("Row count")).to_have_text("3 of 100,010 rows")

    enter(page, "Row filter", "[49000, 50010].includes(JSON.parse(row.args).n) && missing()")
    expect(page.get_by_role("alert")).to_contain_text("49000")
