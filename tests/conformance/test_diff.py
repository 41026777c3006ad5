"""Real pairs of runs, and faults planted in real traces."""

import csv
import gzip
import json
import random
import re
from collections import Counter, defaultdict

import pytest

from support.corpus import CORPUS, needs_corpus
from support.tools import compare, run
from support.traces import save

pytestmark = needs_corpus

CHROME = CORPUS / "chrome"
PAIRS = ["hta_diff", "hta_compare", "resnet50_same", "resnet50_workers", "bert_h100_mi300"]
DEVICE_CATEGORIES = {"kernel", "Kernel", "gpu_memcpy", "Memcpy", "gpu_memset", "Memset"}
TO_PLANT_IN = [
    "kineto/resnet50_w0_a",
    "hta/diff_control",
    "hta/epoch_ns",
    "hta/nccl",
    "tracelens/bert_h100",
]


def pair(name):
    entry = json.loads((CHROME / "expected/pairs.json").read_text())[name]
    return CHROME / entry["base"], CHROME / entry["test"]


@pytest.mark.parametrize("name", ["resnet50_same", "ort_same"])
def test_an_unchanged_program_passes_both_ways(name):
    base, new = pair(name)
    for runs in ((base, new), (new, base)):
        summary, _ = compare(*runs)
        assert summary["verdict"] in ("same", "inconclusive")
        assert summary["regressed_names"] == summary["improved_names"] == 0


def test_loading_data_in_the_main_process_shows_as_idle_time_and_on_the_host():
    without_workers, with_workers = pair("resnet50_workers")
    summary, _ = compare(with_workers, without_workers)
    assert "idle time between kernels 187 ms -> 393 ms" in summary["explanation"]
    assert "DataLoader" in compare(with_workers, without_workers, "--side", "host")[1][0]["name"]


def test_two_vendors_are_compared_by_operator():
    summary, rows = compare(*pair("bert_h100_mi300"))
    assert (summary["by"], rows[0]["name"]) == ("operator", "aten::_flash_attention_forward")


@pytest.mark.parametrize("name", PAIRS)
def test_counts_totals_and_p_values_of_kernels(name):
    """The expected figures are of whole runs, so these runs have no steps."""
    runs = [save(device_events(path), f"{i}.json") for i, path in enumerate(pair(name))]
    rows = {row["name"]: row for row in compare(*runs, "--by", "name")[1]}
    with gzip.open(CHROME / f"expected/pair.{name}.csv.gz", "rt") as file:
        expected = [row for row in csv.DictReader(file) if row["cat"].lower() == "kernel"]
    assert expected
    for row in expected:
        ours = rows[row["name"]]
        for column in ("base_count", "test_count", "base_ns", "test_ns", "delta_ns"):
            assert ours[column.replace("test", "new")] == int(row[column])
        p_value = float(row["mann_whitney_p"]) if row["mann_whitney_p"] else None
        if p_value is None and ours["p_value"] == 1:
            continue  # SciPy gives none where all calls take the same time.
        assert ours["p_value"] == pytest.approx(p_value, rel=1e-3, abs=1e-6)


def test_the_ttnn_pairs():
    expected = json.loads((CORPUS / "ttnn/expected/diffs.json").read_text())
    calls = expected["2025_host_prep_a vs 2025_host_prep_b"]
    summary, rows = compare(*(CORPUS / f"ttnn/captures/2025_host_prep_{x}.json" for x in "ab"))
    counts = [summary[key] for key in ("base_calls", "new_calls", "unchanged")]
    assert counts == [calls["rows_a"], calls["rows_b"], calls["rows_in_both"]]
    assert Counter(r["operation"] for r in rows if r["status"] != "added") == calls["only_in_a"]
    assert Counter(r["operation"] for r in rows if r["status"] != "removed") == calls["only_in_b"]
    assert {row["change"] for row in rows} == {"dtype: BFLOAT16 -> FLOAT32", None}

    names = ("oft_2025_09", "oft_blackhole_20_cores")
    codes = expected[" vs ".join(names)]
    _, rows = compare(*(CORPUS / f"ttnn/perf/{name}.csv.gz" for name in names))
    assert sorted(r["name"] for r in rows if r["status"] == "removed") == codes["only_in_a"]
    assert sorted(r["name"] for r in rows if r["status"] == "added") == codes["only_in_b"]
    assert len(rows) == sum(map(len, codes.values()))


def device_events(path):
    with gzip.open(path) as file:
        events = json.load(file)["traceEvents"]
    keys = ("ph", "cat", "name", "pid", "tid", "ts", "dur")
    return [{key: e[key] for key in keys} for e in events if e.get("cat") in DEVICE_CATEGORIES]


def with_noise(events, rng):
    """Each name drifts by up to 1%, and each call has a deviation of 1%."""
    drift = defaultdict(lambda: rng.uniform(0.99, 1.01))
    return [
        {**e, "dur": round(e["dur"] * drift[e["name"]] * rng.gauss(1, 0.01), 3)} for e in events
    ]


@pytest.mark.parametrize("name", TO_PLANT_IN)
def test_a_planted_fault_fails_the_gate_and_is_named_first(name):
    rng = random.Random(name)
    events = device_events(CHROME / f"{name}.json.gz")
    save(events, "base.json")
    run("base.json", "base.csv", "--report", "summary")
    calls = defaultdict(list)
    for event in events:
        calls[event["name"]].append(event)
    total = sum(event["dur"] for event in events)
    victims = [
        kernel
        for kernel, own in calls.items()
        if len(own) >= 10 and sum(event["dur"] for event in own) >= 0.05 * total
    ]
    assert victims

    def assert_caught(faulty, kernel, base="base.json"):
        summary, rows = compare(base, save(with_noise(faulty, rng), "new.json"))
        first = (summary["verdict"], rows[0]["name"], rows[0]["verdict"])
        assert first == ("regressed", kernel, "regressed")

    for kernel in victims:
        slower = [{**e, "dur": e["dur"] * 1.2} if e["name"] == kernel else e for e in events]
        assert_caught(slower, kernel)
        if not re.search("nccl|Memcpy", kernel):
            assert_caught(slower, kernel, base="base.csv")
        assert_caught(events + calls[kernel], kernel)
    assert_caught([*events, {**events[0], "name": "planted", "dur": 0.02 * total}], "planted")
