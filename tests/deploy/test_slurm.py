"""The installed job on real Slurm. It needs root."""

import os
import subprocess
from pathlib import Path

from deploy.slurm_cluster import cluster, slurm, wait_until
from support.jobs import save_job
from support.samples import assert_same_reports
from support.tools import BUILD, query, run, store

NAME = "it's $(nightly) 100%a"

# Holds task 2 for as long as the test wants, so that it is killed while it runs.
GATE = """#!/bin/sh
if [ "$SLURM_ARRAY_TASK_ID" = 2 ] && [ -e {hold} ]; then touch {hold}.reached; sleep 600; fi
exec "$0.real" "$@"
"""


def install_with_gate(prefix, hold):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True)
    tool = prefix / "bin/trace-store"
    tool.rename(f"{tool}.real")
    tool.write_text(GATE.format(hold=hold))
    tool.chmod(0o755)
    hold.touch()


def test_a_killed_task_is_reported_and_rerun(tmp_path, tmp_path_factory, monkeypatch):
    prefix, hold = tmp_path / "prefix", tmp_path / "hold"
    install_with_gate(prefix, hold)
    save_job("my job", 10, slow={6: {"gemm": 1.5}}, noise=0.01)
    job = {"tool": prefix / "bin/trace-store-slurm"}
    words = ["my job", NAME, "--parts", "4", "--tag", "note=a b"]

    with cluster(tmp_path_factory.mktemp("slurm"), monkeypatch):
        run(*words, **job)
        wait_until(Path("hold.reached").exists, "task 2 runs")
        array = slurm("squeue", "--noheader", "--name=trace-store-add", "--format=%F").split()[0]
        slurm("scancel", "--signal=KILL", f"{array}_2")
        wait_until(lambda: slurm("squeue", "--noheader") == "", "the merge has run")
        [folder] = Path("tracekit.db.parts").iterdir()
        assert "of 4 parts, these are missing: 2 " in (folder / "merge.log").read_text()
        assert not Path("tracekit.db").exists()

        hold.unlink()
        result = run(*words, "--wait", "--", "--time=5", **job)
        assert "added 1 run" in result.stderr
        tasks = slurm(
            "squeue",
            "--noheader",
            "--states=all",
            "--array",
            "--name=trace-store-add",
            "--format=%K",
        )
        assert sorted(tasks.split()) == ["0", "1", "2", "2", "3"]

    assert not os.path.exists("tracekit.db.parts")
    assert query("SELECT name, tags FROM runs") == [(NAME, {"note": "a b"})]
    store("add", tmp_path / "my job", NAME, "--db", "single.db")
    assert_same_reports([f"@{NAME}"], [f"@{NAME}", "--db", "single.db"])
    assert run(f"@{NAME}", "--report", "ranks", "--get", "straggler").text == "rank6.json\n"
