import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.serving import serving
from voirdire.online.served import served_conversations
from voirdire.online.store import served_folder


@pytest.mark.parametrize("changed", ["", "diagnose: [circular-exchange]"])
def test_version_1_is_served_and_its_inbox_is_taken_up(workspace, write, changed):
    write("judges/refunded.yaml", "kind: check\npasses_when: {tool: refund}\notherwise: fail\n")
    write("evaluate/live.yaml", f"resolution:\n  fallback: [refunded]\n{changed}")
    (folder := served_folder(workspace, "live")).mkdir(parents=True)
    for name in ("inbox", "traffic"):
        with closing(sqlite3.connect(folder / f"{name}.sqlite")) as database:
            database.executescript((Path(__file__).parent / "v1" / f"served-{name}.sql").read_text("utf-8"))
            database.execute("PRAGMA journal_mode = WAL")
            for table in ("deliveries",) if name == "inbox" else ("traces", "conversations", "results"):
                database.execute(f"UPDATE {table} SET received = received - 1e9")  # whatever today is
            database.commit()

    with serving(workspace, retention=1e6) as service:
        service.settled()
        resolution = service.get("/v1/summary?since=1971-01-01").json["resolution"]
    assert (resolution["pass"], resolution["fail"]) == (1, 2)
    assert {c.id: len(c.turns()) for c in served_conversations("live")} == {
        "first": 3,
        "traced": 2,
        "posted": 1,
    }
