"""GPUs in XSpace profiles: their peaks, and the kernels of command buffers."""

import pytest

from support.hlo import Module, array
from support.tools import hlo, pick
from support.xspace import Plane, save


def roofline(vendor, capability, **stats):
    major, minor = capability
    stats |= {"compute_cap_major": major, "compute_cap_minor": minor, "device_vendor": vendor}
    gpu = Plane("/device:GPU:0", core_count=100, clock_rate=10**6, **stats)
    gpu.add("Stream #1", "gemm", 0, 100)
    return hlo(save("a.xplane.pb", gpu), "--report", "roofline_model", "--format", "json").json()


def test_without_flops_and_bytes_no_share_of_a_peak_is_known():
    report = roofline("Nvidia", (9, 0))
    for figures in (report["summary"], *report["tables"]["ops"]):
        assert (figures["compute_efficiency"], figures["max_mem_bw_utilization"]) == (None, None)


@pytest.mark.parametrize(
    ("vendor", "capability", "name", "device_type", "flops_per_cycle"),
    [
        ("Nvidia", (12, 0), "", "Nvidia GPU (Blackwell)", 1024),
        ("Nvidia", (12, 1), "", "Nvidia GPU (Blackwell)", 1024),
        ("Nvidia", (11, 0), "", "Nvidia GPU (Blackwell)", 8192),
        ("Nvidia", (10, 7), "", "Nvidia GPU (Rubin)", 8192),
        ("Nvidia", (10, 3), "", "Nvidia GPU (Blackwell)", 8192),
        ("AMD", (9, 0), "gfx908", "AMD GPU - gfx908", 1024),
        ("AMD", (9, 0), "gfx90a:sramecc+:xnack-", "AMD GPU - gfx90a", 2048),
        ("AMD", (9, 4), "", "AMD GPU - gfx942", 2048),
        ("AMD", (9, 0), "", "AMD GPU", 0),
        ("AMD", (11, 0), "gfx1100", "AMD GPU - gfx1100", 0),
    ],
)
def test_a_gpu_s_generation_and_peak(vendor, capability, name, device_type, flops_per_cycle):
    report = roofline(vendor, capability, gpu_device_name=name)
    assert report["summary"]["device_type"] == device_type
    assert (report["summary"]["peak_flop_rate"] or 0) == pytest.approx(100 * flops_per_cycle)
    is_unknown = any(entry["code"] == "unknown_peak" for entry in report["diagnostics"])
    assert is_unknown == (flops_per_cycle == 0)


def operations(instructions, kernels):
    """An instruction is (name, opcode), and a kernel is (name, hlo_op, duration)."""
    module, gpu = Module(), Plane("/device:GPU:0")
    x = module.entry.add("x", "parameter", array(8))
    for name, opcode in instructions:
        module.entry.add(name, opcode, array(8), x)
    for i, (name, hlo_op, duration) in enumerate(kernels):
        origin = {"hlo_module": module.name, "program_id": 7, "hlo_op": hlo_op}
        gpu.add("Stream #1", name, 100 * i, duration, **origin)
    save("a.xplane.pb", gpu, modules={7: module})
    result = hlo("a.xplane.pb", "--report", "hlo_stats", "--format", "jsonl")
    rows = [row for row in result.records() if row["hlo_op_name"] != "IDLE"]
    return pick(rows, "hlo_op_name", "category", "occurrences", "total_time"), result.stderr


def test_the_kernels_of_a_command_buffer_are_their_instructions():
    instructions = [("sum.1", "add"), ("all-done.2", "negate")]
    kernels = [("sum_1", "command_buffer", 30), ("all_done_2", "command_buffer", 5)]
    kernels += [("sum_1", "command_buffer_3", 30), ("sum_1", "sum.1", 30)]
    rows, stderr = operations(instructions, kernels)
    assert rows == [("sum.1", "add", 3, 90), ("all-done.2", "negate", 1, 5)]
    assert "lacks" not in stderr


def test_a_kernel_that_fits_no_instruction_or_two_is_not_guessed():
    instructions = [("a.1", "add"), ("a_1", "negate")]
    kernels = [("sm90_gemm", "command_buffer.2", 30), ("a_1", "command_buffer.2", 5)]
    rows, stderr = operations(instructions, kernels)
    assert rows == [("sm90_gemm", "unknown", 1, 30), ("a_1", "unknown", 1, 5)]
    assert "2 kernels in command buffers" in stderr


def test_an_operation_of_an_unknown_opcode_gets_a_note():
    rows, stderr = operations([("w", "weave")], [("kernel", "w", 5)])
    assert rows == [("w", "weave", 1, 5)]
    assert "1 operation with an unknown opcode" in stderr
