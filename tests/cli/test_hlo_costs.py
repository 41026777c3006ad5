"""The instructions of XLA modules: their costs and their graph."""

import itertools
import random
import subprocess
from xml.etree import ElementTree

import pytest

from support.hlo import Module, array, config, tuple_of
from support.tools import hlo, hlo_fails, pick

CONTRACTS_COLUMNS = (30, [(1, 1), (2, 0)])
# Batch, then feature, then one spatial dimension.
AXES = (16, [(7, 0), (8, 1), (11, 2), (4, 0), (3, 1), (6, 2), (9, 0), (10, 1), (12, 2)])


def instructions(module):
    rows = hlo(module.save(), "--report", "instructions", "--format", "jsonl").records()
    return {row["name"]: row for row in rows}


def test_loops_multiply_and_the_costlier_branch_counts():
    module = Module()
    body, condition, cheap, costly = map(module.computation, ("body", "test", "cheap", "costly"))
    x = body.add("x", "parameter", array(4, 4))
    body.add("dot", "dot", array(4, 4), x, x, more=[CONTRACTS_COLUMNS])
    condition.add("go", "constant", array())
    cheap.add("y", "parameter", array(4, 4))
    z = costly.add("z", "parameter", array(4, 4))
    trips = config(known_trip_count={"n": "10"})
    costly.add("inner", "while", array(4, 4), z, calls=(body, condition), more=[trips])
    start = module.entry.add("start", "parameter", array(4, 4))
    module.entry.add("if", "conditional", array(4, 4), start, calls=(cheap, costly))
    module.entry.add("open", "while", array(4, 4), start, calls=(body, condition))

    rows = instructions(module)
    dot = 2 * 4 * 4 * 4
    assert pick([rows["dot"], rows["if"]], "flops", "flops_with_trip_counts", "runs") == [
        (dot, 11 * dot, 11),
        (dot, 10 * dot, 1),
    ]
    result = hlo("m.hlo.pb", "--report", "modules", "--format", "jsonl")
    assert pick(result.records(), "flops", "flops_with_trip_counts", "bytes_accessed") == [
        (2 * dot, 11 * dot, 2 * 3 * 64)
    ]
    assert "one trip for 1 loop" in result.stderr


def test_convolutions_count_the_taps_that_meet_the_input():
    rng = random.Random(7)
    module, expected = Module(), {}
    for i in range(300):
        size, stride, spread, holes, length = (rng.randint(1, 5) for _ in range(5))
        low, outputs = rng.randint(-2, 4), rng.randint(0, 9)
        window = (15, [(1, [(1, size), (2, stride), (3, low), (5, spread), (6, holes)])])
        x = module.entry.add(f"x{i}", "parameter", array(2, 6, length))
        more = [window, AXES, (50, 3)]
        module.entry.add(f"conv{i}", "convolution", array(2, 9, outputs), x, x, more=more)
        pairs = itertools.product(range(size), range(outputs))
        inputs = range(0, length * holes, holes)
        taps = sum(o * stride - low + k * spread in inputs for k, o in pairs)
        expected[f"conv{i}"] = 2 * 2 * (6 // 3) * 9 * taps
    rows = instructions(module)
    assert {name: rows[name]["flops"] for name in expected} == expected


def test_library_calls_count_and_other_custom_calls_are_unknown():
    module = Module()
    a = module.entry.add("a", "parameter", array(8, 16))
    image = module.entry.add("image", "parameter", array(2, 3, 10))
    change = module.entry.add("change", "parameter", array(2, 5, 8))

    def call(name, target, result, operands, *more):
        shape = tuple_of(result, array(999))
        module.entry.add(name, "custom-call", shape, *operands, more=[(28, target), *more])

    gemm = {"dot_dimension_numbers": {"lhs_contracting_dimensions": ["1"]}}
    call("gemm", "__cublas$lt$matmul", array(8, 4), (a, a), config(gemm_backend_config=gemm))
    call("old", "__cublas$gemm", array(8, 4), (a, a), config(**gemm))
    window = (15, [(1, [(1, 3), (2, 1), (5, 1), (6, 1)])])
    call("forward", "__cudnn$convForward", array(2, 5, 8), (image, a), window, AXES)
    call("input", "__cudnn$convBackwardInput", array(2, 3, 10), (change, a), window, AXES)
    call("filter", "__cudnn$convBackwardFilter", array(5, 3, 3), (image, change), window, AXES)
    call("other", "my_kernel", array(8), (a,), (43, "{mlir = true}"))

    flops = {name: row["flops"] for name, row in instructions(module).items()}
    assert flops["gemm"] == flops["old"] == 2 * 8 * 16 * 4
    assert flops["forward"] == flops["input"] == flops["filter"] == 2 * 2 * 3 * 5 * 8 * 3
    assert flops["other"] is None


def test_a_count_beyond_64_bits_does_not_wrap():
    module = Module()
    x = module.entry.add("x", "parameter", array(2**25, 2**25))
    module.entry.add("dot", "dot", array(2**25, 2**25), x, x, more=[CONTRACTS_COLUMNS])
    assert instructions(module)["dot"]["flops"] == pytest.approx(2**76)


def drawn(*options):
    """The texts of the picture that Graphviz makes."""
    dot = hlo("m.hlo.pb", "--report", "graph_viewer", *options).stdout
    svg = subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True, check=True)
    assert svg.stderr == b""
    return {each.text for each in ElementTree.fromstring(svg.stdout).findall(".//{*}text")}


def test_a_graph_shows_names_as_they_are_and_stops_at_the_radius():
    module = Module(name='a "module"')
    fused = module.computation("fused")
    fused.add("inside", "negate", array(2), fused.add("p", "parameter", array(2)))
    odd = '"];<b>&lt;\\N'
    last = module.entry.add(odd, "parameter", array(2), scope=odd)
    for name in "abcd":
        last = module.entry.add(name, "fusion", array(2), last, calls=[fused])
    module.save()

    assert {odd, 'a "module"', "d", "inside"} <= drawn()
    assert drawn("--node", "%b", "--radius", "1") & {odd, *"abcd"} == set("abc")
    assert drawn("--node", "b{0,1}") == drawn("--node", "b{}") == drawn("--node", "b")
    assert "inside" not in drawn("--merge-fusion")
    assert drawn("--node", "fused") & {"a", "inside"} == {"inside"}
    assert "did you mean inside?" in hlo_fails("m.hlo.pb", "--node", "insde")
    assert "its format is dot" in hlo_fails("m.hlo.pb", "--node", "a", "--format", "csv")
    assert "dot -Tsvg" in hlo_fails("m.hlo.pb", "--node", "a", "-o", "graph.svg")
