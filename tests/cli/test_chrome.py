"""Reading Chrome trace JSON: phases, times, producers and repairs."""

import gzip
import json
import random
import subprocess
from decimal import ROUND_HALF_EVEN, Decimal
from pathlib import Path

import pytest

from support.tools import fails, pick, report, rounds, run, table
from support.traces import host, kernel, save, text_of


def events(text, *options):
    return table("-", "events", *options, stdin=text if isinstance(text, bytes) else text.encode())


def test_times_are_exact_nanoseconds():
    rng = random.Random(1)
    times = ["1712195495519689.047", "4171.7849999999999", "0.0005", "0.0015", "1e3", "-2.5E-2"]
    times += [f"{rng.randrange(10**15)}.{rng.randrange(10**5)}" for _ in range(500)]
    text = "[" + ",".join(f'{{"ph": "X", "name": "a", "ts": {t}, "dur": 1}}' for t in times) + "]"
    exact = [int((Decimal(t) * 1000).to_integral_value(ROUND_HALF_EVEN)) for t in times]
    assert [event["start_ns"] for event in events(text)] == exact


def test_every_phase():
    track = {"pid": "p", "tid": 1}
    trace = [
        {"ph": "E", "ts": 0, **track},
        {"ph": "B", "name": "pair", "ts": 1, "args": {"a": 1}, **track},
        {"ph": "b", "name": "async", "cat": "c", "id": "0x1", "ts": 2, **track},
        {"ph": "S", "name": "old", "cat": "c", "id": 2, "ts": 2, **track},
        {"ph": "i", "name": "mark", "ts": 3, **track},
        {"ph": "C", "name": "bytes", "ts": 4, "args": {"": 2**70}, **track},
        {"ph": "E", "ts": 5, "args": {"b": [2]}, "pid": "p", "tid": "1"},
        {"ph": "e", "cat": "c", "id": "0x1", "ts": 9, **track},
        {"ph": "F", "cat": "c", "id": 2, "ts": 3, **track},
        {"ph": "s", "name": "flow", "id": 1, "ts": 1, **track},
        {"ph": "M", "name": "thread_name", "args": {"name": "main"}, **track},
        {"ph": "N", "name": "object", "ts": 1, **track},
        {"ph": "i", "name": "Record Window End", "ts": 1e30, **track},
        {"ph": "B", "name": "open", "ts": 7, **track},
        {},
    ]
    result = report("-", stdin=json.dumps(trace).encode())
    assert pick(result["tables"]["events"], "name", "role", "start_ns", "duration_ns", "args") == [
        ("mark", "instant", 3000, None, None),
        ("bytes", "counter", 4000, None, {"": 2**70}),
        ("pair", "other", 1000, 4000, {"a": 1, "b": [2]}),
        ("async", "async", 2000, 7000, None),
        ("old", "async", 2000, 1000, None),
        ("Record Window End", "instant", None, None, None),
        ("open", "unclosed", 7000, None, None),
    ]
    assert [d["code"] for d in result["diagnostics"]] == ["unmatched_phases", "skipped_phase"]


def test_sides_and_roles_go_by_category():
    trace = [
        host("triton_op", 0, 1, stream=0),
        host("ProfilerStep#3", 0, 1, "Operator"),
        host("model_run", 0, 1, "Session"),
        host("x", 0, 1, "new_category"),
        kernel("gemm", 0, 1, cat="Kernel"),
        kernel("ncclDevKernel_AllReduce", 0, 1),
        kernel("__amd_rocclr_copyBuffer", 0, 1),
        kernel("Memset (Device)", 0, 1, cat="gpu_memset"),
        kernel("dma_request", 0, 1, cat="mtia_ccp_events"),
        kernel("ProfilerStep#3", 0, 1, cat="gpu_user_annotation"),
        kernel("Stream Sync", 0, 1, cat="cuda_sync"),
    ]
    assert [f"{e['side']} {e['role']}" for e in events(text_of(trace))] == [
        *["host operator", "host step", "host step", "host other"],
        *["device compute", "device comm", "device copy", "device compute", "device copy"],
        *["derived range", "derived wait"],
    ]


