"""One file that is long enough for many threads gives the same output on any number of them."""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

from bench import nsys_export, pytorch_trace, tpu_profile
from support.hlo import ALLOCATE, FREE, Module, array
from support.tools import IS_SANITIZED, compare, hlo, nvtx, run, store


def on_any_threads(tool, *arguments, **options):
    first, *others = (tool(*arguments, "--jobs", jobs, **options) for jobs in ("1", "2", "16"))
    assert others == [first, first]
    return first


def test_a_chrome_trace_and_its_stored_run():
    pytorch_trace.write(Path("t.json"), 5_000_000, "forward")
    events = json.loads(Path("t.json").read_text(), parse_float=Decimal)["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    totals = Counter()
    for event in slices:
        totals[event["name"]] += event["dur"] * 1000
    store("add", "t.json", "--jobs", "16")

    for source in ("t.json", "@1"):
        rows = on_any_threads(run, source, "--format", "jsonl").records()
        assert [(row["name"], row["start_ns"]) for row in rows] == [
            (event["name"], event["ts"] * 1000) for event in slices
        ]
        summary = on_any_threads(run, source, "--report", "summary", "--format", "jsonl").records()
        assert {row["name"]: row["total_ns"] for row in summary} == totals


@pytest.mark.parametrize("fault", ['"a 5" label"', '"\\x"', '"a", "ts": "soon", "name": "b"'])
def test_faults_in_a_chrome_trace(fault):
    sound = '{"ph": "X", "name": "%s", "pid": 1, "tid": 1, "ts": %d, "dur": 1}'
    lines = [sound % ("op" * 40, i) for i in range(30_000)]
    for i in (12_000, 12_001, 27_000):
        lines[i] = '{"ph": "X", "pid": 1, "tid": 1, "dur": 1, "ts": 0, "name": ' + fault + "}"
    Path("t.json").write_text("[" + ",\n".join(lines) + "]")
    on_any_threads(run, "t.json", "--report", "summary", status=None)
    result = on_any_threads(run, "t.json", "--report", "summary", "--salvage", status=None)
    assert (
        dict(zip(result.column("name"), result.column("count"), strict=True))["op" * 40] == "29997"
    )
    assert f"byte {len(',,'.join(lines[:12_000])) + 3}" in result.stderr


def test_a_repair_keeps_names_that_look_like_the_gap_between_events():
    names = ['5" disk' if i % 15_000 == 9 else "a}, {b" for i in range(60_000)]
    event = '{"ph": "X", "name": "%s", "pid": 1, "tid": 1, "ts": %d, "dur": 1}'
    Path("t.json").write_text("[" + ",".join(event % (n, i) for i, n in enumerate(names)) + "]")
    assert on_any_threads(run, "t.json").column("name") == names


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer takes memory of its own")
@pytest.mark.parametrize(
    ("count", "note"), [(400_000, ""), (4000, "x" * 20_000)], ids=["many", "long"]
)
def test_threads_take_no_more_memory_than_the_manual_says(count, note):
    event = json.dumps({"ph": "i", "ts": 1} | ({"args": {"note": note}} if note else {}))
    Path("t.json").write_text("[" + ",".join([event] * count) + "]")
    store("add", "t.json")
    for source in ("t.json", "@1"):
        command = ["trace-to-csv", source, "/dev/null", "--report", "events", "-q", "--jobs", "4"]
        peak_kib = int(run("--format=%M", *command, tool="/usr/bin/time").stderr)
        assert peak_kib < (20 + 3 * 3) * 1024


def test_a_damaged_page_of_an_export_loses_only_the_rows_from_there_on():
    nsys_export.write(Path("t.sqlite"), 5000, 3)
    with closing(sqlite3.connect("t.sqlite")) as database:
        leaves = database.execute(
            "SELECT pgoffset, ncell FROM dbstat "
            "WHERE name = 'CUPTI_ACTIVITY_KIND_RUNTIME' AND pagetype = 'leaf' ORDER BY path"
        ).fetchall()
    with Path("t.sqlite").open("r+b") as file:
        file.seek(leaves[20][0])
        file.write(b"\xff")
    assert (
        "corrupt" in on_any_threads(nvtx, "t.sqlite", "--report", "cuda_api_sum", status=2).stderr
    )
    result = on_any_threads(nvtx, "t.sqlite", "--report", "cuda_api_sum", "--salvage", status=None)
    assert result.column("Num Calls") == [str(sum(rows for _, rows in leaves[:20]))]


def test_an_export_by_its_pages_and_by_sqlite():
    nsys_export.write(Path("pages.sqlite"), 20_000, 3)
    nsys_export.write(Path("log.sqlite"), 20_000, 3)
    with closing(sqlite3.connect("log.sqlite")) as database:
        database.execute("PRAGMA journal_mode = WAL")  # Only SQLite itself reads such a file.
        totals = database.execute(
            'SELECT value, sum("end" - start) FROM CUPTI_ACTIVITY_KIND_KERNEL '
            "JOIN StringIds ON id = demangledName GROUP BY 1"
        ).fetchall()
    for name in ("summary", "nvtx_gpu_proj_trace", "cuda_gpu_kern_sum"):
        result = on_any_threads(nvtx, "pages.sqlite", "--report", name)
        assert result.stdout == nvtx("log.sqlite", "--report", name).stdout
    found = zip(result.column("Name"), map(int, result.column("Total Time (ns)")), strict=True)
    assert sorted(found) == totals


def test_a_module():
    module, count = Module(), 9000
    buffers, before = [], []
    for i in range(count):
        callee = module.computation(f"fused.{i}")
        callee.add(f"inner.{i}", "constant", array(i % 50 + 1), line=i + 1)
        before = [module.entry.add(f"op.{i}", "fusion", array(1), *before, calls=[callee])]
        buffers.append(module.buffer(before[0], i + 4))
    module.allocate(count * count, buffers)
    module.trace(*[(kind, buffer) for kind in (ALLOCATE, FREE) for buffer in buffers])
    result = on_any_threads(hlo, module.save(), "--report", "memory_viewer")
    assert result.column("name") == [f"op.{i}" for i in reversed(range(count))]
    assert result.column("source") == [f"near model.py:{i + 1}" for i in reversed(range(count))]


def test_a_profile():
    tpu_profile.write(Path("host.xplane.pb"), steps=3)
    result = on_any_threads(hlo, "host.xplane.pb", "--report", "hlo_stats", "--format", "jsonl")
    counts = Counter(row["occurrences"] for row in result.records() if row["category"] != "IDLE")
    assert counts == {3 * tpu_profile.CORES: tpu_profile.INSTRUCTIONS}


@pytest.mark.parametrize(
    "kind", ["noise", "mostly equal", "an outlier", "two values", "not finite"]
)
def test_the_median_of_a_layer_that_does_not_fit_in_memory(kind):
    count = 2_200_000
    ref, noise = np.random.default_rng(0).normal(size=(2, count)).astype(np.float32)
    if kind == "mostly equal":
        noise[noise < 0.5] = 0
    elif kind == "an outlier":
        noise[7] = 1e30
    elif kind == "two values":
        ref[:], noise[::2], noise[1::2] = 0, 1, 4
    elif kind == "not finite":
        noise[:1001] = np.nan
    np.save("ref.npy", ref)
    np.save("test.npy", ref + noise)
    expected = np.nanmedian(np.abs(ref.astype(float) - (ref + noise)))
    for jobs in ("1", "4"):
        _, (row,) = compare("ref.npy", "test.npy", "--median", "--jobs", jobs)
        assert row["median_abs"] == expected
