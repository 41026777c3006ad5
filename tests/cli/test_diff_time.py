"""trace-diff --mode time: the rule of the gate."""

import random
import shutil
from pathlib import Path

import pytest

from support.tools import EXAMPLES, compare, diff, diff_fails, pick, run, store
from support.traces import host, kernel, save, step, training

STEADY = {"big": [900, 1000, 1100] * 4, "gemm": [100, 101, 99] * 4, "tiny": [1] * 12}


def scaled(times, factor):
    return [round(time * factor, 3) for time in times]


def versus(changes, *options, base=STEADY, **layout):
    save(training(base), "a.json")
    save(training({**base, **changes}, **layout), "b.json")
    return compare("a.json", "b.json", *options)


def test_a_run_is_the_same_as_itself():
    summary, rows = versus({})
    assert (summary["verdict"], summary["side"], summary["by"]) == ("same", "device", "name")
    assert summary["base_ns"] == summary["new_ns"] == 13_212_000
    assert pick(rows, "name", "status") == [("big", "same"), ("gemm", "same"), ("tiny", "same")]
    header = diff("a.json", "b.json").rows()[0]
    assert ",".join(header).startswith(
        "name,status,base_count,new_count,base_ns,new_ns,delta_ns,delta_percent,p_value,why"
    )


def test_a_slower_kernel_fails_the_gate_though_the_total_hardly_moves():
    summary, rows = versus({"gemm": scaled(STEADY["gemm"], 1.1)})
    assert (summary["verdict"], summary["delta_ns"]) == ("regressed", 120_000)
    assert pick(rows[:1], "name", "status", "delta_percent") == [("gemm", "regressed", 10)]
    assert rows[0]["why"].startswith("slower calls")
    assert compare("b.json", "a.json")[0]["verdict"] == "improved"
    assert compare("a.json", "b.json", "--threshold", "10%")[0]["verdict"] == "same"


def test_a_name_needs_a_share_of_the_total():
    summary, rows = versus({"tiny": [3] * 12})
    assert (summary["verdict"], rows[0]["why"]) == ("same", "under 0.5% of the total")


def test_many_small_names_count_through_the_total():
    base = {f"k{i}": [100] for i in range(300)}
    summary, _ = versus({name: [107] for name in base}, base=base)
    assert (summary["verdict"], summary["regressed_names"]) == ("regressed", 0)


def test_one_outlier_is_no_regression():
    summary, rows = versus({"big": [2500, *STEADY["big"][1:]]})
    assert summary["delta_percent"] > 10
    assert (summary["verdict"], rows[0]["status"]) == ("inconclusive", "inconclusive")


def test_a_kernel_of_many_sizes_is_compared_call_by_call():
    sizes = [10, 3000, 50, 900, 7, 200, 4000, 20, 600, 90]
    summary, rows = versus({"mixed": scaled(sizes, 1.2)}, base={**STEADY, "mixed": sizes})
    assert rows[0]["p_value"] > 0.5
    assert (rows[0]["name"], rows[0]["status"]) == ("mixed", "regressed")


@pytest.mark.parametrize(("factor", "status"), [(1.1, "inconclusive"), (1.3, "regressed")])
def test_too_few_calls_need_a_larger_effect(factor, status):
    _, rows = versus({"once": [1000 * factor]}, base={**STEADY, "once": [1000]})
    assert pick(rows[:1], "name", "status", "p_value") == [("once", status, None)]


def test_a_change_is_split_into_more_calls_and_slower_calls():
    summary, rows = versus({"gemm": scaled(STEADY["gemm"], 1.5) * 2})
    assert pick(rows[:1], "calls_delta_ns", "speed_delta_ns") == [(1_200_000, 1_200_000)]
    assert "+1.20 ms from 12 -> 24 calls, +1.20 ms from slower calls" in summary["explanation"]


def test_new_work_counts_unless_it_takes_the_place_of_other_work():
    summary, rows = versus({"extra": [200]})
    assert pick(rows[:1], "status", "verdict", "delta_percent") == [("added", "regressed", None)]
    assert "1 new name, +200 µs: extra" in summary["explanation"]

    summary, rows = versus({"gemm": [], "gemm_v2": STEADY["gemm"]})
    assert pick(rows[:2], "status", "verdict") == [("removed", "same"), ("added", "same")]
    assert (summary["verdict"], summary["removed_names"]) == ("same", 1)


def test_figures_are_a_step_s_when_the_step_counts_differ():
    save(training(STEADY, steps=2), "a.json")
    stub = step(5, 10**6, 20)
    save([*training(STEADY, steps=5), stub], "b.json")
    summary, rows = compare("a.json", "b.json")
    assert (summary["verdict"], summary["per"], summary["new_ns"]) == ("same", "step", 13_212_000)
    assert rows[0]["base_count"] == rows[0]["new_count"] == 12
    assert compare("a.json", "b.json", "--steps", "1:2")[0]["per"] == "run"


