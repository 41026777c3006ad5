"""add --shard and merge give the run that one add gives."""

import os
import resource
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from support import xspace
from support.hlo import holding
from support.jobs import save_job
from support.samples import VARIANTS, assert_same_reports
from support.tools import EXAMPLES, fails, query, run, store, store_fails

RANKS = 7


@pytest.fixture(autouse=True)
def _job(_workspace):
    save_job("job", RANKS, slow={5: {"gemm": 2}}, noise=0.02)
    Path("job/notes.txt").write_text("no trace")


def add_parts(count, *options, folder="job"):
    for index in range(count):
        store("add", folder, *options, "--shard", f"{index}/{count}", "--db", f"{index}.db")
    return [f"{index}.db" for index in range(count)]


def checksums(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("SELECT name, events, tags, checksum FROM run").fetchall()


def assert_as_one_add(*words, path="tracekit.db"):
    """The checksum covers every row of the run."""
    Path("single.db").unlink(missing_ok=True)
    store("add", *(words or ["job"]), "--db", "single.db")
    assert checksums(path) == checksums("single.db")
    store("check", "--db", path)


def test_a_part_has_every_nth_trace_and_says_that_it_is_one():
    store("add", "job", "--shard", "1/3")
    assert query("SELECT source FROM sources") == [("rank1.json",), ("rank4.json",)]
    assert "is only part 1/3 of its run" in run("@job", "--report", "summary", "-q").stderr


@pytest.mark.parametrize("count", [1, 3, RANKS, RANKS + 2])
def test_parts_in_any_order_become_the_run_of_one_add(count):
    parts = add_parts(count, "nightly", "--tag", "commit=4f2")
    assert store("merge", *reversed(parts), parts[0]).text == "1\n"
    assert_as_one_add("job", "nightly", "--tag", "commit=4f2")
    assert_same_reports(["@nightly"], ["job"], VARIANTS[:1])


@pytest.mark.parametrize("kind", ["ttnn", "profiles"])
def test_kept_files_and_their_companions_are_joined_too(kind):
    shutil.copytree(EXAMPLES / "ttnn", "ttnn")
    Path("profiles").mkdir()
    for name in "abc":
        xspace.save(f"profiles/{name}.xplane.pb", *xspace.tpu_training(range(2)))
    holding((64, "a", 1)).save("profiles/jit_step(7).hlo_proto.pb")
    store("merge", *add_parts(2, folder=kind))
    assert_as_one_add(kind)


def test_a_missing_part_is_reported_and_can_come_later():
    parts = add_parts(6)
    result = store("merge", parts[0], parts[2], status=2)
    assert "run 'job' lacks 4 of its 6 parts: 1,3-5" in result.stderr
    assert (
        "lacks 1 of its 6 parts: 4" in store("merge", parts[1], parts[3], parts[5], status=2).stderr
    )
    store("merge", parts[4])
    assert_as_one_add()


def test_merging_is_associative_and_can_be_repeated():
    parts = add_parts(4)
    store("merge", *parts[:2], "--partial", "--db", "left.db")
    store("merge", *parts[1:], "--partial", "--db", "right.db")
    store("merge", "left.db", "right.db")
    for again in (parts, parts[:1], ["left.db"]):
        assert "it had 1 run already" in store("merge", *again).stderr
    assert_as_one_add()
    store("merge", "tracekit.db", "--db", "left.db")
    assert_as_one_add(path="left.db")


def test_a_task_can_run_twice_and_all_can_share_a_local_store():
    ids = [store("add", "job", "--shard", shard).text for shard in ("0/2", "0/2", "1/2")]
    assert ids == ["1\n", "2\n", "3\n"]
    assert store("list").column("id") == ["2", "3"]
    store("merge", "tracekit.db")
    assert_as_one_add()


def test_parts_of_another_recording_or_count_are_never_joined():
    store("add", "job", "--shard", "0/2", "--db", "old.db")
    store("add", "job", "--shard", "1/3", "--db", "third.db")
    trace = Path("job/rank0.json")
    trace.write_text(trace.read_text().replace("gemm", "gemv"))  # The size stays.
    os.utime(trace, (0, 0))
    store("add", "job", "--shard", "1/2", "--db", "new.db")
    said = store("merge", "old.db", "new.db", "third.db", status=2).stderr
    assert said.count("saw other traces, or had another N") == 3


def test_a_damaged_part_is_named_and_nothing_is_joined():
    parts = add_parts(2)
    with closing(sqlite3.connect(parts[1])) as database, database:
        database.execute("UPDATE event SET duration_ns = 1")
    assert "1.db: run 1 (job, part 1/2) is damaged" in store("merge", *parts, status=2).stderr
    assert checksums("tracekit.db") == []
    shutil.copy(parts[1], "damaged.db")
    store("add", "job", "--shard", "1/2", "--db", parts[1])
    store("merge", "damaged.db", *parts)
    assert_as_one_add()


def test_parts_never_stand_in_for_their_run():
    store("add", "job", "nightly")
    store("merge", *add_parts(3, "nightly")[:2], "--partial")
    assert run("@nightly").stdout == run("job").stdout
    assert "has only 1 run named" in fails("@nightly~1")
    assert store("history", "nightly").column("run_id") == ["1"]
    assert "run 3 (nightly, part 1/3) still waits" in store("list").stderr
    store("delete", "1")
    assert "has only parts of 'nightly'" in fails("@nightly")


def test_merges_at_the_same_time_join_the_run_once():
    parts = add_parts(4)
    for _ in range(3):
        Path("tracekit.db").unlink(missing_ok=True)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda part: store("merge", part, "--partial"), parts))
        assert_as_one_add()


def test_other_tags_are_not_dropped_silently():
    store("merge", *add_parts(2, "--tag", "try=1"))
    assert 'keeps the tags {"try":"1"}' in store("merge", *add_parts(2, "--tag", "try=2")).stderr


def test_more_parts_than_the_soft_limit_of_open_files():
    save_job("wide", 24, steps=1)
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    parts = add_parts(24, folder="wide")
    store(
        "merge", *parts, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, hard))
    )
    assert_as_one_add("wide")


@pytest.mark.parametrize("shard", ["3/3", "-1/3", "1", "1/0", "a/b", "/"])
def test_a_wrong_shard_is_refused(shard):
    assert "is not I/N" in store_fails("add", "job", f"--shard={shard}")


def test_only_a_directory_has_parts():
    assert "is no directory" in store_fails("add", "job/rank0.json", "--shard", "0/2")
    assert not Path("tracekit.db").exists()
