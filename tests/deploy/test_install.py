"""Installed from a package or from a clone, the tools work outside the checkout."""

import gzip
import json
import os
import re
import shutil
import ssl
import subprocess
from pathlib import Path

import pytest

from support.tools import ROOT, run

PROGRAMS = [folder.name for folder in sorted((ROOT / "tools").iterdir())]


# Taken before each test's fixture points the proxies at nothing: pip and npm must fetch.
ONLINE = dict(os.environ)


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


def pip_install(folder, *requirements):
    """Into a new virtual environment."""
    shell("/usr/bin/python3", "-m", "venv", folder)
    shell(folder / "bin/pip", "install", "--quiet", "--no-compile", *requirements, env=ONLINE)
    return folder


def assert_wheel_works(venv):
    shell(venv / "bin/python", ROOT / "tests/deploy/check_wheel.py")


@pytest.fixture(scope="module")
def packages():
    """The Debian package and the wheel."""
    return shell(ROOT / "scripts/package", env=ONLINE).splitlines()


@pytest.fixture(scope="module")
def venv(packages, tmp_path_factory):
    return pip_install(tmp_path_factory.mktemp("wheel"), f"{packages[1]}[pandas]")


def test_the_wheel(venv):
    assert_wheel_works(venv)


def test_the_wheel_records_layers(packages, tmp_path):
    """With the system's torch, and the pandas that suits its numpy."""
    pytest.importorskip("torch")
    venv = pip_install(tmp_path / "venv", packages[1])
    (site,) = venv.glob("lib/*/site-packages")
    (site / "system.pth").write_text("/usr/lib/python3/dist-packages\n")
    assert_wheel_works(venv)
    assert Path("ref.npz").is_file()


def test_the_wheel_loads_its_own_libraries_and_has_their_licences(venv):
    """The loader names each library that it starts, also on first use."""
    shutil.make_archive("run", "xztar", ROOT / "examples/pytorch")
    (programs,) = venv.glob("lib/*/site-packages/tracekit/bin")
    debug = {"env": os.environ | {"LD_DEBUG": "libs"}}
    log = run("run.tar.xz", "out.xlsx", tool=programs / "trace-to-csv", **debug).stderr
    log += run("--version", tool=programs / "trace-view", **debug).stderr
    loaded = [Path(path) for path in re.findall(r"calling init: (\S+)", log)]
    own = {re.split(r"[-.]", path.name)[0] for path in loaded if path.is_relative_to(venv)}
    assert own >= {"libarchive", "libzip", "liblzma", "libcurl", "libsqlite3"}
    others = {re.split(r"[-.]", path.name)[0] for path in loaded if not path.is_relative_to(venv)}
    assert others <= {"ld", "libc", "libm", "libresolv", "libgcc_s", "libstdc++", "libz"}
    licences = (venv / "share/doc/tracekit/LICENSES-of-libraries.txt").read_text()
    for name in ("libarchive", "libzip", "libgnutls", "libsimdjson"):
        assert f"======== {name}" in licences


def test_the_wheel_finds_certificates_where_another_system_has_them(venv, google):
    """In a mount namespace of its own, /etc/ssl is laid out as on SUSE."""
    subject = ("-subj", "/CN=mock", "-addext", "subjectAltName=IP:127.0.0.1")
    shell("openssl", "req", "-x509", "-nodes", *subject, "-keyout", "key.pem", "-out", "mock.pem")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("mock.pem", "key.pem")
    google.socket = tls.wrap_socket(google.socket, server_side=True)
    url = google.url.replace("http:", "https:")
    google.oauth.uris["token_uri"] = f"{url}/token"
    Path("robot.json").write_text(json.dumps(google.oauth.service_account()))
    command = [venv / "bin/trace-to-sheets", ROOT / "examples/pytorch", "--api-url", url]
    command += ["--credentials", "robot.json", "--spreadsheet", google.add_spreadsheet()]
    assert "certificate" in run(*command[1:], tool=command[0], status=2).stderr
    script = 'mount -t tmpfs none /etc/ssl; cp mock.pem /etc/ssl/ca-bundle.pem; exec "$@"'
    shell("unshare", "--mount", "sh", "-ec", script, "sh", *command)
    assert google.calls


def test_the_debian_package(packages, tmp_path):
    package = packages[0]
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
    shell("cmake", "--build", "--preset", "release", cwd="clone", env=ONLINE)
    shell("cmake", "--install", "clone/build", "--prefix", tmp_path / "prefix")
    shutil.rmtree("clone")
    assert_main_job_runs(tmp_path / "prefix")


def test_pip_installs_a_git_url(tmp_path):
    """It has the last commit too. scripts/package has pip build from a path."""
    assert_wheel_works(pip_install(tmp_path / "venv", f"git+{ROOT.as_uri()}", "pandas"))