def test_a_stub_does_not_make_unequal_runs_look_equal():
    save([*training(STEADY, steps=3), step(3, 10**6, 20)], "a.json")
    assert compare("a.json", save(training(STEADY, steps=4), "b.json"))[0]["verdict"] == "same"


def test_a_collective_counts_only_if_all_of_many_calls_moved_alike():
    def verdict(base_times, new_times):
        base = {**STEADY, "ncclAllReduce": base_times}
        return versus({"ncclAllReduce": new_times}, base=base)[0]["verdict"]

    assert verdict([3000], [5500]) == "inconclusive"
    assert verdict([200] * 12, [200] * 6 + [280] * 6) == "same"
    assert verdict([200] * 12, [240] * 12) == "regressed"


def test_a_run_that_lost_most_of_its_calls_is_no_improvement():
    summary, _ = versus({"big": [900], "gemm": [100], "tiny": [1]})
    assert summary["verdict"] == "inconclusive"
    assert "is the trace whole?" in summary["explanation"]
    run("a.json", "top.csv", "--report", "summary", "--top", "1")
    assert "top.csv: its rows have only 91%" in diff_fails("a.json", "top.csv")


def test_repeats_that_are_all_far_slower_count_however_they_vary():
    def runs(side, factors):
        changed = [{**STEADY, "gemm": scaled(STEADY["gemm"], factor)} for factor in factors]
        return [save(training(kernels), f"{side}{i}.json") for i, kernels in enumerate(changed)]

    _, rows = compare("--base", *runs("a", [1, 1.01, 0.99]), "--new", *runs("b", [1.5, 2, 4]))
    assert pick(rows[:1], "status", "why") == [("regressed", "slower calls, in every run")]


def test_other_kernel_names_are_compared_by_operator():
    save(training({"mm<a>": [100] * 6, "add<a>": [10] * 6}), "a.json")
    save(training({"mm<b>": [150] * 6, "add<b>": [10] * 6}), "b.json")
    summary, rows = compare("a.json", "b.json")
    assert (summary["by"], rows[0]["name"], rows[0]["status"]) == ("operator", "op:mm", "regressed")
    assert "compared by operator" in diff("a.json", "b.json", status=1).stderr
    assert compare("a.json", "b.json", "--by", "short-name")[1][0]["name"] == "mm"
    assert "share 0 of 2 names" in diff_fails("a.json", "b.json", "--by", "name")


def test_names_that_differ_by_a_counter_are_one():
    for path, first in (("a.json", 0), ("b.json", 50)):
        names = [f"mm, seq = {i}, op_id = {i}" for i in range(first, first + 3)]
        names += [f"batch#{first}", f"<method of type object at 0x7f{first:04}>"]
        save([host(name, 10 * i, 5) for i, name in enumerate(names)], path)
    summary, rows = compare("a.json", "b.json")
    assert (summary["verdict"], summary["side"]) == ("same", "host")
    assert pick(rows, "name", "new_count") == [
        ("mm", 3),
        ("<method of type object>", 1),
        ("batch", 1),
    ]


def save_host_run(path, factor, rng=None):
    def jitter():
        return rng.uniform(0.98, 1.02) if rng else 1

    events = [step(0, 0, 10**6), host("Profiler", -1, 10**7, "Trace", tid=9)]
    for i in range(10):
        outer = round(200 * factor * jitter() + 100)
        events += [host("outer", 1000 * i, outer), host("inner", 1000 * i, 100)]
    return save(events, path)


@pytest.mark.parametrize(
    ("factor", "verdict"), [(1, "same"), (2, "inconclusive"), (2.5, "regressed")]
)
def test_host_time_from_one_run_must_double(factor, verdict):
    summary, rows = compare(save_host_run("a.json", 1), save_host_run("b.json", factor))
    assert summary["verdict"] == verdict
    assert pick(rows, "name", "base_ns") == [("outer", 2_000_000), ("inner", 1_000_000)]
    assert ("--base A1 A2 A3" in summary["explanation"]) == (verdict == "inconclusive")


def save_host_steps(path, sleep=0, stalls=0):
    """Each step has 100 us of work and 10 of dispatch, in which a few lose 1000 us more."""
    events = []
    for i in range(20):
        dispatch = 10 + (1000 if i < stalls else 0)
        events += [step(i, 5000 * i, dispatch + 100 + sleep), host("dispatch", 5000 * i, dispatch)]
        events.append(host("work", 5000 * i + dispatch, 100))
    return save(events, path)


@pytest.mark.parametrize(
    ("sleep", "verdict"), [(2, "same"), (50, "inconclusive"), (500, "regressed")]
)
def test_time_in_steps_that_no_event_accounts_for_counts_if_it_doubles(sleep, verdict):
    summary, _ = compare(save_host_steps("a.json"), save_host_steps("b.json", sleep))
    assert summary["verdict"] == verdict
    assert (summary["base_step_ns"], summary["new_step_ns"]) == (110_000, 1000 * (110 + sleep))


