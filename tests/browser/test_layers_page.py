"""The page Layers says what trace-diff says, of one state of the files, also when exported."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from support import tensors
from support.browser import button, column, drawn, enter, export, menu, settle, tab
from support.tools import EXAMPLES, run

EXAMPLE = EXAMPLES / "layers"
MAPPED = ("--diff", EXAMPLE / "float", EXAMPLE / "int8", "--traceInfo", EXAMPLE / "artifacts")


def figure(page, name):
    return page.locator("dt").get_by_text(name, exact=True).locator("+ dd")


def verdict(page):
    return page.locator(".headline .badge")


def heading(page):
    return page.locator(".layer h2")


def tally(page):
    return page.get_by_role("list", name="Layers by condition").get_by_role("listitem")


def pick(page, ref, test):
    page.get_by_label("Reference file").select_option(ref)
    page.get_by_label("Test file").select_option(test)


def open_file(page, path):
    page.goto("about:blank")
    page.goto(Path(path).resolve().as_uri())
    settle(page)


def red_lines_in(canvas):
    """How many separate upright lines of the colour of failure it has."""
    return canvas.evaluate(
        """canvas => {
            const { width, height } = canvas;
            const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
            const isRed = (i) => data[i + 3] > 60 && data[i] > 150 && data[i + 1] < 110;
            const hasLine = (x) =>
                [...Array(height).keys()].filter((y) => isRed(4 * (y * width + x))).length > 30;
            return [...Array(width).keys()].filter((x) => hasLine(x) && !hasLine(x - 1)).length;
        }"""
    )


def test_a_picked_fixed_point_trace_has_its_warning_verdict_and_export(page, show):
    ref = tensors.outputs()["/stem/Relu"]
    tensors.write_raw("a", {"x": ref, "y": ref})
    Path("b").mkdir()
    trace = tensors.trace_name(1, ref.shape, ".y")
    np.round(ref / ref.max() * 255).astype(np.uint8).tofile(f"b/{trace}")
    show("--traceRef", "a", "--traceTest", "b")
    pick(page, "x.bin", trace)
    expect(page.locator(".finding")).to_contain_text("fitted, so a wrong scale does not show")
    expect(verdict(page)).to_have_text("same")
    drawn(page, "Test against reference")
    _, data = export(page, "Export", "This report as JSON")
    assert json.loads(data)["summary"]["verdict"] == "same"


def test_a_picked_nhwc_pair_has_its_cause_and_the_layout_can_be_stated(page, show):
    ref = tensors.outputs()["/head/Conv"]
    for folder, values in [("a", ref), ("b", ref.transpose(0, 2, 3, 1).copy())]:
        Path(folder).mkdir()
        np.save(f"{folder}/x.npy", values)
        np.save(f"{folder}/other.npy", np.float32([1, 2]))
    Path("names.csv").write_text("other,other\n")
    show("--traceRef", "a", "--traceTest", "b", "--map", "names.csv")
    pick(page, "x.npy", "x.npy")
    expect(page.locator(".headline")).to_have_text("different the error enters at x (layout)")
    tab(page, "Tables").click()
    tab(page, "channels").click()
    expect(column(page, "channel")).to_have_text([str(i) for i in range(ref.shape[1])])
    button(page, "More options").click()
    page.get_by_label("Layout", exact=True).select_option("nhwc")
    expect(verdict(page)).to_have_text("same")
    tab(page, "Plots").click()
    expect(figure(page, "Max error")).to_have_text("0")


def test_layers_that_inherit_an_error_do_not_count_as_healthy(page, show):
    show("--diff", EXAMPLE / "float", EXAMPLE / "broken", "--traceInfo", EXAMPLE / "artifacts")
    counts = ["! 1 with too much error", "3 after the culprit", "2 within the tolerance"]
    expect(tally(page)).to_have_text(counts)


def test_the_limits_of_trace_diff_are_controls(page, show):
    refs = tensors.outputs()
    sqnrs = [
        tensors.metrics(refs[n], test)["sqnr_db"] for n, test in tensors.int8_outputs().items()
    ]
    show(*MAPPED)
    expect(verdict(page)).to_have_text("same")
    button(page, "More options").click()
    enter(page, "Least SQNR", "42")
    expect(page.locator(".marked")).to_have_count(len([db for db in sqnrs if db < 42]))
    expect(page.locator(".finding")).to_contain_text("it would pass with “Least SQNR” 36.4")
    expect(page.locator(".finding")).not_to_contain_text("--")
    enter(page, "Least SQNR", "99, /head/*=1")
    expect(page.locator(".marked")).to_have_count(len(sqnrs) - 1)
    enter(page, "Least SQNR", "loud")
    expect(page.get_by_role("alert")).to_contain_text("“Least SQNR”: 'loud' is not a limit")
    expect(verdict(page)).to_have_count(0)
    enter(page, "Least SQNR", "")
    page.get_by_label("Fail on").select_option("different")
    expect(page.locator(".marked")).to_have_count(len(sqnrs))
    enter(page, "Bins", "4")
    expect(page.locator(".finding")).to_contain_text("that “Only layers” chooses get a histogram")


def test_chosen_layers_have_their_own_plots_and_channels(page, show):
    refs, tests = tensors.outputs(), tensors.int8_outputs()
    show(*MAPPED, at="page=layers&--layer=/block1/*,/down/Relu&view=single&layer=2")
    expect(heading(page)).to_contain_text("/down/Relu")
    worst = tensors.metrics(refs["/down/Relu"], tests["/down/Relu"])["argmax"]
    expect(figure(page, "At index")).to_have_text(str(worst))
    button(page, "By channel").click()
    expect(page.get_by_label("Only layers")).to_have_value("/down/Relu")
    expect(column(page, "name")).to_have_text(["/down/Relu"] * tensors.SHAPE[1])


def test_the_plots_of_a_chosen_layer_are_that_layers(show):
    viewer = show(*MAPPED)
    assert (
        viewer.open(ref="", test="", layer=0, options={"layer": "/d*"})["headline"] == "/down/Relu"
    )


def test_failing_layers_are_marked_and_counted_and_metrics_come_first(page, show):
    refs = tensors.outputs()
    tests = {name: values.copy() for name, values in refs.items()}
    tests["/block1/Relu"][0, 0, 0, 0] = np.nan  # Its other values are exact.
    tests["/block2/Relu"][:] = np.nan
    tests["/down/Relu"] = tests["/down/Relu"][:, :5]
    del tests["/head/Conv"]
    tensors.write_traces("test", tests)
    page.set_viewport_size({"width": 1280, "height": 1100})
    show("--diff", EXAMPLE / "float", "test", "--traceInfo", EXAMPLE / "artifacts")
    expect(page.locator(".tally")).to_contain_text("Failing: 4 of 6 layers")
    expect(tally(page)).to_have_text(
        [
            "× 2 with NaN or infinity",  # noqa: RUF001
            "≠ 1 of the wrong size",
            "∅ 1 without a test dump",
            "= 2 with equal values",
        ]
    )
    expect(page.locator(".marked")).to_contain_text([*tensors.LAYERS[1:4], "/head/Conv"])
    for title in ("Signal to noise", "Relative mean", "Largest absolute", "Mean absolute error"):
        assert red_lines_in(drawn(page, re.compile(f"^{title}"))) == 4
    for name in ("gate", "status", "sqnr_db", "rel_mae", "max_abs"):
        box = page.get_by_role("columnheader", name=name, exact=True).bounding_box()
        assert box["x"] + box["width"] < 1280
    column(page, "name").get_by_text("/down/Relu").click()
    expect(page.locator(".layer")).to_contain_text("has 480 elements, and the test 300")
    expect(verdict(page)).to_have_text("different")


def test_one_name_in_two_subgraphs(page, show):
    values = tensors.outputs()["/head/Conv"]
    tensors.write_raw("ref", {"x": values})
    Path("test").mkdir()
    for subgraph, factor in enumerate([1, 2]):
        name = tensors.trace_name(1, values.shape).replace("subgraph_0", f"subgraph_{subgraph}")
        (values * factor).tofile(f"test/{name}")
        Path(f"test/subgraph_{subgraph}_tidl_net.bin.layer_info.txt").write_text("1 1 x \n")
    show("--diff", "ref", "test")
    expect(page.locator(".marked")).to_have_attribute("aria-rowindex", "3")
    button(page, "Open the culprit: 2. x (subgraph 1, data id 1)").click()
    expect(heading(page)).to_contain_text(re.compile(r"subgraph 1.*culprit"))
    expect(figure(page, "Slope")).to_have_text("2")
    button(page, "Previous").click()
    expect(figure(page, "Slope")).to_have_text("1")
    expect(heading(page)).not_to_contain_text("culprit")
    tab(page, "Multi").click()
    menu(page, "Layers (2)")
    page.get_by_label("1. x (subgraph 0, data id 1)").uncheck()
    page.reload()
    expect(heading(page)).to_contain_text(["subgraph 1"])
    expect(heading(page)).to_have_count(1)


@pytest.mark.parametrize("sign", ["another layer", "another view", "focus"])
def test_rewritten_dumps_are_compared_again_as_a_whole(page, show, sign):
    refs = tensors.outputs()
    np.savez("ref.npz", **refs)
    np.savez("test.npz", **{**refs, "/block2/Relu": refs["/block2/Relu"] * 2})
    show("--diff", "ref.npz", "test.npz", at="page=layers&view=single&name=/block2/Relu")
    expect(verdict(page)).to_have_text("different")
    drawn(page, "Both series")

    del refs["/stem/Relu"]  # So each layer has another position.
    np.savez("ref.npz", **refs)
    np.savez("test.npz", **refs)
    if sign == "focus":
        page.evaluate("dispatchEvent(new Event('focus'))")
    else:
        (button(page, "Next") if sign == "another layer" else tab(page, "Multi")).click()
    expect(verdict(page)).to_have_text("same")
    expect(page.get_by_text("The dumps have changed, and were compared again.")).to_be_visible()
    names = {"another layer": "/down/Relu", "another view": "/block1/Relu", "focus": "/block2/Relu"}
    expect(heading(page)).to_contain_text(names[sign])
    expect(figure(page, "Max error")).to_have_text("0")
    drawn(page, "Both series")


def test_a_changed_map_counts_as_a_change(page, show):
    for side in ("a", "b"):
        tensors.write_raw(side, tensors.outputs())
    Path("names.csv").write_text("_stem_Relu,_stem_Relu\n")
    show("--diff", "a", "b", "--map", "names.csv")
    expect(verdict(page)).to_have_text("same")
    Path("names.csv").write_text("_stem_Relu,_head_Conv\n_head_Conv,_stem_Relu\n")
    page.reload()
    expect(verdict(page)).to_have_text("different")


def test_a_failed_comparison_with_a_map_shows_its_own_error(page, show):
    tensors.write_raw("ref", {"unrelated": np.float32([1, 2])})
    show("--diff", "ref", *MAPPED[2:])
    expect(page.get_by_role("alert")).to_contain_text("is the map this network's")
    expect(page.locator("main")).not_to_contain_text("no layer map")
    shutil.copytree(EXAMPLE / "float", "ref", dirs_exist_ok=True)
    button(page, "Compare again").click()
    expect(verdict(page)).to_have_text("same")


def write_sixty_layers():
    """More layers have a NaN than a page has plots for, and a later one has the wrong size."""
    random = np.random.default_rng(3)
    refs = {f"layer{i:02}": random.normal(size=100).astype(np.float32) for i in range(60)}
    tests = {name: tensors.noisy(values, 40).astype(np.float32) for name, values in refs.items()}
    for i in range(20, 58):
        tests[f"layer{i}"][15:] = np.nan
    tests["layer58"] = tests["layer58"][:50]
    np.savez("ref.npz", **refs)
    np.savez("test.npz", **tests)
    return refs, tests


def test_an_export_has_failing_layers_first_and_says_what_it_lacks(page):
    refs, tests = write_sixty_layers()
    result = run("--diff", "ref.npz", "test.npz", "--export", "page.html", tool="trace-view")
    assert "figures of all 60 layers, but the plots of only 32" in result.stderr
    answers = re.search(r'id="answers">(.*?)</script>', Path("page.html").read_text(), re.S)[1]
    held = {saved["request"].get("layer") for saved in json.loads(answers)["answers"]} - {None}
    assert {20, 58} <= held <= set(range(20, 59))

    open_file(page, "page.html")
    tab(page, "Single").click()
    expect(heading(page)).to_contain_text(re.compile("layer20.*culprit"))
    drawn(page, "Both series")
    page.get_by_label("Layer", exact=True).select_option("layer58")
    expect(page.locator(".layer")).to_contain_text("has 100 elements, and the test 50")
    page.get_by_label("Layer", exact=True).select_option("layer03")
    expect(page.locator(".layer")).to_contain_text("This export has no plots of this layer.")
    worst = tensors.metrics(refs["layer03"], tests["layer03"])["argmax"]
    expect(figure(page, "At index")).to_have_text(str(worst))


@pytest.mark.parametrize("is_from_the_page", [False, True])
def test_an_export_keeps_the_range_and_the_limits(page, show, is_from_the_page):
    refs, tests = write_sixty_layers()
    dumps = ("--diff", "ref.npz", "test.npz", "--min-sqnr", "1", "--min-sqnr", "layer03=90")
    if is_from_the_page:
        show(*dumps)
        enter(page, "Index range", "4:9")
        expect(tally(page).filter(has_text="NaN")).to_have_count(0)
        Path("page.html").write_bytes(export(page, "Export", "The layers as one HTML page")[1])
        expect(page.get_by_role("dialog")).to_contain_text("the plots of only 32")
    else:
        run(*dumps, "--range", "4:9", "--export", "page.html", tool="trace-view")
    open_file(page, "page.html")
    expect(page.get_by_text("min-sqnr = 1, layer03=90; range = 4:9")).to_be_visible()
    column(page, "name").get_by_text("layer03").click()
    expect(heading(page)).to_contain_text("fails")
    worst = 4 + tensors.metrics(refs["layer03"][4:9], tests["layer03"][4:9])["argmax"]
    expect(figure(page, "At index")).to_have_text(str(worst))
    drawn(page, "Both series").hover(position={"x": 80, "y": 100})
    expect(page.locator(".tip")).to_contain_text("from index 4")
