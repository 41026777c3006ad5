"""Flame graphs: of a run's time, of a comparison, of memory, and of a profile's operations."""

import pytest
from playwright.sync_api import expect

from support import snapshots, xspace
from support.browser import button, drawn
from support.pictures import NOTE_CANVAS_TEXT, bars, block, exported, picture, share_of_width, texts
from support.snapshots import MIB, Allocator, stack
from support.tools import EXAMPLES, run
from support.traces import host, kernel, launch, save, training

COMPARISON = "page=compare&base=input-1&new=input-2"


def colour(element):
    """Red, green and blue, from 0 to 255."""
    return element.evaluate("""element => {
      const pen = document.createElement("canvas").getContext("2d");
      pen.fillStyle = getComputedStyle(element).backgroundColor;
      pen.fillRect(0, 0, 1, 1);
      return [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    }""")


def expect_title(element, *parts):
    for part in parts:
        expect(element.and_(element.page.get_by_title(part))).to_be_visible()


def two_operators():
    events = [host("first", 0, 10), launch(1, 1), kernel("gemm", 5, 300, 1)]
    return save(
        [*events, host("second", 10, 40), launch(2, 11), kernel("ncclAllReduce", 305, 100, 2)]
    )


def test_a_flame_graph_zooms_and_the_url_keeps_that(page, show):
    show(two_operators(), at="run=input-1&report=tree")
    assert share_of_width(page, "gemm") == pytest.approx(300 / 400, abs=0.01)
    assert colour(block(page, "gemm")) != colour(block(page, "ncclAllReduce"))
    block(page, "second").click()
    page.reload()
    assert share_of_width(page, "ncclAllReduce") == pytest.approx(1, abs=0.01)
    expect(block(page, "gemm")).to_have_count(0)
    block(page, "second").hover()
    expect(page.locator(".pointed")).to_have_text("100 µs, 25.0% of all · second")
    button(page, "Show all").click()
    expect(block(page, "gemm")).to_be_visible()

    page.get_by_label("Side", exact=True).select_option("host")
    expect_title(block(page, "second"), "40.0 µs, 80.0% of all")


def test_an_exported_flame_graph_zooms_and_has_both_sides(page):
    exported(page, two_operators(), at="run=input-1&report=tree")
    block(page, "second").click()
    expect(block(page, "gemm")).to_have_count(0)
    page.get_by_role("tab", name="host").click()
    expect_title(block(page, "second"), "40.0 µs, 80.0% of all")


def test_blocks_that_are_too_narrow_are_counted(page, show):
    events = [kernel("large", 0, 1000), *(kernel(f"k{i}", 1000 + i, 1) for i in range(1000))]
    show(save(events), at="run=input-1&report=tree")
    expect(page.locator(".flame .narrow")).to_have_text("1,000 more · 1.00 ms")


def test_a_flat_tree_has_bars(page, show):
    show(save(training({"gemm": [30]}, steps=2)), at="run=input-1&report=tree&--by=range")
    expect(bars(page, "Most device self time")).to_have_text(["ProfilerStep 60.0 µs"])


def test_a_comparison_is_coloured_by_the_change_in_one_step(page, show):
    base = training({"slower": [100], "faster": [200], "same": [100], "gone": [50]}, steps=2)
    new = training({"slower": [150], "faster": [100], "same": [100], "added": [50]}, steps=6)
    outside = [host("warm-up", -900, 5), launch(-1, -899), kernel("same", -890, 800, -1)]
    show(save([*outside, *base], "base.json"), save(new, "new.json"), at=COMPARISON)
    expect_title(block(page, "slower"), "100 µs → 150 µs (+50.0%)")
    expect_title(block(page, "all"), "450 µs → 400 µs")
    expect_title(block(page, "added"), "only in the new run")
    expect(picture(page, "Flame graph").locator(".note")).to_have_text("Times are for one step.")
    redness = {
        name: red - green
        for name in ("slower", "same", "faster")
        for red, green, _ in [colour(block(page, name))]
    }
    assert redness["faster"] + 30 < redness["same"] < redness["slower"] - 30

    page.get_by_role("tab", name="base", exact=True).click()
    expect_title(block(page, "gone"), "only in the base run")
    assert share_of_width(page, "faster") == pytest.approx(200 / 450, abs=0.01)


