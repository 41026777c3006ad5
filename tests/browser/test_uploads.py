"""Uploads that are no traces."""

from pathlib import Path

from playwright.sync_api import expect

from support.browser import column
from support.tools import query, store


def test_a_folder_of_plain_csv_files_is_stored_as_by_trace_store(page, show):
    Path("sheets").mkdir()
    Path("sheets/costs.csv").write_text("layer;ms\nconv1;1.5\nconv2;12\n")
    Path("sheets/sizes.tsv").write_text("layer\tbytes\nconv1\t64\n")
    store("add", "sheets", "by_command")
    show()
    page.locator("input[webkitdirectory]").set_input_files("sheets")
    expect(page.get_by_role("heading", level=1)).to_have_text("sheets")
    expect(column(page, "layer")).to_have_text(["conv1", "conv2"])
    uploaded, added = (
        query(f"SELECT cells FROM csv_rows WHERE run = '{name}'")
        for name in ("sheets", "by_command")
    )
    assert uploaded == added
    assert len(uploaded) == 3

    page.locator("input[type=file]").first.set_input_files("sheets/sizes.tsv")
    expect(column(page, "bytes")).to_have_text(["64"])


def test_an_empty_folder_gets_a_message(page, show):
    show()
    # A script cannot put a folder into a DataTransfer, so this stands in for one.
    page.evaluate(
        """() => {
          const createReader = () => ({ readEntries: (give) => give([]) });
          const folder = { name: "hollow", isDirectory: true, createReader };
          const items = [{ webkitGetAsEntry: () => folder }];
          const dataTransfer = { types: ["Files"], files: [], items };
          document.dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }));
        }"""
    )
    expect(page.get_by_label("Uploads")).to_contain_text("hollow")
    expect(page.get_by_label("Uploads")).to_contain_text("Not stored: The folder has no files.")
    assert not Path("tracekit.db").exists()
