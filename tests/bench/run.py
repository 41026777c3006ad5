#!/usr/bin/python3
"""Runs each benchmark's command and its peer in turn, and prints times, memory and their ratios.

    tests/bench/run.py                 # everything
    tests/bench/run.py calls --runs 9  # the benchmarks whose name matches "calls"
    tests/bench/run.py --against OLD/bin  # another build takes the place of the peers

Inputs (18 GB) and peers go into build/bench. Figures are medians, with the file in the page cache.
The row `cat` is the time to just read the input, on one thread.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))

import amd_and_perfetto  # noqa: E402
import inputs  # noqa: E402
import layer_dumps  # noqa: E402
import nsys_export  # noqa: E402
import pytorch_trace  # noqa: E402
import tpu_profile  # noqa: E402
import ttnn_table  # noqa: E402
from support import jobs, snapshots  # noqa: E402

MB = 10**6
JSON_LOAD = (sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))", "{input}")
HTA_SCRIPT = (
    "import sys; from hta.trace_analysis import TraceAnalysis; "
    "TraceAnalysis(trace_files=dict([(0, sys.argv[1])]), trace_dir='/')"
    ".get_temporal_breakdown(visualize=False)"
)
HTA = ("{peers}/bin/python", "-c", HTA_SCRIPT, "{input}")
HTA_IDLE = (
    "HTA's idle breakdown",
    (*HTA[:2], HTA_SCRIPT.replace("get_temporal_breakdown", "get_idle_time_breakdown"), "{input}"),
)
PEER_PACKAGES = ["HolisticTraceAnalysis==0.5.0", "pandas<3"]
PEER_PACKAGES += [
    "jax==0.10.2",
    "xprof==2.24.4",
    "xprof-rs==0.1.3",
    "tt-perf-report==1.4.1",
    "numpy",
    "perfetto",
]
READ = ("find", "{input}", "-type", "f", "-exec", "cat", "{{}}", "+")
CONVERT = ("trace-to-csv", "{input}", "{output}")


@dataclass(frozen=True)
class Input:
    name: str
    write: Callable[[Path], None]
    is_store: bool = False  # Each build then writes its own.


@dataclass(frozen=True)
class Benchmark:
    name: str
    input: Input
    command: tuple[str, ...]
    peers: tuple[tuple[str, tuple[str, ...]], ...] = (("json.load", JSON_LOAD),)
    undo: tuple[str, ...] = ()  # Runs after each round, and is not measured.


@dataclass(frozen=True)
class Measurement:
    wall_s: float
    cpu_s: float
    peak_mib: float


def capture(name: str, size_mb: int, add_call: Callable, indent: int | None = None) -> Input:
    options = {"size_bytes": size_mb * MB, "add_call": add_call, "indent": indent}
    return Input(f"{name}-{size_mb}mb.json", partial(inputs.write_capture, **options))


HOST = capture("ttnn-2025", 100, inputs.add_host_call)
DEVICE = capture("ttnn-2026", 100, inputs.add_device_call)
INDENTED = capture("ttnn-2026-indented", 100, inputs.add_device_call, indent=4)
LARGE = capture("ttnn-2026", 1000, inputs.add_device_call)


def pytorch(name: str, size_mb: int, label: str = "forward") -> Input:
    write = partial(pytorch_trace.write, size_bytes=size_mb * MB, label=label)
    return Input(f"{name}-{size_mb}mb.json", write)


TORCH = pytorch("pytorch", 200)
BROKEN = pytorch("pytorch-quotes", 200, label='a 5" label')
HUGE = pytorch("pytorch", 5000)
SUMMARY = (*CONVERT, "--report", "summary", "-q")
TWICE = 'for _ in 1 2; do trace-to-csv "$0" --report summary -q; done'
TWO_SUMMARIES = (("two summaries", ("sh", "-c", TWICE, "{input}")),)
PLAIN_SUMMARY = (("plain file", ("trace-to-csv", f"{{inputs}}/{TORCH.name}", *SUMMARY[2:])),)
EXPLAIN = ("trace-explain", "{input}", "-q", "--report")
SNAPSHOT = Input("snapshot-200mb.pickle", lambda path: snapshots.write_long_run(path, 200 * MB))
LOAD_PICKLE = "import pickle, sys; pickle.load(open(sys.argv[1], 'rb'))"
PICKLE_LOAD = ("pickle.load", (sys.executable, "-c", LOAD_PICKLE, "{input}"))
TT_TABLE = Input("ops-100000.csv", ttnn_table.write)
TT_OPTIONS = ("--ignore-signposts", "--no-summary", "--csv", "{output}")
TT_PERF_REPORT = ("tt-perf-report", ("{peers}/bin/tt-perf-report", "{input}", *TT_OPTIONS))
SUMMARY_PEERS = (("json.load", JSON_LOAD), ("HTA", HTA), ("one thread", (*SUMMARY, "-j1")))


def write_zstd(path: Path) -> None:
    subprocess.run(["zstd", "-qf", prepare(TORCH, path.parent), "-o", path], check=True)


TORCH_ZSTD = Input(f"{TORCH.name}.zst", write_zstd)


def write_store(path: Path, runs: int) -> None:
    trace = prepare(TORCH, path.parent)
    for _ in range(runs):
        command = ["trace-store", "add", trace, "nightly", "--db", path]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


ONE_RUN = Input("one-run.db", partial(write_store, runs=1), is_store=True)
FULL_STORE = Input("full-store.db", partial(write_store, runs=19), is_store=True)
TORCH_PATH = f"{{inputs}}/{TORCH.name}"
FIRST_ADD = (("the first add", ("trace-store", "add", TORCH_PATH, "--db", "{output}")),)
IN_STORE = ("--db", "{input}", "-q")
TIMED_REPORTS = ["summary", "events", "devices", "operators", "steps", "ranks", "paths", "findings"]
TIMED_REPORTS += ["idle", "syncs", "tree", "critical-path", "shapes", "baseline", "collectives"]


def stored_report(name: str) -> Benchmark:
    from_file = ("the file", ("trace-to-csv", TORCH_PATH, "--report", name, "-q"))
    command = ("trace-to-csv", "@1", "--report", name, *IN_STORE)
    return Benchmark(f"stored: {name}", ONE_RUN, command, (from_file,))


NSYS_PACKAGE = "nsight-compute=2026.1.0"


def install_nsys(directory: Path) -> Path:
    """conda-forge's Nsight Compute has an nsys that runs without a GPU."""
    if not directory.exists():
        command = ["micromamba", "create", "-qy", "--no-deps", "-c", "conda-forge", "-p", directory]
        subprocess.run([*command, NSYS_PACKAGE], check=True)
    return next(directory.glob("*/host/target-linux-x64/nsys"))


