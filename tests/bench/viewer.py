"""Times trace-view from a click to the picture, in Chromium, on a million events and 16M elements.

build/python/bin/python tests/bench/viewer.py
build/python/bin/python tests/bench/viewer.py OLD/bin  # the slowest filter, beside another build

The peer is `trace-to-csv --report summary` on the run's file. Figures are medians, each run with a
new server and a new browser.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

import layer_dumps
import run as driver
from support.browser import OFFLINE, launch
from support.pages import click_at
from support.view_server import serving

RUNS = 5
INPUTS = driver.ROOT / "build" / "bench"
TRACE = driver.pytorch("pytorch", 372)
LAYER = driver.Input("layer-16m", partial(layer_dumps.write, layer_bytes=[4 * 2**24]))

# Changes the view, and gives the seconds until nothing is busy, `sign` is there, and it is painted.
CHANGE = """async ([code, sign]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const start = performance.now();
  const [kind, argument] = code;
  if (kind === "go") location.hash = argument;
  if (kind === "scroll") document.querySelector(".grid").scrollTop += argument;
  if (kind === "click") document.querySelector(argument).click();
  await frame();
  await frame();
  const isBusy = () => sign.early ? false : document.querySelector(".busy, [aria-busy=true]");
  while (isBusy() || !document.querySelector(sign.selector)) await frame();
  if (document.querySelector("[role=alert]")) throw new Error(document.body.innerText);
  await frame();
  return (performance.now() - start) / 1000;
}"""

# Times the next click, until another selection is painted.
WATCH_CLICK = """() => {
  const frame = () => new Promise(requestAnimationFrame);
  const shown = () => document.querySelector("[data-event]")?.dataset.event;
  const before = shown();
  window.clickSeconds = new Promise((resolve) => addEventListener("pointerup", resolve, true)).then(
    async (click) => {
      while (shown() === before) await frame();
      await frame();
      return (performance.now() - click.timeStamp) / 1000;
    },
  );
}"""

EVENTS = "run=1&report=events"
DRAWN_TIMELINE = ".timeline[data-bars=true]"
WORST_FILTER = f"{EVENTS}&filter.args=value.length>99"  # A million distinct texts.
TABLE_STEPS = {
    "paging": ("scroll", 3_000_000),
    "sort by name": ("go", f"{EVENTS}&sort=name"),
    "sort by duration": ("go", f"{EVENTS}&sort=-duration_ns"),
    "sort by start": ("go", f"{EVENTS}&sort=-start_ns"),
    "sort by args": ("go", f"{EVENTS}&sort=args"),
    "filter name, text": ("go", f"{EVENTS}&filter.name=softmax"),
    "filter args, text": ("go", f"{EVENTS}&filter.args=777"),
    "filter name, JavaScript": ("go", f"{EVENTS}&filter.name=value.length>20"),
    "filter duration, a limit": ("go", f"{EVENTS}&filter.duration_ns=>50000"),
    "filter start, a limit": ("go", f"{EVENTS}&filter.start_ns=>4458676390000000"),
    "row filter": ("go", f"{EVENTS}&where=row.side=='device'%26%26row.duration_ns>5e4"),
    "unique rows": ("go", f"{EVENTS}&unique=1"),
    "timeline, zoom": ("click", "[aria-label='Zoom in']"),
}


def anonymous_mib(pid: int) -> float:
    """What a process has in memory besides the program's own mapped files."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) / 1024


def page_mib(browser: Browser) -> float:
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return max(anonymous_mib(p["id"]) for p in processes if p["type"] == "renderer")


def unwatched_peak_mib(url: str) -> float:
    """Without Playwright, whose debugger keeps a copy of each answer in the page's process."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        options = ["--headless", "--no-sandbox", "--remote-debugging-port=0", *OFFLINE]
        command = ["chromium", *options, f"--user-data-dir={profile}", url]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as browser:
            peak = 0.0
            for _ in range(120):
                time.sleep(0.1)
                found = subprocess.run(
                    ["pgrep", "-f", f"type=renderer.*{profile}"], capture_output=True
                )
                with suppress(OSError, IndexError):  # One has just ended.
                    peak = max([peak, *(anonymous_mib(int(pid)) for pid in found.stdout.split())])
            browser.terminate()
    return peak


def since_navigation(page: Page, url: str, selector: str) -> float:
    """The seconds from the start of the navigation until that element is painted."""
    page.goto("about:blank")
    page.goto(url, wait_until="commit")
    page.evaluate(CHANGE, [("", ""), {"selector": selector, "early": True}])
    return page.evaluate("performance.now() / 1000")


def click_seconds(page: Page, share: float) -> float:
    """Clicks the device's stream at that share of the time."""
    page.evaluate(WATCH_CLICK)
    click_at(page, share, row=2)
    return page.evaluate("window.clickSeconds")


