import json
from collections import Counter

import pytest

from support.builders import chat, tool
from voirdire.goldsets.loading import load_gold
from voirdire.goldsets.model import Item, Vote
from voirdire.goldsets.storing import store_gold

ITEMS = [
    Item(
        "=1+1", "g", chat("Refund?", tool("refund", {"ok": True}, order=1), "Done", id="=1+1", n=1), "random"
    ),
    Item("007", "g", chat("Hi", "Hello", id="007", n="one"), "purposive"),
]
VOTES = [
    Vote("=1+1", "pass", "@ann", rating=4.0, note='-fine,\n"really"'),
    Vote("=1+1", "fail", "bo"),
    Vote("=1+1", "pass", "cy", adjudication=True),
    Vote("007", "fail", source="model"),
    Vote("007", "fail", "bo", question="first-failure", at_turn=1),
    Vote("007", "unsure", "bo", question="polite", turn=1),
]


@pytest.fixture
def own(workspace):
    store_gold("own", ITEMS, VOTES)


@pytest.mark.slow
def test_list_downloads_nothing(cli, own, monkeypatch, tmp_path):
    monkeypatch.setenv("VOIRDIRE_CACHE", str(tmp_path / "cache"))
    listed = cli("gold", "list", "--json").json
    assert [entry["name"] for entry in listed if entry["on_disk"]] == ["own"]
    assert "star-booking public 658 booking dialogues" in cli("gold", "list").text


def test_show_counts_votes_apart_from_adjudications(cli, own):
    shown = cli("gold", "show", "own", "--json").json
    assert (shown["items"], shown["votes"], shown["adjudications"]) == (2, 3, 1)
    assert shown["labels"] == {"pass": 1, "fail": 1, "undecided": 0}
    text = cli("gold", "show", "own").text
    assert "1 model-labelled" in text
    assert "Human ceiling" not in text
    assert "Not measurable" in cli("gold", "show", "own", "--question", "polite").text


@pytest.mark.slow
def test_show_gives_the_expected_alphas_of_ab_redial(cli, shared):
    shown = cli("gold", "show", "ab-redial", "--json").json
    assert (shown["items"], shown["votes"]) == (200, 636)
    assert shown["labels"] == {"pass": 125, "fail": 64, "undecided": 11}
    assert shown["agreement"]["krippendorff_alpha"] == pytest.approx(0.2841, abs=5e-5)
    assert shown["agreement"]["ordinal_alpha"] == pytest.approx(0.3145, abs=5e-5)
    assert "Siro et al." in cli("gold", "show", "ab-redial").text


@pytest.mark.parametrize("out", ["votes.csv", "votes.xlsx", "set.jsonl"])
def test_an_export_imports_as_the_same_set(cli, own, out):
    cli("gold", "export", "own", "--out", "logs.jsonl")
    cli("gold", "export", "own", "--out", out)
    cli("gold", "import", out, "--name", "copy", "--logs", "logs.jsonl")
    copy = load_gold("copy")
    assert (Counter(copy.votes), copy.question_named(None)) == (Counter(VOTES), "resolved")
    for item in ITEMS:
        found = copy.items[item.id]
        assert (found.group, found.selection) == (item.group, item.selection)
        assert found.conversation.messages == item.conversation.messages


def test_a_dataset_has_a_row_for_each_item(cli, own, workspace):
    import datasets

    cli("gold", "export", "own", "--out", "dataset")
    rows = {row["id"]: row for row in datasets.load_from_disk(workspace.root / "dataset")}
    assert (rows["=1+1"]["label"], len(rows["=1+1"]["votes"])) == ("pass", 3)
    assert rows["=1+1"]["messages"][1]["tool_calls"][0]["function"]["name"] == "refund"
    assert json.loads(rows["007"]["metadata"]) == {"n": "one"}
    assert "not a dataset" in cli("gold", "export", "own", "--out", "goldsets", status=2).text
