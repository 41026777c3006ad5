"""The pictures of reports, comparisons and layers."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from support import tensors
from support.browser import button, column, drawn, enter, menu, settle, tab
from support.corpus import CORPUS, needs_corpus
from support.pictures import bars, block
from support.tools import EXAMPLES, store


def figure(page, name):
    return page.locator("dt").get_by_text(name, exact=True).locator("+ dd")


def test_memory_of_a_capture_and_of_a_module(page, show):
    viewer = show(EXAMPLES / "ttnn", EXAMPLES / "xla", at="run=input-1&report=memory")
    drawn(page, "L1 per core over time")
    expect(bars(page, "L1 per core: the largest").first).to_contain_text("MatmulDeviceOperation")
    page.get_by_label("source", exact=True).first.select_option("1_weights.json")
    expect(bars(page, "DRAM: the largest")).to_contain_text(["2.00 MiB", "2.00 MiB"])

    page.goto(f"{viewer.url}#run=input-2&report=memory_viewer")
    drawn(page, "Heap over time").hover()
    expect(page.locator(".tip")).to_contain_text("heap: ")
    page.get_by_label("By", exact=True).select_option("source")
    expect(bars(page, "Heap: the largest").first).to_contain_text(re.compile(r"^model\.py:\d+"))


def test_a_click_in_the_graph_shows_a_nodes_neighbours(page, show):
    show(EXAMPLES / "xla", at="run=input-1&report=graph_viewer&--merge-fusion=1")
    nodes = page.locator(".drawing .node")
    nodes.get_by_text("x.1", exact=True).click()
    expect(page.get_by_label("Node", exact=True)).to_have_value("x.1")
    enter(page, "Radius", "0")
    expect(nodes).to_have_count(1)


def test_a_profiles_steps_roofline_and_op_profile(page, show):
    viewer = show(EXAMPLES / "tpu", at="run=input-1&report=overview_page")
    drawn(page, "Step time").hover()
    expect(page.locator(".tip")).to_contain_text("TC infeed: 450 µs")
    expect(page.get_by_role("figure", name="Recommendations")).to_contain_text(
        "Iterator::Root::Map"
    )
    page.goto(f"{viewer.url}#run=input-1&report=roofline_model")
    drawn(page, "Roofline")
    page.goto(f"{viewer.url}#run=input-1&report=op_profile")
    expect(block(page, "convolution fusion")).to_have_text("convolution fusion · 1.80 ms")


def test_any_two_runs_are_compared(page, show):
    store("add", EXAMPLES / "pytorch", "before")
    store("add", EXAMPLES / "xla", "module")
    show(EXAMPLES / "changed/train.json")
    button(page, "Compare").click()
    page.get_by_label("Base", exact=True).select_option(label="before (#1)")
    expect(page.locator(".badge")).to_have_text("regressed")
    expect(bars(page, "Largest changes")).to_have_text([re.compile(r"64x64_nt.*\+2\.74 ms")])
    enter(page, "Threshold", "50%")
    expect(page.locator(".badge")).to_have_text("same")
    enter(page, "Threshold", "")
    button(page, "Swap").click()
    expect(page.locator(".badge")).to_have_text("improved")
    page.get_by_label("New", exact=True).select_option(label="module (#2)")
    expect(page.get_by_role("alert")).to_contain_text("needs times")


def test_layers_from_the_folders_to_the_culprit(page, show):
    shutil.copytree(EXAMPLES / "layers", "dumps/model")
    show("--tracesFolder", "dumps", "--traceInfo", "dumps/model/artifacts")
    for side, leaf in [("Reference", "float/"), ("Test", "broken/")]:
        for name in ("model/", leaf):
            page.get_by_label(f"{side} folder").get_by_role("link", name=name).click()
    expect(page.locator(".headline")).to_contain_text("enters at /block2/Relu")
    expect(page.get_by_label("Test folder").get_by_role("link")).to_have_text(["dumps", "model"])
    expect(page.get_by_label("Test file")).to_have_count(0)
    expect(page.locator(".marked")).to_contain_text("/block2/Relu")
    for title in ("Signal to noise", "Relative mean", "Largest absolute"):
        canvas = drawn(page, title)

    canvas.click(position={"x": canvas.bounding_box()["width"] - 60, "y": 60})
    expect(page.get_by_role("heading", level=2)).to_contain_text("/head/Conv")
    page.go_back()
    column(page, "name").get_by_text("/block2/Relu").click()
    expect(page.get_by_role("heading", level=2)).to_contain_text("culprit")
    for title in ("Test against reference", "Histograms", "Both series"):
        drawn(page, title)

    ref = tensors.outputs()["/block2/Relu"].ravel()
    test = np.fromfile(sorted((EXAMPLES / "layers/broken").iterdir())[2], np.float32)
    expect(figure(page, "At index")).to_have_text(str(np.abs(ref - test).argmax()))
    enter(page, "Index range", "10:30")
    expect(figure(page, "At index")).to_have_text(str(10 + np.abs(ref - test)[10:30].argmax()))

    tab(page, "Multi").click()
    menu(page, "Layers (2)")
    page.get_by_label("/head/Conv").check()
    page.reload()
    names = ["/block1/Relu", "/block2/Relu", "/head/Conv"]
    expect(page.get_by_role("heading", level=2)).to_contain_text(names)


def test_without_a_map_two_files_are_picked(page, show):
    tensors.write_raw("a", {"x": np.float32([1, 2, 3]), "short": np.float32([1])})
    tensors.write_raw("b", {"y": np.float32([1, 2.5, 3])})
    show("--traceRef", "a", "--traceTest", "b")
    page.get_by_label("Reference file").select_option("x.bin")
    page.get_by_label("Test file").select_option("y.bin")
    expect(figure(page, "Max error")).to_have_text("0.5")
    page.get_by_label("Reference file").select_option("short.bin")
    expect(page.get_by_text("The sizes differ")).to_be_visible()


@needs_corpus
@pytest.mark.parametrize(
    "name",
    [
        "chrome/hta/nccl.json.gz",
        "ttnn/captures/2026_conv2d.json",
        "nvtx/exports/torch_2gpu_before.sqlite.gz",
        "xplane/tpu_v6e_jax_offload.xplane.pb",
    ],
)
def test_every_report_of_a_real_file_shows(page, show, name):
    show(CORPUS / name)
    expect(page.locator("[data-checking=false]")).to_be_attached(timeout=120_000)

    def tabs(label):
        return page.get_by_role("tablist", name=label, exact=True).get_by_role("tab").all()

    for group in tabs("Groups of reports"):
        group.click()
        expect(group).to_have_attribute("aria-selected", "true")
        for report in tabs("Reports") or [group]:
            report.click()
            settle(page)
            expect(page.locator(".report")).to_be_visible()
            expect(page.get_by_role("alert")).to_have_count(0)