def test_a_few_stalled_calls_on_the_host_are_no_regression():
    summary, rows = compare(save_host_steps("a.json"), save_host_steps("b.json", stalls=3))
    assert (summary["verdict"], rows[0]["verdict"]) == ("inconclusive", "inconclusive")


def test_repeats_are_tested_across_runs():
    rng = random.Random(1)

    def verdict(base_factors, new_factors):
        base = [save_host_run(f"a{i}.json", f, rng) for i, f in enumerate(base_factors)]
        new = [save_host_run(f"b{i}.json", f, rng) for i, f in enumerate(new_factors)]
        return compare("--base", *base, "--new", *new)[0]["verdict"]

    assert verdict([1, 1, 1], [1.2, 1.2, 1.2]) == "regressed"
    assert verdict([1, 1, 1, 1], [1.2]) == "regressed"
    assert verdict([1, 1, 1], [1, 1, 1]) == "same"
    assert verdict([0.7, 1, 1.3], [0.9, 1.2, 1.5]) == "inconclusive"


def test_idle_time_is_reported_though_no_kernel_changed():
    save(training(STEADY, gap=100), "a.json")
    for gap, verdict in ((150, "inconclusive"), (400, "regressed")):
        save(training(STEADY, gap=gap), "b.json")
        summary, _ = compare("a.json", "b.json")
        assert (summary["verdict"], summary["delta_ns"]) == (verdict, 0)
        assert summary["delta_idle_ns"] == 35 * (gap - 100) * 1000
        assert "idle time between kernels 3.50 ms ->" in summary["explanation"]


def test_exposed_communication_is_reported():
    for path, start in (("a.json", 0), ("b.json", 100)):
        save([kernel("gemm", 0, 100), kernel("ncclAllReduce", start, 80, stream=9)], path)
    summary, _ = compare("a.json", "b.json")
    assert (summary["verdict"], summary["delta_exposed_comm_ns"]) == ("regressed", 80_000)


@pytest.mark.parametrize("report", ["summary", "operators", "events"])
def test_a_saved_table_is_a_baseline(report):
    save(training(STEADY, steps=2), "a.json")
    run("a.json", "base.csv", "--report", report)
    save(training(STEADY, steps=3), "b.json")
    assert compare("base.csv", "b.json")[0]["verdict"] == "same"
    save(training({**STEADY, "gemm": scaled(STEADY["gemm"], 1.3)}, steps=3), "b.json")
    summary, rows = compare("base.csv", "b.json")
    assert (summary["verdict"], rows[0]["delta_ns"]) == ("regressed", 360_000)
    assert rows[0]["name"].endswith("gemm")


@pytest.mark.parametrize("path", ["pytorch", "tt-metal"])
@pytest.mark.parametrize("side", ["device", "host"])
def test_a_summary_and_a_stored_run_have_the_figures_of_their_trace(path, side):
    run(EXAMPLES / path, "base.csv", "--report", "summary")
    store("add", EXAMPLES / path, "base")
    for base in ("base.csv", "@base"):
        if (path, side) == ("tt-metal", "host"):
            assert "no host time" in diff_fails(base, EXAMPLES / path, "--side", side)
            continue
        summary, rows = compare(base, EXAMPLES / path, "--side", side)
        assert summary["verdict"] == "same"
        assert all(row["base_ns"] == row["new_ns"] for row in rows)


def test_fewer_ranks_is_an_error_and_more_are_averaged():
    for rank in (0, 1):
        save(training(STEADY), f"two/{rank}.json", distributedInfo={"rank": rank})
    run("two", "two.csv", "--report", "summary")
    shutil.copytree("two", "silent")
    save([], "silent/1.json")
    for base, new in (("two", "two/0.json"), ("two.csv", "two/0.json"), ("two", "silent")):
        assert f"{new}: has 1 rank, but {base} has 2" in diff_fails(base, new)
    assert compare("two/0.json", "two")[0]["verdict"] == "same"


def test_what_cannot_be_compared_is_never_a_pass():
    text = save(training(STEADY), "a.json").read_text()
    Path("cut.json").write_text(text[: len(text) // 2])
    store("add", "a.json")
    for other, message in [
        (save([], "empty.json"), "empty.json: has no timed events"),
        (save(training({"x": [1], "y": [2]}), "other.json"), "nothing to compare"),
        (save_host_run("cpu.json", 1), "cpu.json: has no device time"),
        ("cut.json", "cut short"),
    ]:
        assert message in diff_fails("a.json", other)
        assert message in diff_fails(other, "a.json", "--fail-on", "none")
    assert "are one stored run" in diff_fails("@a", "@1")