def measure_once(browser: Browser, store: Path, trace: Path, layer: Path) -> dict[str, float]:
    commands = {"peer": ["trace-to-csv", str(trace), "--report", "summary", "-q"]}
    for name, path in (("file", trace), ("store", store), ("layers", layer)):
        commands[f"reading the {name}"] = [word.format(input=path) for word in driver.READ]
    results = {name: driver.measure(command).wall_s for name, command in commands.items()}
    page = browser.new_page(viewport={"width": 1920, "height": 1080})
    memory = []
    time.sleep(2)  # The browser is still starting.

    def change(code: tuple, selector: str = "[role=gridcell]", early: bool = False) -> float:
        seconds = page.evaluate(CHANGE, [code, {"selector": selector, "early": early}])
        memory.append(page_mib(browser))
        return seconds

    with serving(trace, "--db", store, "--diff", layer / "ref", layer / "test") as viewer:
        results["findings, stored run"] = since_navigation(page, f"{viewer.url}#run=1", ".headline")
        change(("go", "page=sql"), ".editor")
        time.sleep(3)  # The last check of a tab is still reading.
        results["timeline, from a file"] = since_navigation(
            page, f"{viewer.url}#run=input-1&report=events", DRAWN_TIMELINE
        )
        results["all events"] = results["timeline, from a file"] + change(("", ""))
        page.locator("[data-checking=false]").wait_for(timeout=120_000)
        results["a click on an event"] = max(
            click_seconds(page, share) for share in (0.2, 0.5, 0.8)
        )
        results["a jump to an event"] = max(
            change(
                ("go", f"run=input-1&report=events&event={event}"), f"[data-event='{event}']", True
            )
            for event in (10, 400_000, 900_000)
        )
        change(("go", "page=sql"), ".editor")
        results["timeline, stored run"] = change(("go", EVENTS), DRAWN_TIMELINE, early=True)
        change(("", ""))
        page.locator("[data-checking=false]").wait_for(timeout=120_000)
        results |= {name: change(code) for name, code in TABLE_STEPS.items()}
        results["layer, first plots"] = change(("go", "page=layers"), ".layer canvas")
        results["layer, another range"] = change(("go", "page=layers&--range=1:"), ".layer canvas")
        results["page MiB"] = max(memory)
        change(("go", EVENTS))
        results["filter args, JavaScript"] = change(("go", WORST_FILTER))
        page.close()
        results["page with that filter, MiB"] = unwatched_peak_mib(f"{viewer.url}#{WORST_FILTER}")
        results["server MiB"] = anonymous_mib(viewer.process.pid)
    return results


def filter_seconds(browser: Browser, store: Path) -> float:
    page = browser.new_page(viewport={"width": 1920, "height": 1080})
    cells = {"selector": "[role=gridcell]", "early": False}
    with serving("--db", store) as viewer:
        page.goto(f"{viewer.url}#{EVENTS}")
        page.locator("[role=gridcell]").first.wait_for(timeout=120_000)
        time.sleep(6)  # The checks of the other tabs are still reading.
        seconds = page.evaluate(CHANGE, [("go", WORST_FILTER), cells])
        page.close()
    return seconds


def compare_filters(trace: Path, builds: dict[str, Path]) -> None:
    search_path = os.environ["PATH"]
    results = defaultdict(list)
    with sync_playwright() as playwright:
        for _ in range(RUNS):
            for name, build in builds.items():
                os.environ["PATH"] = f"{build}{os.pathsep}{search_path}"
                browser = launch(playwright)
                results[name].append(filter_seconds(browser, store_of(trace, name)))
                browser.close()
    ours, other = map(statistics.median, results.values())
    print(f"filter args, JavaScript {ours:.2f} s   the other build takes {other / ours:.2f}x")


def store_of(trace: Path, name: str) -> Path:
    store = INPUTS / f"{name}.db"
    if not store.exists():
        subprocess.run(["trace-store", "add", trace, "--db", store], check=True)
    return store


def main() -> None:
    os.environ["PATH"] = f"{driver.ROOT / 'build' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    INPUTS.mkdir(parents=True, exist_ok=True)
    trace, layer = driver.prepare(TRACE, INPUTS), driver.prepare(LAYER, INPUTS)
    if len(sys.argv) > 1:
        builds = {"viewer": driver.ROOT / "build" / "bin", "other-viewer": Path(sys.argv[1])}
        compare_filters(trace, builds)
        return
    store = store_of(trace, "viewer")
    results = defaultdict(list)
    with sync_playwright() as playwright:
        for _ in range(RUNS):
            browser = launch(playwright)
            for name, value in measure_once(browser, store, trace, layer).items():
                results[name].append(value)
            browser.close()
    peer = statistics.median(results["peer"])
    for name, values in results.items():
        value = statistics.median(values)
        ratio = "" if name.endswith("MiB") else f" s   the peer takes {peer / value:.1f}x"
        print(f"{name:32}{value:8.2f}{ratio}")


if __name__ == "__main__":
    main()