def write_nsys_report(path: Path) -> None:
    export = prepare(ranges("nsys-half-million", 540_000), path.parent)
    command = [install_nsys(path.parent / "nsys"), "stats", "-q", "-r", "nvtx_gpu_proj_trace"]
    with path.open("w") as file:
        subprocess.run([*command, "-f", "json", export], check=True, stdout=file)


def ranges(name: str, count: int, depth: int = 3) -> Input:
    return Input(f"{name}.sqlite", partial(nsys_export.write, ranges=count, depth=depth))


MILLION = ranges("nsys-million", 10**6)
NSYS_JSON = Input("nsys-projection.json", write_nsys_report)
NSYS = (
    ("nsys stats", ("{nsys}", "stats", "-q", "-r", "nvtx_gpu_proj_trace", "-f", "csv", "{input}")),
)
NVTX = ("nvtx-parse", "{input}", "-q", "--report")

BENCH = Path(__file__).parent


MODULE_TEXT = "transformer-560-text"


def write_module(path: Path) -> None:
    install_peers(path.parent / "peers")
    command = [path.parent / "peers/bin/python", BENCH / "jax_transformer.py", "560", path]
    subprocess.run([*command, path.parent / MODULE_TEXT], check=True)


def xprof(tool: str) -> tuple[str, tuple[str, ...]]:
    return ("XProf", ("{peers}/bin/python", str(BENCH / "xprof_peer.py"), tool, "{input}"))


