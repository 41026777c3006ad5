"""What bounds a merge: SQLite alone copies the parts' events into a new store, and checks nothing.

usage: copy_events.py FOLDER_OF_PARTS NEW_STORE
"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

COLUMNS = "kind, track, start_ns, duration_ns, correlation, arg_set, n0, n1, n2, n3, n4, n5"


def copy_events(parts: Path, store: Path) -> None:
    with closing(sqlite3.connect(store, isolation_level=None)) as database:
        database.execute("PRAGMA auto_vacuum = FULL")
        database.execute("PRAGMA cache_size = -65536")
        database.execute(f"CREATE TABLE event (id INTEGER PRIMARY KEY, {COLUMNS})")
        database.execute("INSERT INTO event (id) VALUES (1 << 32)")  # So that ids are as long.
        for part in sorted(parts.iterdir()):
            database.execute("ATTACH ? AS part", [str(part)])
            database.execute(f"INSERT INTO main.event SELECT NULL, {COLUMNS} FROM part.event")
            database.execute("DETACH part")


if __name__ == "__main__":
    copy_events(Path(sys.argv[1]), Path(sys.argv[2]))