def test_jax_device_tracks_go_by_their_names():
    def named(pid, name, tid=None):
        kind = "process_name" if tid is None else "thread_name"
        return {"ph": "M", "pid": pid, "tid": tid, "name": kind, "args": {"name": name}}

    def timed(pid, tid, name, **args):
        return {"ph": "X", "pid": pid, "tid": tid, "ts": 1, "dur": 1, "name": name, "args": args}

    trace = [named(1, "/device:GPU:0"), named(1, "Stream #7(Compute)", 7), named(1, "XLA Ops", 8)]
    trace += [named(2, "/device:TPU:0"), named(2, "XLA Ops", 1), named(2, "Steps", 2)]
    trace += [timed(1, 7, "gemm", correlation_id="5"), timed(1, 8, "dot")]
    trace += [timed(2, 1, "all-reduce.3"), timed(2, 2, "0", step_num="0")]
    trace += [timed(9, 1, "train", step_num="0"), timed(9, 1, "$a.py:1 f")]
    assert pick(events(json.dumps({"traceEvents": trace})), "side", "role", "correlation") == [
        ("device", "compute", 5),
        ("derived", "range", None),
        ("device", "comm", None),
        ("derived", "range", None),
        ("host", "step", None),
        ("host", "frame", None),
    ]


BROKEN_NAMES = {
    'load "train" split': None,
    'a 5" disk': None,
    'x["k"]}, {"': None,
    'f("a", "b"): {"c": 1}': None,
    'f"}': None,
    'load {"ts": 1}': None,
    "tab\tand\nline": None,
    "lib\\net\\util.py": None,
    "C:\\dir\\": None,
    "\\ud800": None,
    "caf\udce9": "caf\ufffd",
}


def raw_trace(names):
    text = text_of([host("@", i, 1, n=i) for i in range(len(names))])
    pieces = text.split("@")
    joined = "".join(piece + name for piece, name in zip(pieces, [*names, ""], strict=True))
    return joined.encode(errors="surrogateescape")


@pytest.mark.parametrize("name", BROKEN_NAMES, ids=ascii)
def test_a_name_that_kineto_did_not_escape_is_repaired_with_one_warning(name):
    for names in ([name, "b"], ["a", name], [name] * 3):
        result = report("-", stdin=raw_trace(names))
        expected = [BROKEN_NAMES.get(each) or each for each in names]
        assert [event["name"] for event in result["tables"]["events"]] == expected
        assert [d["code"] for d in result["diagnostics"]] == ["repaired_json"]


@pytest.mark.parametrize("seed", range(6))
def test_repairs_do_not_depend_on_where_chunks_are_cut_or_on_threads(seed):
    rng = random.Random(seed)
    names = [f"op{i}" + "x" * rng.randrange(300) for i in range(20_000)]
    for at in [*rng.sample(range(20_000), rng.choice([1, 4, 300])), -1 - seed * 400]:
        names[at] = rng.choice(list(BROKEN_NAMES))
    Path("t.json").write_bytes(b" " * rng.randrange(5000) + raw_trace(names))
    one = run("t.json", "--jobs", "1")
    assert [row[7] for row in one.rows()[1:]] == [BROKEN_NAMES.get(name) or name for name in names]
    two = run("t.json", "--jobs", "2")
    assert (two.stdout, two.stderr) == (one.stdout, one.stderr)


def test_bad_values_become_null_for_every_report():
    text = text_of([host("a", 0, 1, x=0)]).replace('"x": 0', '"x": N/A, "y": , "z": [inf,], ')
    assert events(text)[0]["args"] == {"x": None, "y": None, "z": [None]}
    assert "repaired" in run("-", "--report", "summary", stdin=text.encode()).stderr


