"""Records the outputs of a PyTorch model's modules, as a file that trace-diff reads.

The file is an .npz, a zip of .npy files, because a zip keeps its order and can be written as the
model runs. Each output is written inside its hook: that is the copy which a later in-place operator
cannot change, and only one output is held at a time. numpy is not needed.
"""

from __future__ import annotations

import ctypes
import dataclasses
import os
import struct
import sys
import threading
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ._tools import Error, Input

if TYPE_CHECKING:
    import torch

_MODEL_NAME = "(model)"  # PyTorch's name for the model itself is empty.


@contextmanager
def record_layers(model: torch.nn.Module, path: Input) -> Iterator[None]:
    """Writes what each module of `model` returns inside the block to the .npz file `path`.

    The layers are in order of execution, under the names of `model.named_modules()`. The second
    call of a module is `NAME#2`, and the parts of a tuple or a dict are `NAME[0]` or `NAME[key]`.
    If the block raises an exception, `path` is left as it was.
    """
    import torch

    target = Path(path)
    unfinished = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        with zipfile.ZipFile(unfinished, "x") as archive, ExitStack() as hooks:
            recorder = _Recorder(archive)
            for name, module in model.named_modules():
                # A Sequential would only repeat the output of its last module.
                if type(module).forward is not torch.nn.Sequential.forward:
                    hook = partial(recorder.record, name or _MODEL_NAME)
                    hooks.callback(module.register_forward_hook(hook).remove)
            yield
            if not archive.namelist():
                raise Error(f"{target}: no module returned a tensor (call the model in the block)")
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)


class _Recorder:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._calls: Counter[str] = Counter()
        self._lock = threading.Lock()  # DataParallel calls modules from several threads.

    def record(self, name: str, _module: object, _inputs: object, output: object) -> None:
        with self._lock:
            self._calls[name] += 1
            call = name if self._calls[name] == 1 else f"{name}#{self._calls[name]}"
            for layer, tensor in _tensors(call, output):
                self._write(layer, _plain(tensor))

    def _write(self, name: str, tensor: torch.Tensor) -> None:
        size_bytes = tensor.numel() * tensor.element_size()
        with self._archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
            entry.write(_npy_header(tensor))
            if size_bytes > 0:
                entry.write((ctypes.c_char * size_bytes).from_address(tensor.data_ptr()))


def _tensors(name: str, value: object) -> Iterator[tuple[str, torch.Tensor]]:
    """The tensors in what a module returned. Anything else, such as None, is passed over."""
    import torch

    if isinstance(value, torch.Tensor):
        yield name, value
    elif isinstance(value, Mapping):
        for key, part in value.items():
            yield from _tensors(f"{name}[{key}]", part)
    elif isinstance(value, tuple | list):
        yield from _tensors(name, dict(enumerate(value)))
    elif dataclasses.is_dataclass(value):
        fields = dataclasses.fields(value)
        yield from _tensors(name, {field.name: getattr(value, field.name) for field in fields})


def _plain(tensor: torch.Tensor) -> torch.Tensor:
    """The same values in the host's memory, in C order, and in a type that .npy has."""
    import torch

    tensor = tensor.detach()
    if tensor.is_nested:
        tensor = torch.nested.to_padded_tensor(tensor, 0)
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    if tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor.resolve_conj())
    dtype = tensor.dtype
    if dtype.is_floating_point and dtype not in (torch.float16, torch.float64):
        dtype = torch.float32  # It holds every value of bfloat16 and float8.
    # A tensor of our own is sure to have its values at data_ptr(), which a subclass's is not.
    return torch.empty(tensor.shape, dtype=dtype, device="cpu").copy_(tensor)


def _npy_header(tensor: torch.Tensor) -> bytes:
    """Version 1.0 of the format, whose data starts at a multiple of 64 bytes."""
    import torch

    if tensor.dtype == torch.bool:
        kind = "b"
    else:
        kind = "f" if tensor.dtype.is_floating_point else "i" if tensor.dtype.is_signed else "u"
    descr = f"{'<' if sys.byteorder == 'little' else '>'}{kind}{tensor.element_size()}"
    text = repr({"descr": descr, "fortran_order": False, "shape": tuple(tensor.shape)})
    magic = b"\x93NUMPY\x01\x00"
    text += " " * (-(len(magic) + 2 + len(text) + 1) % 64) + "\n"
    return magic + struct.pack("<H", len(text)) + text.encode()
