"""Ctrl-C leaves no temporary file, at whatever moment it comes."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from support import nsys, xspace
from support.tools import EXAMPLES, query, store
from support.traces import host, save


def files():
    return {path for folder in (".", os.environ["TMPDIR"]) for path in Path(folder).rglob("*")}


def start(*command, **options):
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options)


def interrupt_when(process, is_time):
    while not is_time() and process.poll() is None:
        time.sleep(0.001)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == -signal.SIGINT
    assert process.stderr.read() == b""


def database():
    export = nsys.Export()
    export.range("x" * 200_000, 0, 1)
    return Path(export.save()).read_bytes()


def profile():
    xspace.save("p.pb", *xspace.tpu_training(range(2000)))
    return Path("p.pb").read_bytes()


def tensor():
    np.save("a.npy", np.zeros(100_000))
    return Path("a.npy").read_bytes()


@pytest.mark.parametrize(
    ("make", "command"),
    [
        (database, ["nvtx-parse", "-"]),
        (profile, ["hlo-convert", "-"]),
        (tensor, ["trace-diff", "--mode", "tensors", "a.npy", "-"]),
    ],
)
def test_the_copy_of_a_pipe_is_removed(make, command):
    content = make()
    before = files()
    with start(*command, stdin=subprocess.PIPE) as process:
        process.stdin.write(content * 8)
        process.stdin.flush()
        interrupt_when(process, lambda: files() != before)
    assert files() == before


def test_a_workbook_s_parts_are_removed():
    save([host(f"op{i % 300}", i, 1) for i in range(30_000)])

    before = files()
    with start("trace-to-csv", "t.json", "out.xlsx", "--group") as process:
        interrupt_when(process, lambda: any(Path(os.environ["TMPDIR"]).glob("*/1")))
    assert files() == before


def test_a_write_to_a_store_is_undone_with_its_journal():
    store("add", EXAMPLES / "pytorch")
    save([host("op", i, 1, n=i) for i in range(200_000)])
    before = files()
    with start("trace-store", "add", "t.json") as process:
        interrupt_when(process, Path("tracekit.db-journal").exists)
    assert files() == before
    assert query("SELECT name FROM runs") == [("pytorch",)]


def test_a_new_store_leaves_no_journal():
    for attempt in range(5):
        journal = Path(f"{attempt}.db-journal")
        with start("trace-store", "add", EXAMPLES / "pytorch", "--db", f"{attempt}.db") as process:
            while not journal.exists() and process.poll() is None:
                pass
            process.send_signal(signal.SIGINT)
        assert not journal.exists()


def test_nsys_is_stopped_too(monkeypatch):
    Path("p.nsys-rep").write_text("NVIDIA Tegra Profiler Report 2025@1@1@0\n")
    Path("nsys").write_text("#!/bin/sh\necho $$ > pid.part; mv pid.part pid; exec sleep 60\n")
    Path("nsys").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")
    with start("nvtx-parse", "p.nsys-rep") as process:
        interrupt_when(process, Path("pid").exists)
    assert not Path("/proc", Path("pid").read_text().strip()).exists()
    assert not os.listdir(os.environ["TMPDIR"])
