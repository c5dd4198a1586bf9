"""`gold label` as a process, spoken to over HTTP."""

import csv
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import pytest

from support.labelling import Script, send, votes_of
from voirdire.goldsets.history import history_of
from voirdire.goldsets.loading import load_gold
from voirdire.goldsets.local import LocalSet
from voirdire.labelling.sampling import sample_gold

pytestmark = pytest.mark.slow


def saving(item, name="ann", choice="=pass", question="resolved", **fields):
    form = {"answers": [{"question": question, "choice": choice}], **fields}
    return {"type": "save", "name": name, "item": item, "form": form}


def test_the_server_needs_its_token_host_and_origin(logs, serve):
    sample_gold(logs, name="own", ids=["001"], overlap=1)
    link = serve("own", "--allow-host", "Labels.test").links["rater"]
    vote = saving("001", note="my own view")
    for body in (None, vote):
        assert send(link.partition("?")[0], body)[0] == send(link + "x", body)[0] == 401
        assert send(link, body, Host="elsewhere.example")[0] == 403
        assert send(link, body, Origin="http://127.0.0.1:1")[0] == send(link, body, Origin="null")[0] == 403
    faults = (
        {"name": " "},
        {"choice": "great"},
        {"question": "other"},
        {"at_turn": 3},
        {"at_turn": 1, "at_step": 2},
    )
    for bad in (saving("999"), {"type": "oversee"}, *(saving("001", **fault) for fault in faults)):
        assert send(link, bad)[0] == 400
    assert send(link, saving("001", note="x" * 2_000_000))[0] == 413
    assert load_gold("own").votes == []

    assert send(link, vote, Host="labels.test:8765", Origin="https://labels.test:8765")[0] == 200
    status, text = send(link, {"type": "open", "name": "bo"})
    assert (status, "Refund order 1" in text) == (200, True)
    assert not any(hidden in text for hidden in ("secret verdict", "my own view", "ann"))


def test_links_outlive_a_restart_until_they_are_revoked(logs, serve, workspace, cli):
    sample_gold(logs, name="own", size=1)
    assert "--allow-host" in cli("gold", "label", "own", "--host", "0.0.0.0", status=2).text
    server = serve("own")
    first = server.links["rater"]
    for options, status in (((), 200), (["--revoke-links"], 401)):
        server.kill()
        server.start(*options)
        assert (send(first)[0], send(server.links["rater"])[0]) == (status, 200)
    token = server.links["rater"].partition("=")[2].encode()
    assert not any(token in path.read_bytes() for path in workspace.root.rglob("*") if path.is_file())


def test_a_conversation_left_open_goes_back_to_the_others(logs, serve):
    sample_gold(logs, name="own", size=1, overlap=0)
    link = serve("own", "--hold", 2 / 60).links["rater"]
    ann, bo = Script(link, "ann"), Script(link, "bo")
    reading = ann.open()
    assert bo.ask("open")["with_others"] == 1
    time.sleep(2)
    assert bo.label_all()["done"] == 1
    ann.save(ann.open(reading["item"]), "n")
    assert [vote.rater for vote in votes_of("own")] == ["ann", "bo"]


def test_spreadsheets_and_the_page_mix(cli, logs, serve, workspace):
    cli("gold", "sample", logs, "--name", "own", "--size", 4, "--rater", "Ann", "--out", "todo.csv")
    ann = Script(serve("own").links["rater"], "ann")
    ann.save(on_page := ann.open(), "y", note="on the page")
    sheet = workspace.root / "todo-Ann.csv"
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    rows[1] |= {"label": "no", "first_failing_turn": "2", "note": "in the sheet"}
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    stale = ann.open()
    cli("gold", "import", sheet, "--name", "own")

    assert ann.save(stale, "y")["conflict"]["note"] == "in the sheet"
    assert ann.open()["item"] == rows[2]["id"]
    assert [(it["item"], it["at_turn"]) for it in ann.ask("mine")] == [
        (on_page["item"], None),
        (rows[1]["id"], 2),
    ]
    ann.save(ann.open(rows[1]["id"]), "u")
    ann.label_all()
    assert sorted(vote.note for vote in votes_of("own")) == ["", "", "in the sheet", "on the page"]
    cli("gold", "export", "own", "--out", "all.csv")
    cli("gold", "import", "all.csv", "--name", "copy", "--logs", logs)
    assert load_gold("copy").votes == load_gold("own").votes


def test_a_full_disk_loses_nothing_and_the_vote_can_be_sent_again(logs, serve):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs Linux, to limit what a process may write")
    sample_gold(logs, name="own", size=3, overlap=0)
    server = serve("own")
    link, ann = server.links["rater"], Script(server.links["rater"], "ann")
    ann.save(ann.open(), "n", note="x" * 1000)
    before, vote = load_gold("own").votes, saving(ann.open()["item"])
    # Room for part of the history's next line, and then for the history but not the votes.
    for room in (100, 500):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        status, text = send(link, vote)
        assert (status, "cannot write" in text) == (507, True)
        assert (load_gold("own").votes, len(ann.ask("mine"))) == (before, 1)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert send(link, vote)[0] == 200
    assert len(votes_of("own")) == len(history_of(LocalSet.named("own", None), "ann")) == 2


def test_kill_9_loses_no_acknowledged_vote(logs, serve):
    sample_gold(logs, name="own", size=40)
    server, acknowledged = serve("own"), []

    def vote(number):
        ballot = (f"{number % 40:03}", f"rater {number // 40}")
        try:
            if send(server.links["rater"], saving(*ballot))[0] == 200:
                acknowledged.append(ballot)
        except (OSError, HTTPException):
            return
        if len(acknowledged) >= 30:
            server.process.kill()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(vote, range(120)))
    assert 30 <= len(acknowledged) < 120
    assert set(acknowledged) <= {(vote.item, vote.rater) for vote in load_gold("own").votes}
    assert Script(serve("own").links["rater"], "rater 0").ask("open")["done"] >= 30
