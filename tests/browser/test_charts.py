"""Zooming, labels, the rooflines, and the way into the graph."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from support import hlo, nsys, tensors, xspace
from support.browser import button, column, drawn, enter
from support.pictures import (
    NOTE_CANVAS_TEXT,
    bars,
    block,
    drag,
    expect_uncut,
    exported,
    picture,
    point_at,
    texts,
    ticks,
    wait_until,
)
from support.tools import EXAMPLES
from support.traces import kernel, save, training
from support.work import Program

STEPS = "run=input-1&report=steps"


@pytest.fixture(autouse=True)
def _note_canvas_text(page):
    page.add_init_script(NOTE_CANVAS_TEXT)


def numbers(first, end):
    return [str(number) for number in range(first, end)]


def twelve_steps():
    return save(training({"gemm": [100]}, steps=12))


@pytest.mark.parametrize("is_exported", [False, True])
def test_a_drag_zooms_and_the_url_keeps_that(page, show, is_exported):
    if is_exported:
        exported(page, twelve_steps(), at=STEPS)
    else:
        show(twelve_steps(), at=STEPS)
    canvas = drawn(page, "Each step")
    (left, y), (right, _), (next_one, _) = (point_at(canvas, tick) for tick in "367")
    half = (next_one - right) / 2
    drag(page, (left - half, y), (right + half, y))
    assert ticks(canvas) == numbers(3, 7)
    page.reload()
    assert ticks(drawn(page, "Each step")) == numbers(3, 7)

    page.keyboard.down("Shift")
    drag(page, point_at(canvas, "5"), point_at(canvas, "3"))
    page.keyboard.up("Shift")
    assert ticks(canvas) == numbers(5, 9)
    button(page, "Zoom in").click()
    assert ticks(canvas) == numbers(6, 8)
    button(page, "Reset the zoom").click()
    assert ticks(canvas) == numbers(0, 12)


def test_a_zoom_does_not_apply_to_other_data(page, show):
    show(twelve_steps(), at=STEPS)
    drawn(page, "Each step")
    button(page, "Zoom in").click()
    enter(page, "Steps", ":2")
    expect(button(page, "Reset the zoom")).to_have_count(0)
    assert ticks(drawn(page, "Each step")) == ["0", "1"]


def test_the_wheel_scrolls_the_page_and_zooms_only_with_ctrl(page, show):
    page.set_viewport_size({"width": 1400, "height": 560})
    show(twelve_steps(), at=STEPS)
    canvas = drawn(page, "Each step")
    before = canvas.bounding_box()["y"]
    page.mouse.move(*point_at(canvas, "0"))
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(button(page, "Reset the zoom")).to_be_visible()
    zoomed = ticks(canvas)
    assert zoomed == numbers(0, round(12 / 1.3))
    assert canvas.bounding_box()["y"] == before
    page.mouse.wheel(0, 60)
    wait_until(page, lambda: canvas.bounding_box()["y"] < before)
    assert ticks(canvas) == zoomed


def test_ticks_near_ten_thousand_differ(page, show):
    values = np.float32(10_000 + np.linspace(0, 0.4, 50))
    tensors.write_raw("a", {"x": values})
    tensors.write_raw("b", {"x": values + np.float32(0.01)})
    show("--traceRef", "a", "--traceTest", "b")
    page.get_by_label("Reference file").select_option("x.bin")
    page.get_by_label("Test file").select_option("x.bin")
    for title, axis in [("Histograms", "x"), ("Both series", "y")]:
        labels = [float(label) for label in ticks(drawn(page, title), axis)]
        assert labels == sorted(set(labels))
        assert 9999.8 < labels[0] < labels[-1] < 10_000.6


def test_ticks_with_a_unit_differ_however_far_one_zooms(page, show):
    show(EXAMPLES / "snapshot/leak.pickle", at="run=input-1&report=allocations")
    canvas = drawn(page, "Allocations over time")
    whole = ticks(canvas)
    for _ in range(9):
        button(page, "Zoom in").click()
    labels = ticks(canvas)
    assert len(set(labels)) == len(labels)
    assert all(label.endswith(" µs") for label in labels)
    assert float(labels[-1].split()[0]) - float(labels[0].split()[0]) < 2
    button(page, "Reset the zoom").click()
    assert ticks(canvas) == whole


@pytest.mark.parametrize("report", ["ranks", "devices"])
def test_ranks_are_named_and_the_straggler_is_marked(page, show, report):
    show(EXAMPLES / "ranks", at=f"run=input-1&report={report}")
    canvas = drawn(page, "time goes")
    wait_until(page, lambda: any(each["text"] == "straggler" for each in texts(canvas) or []))
    assert ticks(canvas) == [f"rank{number}.json" for number in range(4)]
    assert point_at(canvas, "straggler")[0] == pytest.approx(
        point_at(canvas, "rank2.json")[0], abs=2
    )


def test_the_steps_of_several_ranks_are_told_apart(page, show):
    show(EXAMPLES / "ranks", at=STEPS)
    assert ticks(drawn(page, "Each step"))[:3] == [
        "rank0.json · 0",
        "rank0.json · 1",
        "rank1.json · 0",
    ]


def test_long_names_show_where_they_differ(page, show):
    scope = "model/encoder/transformer/stack_of_blocks/" * 3
    parts = [(f"layer_{layer}", kind) for layer in (1, 11) for kind in ("query", "value")]
    names = [f"{scope}{layer}/{scope}{kind}/{scope}MatMul" for layer, kind in parts]
    events = [kernel(name, 100 * i, 50 - i) for i, name in enumerate(names)]
    show(save(events), at="run=input-1&report=summary")
    labels = bars(page, "on the device").locator("> :first-child")
    expect(labels).to_have_text([re.compile(f"{layer}/.*{kind}") for layer, kind in parts])
    expect_uncut(labels)


def test_nvtx_paths_are_merged_over_their_op_ids(page, show):
    export = nsys.Export()
    for i in range(20):
        export.range(f"aten::mm, op_id = {i}", 1000 * i, 1000 * i + 500)
        export.kernel("gemm", 1000 * i + 10, 1000 * i + 100, 1000 * i + 400)
    export.save("p.sqlite")
    show("p.sqlite", at="run=input-1&report=paths")
    expect(bars(page, "Most GPU busy time")).to_have_text(["aten::mm 6.00 µs"])
    expect(column(page, "count")).to_have_text(["20"])
    page.get_by_label("By", exact=True).select_option("name")
    expect(page.locator(".headline")).to_contain_text("20 ranges on 20 paths")


def module_with_a_tuple():
    module = hlo.Module()
    last = module.entry.add("p", "parameter", hlo.array(256))
    start = module.entry.add("copy-start", "copy-start", hlo.tuple_of(hlo.array(256)), last)
    last = module.entry.add("done_" + "x" * 90, "copy-done", hlo.array(256), start)
    for name in ["fusion.1", *(f"step.{i}" for i in range(30))]:
        last = module.entry.add(name, "negate", hlo.array(256), last)
    buffer = module.buffer(start, 1024, index=[0])
    module.allocate(1024, [buffer])
    module.trace((hlo.ALLOCATE, buffer), (hlo.FREE, buffer))
    return module


def profile(*ops):
    """An op is its name, microseconds, FLOPs and bytes. The limits are 200 TFLOP/s and 800 GB/s."""
    tpu, now = xspace.Tpu(), 0
    for name, time, flops, size in ops:
        tpu.op(name, "loop fusion", now, time, flops=flops, bytes_accessed=size)
        now += time
    tpu.add("XLA Modules", "jit_step(7)", 0, now)
    return xspace.save("a.xplane.pb", tpu, modules={7: module_with_a_tuple()})


def painted_area(canvas, point):
    """The coloured pixels near that point of the page."""
    box = canvas.bounding_box()
    return canvas.evaluate(
        """(canvas, [x, y]) => {
          const { data } = canvas.getContext("2d").getImageData(x - 25, y - 25, 50, 50);
          const spread = (rgb) => Math.max(...rgb) - Math.min(...rgb);
          const isColoured = (i) => spread(data.slice(i - 3, i)) > 50;
          return data.filter((alpha, i) => i % 4 == 3 && alpha > 80 && isColoured(i)).length;
        }""",
        [point[0] - box["x"], point[1] - box["y"]],
    )


def test_a_roofline_has_true_areas_and_says_what_is_left_out_or_over(page, show):
    ops = [("fusion.1", 400, 4 * 10**9, 4 * 10**7), ("quarter", 100, 10**8, 10**7)]
    ops += [("cached", 100, 10**9, 10**9), ("uncounted", 400, 0, 0)]
    show(profile(*ops), at="run=input-1&report=roofline_model")
    canvas = drawn(page, "Roofline")
    large, small = point_at(canvas, "100", "10.0 T"), point_at(canvas, "10", "1.00 T")
    assert painted_area(canvas, large) / painted_area(canvas, small) == pytest.approx(4, rel=0.1)
    note = picture(page, "Roofline").locator(".note")
    expect(note).to_contain_text(
        "Left out for lack of FLOPs or bytes: 1 row with 40.0% of the time"
    )
    expect(note).to_contain_text("Above the limit: 1 row with 10.0% of the time")
    expect(note).to_contain_text("A click on a dot opens its graph")
    page.mouse.click(*large)
    expect(page.get_by_label("Node", exact=True)).to_have_value("fusion.1")
    expect(page.locator(".drawing")).to_contain_text("within 3 of fusion.1")


def test_without_flop_counts_the_share_of_the_peak_is_unknown(page, show):
    show(profile(("fusion.1", 400, 0, 0)), at="run=input-1&report=roofline_model")
    expect(page.locator(".headline")).to_contain_text("an unknown share of the peak FLOP rate")
    expect(picture(page, "Roofline")).to_contain_text("no FLOP counts")


def test_the_roofline_of_shapes_has_a_limit_for_each_type(page, show):
    program = Program().call("aten::mm", [[300, 300], [300, 300]], time=54)
    program.call("aten::mm", [[600, 600], [600, 600]], time=40, dtype="float")
    show(program.call("aten::mystery", [[8]], time=6).save(), at="run=input-1&report=shapes")
    canvas = drawn(page, "Roofline")
    limits = [each["text"] for each in texts(canvas) if each["text"].startswith("limit")]
    assert limits == ["limit: 990 TFLOP/s, 3.35 TB/s", "limit: 67.0 TFLOP/s, 3.35 TB/s"]
    # 2 * 300^3 FLOPs in 54 us, over three matrices of 300^2 elements with two bytes each.
    page.mouse.move(*point_at(canvas, "100", "1.00 T"))
    expect(page.locator(".tip")).to_contain_text("1.00 TFLOP/s at 100 FLOP per byte")
    expect(picture(page, "Roofline")).to_contain_text("1 row with 6.0% of the time")


def test_a_click_on_a_buffer_opens_its_graph(page, show):
    show(module_with_a_tuple().save(), at="run=input-1&report=memory_viewer")
    bars(page, "the largest at the peak").get_by_role("link", name="copy-start{0}").click()
    expect(page.locator(".drawing")).to_contain_text("within 3 of copy-start")
    page.locator(".drawing .node").get_by_text("done_xxx").click()
    expect(page.get_by_label("Node", exact=True)).to_have_value("done_" + "x" * 90)
    expect(page.locator(".drawing")).to_contain_text("within 3 of done_")


def test_a_click_on_an_operation_opens_its_graph(page, show):
    viewer = show(profile(("fusion.1", 400, 10, 10)), at="run=input-1&report=hlo_stats")
    bars(page, "Most total self time").get_by_role("link", name="fusion.1").click()
    expect(page.locator(".drawing")).to_contain_text("within 3 of fusion.1")
    page.goto(f"{viewer.url}#run=input-1&report=op_profile")
    block(page, "fusion.1").click()
    page.get_by_role("link", name="Open its graph").click()
    expect(page.locator(".drawing")).to_contain_text("within 3 of fusion.1")


def test_the_graph_is_dragged_and_zoomed(page, show):
    show(module_with_a_tuple().save(), at="run=input-1&report=graph_viewer")
    node = page.locator(".drawing .node").filter(has_text="step.28")
    before = node.bounding_box()
    x, y = before["x"] + 10, before["y"] + 10
    drag(page, (x, y), (x, y + 60))
    assert node.bounding_box()["y"] == pytest.approx(before["y"] + 60, abs=1)
    expect(page.get_by_label("Node", exact=True)).to_have_value("")
    button(page, "Zoom in").click()
    page.reload()
    assert node.bounding_box()["width"] == pytest.approx(2 * before["width"], abs=2)


@pytest.mark.parametrize(
    ("report", "row", "node"),
    [
        ("hlo_stats", 1, "fusion.1"),
        ("roofline_model", 2, "fusion.1"),
        ("op_profile", 3, "fusion.1"),
        ("instructions", 2, "copy-start"),
        ("memory_viewer", 1, "copy-start"),
    ],
)
def test_an_open_row_leads_to_its_graph(page, show, report, row, node):
    show(profile(("fusion.1", 400, 10, 10)), at=f"run=input-1&report={report}&row={row}")
    page.get_by_role("link", name="Open its graph").click()
    expect(page.locator(".drawing")).to_contain_text(f"within 3 of {node}")