def xprof_rs(command: str) -> tuple[str, tuple[str, ...]]:
    return ("xprof-rs", ("{peers}/bin/xprof-rs", command, "{input}"))


MODULE = Input("transformer-560.hlo.pb", write_module)
PROFILE = Input("tpu-100mb/host.xplane.pb", partial(tpu_profile.write, steps=432))
HUGE_PROFILE = Input("tpu-2500mb/host.xplane.pb", partial(tpu_profile.write, steps=10_500))
HLO = ("hlo-convert", "{input}", "-q", "--report")

AMD_JSON = Input("rocprof-200mb.json", partial(amd_and_perfetto.write_json, size_bytes=200 * MB))
PFTRACE = Input(
    "pytorch-200mb.pftrace", partial(amd_and_perfetto.write_pftrace, size_bytes=200 * MB)
)
PROTOS = ("Python's protos", ("{peers}/bin/python", str(BENCH / "amd_and_perfetto.py"), "{input}"))

LAYERS = Input("layers", partial(layer_dumps.write, layer_bytes=[25 * MB, 10 * MB, 5 * MB] * 25))
ONE_LAYER = Input("one-layer", partial(layer_dumps.write, layer_bytes=[1000 * MB]))
TENSORS = ("trace-diff", "{input}/ref", "{input}/test", "--min-sqnr", "30", "-q")
TENSOR_PEERS = (("numpy", ("{peers}/bin/python", str(BENCH / "layer_dumps.py"), "{input}")),)

STRAGGLER = 77


def job(ranks: int) -> Input:
    options = {"slow": {STRAGGLER: {"gemm": 1.1}}, "steps": 20, "layers": 50, "noise": 0.02}
    return Input(f"ranks-{ranks}", partial(jobs.save_job, ranks=ranks, **options))


def ranks_of(path: str, workers: int) -> tuple[str, ...]:
    """It fails unless the planted straggler is named."""
    command = f'trace-to-csv "$0" --report ranks --jobs {workers} --get straggler_rank'
    return ("sh", "-c", f"test $({command}) = {STRAGGLER}", path)


def write_parts(path: Path) -> None:
    path.mkdir()
    for index in range(16):
        command = ["trace-store", "add", prepare(JOB, path.parent), "--shard", f"{index}/16"]
        subprocess.run(
            [*command, "--db", path / f"{index}.db"], check=True, stdout=subprocess.DEVNULL
        )


JOB = job(1024)
ONE_WORKER = (("one worker", ranks_of("{input}", 1)),)
PARTS = Input("ranks-1024-parts", write_parts, is_store=True)
ADD_JOB = ("trace-store", "add", f"{{inputs}}/{JOB.name}", "--db", "{output}")
MERGE = ("sh", "-c", 'trace-store merge --db "$1" "$0"/*.db', "{input}", "{output}")
BARE_COPY = ("bare copy", (sys.executable, str(BENCH / "copy_events.py"), "{input}", "{output}"))

