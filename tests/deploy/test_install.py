"""Installed from the Debian package or from a clone, the tools work outside the checkout."""

import gzip
import os
import shutil
import subprocess

from support.tools import ROOT, run

PROGRAMS = [folder.name for folder in sorted((ROOT / "tools").iterdir())]


def shell(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def assert_main_job_runs(prefix):
    """A baseline is stored, and a slower run fails the gate."""
    examples, programs = prefix / "share/doc/tracekit/examples", prefix / "bin"
    run("add", examples / "pytorch", "base", tool=programs / "trace-store")
    slower = examples / "changed/train.json"
    gate = run("@base", slower, tool=programs / "trace-diff", status=1)
    assert "regressed" in gate.stderr
    run("--diff", "@base", slower, "--export", "page.html", tool=programs / "trace-view")
    assert "ampere_sgemm" in run(slower, tool=programs / "trace-to-csv").text
    for name in [*PROGRAMS, "trace-store-slurm"]:
        assert "Usage:" in run("--help", tool=programs / name).text


def test_the_debian_package(tmp_path):
    package = shell(ROOT / "scripts/package").strip()
    assert "libsimdjson" in shell("dpkg-deb", "--field", package, "Depends")
    shell("apt-get", "install", "--simulate", package)
    shell("dpkg-deb", "--extract", package, "root")
    share = tmp_path / "root/usr/share"
    for name in PROGRAMS:
        assert gzip.decompress((share / f"man/man1/{name}.1.gz").read_bytes()).count(b".SH") > 2
        assert (share / f"bash-completion/completions/{name}").is_file()
        assert (share / f"zsh/vendor-completions/_{name}").is_file()
        assert (share / f"fish/vendor_completions.d/{name}.fish").is_file()
    assert_main_job_runs(share.parent)


def test_a_clone_of_a_git_url(tmp_path):
    """It has the last commit. ccache makes this quick after a build of the same sources."""
    werror = f"-DTRACEKIT_WERROR={os.environ.get('TRACEKIT_WERROR', 'OFF')}"
    shell("git", "clone", "--quiet", ROOT.as_uri(), "clone")
    shell("cmake", "--preset", "release", "-DTRACEKIT_TESTS=OFF", werror, cwd="clone")
    shell("cmake", "--build", "--preset", "release", cwd="clone")
    shell("cmake", "--install", "clone/build", "--prefix", tmp_path / "prefix")
    shutil.rmtree("clone")
    assert_main_job_runs(tmp_path / "prefix")
