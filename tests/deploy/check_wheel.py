"""Uses tracekit as a user does, in the virtual environment whose Python runs this script.

    VENV/bin/python check_wheel.py

It writes into the current folder, and needs only pandas. The manual's example of record_layers
runs if torch is there too.
"""

import doctest
import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

PREFIX = Path(sys.prefix)
MANUAL = PREFIX / "share/doc/tracekit"


def run(*command, status=0):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, (command, done.stderr)
    return done.stdout


def check_examples(page):
    blocks = re.findall(r"^```pycon\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    text = "\n".join(block for block in blocks if find_spec("torch") or "import torch" not in block)
    examples = doctest.DocTestParser().get_doctest(text, {}, "python.md", None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(examples)
    assert failed == 0 < attempted
    print(f"{attempted} lines of docs/python.md print what they show.")


def check_the_files():
    import tracekit

    package = Path(tracekit.__file__).parent
    assert package.is_relative_to(PREFIX)
    assert (package / "py.typed").is_file()
    for tool in [program.name for program in (package / "bin").iterdir()]:
        assert run(tool, "--version") == f"{tool} (tracekit) {version('tracekit')}\n"
        assert (PREFIX / f"share/man/man1/{tool}.1").is_file()
        assert (PREFIX / f"share/bash-completion/completions/{tool}").is_file()
        assert (PREFIX / f"share/zsh/site-functions/_{tool}").is_file()
        assert (PREFIX / f"share/fish/vendor_completions.d/{tool}.fish").is_file()
    assert "Usage:" in run("trace-store-slurm", "--help")


def check_the_tools():
    run("trace-to-csv", "examples/ttnn", "out.csv")
    assert "ttnn.matmul" in Path("out.csv").read_text()
    assert "load batch" in run("trace-explain", "examples/pytorch")
    run("trace-store", "add", "examples/pytorch", "base")
    assert "regressed" in run("trace-diff", "@base", "examples/changed/train.json", status=1)


def check_archives():
    """They need the two libraries that are loaded on first use."""
    summarise = partial(run, "trace-to-csv", "--report", "summary")
    for kind in ("zip", "xztar", "bztar"):
        archive = shutil.make_archive("run", kind, "examples/pytorch")
        assert summarise(archive) == summarise("examples/pytorch")
    run("trace-to-csv", "examples/pytorch", "events.csv.zst")
    assert "ampere_sgemm" in run("trace-to-csv", "events.csv.zst")
    run("trace-to-csv", "examples/pytorch", "events.xlsx")
    assert "xl/workbook.xml" in zipfile.ZipFile("events.xlsx").namelist()


def check_the_viewer():
    command = ["trace-view", "examples/pytorch", "--port", "0"]
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            url = viewer.stdout.readline().strip()
            assert b"<script" in fetch(url).read()
            assert json.load(fetch(f"{url}api/workspace", b"{}"))["runs"]
        finally:
            viewer.terminate()


if __name__ == "__main__":
    shutil.copytree(MANUAL / "examples", "examples")
    os.environ["PATH"] = "/usr/bin:/bin"  # The module needs no active environment.
    check_examples(MANUAL / "docs/python.md")
    os.environ["PATH"] = f"{PREFIX}/bin:/usr/bin:/bin"
    check_the_files()
    check_the_tools()
    check_archives()
    check_the_viewer()
