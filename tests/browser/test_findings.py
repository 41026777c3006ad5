"""A run opens on its findings, which lead to their evidence; and the tabs of its other reports."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.browser import button, enter, menu, tab
from support.pages import expect_selected, open_export, selected
from support.tools import EXAMPLES
from support.traces import host, kernel, launch, save


def finding(page, cause):
    cards = page.get_by_role("list", name="Findings").get_by_role("listitem")
    return cards.filter(has=page.locator(".cause", has_text=cause))


def tabs(page, label):
    expect(page.locator("[data-checking=false]")).to_be_attached()
    return page.get_by_role("tablist", name=label, exact=True).get_by_role("tab")


def stalled():
    """The device waits 3 ms and then 7 ms for the host."""
    events = [host("tokenize", 1000, 2990), host("tokenize", 5000, 6990)]
    for number, start in enumerate([0, 4000, 12_000], 1):
        events += [launch(number, start - 5, 2), kernel("gemm", start, 1000, number)]
    return save(events)


@pytest.mark.parametrize("is_exported", [False, True])
def test_a_finding_leads_to_its_longest_gap(page, show, is_exported):
    open_export(page, stalled()) if is_exported else show(stalled())
    finding(page, "host").get_by_role("link", name="The longest gap").click()
    expect_selected(page, "tokenize")
    expect(selected(page)).to_contain_text("7.00 ms at 5000000 ns")
    page.go_back()
    finding(page, "host").get_by_role("link", name="Idle time").click()
    expect(page.locator(".headline")).to_contain_text("idle for 10.0 ms of 13.0 ms")


def test_a_finding_keeps_the_chosen_steps(page, show):
    show(EXAMPLES / "pytorch", at="run=input-1&--steps=1:")
    finding(page, "communication").get_by_role("link", name="The longest one").click()
    expect(selected(page)).to_contain_text("ncclDevKernel_AllReduce")
    expect(page.get_by_label("Steps", exact=True)).to_have_value("1:")


def test_a_slow_product_leads_to_its_row_of_shapes(page, show):
    def product(number, rows, time):
        shapes = {"Input Dims": [[rows, 4096], [4096, 4096]], "Input type": ["c10::Half"] * 2}
        start = 100_000 * number
        work = kernel("gemm", 200_000 + 3000 * number, time, number + 1)
        return [host("aten::mm", start, 10, **shapes), launch(number + 1, start + 1), work]

    # On an A100 the first reaches 293 of 312 TFLOP/s, and the second 69.
    events = product(0, 26_192, 3000) + product(1, 4096, 2000)
    show(save(events, deviceProperties=[{"id": 0, "name": "NVIDIA A100-SXM4-80GB"}]))
    finding(page, "efficiency").get_by_role("link").click()
    expect(page.locator("[role=row][aria-selected=true]")).to_contain_text("2.00 ms")


def test_a_leak_leads_to_its_line_at_the_peak(page, show):
    show(EXAMPLES / "snapshot")
    leak = finding(page, "memory").filter(has_text="Memory leaks")
    line = leak.get_by_role("heading").inner_text()
    assert re.search(r"\.py", line)
    leak.get_by_role("link", name="at the peak").click()
    expect(page.locator("[role=row][aria-selected=true]")).to_contain_text(line)
    page.set_viewport_size({"width": 1280, "height": 600})
    page.reload()
    expect(page.locator("[role=row][aria-selected=true]")).to_be_in_viewport()


def test_only_reports_with_something_to_show_have_tabs(page, show):
    show(stalled())
    groups = ["Findings", "Timeline", "Overview", "Time", "Waiting", "Efficiency", "More"]
    expect(tabs(page, "Groups of reports")).to_have_text(groups)
    tab(page, "Waiting").click()
    expect(tabs(page, "Reports")).to_have_text(["Idle time", "Critical path"])

    tab(page, "Overview").click()
    expect(tabs(page, "Reports")).to_have_text(["Devices"])
    menu(page, "More options")
    enter(page, "Step marker", "tokenize")
    expect(tab(page, "Steps")).to_be_visible()


def test_messages_name_the_pages_controls(page, show):
    show(EXAMPLES / "pytorch")
    enter(page, "Steps", "first")
    expect(page.get_by_role("alert")).to_contain_text("“Steps”")
    expect(page.get_by_role("alert")).not_to_contain_text("--")


def test_an_unstored_run_is_named_by_the_end_of_its_path(page, show):
    paths = [Path("deep/down", name).resolve() for name in ("a/t.json", "b/t.json", "b/u.json")]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(EXAMPLES / "pytorch/train.json", path)
    show(*paths)
    names = page.get_by_role("navigation", name="Runs").locator("> a > span")
    expect(names).to_have_text(["a/t.json", "b/t.json", "u.json"])


def test_a_narrow_window_folds_the_sidebar(page, show):
    show(stalled())
    page.set_viewport_size({"width": 900, "height": 700})
    button(page, "Show the sidebar").click()
    expect(page.get_by_role("navigation", name="Runs")).to_be_visible()


def test_a_group_that_is_chosen_before_its_check_moves_on_from_an_empty_report(page, show):
    held = []
    page.route("**/api/has-content", lambda route: held.append(route), times=1)
    show(EXAMPLES / "ttnn")
    tab(page, "Memory").click()
    expect(tab(page, "Allocations")).to_have_attribute("aria-selected", "true")
    held[0].continue_()
    expect(tabs(page, "Reports")).to_have_text(["DRAM and L1"])
    expect(page.get_by_text("peak L1").first).to_be_visible()
