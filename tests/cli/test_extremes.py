"""What the fuzzers have found."""

from support.hlo import holding
from support.tools import diff_fails


def test_a_buffer_beyond_any_memory_is_refused():
    holding((2**63 - 1, "a", 1)).save("m.hlo.pb")
    assert "over the limit of 1 PiB" in diff_fails("m.hlo.pb", "m.hlo.pb")
