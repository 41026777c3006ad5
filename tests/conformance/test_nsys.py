"""Real Nsight Systems exports and reports, against nsys itself and against CV-CUDA."""

import csv
import gzip
import io
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from support.corpus import CORPUS, needs_corpus
from support.samples import VARIANTS, assert_same_reports
from support.tools import compare, nvtx, nvtx_fails, store

pytestmark = needs_corpus

NVTX = CORPUS / "nvtx"
EXPORTS = sorted(path.name.split(".")[0] for path in NVTX.glob("exports/*"))
REPORTS = ["nvtx_pushpop_trace", "nvtx_gpu_proj_trace", "nvtx_sum", "nvtx_gpu_proj_sum"]
REPORTS += ["cuda_gpu_kern_sum"]
OLD_NAMES = {
    "nvtxpptrace": "nvtx_pushpop_trace",
    "nvtxgpuproj": "nvtx_gpu_proj_trace",
    "nvtxsum": "nvtx_sum",
    "gpukernsum": "cuda_gpu_kern_sum",
    "gputrace": "cuda_gpu_kern_sum",
    "cuda_gpu_trace": "cuda_gpu_kern_sum",
}
CORRECTED = re.compile("twin_|open_outer|open_inner|never_ended")


def export(name):
    folder = "cases" if name == "projection_corners" else "exports"
    return NVTX / folder / f"{name}.sqlite.gz"


