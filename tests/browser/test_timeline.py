"""The timeline: selecting, following links, searching, measuring, and what the URL keeps."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import button, column, enter, settle, tab
from support.pages import click_at, expect_selected, links, open_export, point_at, selected
from support.tools import EXAMPLES
from support.traces import host, kernel, launch, save, step

EVENTS = "run=input-1&report=events"
EPOCH_US = 1_700_000_000_000_000

PATH, IDLE, STREAM, FRAMES, STEPS, OPERATORS, LAUNCHES = range(7)


def two_steps():
    """Two steps of 1 s. In each the host loads for 0.4 s, and then launches a kernel of 0.4 s."""
    events = []
    for number, name in enumerate(["gemm_a", "gemm_b"]):

        def at(ms, number=number):
            return EPOCH_US + 1000 * (1000 * number + ms)

        events += [
            step(number, at(0), 1_000_000),
            host("train.py(3): main", at(10), 980_000, "python_function"),
            host("model.py(7): forward", at(410), 190_000, "python_function"),
            host("load", at(10), 390_000, "user_annotation"),
            host("aten::mm", at(420), 160_000, **{"Input type": [f"type{number}"]}),
            launch(number + 1, at(440), 100_000),
            kernel(name, at(550), 400_000 + number * 10_000, number + 1),
        ]
    return save(events)


@pytest.fixture(params=["served", "exported"])
def either(request, page, show):
    """Opens the timeline of a file, with a server and without."""

    def start(path):
        show(path) if request.param == "served" else open_export(page, path)
        tab(page, "Timeline").click()

    return start


def test_a_kernel_shows_its_operator_and_path_and_leads_to_its_launch(page, either):
    either(two_steps())
    click_at(page, 0.85, STREAM)
    expect_selected(page, "gemm_b")
    expect(selected(page)).to_contain_text(f"410 ms at {1000 * (EPOCH_US + 1_550_000)} ns")
    expect(links(page, "Operator")).to_have_text(["aten::mm"])
    path = ["train.py(3): main", "model.py(7): forward", "aten::mm", "cudaLaunchKernel"]
    expect(links(page, "Call path")).to_have_text(["ProfilerStep#1", *path])

    links(page, "Launch").click()
    expect_selected(page, "cudaLaunchKernel")
    links(page, "Operator").click()
    expect(selected(page)).to_contain_text("type1")
    links(page, "Device work").click()
    expect_selected(page, "gemm_b")
    page.go_back()
    expect_selected(page, "aten::mm")


def test_gaps_and_the_critical_path_are_marked(page, either):
    either(two_steps())
    click_at(page, 0.6, IDLE)
    expect_selected(page, "load")
    expect(selected(page)).to_contain_text("Idle gap, mostly of the cause host · 600 ms")
    expect(links(page, "Ended by")).to_have_text(["gemm_b"])
    click_at(page, 0.1, PATH)
    expect(selected(page)).to_contain_text("On the critical path, as host · 390 ms")


def test_the_search_goes_through_the_matches_in_order_of_time(page, either):
    either(two_steps())
    enter(page, "Find events", "GEMM")
    expect_selected(page, "gemm_a")
    button(page, "Next match").click()
    expect_selected(page, "gemm_b")
    expect(page.get_by_label("Search result")).to_have_text("2 of 2")
    button(page, "Next match").click()
    expect_selected(page, "gemm_a")
    enter(page, "Find events", "conv")
    expect(page.get_by_label("Search result")).to_have_text("No event has that name")


def test_the_table_and_the_timeline_select_each_other(page, show):
    show(two_steps(), at=f"{EVENTS}&sort=-duration_ns&--steps=1:")
    click_at(page, 0.7, STREAM)
    row = page.locator("[role=row][aria-selected=true]")
    expect(row).to_contain_text("gemm_b")
    expect(row).to_contain_text(str(1000 * (EPOCH_US + 1_550_000)))
    column(page, "name").get_by_text("aten::mm").click()
    expect_selected(page, "aten::mm")
    expect(selected(page)).to_contain_text("type1")


def test_keys_zoom_at_the_pointer_and_a_drag_measures(page, show):
    show(two_steps(), at=EVENTS)
    point_at(page, 0.25, LAUNCHES)
    for _ in range(3):
        page.keyboard.press("w")
        page.wait_for_timeout(50)
    expect(page.get_by_label("Time in sight")).to_have_text("432 ms")
    point_at(page, 0.26, LAUNCHES)
    expect(page.locator(".hint")).to_contain_text("cudaLaunchKernel")

    button(page, "Show all").click()
    point_at(page, 0.25, STEPS)
    page.mouse.down()
    point_at(page, 0.5, STEPS)
    page.mouse.up()
    expect(page.get_by_label("Measured time")).to_have_text(re.compile(r"(49[7-9]|50[0-3]) ms"))
    page.keyboard.press("f")
    expect(page.get_by_label("Time in sight")).to_have_text(re.compile(r"(59[6-9]|60[0-4]) ms"))


def test_python_frames_start_folded_and_the_url_keeps_the_whole_view(page, show):
    show(two_steps(), at=EVENTS)
    click_at(page, 0.25, FRAMES + 1)
    expect_selected(page, "ProfilerStep#0")
    click_at(page, -0.1, FRAMES)
    click_at(page, 0.25, FRAMES + 1)
    expect_selected(page, "model.py(7): forward")
    button(page, "Zoom in").click()
    button(page, "Fill the window").click()

    page.reload()
    expect_selected(page, "model.py(7): forward")
    expect(page.get_by_label("Time in sight")).to_have_text("1.00 s")
    assert page.get_by_role("figure", name="Timeline").bounding_box()["width"] == 1400
    point_at(page, 0.99, FRAMES + 1)
    expect(page.locator(".hint")).to_contain_text("model.py(7): forward")


def test_the_view_survives_other_tabs_and_a_reload_and_fits_other_steps(page, show):
    threads = [host(f"work{tid}", 1000 + tid, 500, tid=tid) for tid in range(2, 90)]
    show(
        save([step(0, 0, 1000), step(1, 1000, 1000), *threads]), at=f"{EVENTS}&zoom=1500000:1600000"
    )
    page.locator(".timeline").evaluate("node => node.scrollTop = 360")
    expect(page).to_have_url(re.compile("top=360"))
    tab(page, "Time").click()
    expect(page.locator(".timeline")).to_have_count(0)
    tab(page, "Timeline").click()
    for _ in range(2):
        point_at(page, 0.1, 0)
        expect(page.locator(".hint")).to_contain_text("work21")
        expect(page.get_by_label("Time in sight")).to_have_text("100 µs")
        page.mouse.move(0, 0)
        page.reload()

    enter(page, "Steps", "1:")
    expect(page.get_by_label("Time in sight")).to_have_text("1.00 ms")
    page.goto(f"{page.url}&zoom=5000000:6000000")
    point_at(page, 0.5, 0)
    expect(page.locator(".hint")).to_contain_text("ProfilerStep#1")


def test_a_row_of_another_report_leads_to_its_event_or_its_time(page, show):
    show(two_steps(), at="run=input-1&report=summary")
    column(page, "name").get_by_text("gemm_a").click()
    page.get_by_role("link", name="Show the longest in the timeline").click()
    expect_selected(page, "gemm_a")

    tab(page, "Time").click()
    page.locator(".bars").get_by_role("link", name="gemm_b").click()
    expect_selected(page, "gemm_b")

    tab(page, "Overview").click()
    column(page, "step").get_by_text("ProfilerStep#1").click()
    page.get_by_role("link", name="Show it in the timeline").click()
    expect(page.get_by_label("Measured time")).to_contain_text("1.00 s")
    expect(page).to_have_url(re.compile("measure=1000000000%3A2000000000"))


def test_xprofs_trace_viewer_is_this_timeline(page, show):
    show(EXAMPLES / "tpu", at="run=input-1&report=trace_viewer")
    expect(tab(page, "Timeline")).to_have_attribute("aria-selected", "true")
    enter(page, "Find events", "all-reduce")
    expect(selected(page)).to_contain_text("all-reduce")


def test_an_export_holds_the_longest_events_of_the_device_and_of_the_host(page):
    calls = [host("call", 20 * i, 10) for i in range(11_000)]
    open_export(page, save([*calls, kernel("short", 0, 1), kernel("long", 100, 50_000)]))
    tab(page, "Timeline").click()
    settle(page)
    enter(page, "Filter side", "device")
    expect(column(page, "name")).to_have_text(["short", "long"])
    click_at(page, 0.99, 3)
    expect_selected(page, "call")
    expect(selected(page)).to_contain_text("the longest events only")


def test_a_row_of_idle_time_leads_to_the_gap_that_holds_most_of_it(page, show):
    show(two_steps(), at="run=input-1&report=idle")
    column(page, "name").get_by_text("aten::mm").click()
    page.get_by_role("link", name="Show its longest gap").click()
    expect(selected(page)).to_contain_text("Idle gap, mostly of the cause host · 600 ms")


def test_the_steps_outlast_a_tab_without_them_and_a_group_keeps_its_tab(page, show):
    show(EXAMPLES / "nsys", at="run=input-1&report=tree&--within=*")
    tab(page, "More").click()
    expect(page.get_by_label("Within", exact=True)).to_have_count(0)
    tab(page, "Time").click()
    expect(tab(page, "Call tree")).to_have_attribute("aria-selected", "true")
    expect(page.get_by_label("Within", exact=True)).to_have_value("*")
