"""A comparison keeps its mode and its options."""

from playwright.sync_api import expect

from support.browser import button, enter, tab
from support.tools import EXAMPLES
from support.traces import save, training

PAIR = "page=compare&base=input-1&new=input-2"


def verdict(page):
    return page.locator(".headline .badge")


def test_swap_and_another_run_keep_the_threshold_and_the_mode(page, show):
    runs = [save(training({"gemm": [time] * 20}), f"{time}.json") for time in (100, 120, 130)]
    show(*runs, at=PAIR)
    expect(verdict(page)).to_have_text("regressed")
    enter(page, "Threshold", "50%")
    expect(verdict(page)).to_have_text("same")
    button(page, "Swap").click()
    expect(page.get_by_label("Base", exact=True)).to_have_value("input-2")
    expect(verdict(page)).to_have_text("same")
    page.get_by_label("New", exact=True).select_option("input-3")
    expect(verdict(page)).to_have_text("same")

    tab(page, "work").click()
    button(page, "Swap").click()
    expect(page.get_by_label("Base", exact=True)).to_have_value("input-3")
    expect(tab(page, "work")).to_have_attribute("aria-selected", "true")
    expect(page.get_by_label("Threshold")).to_have_value("50%")


def test_the_memory_mode_has_its_options_and_says_which_it_leaves(page, show):
    pair = (EXAMPLES / "ttnn/1_weights.json", EXAMPLES / "changed/weights.json")
    show(*pair, at=f"{PAIR}&mode=memory")
    for label in ("Threshold", "Memory space", "Max bytes", "L1 banks"):
        expect(page.get_by_label(label, exact=True)).to_be_visible()
    enter(page, "Max bytes", "1KiB")
    button(page, "Swap").click()
    expect(page.get_by_label("Base", exact=True)).to_have_value("input-2")
    expect(page.locator(".headline")).to_contain_text("over the budget of 1.00 KiB")

    tab(page, "calls").click()
    expect(page.get_by_text("This mode does not use Max bytes (1KiB)")).to_be_visible()
    expect(verdict(page)).to_have_text("different")
    tab(page, "memory").click()
    expect(page.get_by_label("Max bytes")).to_have_value("1KiB")
