"""The help, the man pages, the completions and the docs are true."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.loader_example import write_loader_example
from support.tools import BUILD, EXAMPLES, ROOT, fails, run
from support.view_server import serving
from support.viewer import write_viewer_database

TOOLS = sorted(program.name for program in (BUILD / "bin").iterdir())
GENERATED = {
    "man": "man/{}.1",
    "bash": "completions/{}.bash",
    "zsh": "completions/_{}",
    "fish": "completions/{}.fish",
}
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def shell(script, program="bash", check=True):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run(
        [program, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode == 0 or not check, done.stdout
    return done.stdout


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links_of(page):
    """Yields the file and the anchor of each link within the project."""
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def generated(kind, tool="trace-to-csv"):
    return ROOT / GENERATED[kind].format(tool)


@pytest.mark.parametrize("tool", TOOLS)
def test_the_help_starts_with_examples_that_run(tool, google, monkeypatch):
    text = run("--help", tool=tool).text
    assert max(len(line) for line in text.splitlines()) <= 80
    examples = re.findall(rf"^  ({tool} .*)$", text[: text.index("Usage:")], re.MULTILINE)
    assert len(examples) >= 3
    shutil.copytree(EXAMPLES / "ttnn", "run")
    shutil.copy("run/2_forward.json", "capture.json")
    shutil.copy(EXAMPLES / "pytorch/train.json", "trace.json")
    shutil.copy(EXAMPLES / "nsys/train.sqlite.gz", "profile.sqlite")
    shutil.copytree(EXAMPLES / "cvcuda", "cvcuda")
    shutil.copytree(EXAMPLES / "xla", "dump")
    shutil.copytree(EXAMPLES / "tpu", "logs")
    shutil.copytree(EXAMPLES / "layers", ".", dirs_exist_ok=True)
    shutil.copy("dump/step.hlo.pb", ".")
    shutil.copy("capture.json", "capture2.json")
    for name in ("base", "base2", "new", "new2"):
        shutil.copy("trace.json", f"{name}.json")
    shell("trace-to-csv trace.json baseline.csv --report summary; trace-store base.json nightly")
    write_viewer_database("traces.db", {"old": {"add.csv": [["operation"], ["ttnn::add"]]}})
    shell("trace-to-csv capture.json ops/ --group")
    monkeypatch.setenv("SHEET", google.add_spreadsheet())
    for example in examples:
        if tool == "trace-view" and "--export" not in example:
            with serving(*example.split()[1:]) as viewer:
                assert viewer.ask("workspace")["runs"]
        else:
            shell(example + f" --api-url {google.url}" * (tool == "trace-to-sheets"))


@pytest.mark.parametrize("tool", TOOLS)
def test_version_and_no_arguments(tool):
    assert re.fullmatch(rf"{tool} \(tracekit\) \d+\.\d+\.\d+\n", run("--version", tool=tool).text)
    assert tool == "trace-view" or "--help" in fails(tool=tool)


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("kind", GENERATED)
def test_generated_files_have_not_drifted(kind, tool):
    checked_in = generated(kind, tool).read_text()
    assert run("--generate", kind, tool=tool).text == checked_in, "run scripts/generate"


def test_bash_completes_commands_options_and_values():
    def complete(*words, tool="trace-to-csv"):
        return shell(
            f"source {generated('bash', tool)}; COMP_WORDS=({tool} {' '.join(words)}); "
            f'COMP_CWORD={len(words)}; _{tool.replace("-", "_")}; echo "${{COMPREPLY[@]}}"'
        ).split()

    assert complete("--sal") == ["--salvage"]
    assert complete("--format", "ttnn") == ["ttnn-csv", "ttnn-json"]
    assert complete("--report", "=", "mem") == ["memory", "memory_viewer", "memory_profile"]
    assert complete("ru") == []
    assert complete("qu", tool="trace-store") == ["query"]
    assert complete("add", "qu", tool="trace-store") == []


def test_fish_completes_commands_and_values():
    script = f"source {generated('fish')}; complete -C 'trace-to-csv --report m'"
    assert shell(script, "fish").split()[0] == "memory"
    script = f"source {generated('fish', 'trace-store')}; complete -C 'trace-store qu'"
    assert shell(script, "fish").split() == ["query"]


def test_zsh_gets_one_specification_an_option():
    script = f"_arguments() {{ print -rl -- $@ }}; source {generated('zsh')}"
    lines = shell(script, "zsh").splitlines()
    assert "--salvage[Keep what is readable of a damaged file, and say what was lost]" in lines
    assert any(line.startswith("--report=[") and "(calls events" in line for line in lines)


def test_the_installed_tool_runs_and_has_its_manuals():
    shell(f"cmake --install {BUILD} --prefix prefix")
    assert "ttnn.gelu" in shell(f"prefix/bin/trace-to-csv {EXAMPLES / 'ttnn'}")
    for path in (
        "man/man1/trace-to-csv.1",
        "bash-completion/completions/trace-to-csv",
        "zsh/site-functions/_trace-to-csv",
        "fish/vendor_completions.d/trace-to-csv.fish",
    ):
        assert Path("prefix/share", path).is_file()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_examples_print_what_they_show(page, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    shutil.copytree(EXAMPLES, "examples")
    text = page.read_text()
    for block in re.findall(r"^```console\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, shown = re.split(r"(?<!\\)\n", example, maxsplit=1)
            assert shell(command, check=False) == shown, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in links_of(page):
        assert target.exists(), target
        if anchor and target.suffix == ".md":
            assert anchor in anchors_of(target), f"{target.name}#{anchor}"


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {target for target, _ in links_of(readme)}


def test_each_command_in_the_guide_s_table_of_questions_answers():
    shutil.copytree(EXAMPLES, "examples")
    commands = re.findall(r"\| `(.*)` \|$", (ROOT / "docs/guide.md").read_text(), re.MULTILINE)
    assert len(commands) >= 20
    for command in commands:
        if command.split()[0] in TOOLS:  # A build may lack the viewer.
            status = 1 if command.startswith("trace-diff") else 0
            assert shell(f"{command}; echo $?").splitlines()[-1] == str(status), command


def test_the_guide_s_traces_are_those_of_their_generator():
    write_loader_example("made")
    for name in ("slow.json", "fixed.json"):
        assert Path("made", name).read_text() == (EXAMPLES / "loader" / name).read_text()
