"""What a user sees of the viewer's pictures, and the pointer's gestures over them."""

from pathlib import Path

from playwright.sync_api import expect

from support.browser import settle
from support.tools import run

# A canvas forgets its text, so this notes what is written on each since it was last cleared.
NOTE_CANVAS_TEXT = """
const { fillText, clearRect } = CanvasRenderingContext2D.prototype;
Object.assign(CanvasRenderingContext2D.prototype, {
  fillText(text, ...rest) {
    const { e: x, f: y } = this.getTransform();
    (this.canvas.texts ??= []).push({ text, x, y });
    fillText.call(this, text, ...rest);
  },
  clearRect(...area) {
    this.canvas.texts = [];
    clearRect.apply(this, area);
  },
});
"""


def picture(page, title):
    return page.get_by_role("figure", name=title)


def bars(page, title):
    return picture(page, title).get_by_role("listitem")


def block(page, name):
    """Of a flame graph."""
    return page.locator(f'.flame button[title$=" · {name}"]')


def share_of_width(page, name):
    return block(page, name).bounding_box()["width"] / block(page, "all").bounding_box()["width"]


def texts(canvas):
    """Each with its `text`, `x` and `y`. The page needs NOTE_CANVAS_TEXT."""
    next_frames = "() => new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))"
    canvas.page.evaluate(next_frames)
    return canvas.evaluate("canvas => canvas.texts")


def ticks(canvas, axis="x"):
    """The labels of the lowest row with several, or of the first such column, in order."""
    across, sign = ("y", 1) if axis == "x" else ("x", -1)
    lines = {}
    for each in texts(canvas):
        lines.setdefault(round(each[across]), []).append(each)
    place = max((at for at, line in lines.items() if len(line) > 1), key=lambda at: sign * at)
    return [each["text"] for each in sorted(lines[place], key=lambda each: sign * each[axis])]


def point_at(canvas, x_tick, y_tick=None):
    """The page's pixel at those ticks, or at half the height."""
    box = canvas.bounding_box()
    places = {each["text"]: each for each in texts(canvas)}
    y = places[y_tick]["y"] if y_tick else box["height"] / 2
    return box["x"] + places[x_tick]["x"], box["y"] + y


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def expect_uncut(labels):
    expect(labels.first).to_be_visible()
    assert labels.evaluate_all("all => all.every(each => each.scrollWidth <= each.clientWidth)")


def exported(page, *arguments, at):
    run(*arguments, "--export", "page.html", tool="trace-view")
    page.goto(f"{Path('page.html').resolve().as_uri()}#{at}")
    settle(page)


def wait_until(page, holds):
    """Playwright's own wait_for_function breaks the page's policy."""
    for _ in range(200):
        if holds():
            return
        page.wait_for_timeout(100)
    raise AssertionError("it never came about")
