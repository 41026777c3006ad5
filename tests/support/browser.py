"""Chromium or Firefox through Playwright, and the page's parts by what a user sees of them."""

import csv
import io
import os
import shutil
from pathlib import Path

from playwright.sync_api import expect

expect.set_options(timeout=20_000)

BROWSER = os.environ.get("TRACEKIT_BROWSER") or "chromium"

# Neither browser can resolve a name, so not even its own background requests leave the machine.
OFFLINE = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
OFFLINE_FIREFOX = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,  # None, whatever the environment names.
    "network.trr.mode": 5,  # No DNS over HTTPS.
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
}


def installed(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, f"{names[0]} is not on the PATH"
    return path


def launch(playwright):
    if BROWSER == "firefox":
        # This channel drives a stock Firefox, through WebDriver BiDi. It needs Playwright 1.64:
        # 1.65 and 1.66 send emulation.setMediaFeaturesOverride, which Firefox 157 still lacks.
        return playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=installed("firefox", "firefox-esr"),
            firefox_user_prefs=OFFLINE_FIREFOX,
        )
    assert BROWSER == "chromium", f"TRACEKIT_BROWSER is chromium or firefox, not {BROWSER}"
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


def settle(page):
    expect(page.locator("main h1, main h2").first).to_be_visible()
    expect(page.locator(".busy, [aria-busy=true]")).to_have_count(0)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tab(page, name):
    return page.get_by_role("tab", name=name, exact=True)


def enter(page, label, text):
    field = page.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Enter")


def column(page, name):
    """The cells in sight."""
    expect(page.get_by_role("columnheader", name=name, exact=True)).to_be_attached()
    names = page.locator("[role=columnheader] button").all_text_contents()
    return page.locator(f"[role=gridcell]:nth-child({names.index(name) + 1})")


def menu(page, label):
    page.locator(".menu > summary").get_by_text(label, exact=True).click()


def export(page, label, choice):
    """The saved file's name and bytes."""
    menu(page, label)
    with page.expect_download() as started:
        button(page, choice).click()
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


def csv_rows(data):
    return list(csv.reader(io.StringIO(data.decode(), newline="")))


def drawn(page, title):
    """The picture of that title, once its canvas has something on it."""
    canvas = page.get_by_role("figure", name=title).locator("canvas")
    expect(canvas).to_be_visible()
    has_ink = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"
    for _ in range(100):
        if canvas.evaluate(has_ink):
            return canvas
        page.wait_for_timeout(100)
    raise AssertionError(f"{title} is blank")