def test_bare_quotes_in_kinetos_log_lines():
    text = text_of([host("a", 0, 1)], INFO=["@"]).replace("@", 'a 5" disk, "sda" [0]')
    assert pick(events(text), "name") == [("a",)]


@pytest.mark.parametrize(
    ("raw", "value"),
    [
        ('"C:\\dir\\"', "C:\\dir\\"),
        ('"{"x": "y"}"', '{"x": "y"}'),
        ('"a "b" c"', 'a "b" c'),
        ("N/A", None),
    ],
)
def test_values_are_repaired_in_args_and_in_metadata(raw, value):
    text = text_of([host("a", 0, 1, x="@")], note="@").replace('"@"', raw)
    assert pick(events(text), "args") == [({"x": value},)]


def test_only_a_bare_array_may_lack_its_end():
    event = json.dumps(host("a", 0, 1))
    for ending in ("", ",\n"):
        assert "the array has no end" in run("-", stdin=f"[{event}{ending}".encode()).stderr
    for text in (f'{{"traceEvents": [{event},', f"[{event}, {event[:-9]}"):
        assert f"byte {len(text)}: the file is cut short" in fails("-", stdin=text.encode())
        assert len(events(text, "--salvage")) == 1


def test_what_is_beyond_repair_is_an_error_or_a_stated_loss():
    text = text_of([host("a", 0, 1), host("b", 1, 1), host("c", 2, 1)])
    faults = [
        ('"name": "b"', '"name" "b"'),
        ('"b",', '"b"'),
        ('"ts": 1', '"ts": "x"'),
        ('"ts": 1', '"ts": 1x'),
    ]
    for bad in (text.replace(*fault) for fault in faults):
        place = text.index(json.dumps(host("b", 1, 1)))
        assert f"byte {place}: " in fails("-", stdin=bad.encode())
        assert pick(events(bad, "--salvage"), "name") == [("a",), ("c",)]


def test_a_cut_after_streaming_began_ends_the_table_with_an_error_record():
    whole = gzip.compress(text_of([host("a", i, 1) for i in range(20_000)]).encode())
    for form in ("csv", "jsonl"):
        partial = run("-", "--format", form, stdin=whole[:-3000], status=2).stdout
        assert "the tool that wrote it failed" in fails("-", "--report", "summary", stdin=partial)


def test_random_damage_never_crashes_or_gives_invalid_json():
    rng = random.Random(2)
    whole = text_of([host(f"op{i}", i, 1, dims=[[1, 2], {"k": "v"}]) for i in range(8)]).encode()
    for _ in rounds(300):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(3)] = bytes([rng.choice(b'"\\{}[],:-9e\0\xff')])
        command = ["trace-to-csv", "-", "--format", "json", "--salvage"]
        done = subprocess.run(command, input=data, capture_output=True, timeout=60)
        assert done.returncode in (0, 2), done.stderr
        assert done.returncode == 2 or json.loads(done.stdout)["report"] == "events"


def test_an_export_has_numbered_tracks_with_names_and_may_be_written_again():
    name = {"ph": "M", "name": "thread_name", "pid": 0, "tid": "stream 7", "args": {"name": "s"}}
    for rank in range(2):
        save([kernel("k", 1.5, 2, stream="stream 7"), name], f"run/{rank}.json")
    for _ in range(2):
        run("run", "run/all.json", "--format", "chrome")
    exported = json.loads(Path("run/all.json").read_text())["traceEvents"]
    slices = [event for event in exported if event["ph"] == "X"]
    assert pick(slices, "ts", "dur") == [(1.5, 2)] * 2
    assert len({event["pid"] for event in slices}) == 2
    names = {(e["pid"], e["tid"]): e["args"]["name"] for e in exported if e["ph"] == "M"}
    assert [names[event["pid"], event["tid"]] for event in slices] == ["s", "s"]
    assert "not overwritten" in fails("run/0.json", "run/1.json", "--format", "chrome")
