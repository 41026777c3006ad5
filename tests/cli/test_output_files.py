"""Output appears whole or not at all, and never in place of a trace."""

import gzip
import json
import os
import shutil
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest

from support.captures import Capture
from support.tools import FIXTURES, fails, file_size_limit, open_terminal, read_until_closed, run

TABLE = b"source,operation,arg0\nc.json,op,1\n"


@pytest.fixture(autouse=True)
def capture():
    return Capture().call("op", "1").save(Path("c.json"))


def save_long_capture(calls):
    capture = Capture()
    for i in range(calls):
        capture.call(f"op{i % 3}", "x" * 100 * (1 + i % 3))
    return capture.save(Path("long.json"))


def test_the_extension_picks_the_format_and_gz_compresses():
    for name, form in [("o.TSV", "tsv"), ("o.ndjson", "jsonl"), ("o.md", "markdown"), ("o", "csv")]:
        run("c.json", name)
        run("c.json", "-o", name + ".gz")
        expected = run("c.json", "--format", form).stdout
        assert Path(name).read_bytes() == expected
        assert gzip.decompress(Path(name + ".gz").read_bytes()) == expected
    assert ".xls files cannot be written" in fails("c.json", "o.xls")


def test_a_replaced_file_keeps_its_permissions_and_its_links():
    Path("real.csv").write_text("old")
    Path("real.csv").chmod(0o640)
    Path("link.csv").symlink_to("real.csv")
    run("c.json", "link.csv")
    assert Path("link.csv").is_symlink()
    assert Path("real.csv").read_bytes() == TABLE
    assert stat.S_IMODE(Path("real.csv").stat().st_mode) == 0o640
    run("c.json", "new.csv", umask=0o022)
    assert stat.S_IMODE(Path("new.csv").stat().st_mode) == 0o644


def test_devices_and_fifos_are_written_directly():
    assert run("c.json", "/dev/stdout").stdout == TABLE
    os.mkfifo("fifo")
    with subprocess.Popen(["trace-to-csv", "c.json", "fifo"]):
        assert Path("fifo").read_bytes() == TABLE
    assert Path("fifo").is_fifo()


def test_a_full_disk_is_an_error():
    assert "/dev/full: cannot write: No space left on device" in fails("c.json", "/dev/full")


def test_a_failed_write_leaves_the_old_output_and_no_other_file():
    save_long_capture(100)
    Path("out.csv").write_text("old")
    assert "out.csv: cannot write" in fails("long.json", "out.csv", **file_size_limit(5000))
    assert "op1.csv: cannot write" in fails("long.json", "ops", "--group", **file_size_limit(5000))
    assert Path("out.csv").read_text() == "old"
    assert sorted(os.listdir()) == ["c.json", "long.json", "out.csv"]


def test_a_missing_folder_is_named(monkeypatch):
    assert "gone/out.csv: cannot create: No such file" in fails("c.json", "gone/out.csv")
    monkeypatch.setenv("TMPDIR", "gone")
    assert "temporary file in gone ($TMPDIR)" in fails(save_long_capture(10_000))


TRACES = {
    "capture": json.dumps(Capture().finish()).encode(),
    "cut capture": json.dumps(Capture().finish()).encode()[:20],
    "utf-16 capture": json.dumps(Capture().finish()).encode("utf-16"),
    "report": (FIXTURES / "ttnn-0.81/graph_capture.json.gz").read_bytes(),
    "cut gzip": (FIXTURES / "ttnn-0.81/graph_capture.json.gz").read_bytes()[:12],
    "sidecar": (FIXTURES / "ttnn-0.81/graph_capture.python_io.json.gz").read_bytes(),
    "database": (FIXTURES / "ttnn-0.81/db.sqlite.gz").read_bytes(),
    "after a log line": b"starting\n" + json.dumps(Capture().finish()).encode(),
    "wrapped": json.dumps({"nodes": Capture().finish()}).encode(),
    "processed": b'{"content": []}',
    "chrome": b'{"schemaVersion": 1, "traceEvents": []}',
    "chrome array": b'[{}, {"ph": "X"}]',
    "perf": b"OP CODE,OP TYPE\r\n",
    "protobuf": b"\x0a\x05\x12\x03cpu\x18\x01",
}


@pytest.mark.parametrize("kind", TRACES)
def test_a_trace_is_never_overwritten(kind):
    Path("out").mkdir()
    Path("out/op.csv").write_bytes(TRACES[kind])
    Path("link").symlink_to("out/op.csv")
    for arguments in (["out/op.csv"], ["-o", "link"], ["out", "--group"]):
        assert "so it is not overwritten" in fails("c.json", *arguments)
    assert Path("out/op.csv").read_bytes() == TRACES[kind]


def test_an_input_is_never_overwritten():
    Path("run").mkdir()
    Path("run/t.csv").write_bytes(TABLE)
    os.link("run/t.csv", "hard.csv")
    for arguments in (["run/t.csv", "run/../run/t.csv"], ["run", "hard.csv"]):
        assert "is also the input" in fails(*arguments)
    for line in ("trace-to-csv - hard.csv < run/t.csv", "trace-to-csv hard.csv >> hard.csv"):
        assert subprocess.run(line, shell=True).returncode == 2
    assert Path("hard.csv").read_bytes() == TABLE


def test_a_glob_of_legacy_files_destroys_none():
    run("c.json", "a.csv", "--csv")
    shutil.copy("a.csv", "b.csv")
    assert "not overwritten" in fails("a.csv", "b.csv")
    assert "not overwritten" in fails("a.csv", "b.csv", "--csv")
    assert "3 names were given" in fails("a.csv", "b.csv", "c.csv")


def test_groups_have_safe_and_distinct_names_and_their_own_width():
    names = ["a/b", "a:b", "A_B", "a_b_2", "../up", "-rf", "x\ny", "é" * 300]
    capture = Capture().call("wide", "1", "2")
    for name in names:
        capture.call(name, "1")
    capture.call("a/b", "2").save(Path("c.json"))
    run("c.json", "out", "--group", "--top", "1")
    stems = ["wide", "a_b", "a_b_2", "A_B_3", "a_b_2_2", "_._up", "_rf", "x_y", "é" * 100]
    assert sorted(os.listdir("out")) == sorted(f"{stem}.csv" for stem in stems)
    assert Path("out/a_b.csv").read_text() == "source,operation,arg0\nc.json,a/b,1\n"
    assert "needs a directory" in fails("c.json", "--group")


def test_a_closed_pipe_ends_quietly():
    line = f"set -o pipefail; trace-to-csv {save_long_capture(10_000)} | head -1"
    done = subprocess.run(["bash", "-c", line], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"source,operation,arg0\n", b"")


def start_on_a_slow_pipe(*arguments, **options):
    """The process has enough to recognise the format, and waits for the rest."""
    process = subprocess.Popen(["trace-to-csv", "-", *arguments], stdin=subprocess.PIPE, **options)
    process.stdin.write(b'[{"node_type": "capture_start"}' + b" " * 2_000_000)
    process.stdin.flush()
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_temporary_file(number):
    with start_on_a_slow_pipe("out.csv") as process:
        while len(os.listdir()) < 2 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(60) == -number
    assert os.listdir() == ["c.json"]


def test_slow_work_shows_progress_on_a_terminal_and_wipes_it():
    ours, theirs = open_terminal()
    with start_on_a_slow_pipe("out.csv", stderr=theirs) as process:
        os.close(theirs)
        shown = os.read(ours, 1000).decode()
        process.stdin.write(b"]")
    assert "trace-to-csv: read " in shown
    assert read_until_closed(ours).endswith("\r\x1b[K")
