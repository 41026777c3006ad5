"""record_layers writes dumps in which trace-diff finds a planted fault, and no other."""

import copy
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import tracekit
from support.tools import ROOT

torch = pytest.importorskip("torch")
nn = torch.nn


class Block(nn.Module):
    """As in torchvision's ResNet: one in-place ReLU is called twice, and the sum is in place."""

    def __init__(self):
        super().__init__()
        self.relu = nn.ReLU(inplace=True)
        self.conv2 = nn.Conv2d(16, 16, 3, padding=1)
        self.conv1 = nn.Conv2d(16, 16, 3, padding=1)

    def forward(self, x):
        y = self.conv2(self.relu(self.conv1(x)))
        y += x
        return self.relu(y)


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(16, 64)
        self.blocks = nn.Sequential(Block(), Block(), Block())
        self.stem = nn.Sequential(nn.Conv2d(3, 16, 3), nn.ReLU(inplace=True))

    def forward(self, x):
        return self.head(self.blocks(self.stem(x)).mean((2, 3)))


class Returning(nn.Module):
    def forward(self, value):
        return value


def record(model, x, path="dump.npz"):
    with tracekit.record_layers(model, path):
        model(x)
    with np.load(path) as arrays:
        return dict(arrays)


def network_and_input(seed=0):
    torch.manual_seed(seed)
    return Network().eval(), torch.randn(4, 3, 18, 18)


def compare(reference, test, x, types):
    """The test has its channels last, so that it rounds otherwise than the reference."""
    record(copy.deepcopy(reference).to(types[0]), x.to(types[0]), "ref.npz")
    x = x.to(types[1], memory_format=torch.channels_last)
    record(copy.deepcopy(test).to(types[1]), x, "test.npz")
    return tracekit.diff("ref.npz", "test.npz", fail_on="culprit")


each_pair_of_types = pytest.mark.parametrize(
    "types",
    [(torch.float32,) * 2, (torch.float32, torch.bfloat16), (torch.bfloat16,) * 2],
    ids=["float32", "mixed", "bfloat16"],
)


@each_pair_of_types
@pytest.mark.parametrize("seed", range(5))
def test_a_healthy_run_is_not_blamed(types, seed):
    model, x = network_and_input(seed)
    result = compare(model, model, x, types)
    assert (result.verdict, result.summary["culprit"]) == ("same", None)
    assert (result.summary["compared"], result.summary["unpaired"]) == (19, 0)


@each_pair_of_types
@pytest.mark.parametrize("layer", ["stem.0", "blocks.0.conv2", "blocks.1.conv1", "blocks.2.conv2"])
def test_transposed_weights_are_found(types, layer):
    model, x = network_and_input()
    broken = copy.deepcopy(model)
    weight = broken.get_submodule(layer).weight
    weight.data = weight.data.transpose(2, 3).contiguous()
    result = compare(model, broken, x, types)
    assert (result.verdict, result.summary["culprit"]) == ("different", layer)


@each_pair_of_types
def test_a_fault_in_the_second_call_of_a_module_is_found(types):
    model, x = network_and_input()
    broken = copy.deepcopy(model)
    inner = record(model, x)["blocks.1.relu"].max()
    broken.blocks[1].relu = nn.Hardtanh(0, float(inner) * 1.05, inplace=True)
    assert compare(model, broken, x, types).summary["culprit"] == "blocks.1.relu#2"


def test_layers_are_in_order_of_execution_and_as_they_were_returned():
    model, x = network_and_input()
    with torch.inference_mode():
        layers = record(model, x)
    block = [f"blocks.0{name}" for name in (".conv1", ".relu", ".conv2", ".relu#2", "")]
    assert list(layers)[:7] == ["stem.0", "stem.1", *block]
    assert list(layers)[-2:] == ["head", "(model)"]
    assert layers["stem.0"].min() < 0
    assert np.array_equal(layers["stem.0"], model.stem[0](x).detach().numpy())
    assert np.array_equal(layers["stem.1"], np.maximum(layers["stem.0"], 0))


def test_training_goes_on_as_without_it():
    model, x = network_and_input()
    plain = copy.deepcopy(model)
    plain(x).sum().backward()
    with tracekit.record_layers(model, "dump.npz"):
        model(x).sum().backward()
    assert torch.equal(model.stem[0].weight.grad, plain.stem[0].weight.grad)


def test_the_tensors_in_tuples_dicts_and_dataclasses_are_named_by_their_place():
    @dataclass
    class Output:
        logits: object

    x = torch.ones(2)
    layers = record(Returning(), (x, None, [x, {"a/b": x, "n": 1}], Output(x)))
    assert list(layers) == [f"(model){part}" for part in ("[0]", "[2][0]", "[2][1][a/b]")] + [
        "(model)[3][logits]"
    ]


def test_a_module_that_does_not_call_its_children_is_recorded():
    model = nn.TransformerEncoderLayer(16, 2, 32).eval()
    assert "self_attn[0]" in record(model, torch.randn(5, 2, 16))


def test_every_kind_of_tensor_keeps_its_values():
    x = torch.tensor([[1.5, -2, 0], [4, 5, 96]])
    tensors = {name: x.to(getattr(torch, name)) for name in ("float64", "float16", "bfloat16")}
    tensors |= {"sparse": x.to_sparse(), "strided": x.T.contiguous().T}
    tensors |= {"quantized": torch.quantize_per_tensor(x, 0.5, 10, torch.quint8)}
    others = {"long": torch.tensor([-(2**62) - 1]), "byte": torch.tensor([200], dtype=torch.uint8)}
    others |= {"bool": x > 1, "scalar": x[1, 1], "empty": x[:0], "expanded": x[:1].expand(4, 3)}
    layers = record(Returning(), tensors | others | {"complex": torch.tensor([1 + 2j]).conj()})
    for name in tensors:
        assert layers[f"(model)[{name}]"].tolist() == x.tolist()
    for name, tensor in others.items():
        saved = layers[f"(model)[{name}]"]
        assert (saved.tolist(), saved.dtype) == (tensor.tolist(), tensor.numpy().dtype)
    assert layers["(model)[complex]"].tolist() == [[1, -2]]


def test_an_exception_leaves_the_old_file_and_no_hooks():
    def interrupted():
        model(x)
        raise KeyboardInterrupt

    model, x = network_and_input()
    Path("dump.npz").write_text("old")
    with pytest.raises(KeyboardInterrupt), tracekit.record_layers(model, "dump.npz"):
        interrupted()
    with pytest.raises(tracekit.Error, match="call the model"):  # noqa: SIM117
        with tracekit.record_layers(model, "dump.npz"):
            pass
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"dump.npz": "old"}
    assert not any(module._forward_hooks for module in model.modules())


def test_numpy_is_not_needed():
    script = """
import sys
sys.modules["numpy"] = None
import torch, tracekit
model = torch.nn.ReLU()
with tracekit.record_layers(model, "dump.npz"):
    model(torch.tensor([-1, 2], dtype=torch.bfloat16))
"""
    script = f"import sys; sys.path.insert(0, {str(ROOT / 'python')!r}){script}"
    subprocess.run([sys.executable, "-B", "-c", script], check=True)
    assert np.load("dump.npz")["(model)"].tolist() == [0, 2]
