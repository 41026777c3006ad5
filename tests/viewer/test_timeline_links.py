"""The timeline's events are the rows of the table `events`, whatever the options."""

import random

import pytest

from support.tools import EXAMPLES
from support.traces import host, kernel, launch, save, step
from support.view_server import serving


@pytest.mark.parametrize(
    ("example", "options"),
    [
        ("pytorch", {"steps": "1:2"}),
        ("pytorch", {"within": "forward", "side": "device"}),
        ("ranks", {}),
        ("nsys", {}),
        ("tpu", {}),
        ("tt-metal", {}),
        ("ttnn", {}),
    ],
)
def test_an_events_number_is_its_row(example, options):
    subject = {"run": "input-1", "report": "events", "options": options}
    with serving(EXAMPLES / example) as viewer:
        rows = viewer.records(viewer.tables(**subject)["events"])
        origin = int(viewer.ask("timeline", subject=subject, lane_numbers=[])["origin_ns"])
        assert rows
        for number in random.Random(1).sample(range(len(rows)), min(len(rows), 25)):
            linked = viewer.ask("event", subject=subject, event=number)
            [event] = [one for one in linked if one["number"] == number]
            row = rows[number]
            assert (event["name"], event["is_row"]) == (row["name"], True)
            if row["start_ns"] is not None:
                assert origin + event["from_ns"] == int(row["start_ns"])
        viewer.ask("event", status=400, subject=subject, event=10**9)


def test_a_call_has_the_work_launched_within_it_and_none_that_only_touches_it():
    events = [host("first", 0, 10), host("second", 10, 10), step(0, 0, 20)]
    for number, start in enumerate([0, 9, 10], 1):
        events += [launch(number, start), kernel(f"k{number}", 100 * number, number, number)]
    subject = {"run": "input-1", "report": "events"}
    with serving(save(events)) as viewer:
        for number, work in enumerate([(2, 3000), (1, 3000), (3, 6000)]):
            linked = viewer.ask("event", subject=subject, event=number)
            [event] = [one for one in linked if one["number"] == number]
            assert (event["device_events"], event["device_ns"]) == work


def test_merged_bars_say_how_much_of_their_time_is_covered():
    events = [kernel("rare" if i == 500 else "k", 10 * i, 1) for i in range(1000)]
    subject = {"run": "input-1", "report": "events"}
    with serving(save(events)) as viewer:
        timeline = viewer.ask("timeline", subject=subject, pixels=30, marks=True, search="RARE")
    kinds = [track["kind"] for track in timeline["tracks"]]
    idle, stream = (timeline["fills"][kinds.index(kind)] for kind in ("idle", "device"))
    assert len(stream) <= 3 * 30
    assert (sum(stream[::3]), sum(stream[2::3])) == (1000 * 1000, 1)
    assert sum(idle[::3]) == 999 * 9000
