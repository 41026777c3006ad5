"""Uploading, finding, renaming, deleting and exporting runs, and SQL over them."""

import io
import json
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from support.browser import button, column, csv_rows, enter, export, tab
from support.tools import EXAMPLES, query, run, store
from support.traces import kernel, save

TRAIN = EXAMPLES / "pytorch/train.json"


def runs_in(page):
    return page.get_by_role("navigation", name="Runs").locator("> a > span")


def pick(page, label, files):
    with page.expect_file_chooser() as chooser:
        button(page, label).click()
    chooser.value.set_files(files)


def test_upload_rename_and_delete(page, show):
    show()
    expect(page.get_by_text("Drop a trace here")).to_be_visible()
    assert not Path("tracekit.db").exists()

    held = []
    page.route("**/api/upload", lambda route: held.append(route), times=1)
    pick(page, "Upload files", TRAIN)
    expect(page.get_by_role("progressbar")).to_be_visible()
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    expect(page.get_by_role("heading", level=1)).to_have_text("train")
    expect(page.get_by_role("progressbar")).to_have_count(0)
    assert run("@train").stdout == run(TRAIN).stdout

    button(page, "Rename").click()
    enter(page, "Name", "@nightly")
    expect(page.get_by_role("alert")).to_contain_text("cannot start with @")
    enter(page, "Name", "nightly")
    expect(runs_in(page)).to_have_text(["nightly"])

    button(page, "Delete").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    assert query("SELECT name FROM runs") == [("nightly",)]
    button(page, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_text("Drop a trace here")).to_be_visible()
    assert query("SELECT name FROM runs") == []


def test_a_folder_is_one_run_and_a_capture_takes_its_companion(page, show):
    show()
    pick(page, "Folder", EXAMPLES / "ttnn")
    expect(runs_in(page)).to_have_text(["ttnn"])
    assert run("@ttnn").stdout == run(EXAMPLES / "ttnn").stdout

    pick(page, "Upload files", sorted((EXAMPLES / "ttnn").iterdir(), reverse=True))
    expect(runs_in(page)).to_have_count(3)
    assert run("@2_forward").stdout == run(EXAMPLES / "ttnn/2_forward.json").stdout


def test_dropped_files_are_stored_unless_they_are_bad_or_too_large(page, show):
    show("--max-upload", "100kB")
    files = {
        "good.json": TRAIN.read_text(),
        "cut.json": TRAIN.read_text()[:900],
        "big": "x" * 10**6,
    }
    transfer = page.evaluate_handle(
        """files => {
          const transfer = new DataTransfer();
          for (const name in files) transfer.items.add(new File([files[name]], name));
          return transfer;
        }""",
        files,
    )
    page.dispatch_event("main", "dragover", {"dataTransfer": transfer})
    expect(page.get_by_text("Drop to store")).to_be_visible()
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})
    expect(page.get_by_label("Uploads")).to_contain_text("Not stored: cut.json: ")
    expect(page.get_by_label("Uploads")).to_contain_text("--max-upload")
    expect(runs_in(page)).to_have_text(["good"])


def test_search_and_the_view_by_operation(page, show):
    store("add", save([kernel("gemm", 0, 5), kernel("relu", 5, 1)]), "monday", "--tag", "gpu=a100")
    store("add", save([kernel("gemm", 0, 7)]), "tuesday")
    show()
    page.keyboard.press("/")
    page.keyboard.type("A100")
    expect(runs_in(page)).to_have_text(["monday"])

    tab(page, "By operation").click()
    page.get_by_label("Search").fill("gem")
    operations = page.get_by_role("navigation", name="Operations").get_by_role("link")
    expect(operations).to_have_text(["gemm2 runs, 2 rows"])
    operations.click()
    expect(column(page, "run")).to_have_text(["tuesday", "monday"])
    expect(column(page, "total_ns")).to_have_text(["7.00 µs", "5.00 µs"])

    tab(page, "By run").click()
    page.get_by_label("Search").fill("")
    runs_in(page).get_by_text("monday").click()
    page.locator("summary", has_text="Operations").click()
    page.get_by_role("link", name="relu").click()
    expect(column(page, "run")).to_have_text(["monday"])


def test_an_input_can_be_kept_and_exported(page, show):
    show(EXAMPLES / "ttnn")
    button(page, "Keep in the store").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("ttnn")

    name, data = export(page, "Export", "The run as a zip of CSV files")
    assert name == "ttnn_traces.zip"
    archive = zipfile.ZipFile(io.BytesIO(data))
    assert archive.read("calls.csv") == run(EXAMPLES / "ttnn").stdout
    assert len(csv_rows(archive.read("operations/ttnn__to_device.csv"))) == 3

    tab(page, "Memory").click()
    expect(page.get_by_text("peak L1").first).to_be_visible()
    _, data = export(page, "Export", "This report as JSON")
    assert json.loads(data) == run("@ttnn", "--report", "memory", "--format", "json").json()
    _, data = export(page, "Export", "The run as one HTML page")
    assert b"MatmulDeviceOperation" in data


def test_sql(page, show):
    store("add", TRAIN, "nightly")
    show()
    page.get_by_role("link", name="SQL").click()
    editor = page.get_by_role("textbox", name="SQL")
    editor.fill("SELECT name, 6 * 7 AS answer FROM runs")
    editor.press("Control+Enter")
    expect(column(page, "answer")).to_have_text(["42"])
    page.reload()
    expect(column(page, "name")).to_have_text(["nightly"])

    editor.fill("DELETE FROM run")
    button(page, "Run").click()
    expect(page.get_by_role("alert")).to_contain_text("only reads")
    assert query("SELECT name FROM runs") == [("nightly",)]


def test_a_stopped_server_is_explained(page, show):
    show(TRAIN)
    expect(page.locator("[data-checking=false]")).to_be_attached()
    page.route("**/api/*", lambda route: route.abort())
    tab(page, "Overview").click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.goto("about:blank")
    page.faults.clear()
