"""The self-contained page, and that names stay text in it and in the served one."""

import numpy as np
import pytest
from playwright.sync_api import expect

from support import hlo
from support.browser import button, column, drawn, enter, tab
from support.pages import open_export
from support.tools import EXAMPLES, store
from support.traces import kernel, save

MARKUP = "</script><!--<img src=x onerror=alert(1)>$&"


def test_a_run_with_its_tables_and_pictures(page):
    events = [kernel(f"k{i % 3}", i, 1 + i % 3 / 4) for i in range(12_000)]
    result = open_export(page, save(events), EXAMPLES / "xla")
    assert "10000 of the 12000 rows" in result.stderr
    tab(page, "Time").click()
    button(page, "name").click()
    expect(column(page, "total_ns")).to_have_text(["4.00 ms", "5.00 ms", "6.00 ms"])
    enter(page, "Filter name", "value.endsWith('2')")
    expect(column(page, "name")).to_have_text(["k2"])
    tab(page, "Timeline").click()
    drawn(page, "Timeline")
    expect(page.get_by_label("Time in sight")).to_have_text("12.0 ms")
    expect(page.get_by_label("Row count")).to_contain_text("2,000 more are not in this export")

    page.get_by_role("link", name="xla").click()
    drawn(page, "Heap over time")
    tab(page, "Program").click()
    tab(page, "Graph").click()
    expect(page.locator(".drawing .node").first).to_be_attached()


def test_a_comparison_of_runs_and_one_of_layers(page):
    open_export(page, "--diff", EXAMPLES / "pytorch", EXAMPLES / "changed/train.json")
    expect(page.locator(".badge")).to_have_text("regressed")
    expect(column(page, "name").first).to_have_text("ampere_sgemm_64x64_nt")

    open_export(
        page, "--diff", EXAMPLES / "pytorch", EXAMPLES / "changed/train.json", "--threshold", "50%"
    )
    expect(page.locator(".badge")).to_have_text("same")
    expect(page.get_by_text("--threshold 50%")).to_be_visible()

    layers = EXAMPLES / "layers"
    open_export(page, "--diff", layers / "float", layers / "broken", "--traceInfo", layers)
    column(page, "name").get_by_text("/block2/Relu").click()
    drawn(page, "Test against reference")


@pytest.mark.parametrize("is_exported", [False, True])
def test_names_stay_text(page, show, is_exported):
    store("add", save([{**kernel(MARKUP, 0, 5), "args": {MARKUP: MARKUP}}]), MARKUP)
    module = hlo.holding((64, MARKUP, 1), name=MARKUP).save("module.hlo.pb")
    for side in ("a", "b"):
        np.savez(side, **{MARKUP: np.float32([1, 2, ord(side)]), "other": np.float32([1])})
    arguments = ("@1", module, "--diff", "a.npz", "b.npz")
    open_export(page, *arguments) if is_exported else show(*arguments)
    address = page.url.split("#")[0]

    def assert_is_text(locator):
        expect(locator).to_contain_text(MARKUP)
        expect(page.locator("img")).to_have_count(0)

    drawn(page, "Signal to noise").hover(position={"x": 120, "y": 60})
    assert_is_text(page.locator(".tip"))
    page.goto(f"{address}#run=1&report=summary")
    assert_is_text(page.get_by_role("heading", level=1))
    assert_is_text(page.locator(".bars"))
    tab(page, "Timeline").click()
    column(page, "name").click()
    assert_is_text(page.get_by_label("Selected event"))
    page.goto(f"{address}#run=input-1&report=graph_viewer")
    assert_is_text(page.locator(".drawing"))
