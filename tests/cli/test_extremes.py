"""What the fuzzers have found."""

from support.hlo import holding
from support.tools import diff_fails, run
from support.traces import kernel, save, step


def test_a_buffer_beyond_any_memory_is_refused():
    holding((2**63 - 1, "a", 1)).save("m.hlo.pb")
    assert "over the limit of 1 PiB" in diff_fails("m.hlo.pb", "m.hlo.pb")


def test_steps_of_over_a_century_are_compared_with_the_devices_time():
    """Twice their time in nanoseconds does not fit in 64 bits."""
    half_us = 2**61 // 1000 + 1
    steps = [step(0, -half_us, half_us), step(1, 0, half_us)]
    trace = save([*steps, kernel("gemm", 10, 5)])
    assert "the steps take" in run(trace, "--format", "table", tool="trace-explain").text
