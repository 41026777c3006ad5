"""A table stays open while it is in view, and comes back where it was left."""

import json

from playwright.sync_api import expect

from support.browser import button, column, csv_rows, enter, export, settle, tab
from support.traces import kernel, save

EVENTS = "run=input-1&report=events"


def kernels(count):
    return save([kernel(f"k{i}", i, 1 + i % 7) for i in range(count)])


def test_a_filtered_table_outlasts_a_long_search(page, show):
    show(kernels(30), at=EVENTS)
    enter(page, "Filter name", "k2")
    expect(page.get_by_label("Row count")).to_have_text("11 of 30 rows")
    opened = []
    page.on("request", lambda sent: sent.url.endswith("/workspace") and opened.append(sent))
    tab(page, "By operation").click()
    for length in range(1, 111):
        with page.expect_response("**/api/derive"):
            page.get_by_label("Search", exact=True).fill("x" * length)

    _, data = export(page, "Export rows", "Visible rows as CSV")
    header, *rows = csv_rows(data)
    assert [row[header.index("name")] for row in rows] == ["k2", *(f"k2{i}" for i in range(10))]
    assert opened == []


def test_a_table_that_cannot_be_opened_again_is_not_asked_for_without_end(page, show):
    show(kernels(30), at=EVENTS)
    asked = []

    def refuse(route):
        asked.append(route.request)
        route.fulfill(body=json.dumps({"error": "the table was closed", "status": 410}))

    page.route("**/api/rows", refuse)
    enter(page, "Filter name", "k2")
    expect(page.get_by_role("grid").get_by_role("alert")).to_contain_text("was closed")
    page.wait_for_timeout(1000)
    count = len(asked)
    page.wait_for_timeout(500)
    assert len(asked) == count < 20


def test_the_scroll_position_survives_a_reload_and_the_back_button(page, show):
    viewer = show(kernels(3000), at=f"{EVENTS}&event=1")
    page.set_viewport_size({"width": 700, "height": 1100})
    grid = page.get_by_role("grid")
    expect(page.get_by_label("Row count")).to_have_text("3,000 rows")
    expect(page.get_by_role("row", selected=True)).to_be_attached()
    grid.evaluate(
        "grid => grid.scrollTo(120, 2000 * grid.querySelector('[aria-rowindex]').offsetHeight)"
    )
    expect(column(page, "name").first).to_have_text("k2000")

    page.reload()
    expect(column(page, "name").first).to_have_text("k2000")
    expect(grid).to_have_js_property("scrollLeft", 120)
    page.goto(f"{viewer.url}#run=input-1&report=summary")
    expect(page.get_by_role("columnheader", name="total_ns")).to_be_attached()
    page.go_back()
    expect(page.get_by_role("columnheader", name="start_ns")).to_be_attached()
    expect(column(page, "name").first).to_have_text("k2000")

    button(page, "start_ns").click()
    expect(page.get_by_role("row", selected=True)).to_have_attribute("aria-rowindex", "3000")


def test_a_row_that_is_selected_from_outside_comes_into_sight(page, show):
    viewer = show(kernels(3000), at=EVENTS)
    for number in (2500, 7, 3000):
        page.goto(f"{viewer.url}#{EVENTS}&event={number - 1}")
        settle(page)
        selected = page.get_by_role("row", selected=True)
        expect(selected.get_by_text(f"k{number - 1}", exact=True)).to_be_attached()
        box, around = selected.bounding_box(), page.get_by_role("grid").bounding_box()
        assert around["y"] < box["y"] <= around["y"] + around["height"] - box["height"]
