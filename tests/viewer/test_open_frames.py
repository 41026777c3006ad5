"""What the server keeps open, and how a query gives way."""

import time
from concurrent.futures import ThreadPoolExecutor

from support.tools import store
from support.traces import kernel, save
from support.view_server import serving

COUNT_TO = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) "


def test_a_held_frame_outlasts_any_number_of_others():
    with serving(save([kernel("a", 0, 1), kernel("b", 1, 1)])) as viewer:
        whole = viewer.tables(run="input-1", report="events")["events"]
        held, spare = (viewer.derive(whole, "contains", column="name", text=t) for t in "ab")
        viewer.ask("hold", page="one", frames=[held["frame"]])
        viewer.ask("hold", page="another", frames=[])
        for number in range(520):  # More reports, and more derived frames, than are kept.
            other = viewer.tables(sql=f"SELECT {number} AS n")["query"]
            viewer.derive(other, "unique", columns=["n"])
        assert [row["name"] for row in viewer.records(held)] == ["a"]
        assert len(viewer.records(whole)) == 2
        viewer.ask("rows", 410, frame=spare["frame"])

        viewer.ask("hold", page="one", frames=[])
        for _ in range(100):
            viewer.derive(whole, "unique", columns=["name"])
        viewer.ask("rows", 410, frame=held["frame"])
        viewer.ask("hold", 400, page="one", frames=["first"])


def test_a_query_is_cancelled_even_if_that_request_comes_first():
    with serving() as viewer:
        viewer.ask("cancel", ticket="t")
        subject = {"sql": COUNT_TO.format(10**15) + "SELECT max(i) FROM n"}
        assert "cancelled" in viewer.ask("open", 400, subject=subject, ticket="t")["error"]
        assert viewer.ask("open", subject={"sql": "SELECT 1"}, ticket="u")["is_whole"]


def test_a_slow_query_gives_way_to_another_process_and_starts_over():
    store("add", save([kernel("k", 0, 1)]), "slow")
    last = f"(SELECT iif(name = 'slow', {10**15}, 3) FROM runs)"
    with serving() as viewer, ThreadPoolExecutor() as pool:
        tables = pool.submit(viewer.tables, sql=COUNT_TO.format(last) + "SELECT sum(i) s FROM n")
        time.sleep(0.5)
        store("rename", "slow", "quick")
        assert viewer.records(tables.result()["query"]) == [{"s": 6}]
