"""The export menu's workbooks and Google Sheets."""

from playwright.sync_api import expect

from support.browser import button, column, enter, export, menu
from support.spreadsheets import assert_equals_csv, open_workbook, rows_of
from support.tools import EXAMPLES, run
from support.traces import kernel, save


def test_visible_rows_and_a_report_as_workbooks(page, show):
    show(save([kernel("=1+1", 0, 5), kernel("x" * 40_000, 5, 1)]), at="run=input-1&report=summary")
    enter(page, "Filter name", "+")
    expect(column(page, "name")).to_have_count(1)
    name, data = export(page, "Export rows", "Visible rows as an Excel workbook")
    assert name == "t.json_summary.xlsx"
    assert [row[2] for row in rows_of(open_workbook(data)["summary"])] == ["name", "=1+1"]
    _, data = export(page, "Export", "This report as an Excel workbook")
    assert open_workbook(data).sheetnames == ["summary", "about"]
    expect(page.get_by_role("dialog")).to_contain_text("cut to Excel's 32767 characters")


def test_signing_in_and_sending_a_tab_for_each_operation(page, show, google):
    show(EXAMPLES / "ttnn", "--no-browser", "--api-url", google.url)
    expect(column(page, "operation").first).to_be_visible()
    menu(page, "Export")
    button(page, "To Google Sheets, a tab for each operation…").click()
    google.faults["create"] = [403]
    enter(page, "Title", "Ops")
    page.get_by_role("link", name="Sign in to Google").click()
    expect(page.get_by_role("alert")).to_contain_text("Google answered 403")

    button(page, "Send").click()
    link = page.get_by_role("link", name="Open the spreadsheet")
    expect(link).to_be_visible()
    assert link.get_attribute("href").endswith(next(iter(google.spreadsheets)))
    assert google.only.title == "Ops"
    expected = run(EXAMPLES / "ttnn", "--filter", "to_device").rows()
    assert_equals_csv(google.only["ttnn::to_device"].rows(), expected)
