"""Saving parsers, running queries, and the text of both."""

import sqlite3
from contextlib import closing
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from support.browser import button, column, enter, menu
from support.tools import query, store
from support.traces import kernel, save
from support.viewer import write_viewer_database

ENDLESS = (
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n, runs"
)


def code_of(page):
    return page.get_by_role("textbox", name="Code")


def save_parser(page, code, name):
    code_of(page).fill(code)
    button(page, "Save").click()
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
    expect(button(page, "Save")).to_be_disabled()


def parsers():
    return dict(query("SELECT name, code FROM parsers"))


@pytest.mark.parametrize(
    "helper",
    [
        "function half(x) { return x / 2 } // size calls it",
        "const half = (x) => (/size/.test(x) ? 0 : x / 2)",
        "const half = (x) => { const size = { size: x }; return size.size / 2 }",
    ],
)
def test_a_helper_does_not_take_the_parsers_place(page, show, helper):
    show(at="page=parsers")
    code = f"{helper}\nfunction size(value) {{ return half(value.length) }}"
    save_parser(page, code, "size")
    code = f"function spare() {{}}\n{code}"
    save_parser(page, code, "size")
    assert {name: saved.strip() for name, saved in parsers().items()} == {"size": code}
    page.get_by_label("Sample").fill("abcdef")
    button(page, "Try it").click()
    expect(page.get_by_label("Result")).to_have_text("3")


def test_a_parser_is_chosen_and_renamed_only_by_the_user(page, show):
    show(at="page=parsers")
    code_of(page).fill("const one = () => 1, two = () => 2")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose the parser")
    page.get_by_label("Function", exact=True).select_option("two")
    button(page, "Save").click()
    expect(page.get_by_role("heading", name="two")).to_be_visible()

    for name, choice, names in [
        ("three", "Keep both", {"two", "three"}),
        ("four", "Rename", {"two", "four"}),
    ]:
        code_of(page).fill(f"function {name}() {{}}")
        button(page, "Save").click()
        expect(page.get_by_role("dialog")).to_be_visible()
        assert name not in parsers()
        button(page, choice).click()
        expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
        assert set(parsers()) == names


@pytest.mark.parametrize("name", ["location", "self", "Number", "onmessage"])
def test_a_parser_may_have_the_name_of_a_global(page, show, name):
    viewer = show(save([kernel("ab", 0, 1), kernel("abc", 1, 1)]), at="page=parsers")
    save_parser(page, f"function {name}(value) {{ return value.length }}", name)
    page.goto(f"{viewer.url}#run=input-1&report=summary")
    enter(page, "Filter name", f"{name}(value) == 3")
    expect(column(page, "name")).to_have_text(["abc"])


def test_an_imported_parser_blocks_only_the_code_that_calls_it(page, show):
    rows = [["operation", "arg0"], ["add", "1"]]
    write_viewer_database("old.db", {"old": {"add.csv": rows}}, {"rank": "const rank = (x) => 7"})
    store("import", "old.db")
    show(at=urlencode({"page": "sql", "sql": "SELECT 1 AS rank UNION SELECT 2 UNION SELECT 3"}))
    enter(page, "Row filter", "row.rank > 1 // by rank")
    expect(column(page, "rank")).to_have_text(["2", "3"])
    enter(page, "Row filter", "[row.rank].some((rank) => rank > 2)")
    expect(column(page, "rank")).to_have_text(["3"])
    enter(page, "Row filter", "rank(row.rank) > 1")
    expect(page.get_by_role("alert")).to_contain_text("was imported")


