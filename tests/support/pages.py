"""The viewer's exported page, and the timeline as a user's pointer finds it."""

from pathlib import Path

from playwright.sync_api import expect

from support.browser import drawn, settle
from support.tools import run

LABEL_WIDTH, RULER_HEIGHT, ROW_HEIGHT = 220, 24, 18


def open_export(page, *arguments):
    result = run(*arguments, "--export", "page.html", tool="trace-view")
    page.goto("about:blank")
    page.goto(Path("page.html").resolve().as_uri())
    settle(page)
    return result


def point_at(page, share, row):
    """Moves the pointer to a share of the time in sight, in a row counted from 0."""
    settle(page)
    box = drawn(page, "Timeline").bounding_box()
    x = box["x"] + LABEL_WIDTH + share * (box["width"] - LABEL_WIDTH)
    page.mouse.move(round(x), round(box["y"] + RULER_HEIGHT + (row + 0.5) * ROW_HEIGHT))


def click_at(page, share, row):
    point_at(page, share, row)
    page.mouse.down()
    page.mouse.up()


def selected(page):
    return page.get_by_role("complementary", name="Selected event")


def expect_selected(page, name):
    expect(selected(page).get_by_role("heading", level=3)).to_have_text(name)


def links(page, title):
    return selected(page).get_by_role("navigation", name=title, exact=True).locator("a > span")
