"""Dependencies in libcore point one way, as docs/architecture.md says."""

import re
import subprocess

from support.tools import BUILD, ROOT

MAY_USE = {
    "base": set(),
    "io": {"base"},
    "model": {"base"},
    "formats": {"base", "io", "model"},
    "analysis": {"base", "model"},
    "output": {"base", "io", "model"},
    "store": {"base", "io", "model"},
    "run": {"base", "io", "model", "formats", "analysis", "store"},
    "reports": {"base", "io", "model", "formats", "analysis", "run", "store"},
    "sheets": {"base", "io", "model", "output"},
    "cli": {"base", "io", "model", "formats", "run", "reports", "output"},
}


def test_each_folder_includes_only_what_it_may():
    sources = [path for path in (ROOT / "libcore").rglob("*") if path.suffix in (".h", ".cc")]
    assert sources
    for path in sources:
        layer, part, *_ = path.relative_to(ROOT / "libcore").parts
        for header in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            used_layer, used_part, *_ = header.split("/")
            assert used_layer in MAY_USE[layer] | {layer}, f"{path} includes {header}"
            if layer == used_layer == "formats":
                is_shared = used_part in ("format.h", "catalog.h")
                assert is_shared or used_part == part, f"{path} knows another format"
            if path.suffix == ".h":
                assert header != "io/json_elements.h", f"{path} spreads simdjson"


def test_only_the_tools_that_talk_to_google_load_libcurl():
    for tool in (BUILD / "bin").iterdir():
        loaded = subprocess.check_output(["ldd", tool], text=True)
        assert ("libcurl" in loaded) == (tool.name in ("trace-to-sheets", "trace-view")), tool
