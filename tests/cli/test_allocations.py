"""The report `allocations`, and snapshots in findings, in comparisons and in the store."""

import gzip
import pickle
import random
from collections import Counter, OrderedDict
from pathlib import Path

import pytest

from support import snapshots, traces
from support.snapshots import MIB, Allocator, save, stack, training
from support.tools import EXAMPLES, compare, explain, fails, pick, report, rounds, run, store


def allocations(*words):
    result = report(*words, "--report", "allocations")
    return result["summary"], result["tables"]


def test_the_stacks_at_the_peak_are_a_tree():
    allocator = Allocator()
    allocator.allocate(300, [snapshots.frame("a.py", 2, "inner"), snapshots.frame("a.py", 1, "f")])
    allocator.allocate(100, [snapshots.frame("a.py", 1, "f")])
    save("s.pickle", allocator)
    assert pick(allocations("s.pickle")[1]["stacks"], "name", "depth", "bytes", "self_bytes") == [
        ("f (a.py:1)", 1, 400, 100),
        ("inner (a.py:2)", 2, 300, 300),
    ]


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_the_peak_by_source_line_and_by_operator(protocol):
    path = save("s.pickle", training(), protocol=protocol)
    summary, tables = allocations(path)
    assert pick([summary], "peak_allocated_bytes", "growth_bytes", "leak", "oom_request_bytes") == [
        (2500 * MIB, 0, None, None)
    ]
    assert pick(tables["peak"], "name", "bytes", "percent", "blocks") == [
        ("train.py:31", 1200 * MIB, 48, 3),
        ("train.py:12", 1000 * MIB, 40, 1),
        ("MmBackward0", 300 * MIB, 12, 1),
    ]
    assert pick(allocations(path, "--by", "operator")[1]["peak"], "name", "blocks") == [
        ("mm", 4),
        ("to", 1),
    ]
    assert "main (train.py:90);forward (train.py:12);" in explain(path, "--format", "folded").text
    assert run("-", stdin=gzip.compress(Path(path).read_bytes())).column("name")[0] == "train.py:31"


@pytest.mark.parametrize("seed", rounds(15))
def test_a_history_that_starts_anywhere_gives_the_peak_since_then(seed):
    rng = random.Random(seed)
    allocator, alive, states = Allocator(), {}, []
    for _ in range(rng.randint(5, 1500)):
        if alive and rng.random() < 0.45:
            address = rng.choice(list(alive))
            allocator.free(address)
            del alive[address]
        else:
            size, line = rng.choice([0, 7, 70_000, 3 * 2**30]), rng.randint(1, 4)
            alive[allocator.allocate(size, stack(line))] = size, line, len(states)
        states.append((len(allocator.trace), dict(alive)))
    first = rng.randrange(len(states))
    allocator.trace = allocator.trace[states[first][0] :]
    peak = max(
        (state for _, state in states[first:]),
        key=lambda state: sum(size for size, *_ in state.values()),
    )

    # A block from before the history has a stack only if it is still there at the end.
    right = Counter()
    for address, (size, line, moment) in peak.items():
        is_known = moment > first or alive.get(address) == (size, line, moment)
        right[f"train.py:{line}" if is_known else "(before the recording)"] += size
    summary, tables = allocations(save("s.pickle", allocator))
    assert summary["peak_allocated_bytes"] == right.total()
    assert {row["name"]: row["bytes"] for row in tables["peak"]} == dict(right)


def test_a_leak_is_named_and_is_a_finding():
    path = save("s.pickle", training(kept_bytes=12 * MIB))
    summary, tables = allocations(path)
    assert (summary["growth_bytes"], summary["leak"]) == (12 * MIB, "train.py:47")
    assert [row["allocated_bytes"] // MIB for row in tables["steps"]] == [
        1012,
        1024,
        1036,
        1048,
        1060,
    ]
    assert explain(path, "--fail-on", "memory", status=1).column("name") == ["train.py:47"]
    assert explain(save("healthy.pickle", training()), "--fail-on", "memory").column("name") == []


@pytest.mark.parametrize(("request_mib", "answer"), [(900, "yes"), (2000, "no")])
def test_the_state_at_a_failure_and_whether_fragmentation_caused_it(request_mib, answer):
    allocator = training(steps=1)
    allocator.device = 1
    held = allocator.allocate(400 * MIB, stack(60))
    allocator.record("oom", request_mib * MIB, stack(61), device_free=50 * MIB)
    allocator.free(held)
    path = save("s.pickle", training(batch_bytes=900 * MIB), allocator)
    assert "out of memory on device 1" in run(path).stderr
    summary, tables = allocations(path, "--device", "1")
    assert pick([summary], "oom_request_bytes", "oom_fragmentation") == [
        (request_mib * MIB, answer)
    ]
    assert pick(tables["oom"], "name", "bytes") == [
        ("train.py:12", 1000 * MIB),
        ("train.py:60", 400 * MIB),
    ]
    assert ("expandable_segments" in explain(path).column("advice")[0]) == (answer == "yes")
    assert "0, 1" in fails(path, "--device", "7")

    fine = save("fine.pickle", training(steps=1))
    assert compare(fine, save("failed.pickle", allocator))[0]["verdict"] == "regressed"