def test_a_parser_that_an_import_has_renamed_keeps_that_name(page, show):
    rows = [["operation", "arg0"], ["add", "1"]]
    for result in (1, 2):
        code = {"rank": f"const rank = () => {result}"}
        write_viewer_database(f"{result}.db", {"old": {"add.csv": rows}}, code)
        store("import", f"{result}.db")
    (renamed,) = set(parsers()) - {"rank"}
    show(at=f"page=parsers&parser={renamed}")
    code = "function spare() {}\nconst rank = () => 3"
    save_parser(page, code, renamed)
    assert parsers() == {"rank": "const rank = () => 1", renamed: code}
    page.get_by_role("link", name="SQL").click()
    button(page, "The runs").click()
    menu(page, "Columns")
    button(page, "Add a column from a parser…").click()
    enter(page, "Expression of value", f"{renamed}(value)")
    expect(column(page, f"{renamed}(name)")).to_have_text(["3"])


def test_edited_text_survives_leaving_the_page(page, show):
    show(at="page=parsers&parser=tensorShape")
    code_of(page).fill("function tensorShape(")
    page.get_by_role("link", name="SQL").click()
    sql = page.get_by_role("textbox", name="SQL")
    sql.fill("SELECT 1 AS one")
    button(page, "Run").click()
    expect(column(page, "one")).to_have_text(["1"])
    sql.fill("SELECT 2 AS")

    page.get_by_role("link", name="Parsers").click()
    page.reload()
    page.get_by_role("link", name="tensorShape not saved").click()
    expect(code_of(page)).to_have_text("function tensorShape(")
    button(page, "Discard changes").click()
    expect(code_of(page)).to_contain_text("dimensions")
    page.go_back()
    page.go_back()
    expect(sql).to_have_text("SELECT 2 AS")
    page.get_by_role("link", name="SQL").click()
    expect(button(page, "The runs")).to_be_visible()
    expect(sql).to_have_text("SELECT 2 AS")


def test_an_upload_that_ends_leaves_the_user_typing(page, show):
    show(at="page=sql")
    held = []
    page.route("**/api/upload", lambda route: held.append(route), times=1)
    page.locator("input[type=file]").first.set_input_files(save([kernel("k", 0, 1)], "late.json"))
    sql = page.get_by_role("textbox", name="SQL")
    sql.click()
    page.keyboard.type("SELECT")
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    link = page.get_by_role("link", name="Open the stored run")
    expect(link).to_be_visible()
    page.keyboard.type(" 1")
    expect(sql).to_have_text("SELECT 1")
    link.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("late")


def is_being_read():
    with closing(sqlite3.connect("tracekit.db", timeout=0)) as database:
        try:
            database.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            return True
        return False


def wait_until(page, holds):
    for _ in range(100):
        if holds():
            return
        page.wait_for_timeout(50)
    raise AssertionError("it did not happen within 5 s")


@pytest.mark.parametrize("how", ["cancel", "leave", "close"])
def test_a_slow_query_shows_that_it_runs_and_can_be_stopped(page, show, how):
    store("add", save([kernel("k", 0, 1)]), "nightly")
    viewer = show(at="page=sql")
    page.get_by_role("textbox", name="SQL").fill(ENDLESS)
    button(page, "Run").click()
    expect(page.get_by_text("Running for 1 s")).to_be_visible()
    wait_until(page, is_being_read)
    if how == "cancel":
        button(page, "Cancel").click()
        expect(page.get_by_text("The query was cancelled")).to_be_visible()
    else:
        page.goto(f"{viewer.url}#page=parsers" if how == "leave" else "about:blank")
    page.wait_for_timeout(500)
    assert not any(page.wait_for_timeout(100) or is_being_read() for _ in range(5))


def test_a_slow_query_does_not_hold_up_a_rename(page, show):
    store("add", save([kernel("k", 0, 1)]), "nightly")
    viewer = show(at="page=sql")
    page.get_by_role("textbox", name="SQL").fill(ENDLESS)
    button(page, "Run").click()
    wait_until(page, is_being_read)
    other = page.context.new_page()
    other.goto(f"{viewer.url}#run=1")
    button(other, "Rename").click()
    enter(other, "Name", "weekly")
    expect(other.get_by_role("heading", level=1)).to_have_text("weekly", timeout=10_000)
    other.close()
    expect(button(page, "Cancel")).to_be_visible()