def test_a_comparison_of_saved_tables_says_that_it_has_no_flame_graph(page, show):
    run(EXAMPLES / "pytorch", "--report", "summary", "-o", "saved.csv")
    show("saved.csv", EXAMPLES / "changed/train.json", at=COMPARISON)
    expect(picture(page, "No flame graph")).to_contain_text("needs the single events")


def test_allocations_over_time_and_the_stacks_at_the_peak(page, show):
    allocator = Allocator()
    allocator.now = 1_700_000_000_000_000  # In nanoseconds, no JavaScript number holds it.
    allocator.allocate(300 * MIB, stack(12, "to"))
    allocator.free(allocator.allocate(100 * MIB, stack(31)))
    snapshots.save("s.pickle", allocator)
    page.add_init_script(NOTE_CANVAS_TEXT)
    show("s.pickle", at="run=input-1&report=allocations")
    written = {each["text"] for each in texts(drawn(page, "Allocations over time"))}
    assert {"peak 400 MiB", "allocated", "reserved", "0 ns", "20.0 µs"} <= written
    expect(bars(page, "The largest")).to_have_text(["train.py:12 300 MiB", "train.py:31 100 MiB"])
    assert share_of_width(page, "forward (train.py:31)") == pytest.approx(1 / 4, abs=0.01)


def mostly_idle():
    tpu = xspace.Tpu()
    tpu.op("fusion.1", "loop fusion", 0, 60, tf_op="net/dense:MatMul")
    tpu.op("copy.2", "copy", 960, 40, tf_op="net/move:Identity")
    return xspace.save("a.xplane.pb", tpu)


def test_idle_time_is_left_out_of_the_op_profile_unless_it_is_asked_for(page, show):
    show(mostly_idle(), at="run=input-1&report=op_profile")
    assert share_of_width(page, "fusion.1") == pytest.approx(0.6, abs=0.01)
    expect(picture(page, "Op profile")).to_contain_text("The use of the hardware is not known")
    page.get_by_label("Show idle time").check()
    assert share_of_width(page, "IDLE") == pytest.approx(0.9, abs=0.01)


def test_idle_time_is_left_out_of_the_bars_unless_it_is_asked_for(page, show):
    show(mostly_idle(), at="run=input-1&report=framework_op_stats")
    expect(bars(page, "on the device")).to_have_text(["net/dense 60.0 µs", "net/move 40.0 µs"])
    picture(page, "on the device").get_by_label("Show idle time").check()
    page.reload()
    expect(bars(page, "on the device").first).to_have_text("IDLE 900 µs")


def test_idle_time_by_cause(page, show):
    events = [launch(1, 0), kernel("a", 1, 9, 1), host("prepare", 10, 2999)]
    events += [launch(2, 3009), kernel("b", 3010, 10, 2), launch(3, 3011), kernel("c", 3120, 5, 3)]
    show(save(events), at="run=input-1&report=idle")
    causes = bars(page, "Idle time by cause")
    expect(causes).to_contain_text(["host 96.8%", "launch 3.2%"])
    expect(causes).to_contain_text(["3.00 ms", "100 µs"])
    waits = bars(page, "What the device waited for")
    expect(waits.first).to_contain_text("prepare")
    of_host, of_launch = (colour(causes.nth(i).locator(".track > *")) for i in range(2))
    assert colour(waits.first.locator(".track > *")) == of_host != of_launch


def test_an_exported_comparison_has_its_flame_graph(page):
    outside = [host("warm-up", -900, 5), launch(-1, -899), kernel("gemm", -890, 800, -1)]
    base = save([*outside, *training({"gemm": [100]}, steps=2)], "base.json")
    exported(page, "--diff", base, save(training({"gemm": [150]}, steps=3)), at=COMPARISON)
    expect_title(block(page, "all"), "100 µs → 150 µs (+50.0%)")