def test_snapshots_are_stored_compared_and_held_to_a_budget():
    settings = {"PYTORCH_CUDA_ALLOC_CONF": "secret_setting"}
    store("add", save("a.pickle", training(), allocator_settings=settings), "base")
    assert allocations("@base") == allocations("a.pickle")
    assert b"secret_setting" not in Path("tracekit.db").read_bytes()

    summary, rows = compare("@base", save("b.pickle", training(batch_bytes=500 * MIB)))
    assert pick([summary], "verdict", "delta_bytes") == [("regressed", 300 * MIB)]
    assert pick(rows[:1], "name", "status") == [("train.py:31", "larger")]
    assert compare("@base", "a.pickle", "--max-bytes", "2GiB")[0]["verdict"] == "regressed"
    assert "over the budget" in explain("a.pickle", "--max-bytes", "2GiB", status=1).stderr
    assert explain("a.pickle", "--max-bytes", "2500MiB").column("name")


def memory_event(ts, change, total=None, name="[memory]", **more):
    args = {"Device Type": 1, "Device Id": 0, "Bytes": change, **more}
    if total is not None:
        args |= {"Total Allocated": total, "Total Reserved": 9000}
    return {"ph": "i", "name": name, "pid": 100, "tid": 1, "ts": ts, "args": args}


def test_a_profiler_s_memory_events():
    events, total = [], 5000
    for i in range(4):
        now = 100 * i
        events += [traces.step(i, now, 99), traces.host("aten::linear", now + 1, 20)]
        events += [traces.host("aten::empty", now + 2, 5), traces.host("aten::clone", now + 30, 9)]
        events.append(memory_event(now + 3, 1024, total + 1024, Addr=1))
        events.append(memory_event(now + 31, 512, total + 1536, Addr=10 + i))
        events.append(memory_event(now + 50, -1024, total := total + 512, Addr=1))
    events.append(memory_event(500, 10**9, total, "[OutOfMemory]"))
    store("add", traces.save(events), "run")
    for path in ("t.json", "@run"):
        summary, tables = allocations(path)
        assert pick(
            [summary], "peak_reserved_bytes", "growth_bytes", "leak", "oom_request_bytes"
        ) == [(9000, 512, "aten::clone", 10**9)]
        assert pick(tables["peak"], "name", "bytes", "blocks") == [
            ("(before the recording)", 5000, None),
            ("aten::clone", 2048, 4),
            ("aten::linear", 1024, 1),
        ]
    assert explain("t.json").column("cause")[:2] == ["memory", "memory"]
    shorter = traces.save(events[:7], "shorter.json")
    assert compare("t.json", shorter, "--mode", "memory")[0]["verdict"] == "improved"


def test_an_old_trace_has_only_a_relative_peak():
    path = traces.save([memory_event(1, 512), memory_event(2, 100), memory_event(3, -512)])
    result = report(path, "--report", "allocations")
    assert pick([result["summary"]], "peak_allocated_bytes", "peak_reserved_bytes") == [(612, None)]
    assert [one["code"] for one in result["diagnostics"]] == ["relative_memory"]
    without = run(traces.save([traces.step(0, 0, 1)]), "--report", "allocations")
    assert "profile_memory=True" in without.stderr


class Planted:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps({"segments": [Planted()]}), "pathlib"),
        (pickle.dumps({"segments": OrderedDict()}, 2), "collections.OrderedDict"),
        (pickle.dumps({"segments": [1] * 99})[:-9], "ends before its STOP"),
        (pickle.dumps({"loss": 1}), "'segments'"),
        (pickle.dumps({"segments": [{"total_size": -1}]}), "size"),
        (
            pickle.dumps({"segments": [{"total_size": 1, "blocks": [{"size": 1}] * 9000}] * 9000}),
            "again and again",
        ),
        (b"\x80\x04\x8c\x08segments" + b"(" * 10**6, "nest over"),
        (b"\x80\x04\x8c\x08segmentsr\xff\xff\xff\x0f.", "far beyond"),
    ],
    ids=range(8),
)
def test_a_bad_pickle_is_refused_and_never_run(content, message):
    Path("bad.pickle").write_bytes(content)
    assert message in fails("bad.pickle")
    assert not Path("ran").exists()


def test_a_snapshot_beside_a_trace_adds_its_findings():
    traces.save(traces.training({"gemm": [100]}, steps=3), "run/t.json")
    snapshots.save("run/s.pickle", training(kept_bytes=MIB))
    assert "gemm" in run("run").column("name")
    assert explain("run").column("cause")[0] == "memory"


def test_a_snapshot_without_history_does_not_claim_a_peak():
    snapshot = pickle.loads(Path(EXAMPLES / "snapshot/leak.pickle").read_bytes())
    Path("end.pickle").write_bytes(pickle.dumps(snapshot | {"device_traces": []}))
    assert explain("end.pickle").column("name") == ["no history"]
    assert "true peak is unknown" in run("end.pickle", "--max-bytes", "1TiB").stderr
