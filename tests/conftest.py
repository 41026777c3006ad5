import os
import signal

import pytest

from support.tools import BUILD

# When pytest runs as a script's background job, it starts with Ctrl-C ignored. The tools would
# inherit that, and the tests that interrupt them would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _workspace(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs in an empty folder, with the built tools first on the PATH."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("scratch")))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
    # Nothing listens there, so a request that would leave the machine fails.
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, "http://127.0.0.1:1")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    for name in (
        "COLUMNS",
        "NO_COLOR",
        "TRACEKIT_DB",
        "BROWSER",
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "GOOGLE_APPLICATION_CREDENTIALS",
    ):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def google(_workspace, monkeypatch):
    from support.google_mock.server import mocked_google  # It takes a while to import.

    with mocked_google(monkeypatch) as server:
        yield server