def expected_text(name, report):
    for path in NVTX.glob(f"*/{name}_{report}.csv*"):
        return (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode()
    return ""


def rows_of(source, report):
    return nvtx(source, "--report", report, "--format", "jsonl").records()


def as_nsys_lines(source, report):
    """nsys wraps a cell in quotes if it has a comma, and does nothing else."""
    rows = nvtx(source, "--report", report, "--no-formula-guard").rows()
    lines = [",".join(f'"{cell}"' if "," in cell else cell for cell in row) for row in rows]
    return "\n".join(lines).split("\n") if len(rows) > 1 else []


@pytest.mark.parametrize("name", [*EXPORTS, "projection_corners"])
def test_an_export_gives_nsys_s_reports(name):
    for report in REPORTS:
        ours = as_nsys_lines(export(name), report)
        theirs = expected_text(name, report).splitlines()
        if name == "nvtx_api_2026" and report == "nvtx_sum":  # The wrong clock takes every share.
            ours, theirs = ([line.split(",", 1)[-1] for line in x] for x in (ours, theirs))
        if name in ("nvtx_api_2026", "projection_corners"):
            ours, theirs = (
                [line for line in x if not CORRECTED.search(line)] for x in (ours, theirs)
            )
        if name == "nvtx_api_2026":  # Its parents were on the wrong clock.
            ours, theirs = (
                [line for line in x if "last_closed" not in line] for x in (ours, theirs)
            )
        assert Counter(ours) == Counter(theirs), report


@pytest.mark.parametrize("name", [*EXPORTS, "projection_corners"])
def test_paths_and_totals(name):
    ours = nvtx(export(name), "--format", "json").json()
    if text := expected_text(name, "paths"):
        expected = list(csv.DictReader(io.StringIO(text)))
        rows = [{key: str(row[key]) for key in expected[0]} for row in ours["tables"]["paths"]]
        assert sorted(rows, key=lambda row: row["path"]) == sorted(
            expected, key=lambda row: row["path"]
        )
    if totals := json.loads((NVTX / "expected/totals.json").read_text()).get(name):
        assert ours["summary"]["ranges"] == totals["pushpop_ranges"]
        assert ours["summary"]["start_end_ranges"] == totals["startend_ranges"]


def number_of(value):
    return value if isinstance(value, (int, float)) else None


@pytest.mark.parametrize(
    "path", sorted(NVTX.glob("reports/20*/*")), ids=lambda path: "/".join(str(path).split("/")[-2:])
)
def test_a_report_gives_its_export_s_answer(path):
    name = next(name for name in [*EXPORTS, "projection_corners"] if path.name.startswith(name))
    reports = [new for old, new in OLD_NAMES.items() if old in path.name]
    reports = reports or [report for report in REPORTS if report in path.name]
    if "three_reports" in path.name:
        reports = ["nvtx_pushpop_trace", "nvtx_gpu_proj_trace", "cuda_gpu_kern_sum"]
    slack = {".ms_": 200, ".sec_": 200_000, ".us.de_DE_nvtx_sum": 1}
    tolerance = next((ns for unit, ns in slack.items() if unit in path.name), 0)
    for report in reports:
        ours, expected = rows_of(path, report), rows_of(export(name), report)
        if report == "cuda_gpu_kern_sum" and "gpukernsum" in path.name:  # A row for each grid.
            tolerance = 0.2
            ours, expected = ([{**row, "Med (ns)": None} for row in x] for x in (ours, expected))

        def key(row):
            return row.get("RangeId") or (row.get("Range") or row["Name"]).removeprefix(":")

        assert len(ours) == len(expected)
        for row, twin in zip(sorted(ours, key=key), sorted(expected, key=key), strict=True):
            for column, value in twin.items():
                if column in ("Name", "Range", "NameTree"):  # 2022 has no colon, and no empty name.
                    text, whole = row[column].replace(":", ""), value.replace(":", "")
                    assert text == whole or (value.endswith(":") and text == whole + "None")
                elif number_of(value) is not None and "(ns)" in column:
                    assert row[column] == pytest.approx(value, abs=tolerance, rel=0), column
                else:
                    assert row[column] == value, column


@pytest.mark.parametrize("name", ["jax_xla", "video_decode_before", "tensorrt_upscale"])
def test_the_two_trace_reports_joined_give_the_export_s_ranges(name):
    reports = [next(NVTX.glob(f"expected/{name}_{report}.*")) for report in REPORTS[:2]]
    columns = ("--report", "ranges", "--columns", "range_id,parent_id,level,name,gpu_end_ns,style")
    joined, exported = nvtx(*reports, *columns).rows(), nvtx(export(name), *columns).rows()
    assert [row for row in joined if row[-1] == "PushPop"] == [
        row for row in exported if row[-1] == "PushPop"
    ]


def test_the_cases():
    corners = nvtx(export("projection_corners"), "--format", "json").json()["summary"]
    assert (corners["unattributed_gpu_ops"], corners["unattributed_gpu_ns"]) == (5, 1800)
    backward = nvtx(export("projection_corners"), "--any-thread", "--filter", "backward")
    assert (backward.column("gpu_ops"), backward.column("gpu_sum_ns")) == (["2"], ["1300"])
    ranges = {row["name"]: row for row in rows_of(export("projection_corners"), "ranges")}
    assert [ranges[f"twin_{part}"]["level"] for part in ("outer", "inner", "child")] == [0, 1, 2]
    assert ranges["null_end"]["cpu_end_ns"] == 28000
    assert ranges["startend"]["gpu_end_ns"] - ranges["startend"]["gpu_start_ns"] == 500
    assert ranges["startend_cross_thread"]["gpu_start_ns"] is None
    assert max(row["cpu_end_ns"] for row in rows_of(export("nvtx_api_2026"), "ranges")) <= 248180118

    quotes = rows_of(NVTX / "cases/quotes_and_commas_nvtx_pushpop_trace.csv", "ranges")
    assert [row["name"] for row in quotes] == ["main", "names", 'x="a",y="b"', 'say "hi"', '"q" z']
    old = rows_of(NVTX / "cases/pre2021_gpukernsum.csv", "summary")
    assert [(row["count"], row["total_ns"]) for row in old] == [(3, 9000), (2, 3000)]
    nbody = rows_of(NVTX / "reports/third_party/nbody_nvtxpptrace.csv", "paths")
    assert sum(row["count"] for row in nbody) == 131
    assert sum(row["cpu_self_ns"] for row in nbody) == 1_005_098_329
    only_us = {"env": {"PATH": str(Path(shutil.which("nvtx-parse")).parent)}}
    assert re.search(
        "2024.6.1.*nsys export", nvtx_fails(NVTX / "cases/header_only.nsys-rep", **only_us)
    )


def test_the_slower_video_decoder_is_named_by_its_path():
    runs = (export("video_decode_after"), export("video_decode_before"))
    summary, rows = compare(*runs, "--side", "host", "--by", "path")
    assert (summary["verdict"], rows[0]["name"]) == (
        "regressed",
        "decodeOneFrame/avcodec_send_packet",
    )


@pytest.mark.parametrize("name", ["projection_corners", "nvtx_api_2026", "mpi_saxpy_2022"])
def test_a_stored_export_gives_its_reports(name):
    store("add", export(name), "run")
    assert_same_reports(("@run",), (export(name),), VARIANTS[:1])


def assert_close(ours, expected, place=""):
    if isinstance(expected, dict):
        assert set(ours) == set(expected), place
        for key, value in expected.items():
            assert_close(ours[key], value, f"{place}/{key}")
    elif "throughput" in place and not isinstance(expected, str):
        assert ours == pytest.approx(expected, rel=0.005), place
    else:
        assert ours == (pytest.approx(expected, abs=0.0005) if number_of(expected) else expected), (
            place
        )


@pytest.mark.parametrize("name", ["run_a", "run_b"])
@pytest.mark.parametrize("kept", ["*.sqlite.gz", "*_trace.json", "colon_names/*"])
def test_cv_cuda_s_pipeline(name, kept):
    for process in (NVTX / "cvcuda" / name / "input").iterdir():
        Path("in", process.name).mkdir(parents=True)
        for path in [process / "benchmark.json", *process.glob(kept)]:
            shutil.copy(path, Path("in", process.name))
    nvtx("--report", "benchmark", "in", "-o", "out")

    expected = NVTX / "cvcuda" / name / "expected"
    for path in expected.rglob("*.json"):
        ours = json.loads(Path("out", path.relative_to(expected)).read_text())
        theirs = json.loads(path.read_text())
        assert list(ours) == list(theirs)
        for key, value in theirs.items():
            if key.startswith(("data", "batch_info")):  # The inputs have no GPU metrics.
                assert_close(ours[key], value, key)