BENCHMARKS = [
    Benchmark("calls, 2025 capture", HOST, CONVERT),
    Benchmark("calls, 2026 capture", DEVICE, CONVERT),
    Benchmark("calls, 2026 capture, indented", INDENTED, CONVERT),
    Benchmark("calls, 2026 capture of 1 GB", LARGE, CONVERT),
    Benchmark("memory, 2026 capture", DEVICE, (*CONVERT, "--report", "memory", "-q")),
    Benchmark("summary, PyTorch", TORCH, SUMMARY, SUMMARY_PEERS),
    # The goal is at most 1.5 times the plain file's time, so that peer must take 0.67x or more.
    Benchmark("summary, PyTorch in zstd", TORCH_ZSTD, SUMMARY, PLAIN_SUMMARY),
    Benchmark("devices, PyTorch", TORCH, (*CONVERT, "--report", "devices", "-q"), PLAIN_SUMMARY),
    Benchmark("explain: findings", TORCH, (*EXPLAIN, "findings"), (*PLAIN_SUMMARY, HTA_IDLE)),
    Benchmark("explain: findings, a tenth", pytorch("pytorch", 20), (*EXPLAIN, "findings"), ()),
    Benchmark("explain: tree", TORCH, (*EXPLAIN, "tree"), PLAIN_SUMMARY),
    Benchmark("explain: critical-path", TORCH, (*EXPLAIN, "critical-path"), PLAIN_SUMMARY),
    Benchmark("shapes, PyTorch", TORCH, (*EXPLAIN, "shapes"), PLAIN_SUMMARY),
    Benchmark("shapes, TT-Metal", TT_TABLE, (*EXPLAIN, "shapes"), (TT_PERF_REPORT,)),
    Benchmark("allocations, snapshot", SNAPSHOT, (*EXPLAIN, "allocations"), (PICKLE_LOAD,)),
    Benchmark("events, PyTorch", TORCH, CONVERT),
    # No peer reads a broken trace, and json.load would need 25 GiB for this size.
    Benchmark("summary, PyTorch, a bare quote in each step", BROKEN, SUMMARY, ()),
    Benchmark("summary, PyTorch of 5 GB", HUGE, SUMMARY, ()),
    Benchmark("events, PyTorch of 5 GB", HUGE, ("trace-to-csv", "{input}", "/dev/null"), ()),
    Benchmark("summary, rocprofv3", AMD_JSON, SUMMARY),
    Benchmark("summary, Perfetto", PFTRACE, SUMMARY, (PROTOS,)),
    Benchmark("diff, PyTorch", TORCH, ("trace-diff", "{input}", "{input}", "-q"), TWO_SUMMARIES),
    Benchmark("nvtx: projection, a million ranges", MILLION, (*NVTX, "nvtx_gpu_proj_trace"), NSYS),
    Benchmark("nvtx: summary", MILLION, (*NVTX, "summary"), ()),
    Benchmark("nvtx: kernel summary", MILLION, (*NVTX, "cuda_gpu_kern_sum"), ()),
    Benchmark("nvtx: range-map, JSON report", NSYS_JSON, (*NVTX, "range-map")),
    Benchmark("nvtx: paths, a million", MILLION, (*NVTX, "paths"), ()),
    Benchmark("nvtx: ranges, 100,000", ranges("nsys-small", 10**5), (*NVTX, "ranges"), ()),
    Benchmark("nvtx: ranges, a million", MILLION, (*NVTX, "ranges"), ()),
    Benchmark(
        "nvtx: ranges, 10,000 deep", ranges("nsys-deep", 10**6, 10**4), (*NVTX, "ranges"), ()
    ),
    Benchmark("hlo: memory_viewer", MODULE, (*HLO, "memory_viewer"), (xprof("memory_viewer"),)),
    Benchmark(
        "hlo: memory_viewer as XProf's JSON",
        MODULE,
        (*HLO, "memory_viewer", "--format", "xprof"),
        (xprof("memory_viewer"),),
    ),
    Benchmark(
        "hlo: memory_viewer of the text",
        MODULE,
        ("hlo-convert", f"{{inputs}}/{MODULE_TEXT}", "-q", "--report", "memory_viewer"),
        (("the proto", (*HLO, "memory_viewer")),),
    ),
    Benchmark("hlo: modules", MODULE, (*HLO, "modules"), ()),
    Benchmark(
        "profile: overview_page",
        PROFILE,
        (*HLO, "overview_page"),
        (xprof("overview_page"), xprof_rs("get_overview")),
    ),
    Benchmark(
        "profile: hlo_stats",
        PROFILE,
        (*HLO, "hlo_stats"),
        (xprof("hlo_stats"), xprof_rs("get_hlo_stats")),
    ),
    Benchmark("profile: summary", PROFILE, (*HLO, "summary"), ()),
    Benchmark("profile: overview_page of 2.5 GB", HUGE_PROFILE, (*HLO, "overview_page"), ()),
    Benchmark("layers: 75 of them", LAYERS, TENSORS, TENSOR_PEERS),
    Benchmark("layers: one", ONE_LAYER, TENSORS, TENSOR_PEERS),
    Benchmark("layers: one, with the median", ONE_LAYER, (*TENSORS, "--median"), ()),
    *(
        Benchmark(f"ranks: {count}", job(count), ranks_of("{input}", 2), ONE_WORKER)
        for count in (128, 256, 512, 1024)
    ),
    Benchmark("ranks: add a 16th", JOB, (*ADD_JOB, "--shard", "0/16"), (("one add", ADD_JOB),)),
    Benchmark("ranks: merge 16 parts", PARTS, MERGE, (("one add", ADD_JOB), BARE_COPY)),
    Benchmark("store: add, PyTorch", TORCH, ("trace-store", "add", "{input}", "--db", "{output}")),
    *map(stored_report, TIMED_REPORTS),
    Benchmark("store: list, 10M events", FULL_STORE, ("trace-store", "list", *IN_STORE), FIRST_ADD),
    Benchmark(
        "store: summary, 10M events",
        FULL_STORE,
        ("trace-to-csv", "@nightly~9", "--report", "summary", *IN_STORE),
        FIRST_ADD,
    ),
    Benchmark(
        "store: one more add, 10M events",
        FULL_STORE,
        ("trace-store", "add", TORCH_PATH, "more", *IN_STORE),
        FIRST_ADD,
        undo=("trace-store", "delete", "more", *IN_STORE),
    ),
]


