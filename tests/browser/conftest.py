from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import FileChooser, Locator, Mouse, sync_playwright

from support.browser import BROWSER, launch, settle
from support.view_server import serving


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(autouse=True)
def _limits_of_the_driver(monkeypatch):
    """In Firefox, a test runs up to the first step that Playwright cannot take there."""
    if BROWSER != "firefox":
        return

    def dblclick(*_arguments, **_options):
        pytest.skip("Playwright's double click reaches Firefox as two single clicks")

    def set_files(chooser, files, plain=FileChooser.set_files):
        if isinstance(files, str | Path) and Path(files).is_dir():
            pytest.skip("Firefox's input.setFiles takes no folder")
        plain(chooser, files)

    monkeypatch.setattr(Locator, "dblclick", dblclick)
    monkeypatch.setattr(Mouse, "dblclick", dblclick)
    monkeypatch.setattr(FileChooser, "set_files", set_files)


@pytest.fixture
def page(browser):
    """A test fails on any error in the console, and on any request that would leave 127.0.0.1."""
    faults = []
    local = ("http://127.0.0.1:", "file:", "blob:", "data:")
    context = browser.new_context(viewport={"width": 1400, "height": 1100})
    context.set_default_timeout(20_000)
    context.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
    page = context.new_page()
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.faults = faults
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def show(page):
    """Starts trace-view with those arguments, and opens its page."""
    with ExitStack() as servers:

        def start(*arguments, at=""):
            viewer = servers.enter_context(serving(*arguments))
            page.goto(f"{viewer.url}#{at}")
            settle(page)
            return viewer

        yield start
        page.goto("about:blank")
