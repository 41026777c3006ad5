"""Turns Python values into a tool's arguments, and runs the tool without a shell."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

Input = str | os.PathLike[str]
Value = Input | int | float
Option = Value | Sequence[Value] | bool | None

# These flags take a list with commas. For any other, a list repeats the flag.
_JOINED_BY_COMMAS = {"columns", "dtype", "fail_on", "sort"}

# With one of these, a tool would not print its report as JSON.
_RESERVED = {
    "csv",
    "format",
    "generate",
    "get",
    "group",
    "help",
    "list_reports",
    "output",
    "version",
}


class Error(Exception):
    """A tool failed, and this is its message; or there was nothing to record."""


class TraceWarning(UserWarning):
    """A tool's warning about its input, or its note of lost data."""


def input_argument(path: Input) -> str:
    """A string may be `@NAME`, a stored run. Anything else is a path, even `-`."""
    text = os.fspath(path)
    is_run = isinstance(path, str) and text.startswith("@")
    # The tools' parser reads `[a,b]` as a list.
    return f"./{text}" if text.startswith(("-", "@", "[")) and not is_run else text


def flags(options: Mapping[str, Option]) -> list[str]:
    """Each value is joined to its flag, so that the value cannot be taken for another flag."""
    arguments = []
    for name, option in options.items():
        keyword = name.rstrip("_")  # As in `from_`.
        if keyword in _RESERVED or not name.isidentifier():
            raise TypeError(f"{name!r} is not an option of the Python module")
        flag = "--" + keyword.replace("_", "-")
        if option is True:
            arguments.append(flag)
        elif option is not None and option is not False:
            texts = _texts(name, option)
            if texts and keyword in _JOINED_BY_COMMAS:
                texts = [",".join(texts)]
            for text in texts:
                arguments += [f"{flag}={text}"] if text else [flag, ""]
    return arguments


def _texts(name: str, option: Value | Sequence[Value]) -> list[str]:
    if isinstance(option, str | os.PathLike):
        return [os.fspath(option)]
    if isinstance(option, list | tuple):
        return [text for value in option for text in _texts(name, value)]
    if hasattr(option, "__float__"):  # numpy's numbers too.
        return [str(option)]
    raise TypeError(f"{name} takes text, a path, a number or a list, not {type(option).__name__}")


def run(tool: str, arguments: Sequence[str]) -> tuple[bytes, int]:
    """The tool's output and its exit status, which is 0 or 1."""
    # A wheel has the tools here. With only the sources of the module, they come from the PATH.
    program = shutil.which(tool, path=Path(__file__).parent / "bin") or shutil.which(tool)
    if program is None:
        raise Error(f"{tool} is neither in the Python package nor on the PATH")
    done = subprocess.run([program, *arguments], stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode < 0:
        raise Error(f"{tool} was ended by signal {-done.returncode}")
    if done.returncode > 1 or not done.stdout:
        raise Error(done.stderr.decode(errors="replace").strip() or f"{tool} printed no report")
    return done.stdout, done.returncode