def measure(command: list[str]) -> Measurement:
    """GNU time reports the memory: a child of this process would start at this process's peak."""
    with tempfile.NamedTemporaryFile("r") as report, tempfile.TemporaryFile("r+") as log:
        timed = ["/usr/bin/time", "--format=%M", f"--output={report.name}", *command]
        start = time.perf_counter()
        process = subprocess.Popen(timed, stdout=subprocess.DEVNULL, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            log.seek(0)
            sys.exit(f"failed: {' '.join(command)}\n{log.read()}")
        return Measurement(wall_s, usage.ru_utime + usage.ru_stime, int(report.read()) / 1024)


def median(runs: list[Measurement]) -> Measurement:
    return Measurement(
        statistics.median(run.wall_s for run in runs),
        statistics.median(run.cpu_s for run in runs),
        statistics.median(run.peak_mib for run in runs),
    )


def prepare(source: Input, directory: Path) -> Path:
    path = directory / source.name
    if not path.exists():
        print(f"generating {path}", file=sys.stderr)
        path.parent.mkdir(exist_ok=True)
        partial_path = path.with_suffix(".part")
        source.write(partial_path)
        partial_path.rename(path)
        os.sync()  # Writing it back would otherwise compete with the first runs.
    return path


def install_peers(directory: Path) -> None:
    if not (directory / "bin" / "python").exists():
        subprocess.run([sys.executable, "-m", "venv", directory], check=True)
    subprocess.run([directory / "bin" / "pip", "install", "--quiet", *PEER_PACKAGES], check=True)


def print_row(name: str, result: Measurement, size_bytes: int, note: str = "") -> None:
    speed = size_bytes / MB / result.wall_s
    figures = f"{result.wall_s:8.3f}{result.cpu_s:8.3f}{result.peak_mib:10.1f}{speed:7.0f}"
    print(f"  {name:14}{figures}  {note}".rstrip(), flush=True)


def run_benchmark(benchmark: Benchmark, directory: Path, runs: int) -> None:
    path = prepare(benchmark.input, directory)
    output = directory / "out.csv"
    peers = directory / "peers"
    if any("{peers}" in command[0] for _, command in benchmark.peers):
        install_peers(peers)
    commands = {benchmark.command[0]: benchmark.command, **dict(benchmark.peers), "cat": READ}
    results: dict[str, list[Measurement]] = {name: [] for name in commands}
    places = {"input": path, "inputs": directory, "output": output, "peers": peers}
    if benchmark.peers is NSYS:
        places["nsys"] = install_nsys(directory / "nsys")
    written = ""
    for _ in range(runs):
        for name, command in commands.items():
            output.unlink(missing_ok=True)
            results[name].append(measure([word.format(**places) for word in command]))
            if command is benchmark.command and output.exists():
                written = f"writes {output.stat().st_size / MB:.1f} MB"
        if benchmark.undo:
            measure([word.format(**places) for word in benchmark.undo])

    size = sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())
    print(f"{benchmark.name} ({size / MB:.0f} MB)")
    ours = median(results.pop(benchmark.command[0]))
    print_row(benchmark.command[0], ours, size, written)
    for name, peer_runs in results.items():
        peer = median(peer_runs)
        ratios = (
            f"{peer.wall_s / ours.wall_s:.2f}x wall, {peer.cpu_s / ours.cpu_s:.2f}x CPU, "
            f"{peer.peak_mib / ours.peak_mib:.0f}x memory"
        )
        print_row(name, peer, size, ratios)


def run_against(benchmark: Benchmark, directory: Path, runs: int, builds: list[Path]) -> None:
    """Prints the first build's time and memory as multiples of the second's."""
    output = directory / "out.csv"
    search_path = os.environ["PATH"]
    results: list[list[Measurement]] = [[], []]
    for _ in range(runs):
        for side, build in enumerate(builds):
            os.environ["PATH"] = f"{build}{os.pathsep}{search_path}"
            source = benchmark.input
            if source.is_store and side == 1:
                source = replace(source, name=f"other-{source.name}")
            places = {"input": prepare(source, directory), "inputs": directory, "output": output}
            output.unlink(missing_ok=True)
            results[side].append(measure([word.format(**places) for word in benchmark.command]))
            if benchmark.undo:
                measure([word.format(**places) for word in benchmark.undo])
    os.environ["PATH"] = search_path

    ours, other = map(median, results)
    print(
        f"{benchmark.name:46}{ours.wall_s:8.3f} s {ours.wall_s / other.wall_s:5.2f}x wall "
        f"{ours.cpu_s / other.cpu_s:5.2f}x CPU {ours.peak_mib / other.peak_mib:5.2f}x memory",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "bin")
    parser.add_argument("--inputs", type=Path, default=ROOT / "build" / "bench")
    parser.add_argument("--against", type=Path, metavar="BIN")
    options = parser.parse_args()

    os.environ["PATH"] = f"{options.bin}{os.pathsep}{os.environ['PATH']}"
    options.inputs.mkdir(parents=True, exist_ok=True)
    chosen = [benchmark for benchmark in BENCHMARKS if re.search(options.pattern, benchmark.name)]
    if options.against:
        builds = [options.bin, options.against.resolve()]
        for benchmark in chosen:
            run_against(benchmark, options.inputs, options.runs, builds)
        return
    print(f"{'':16}{'wall s':>8}{'CPU s':>8}{'peak MiB':>10}{'MB/s':>7}  the peer takes")
    for benchmark in chosen:
        run_benchmark(benchmark, options.inputs, options.runs)


if __name__ == "__main__":
    main()
