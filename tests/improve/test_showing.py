import pytest

from support.studies import ids_in, record, refund_chat
from voirdire.calibrate.certify import certify
from voirdire.goldsets.model import Item, Vote
from voirdire.goldsets.storing import store_gold

[ITEM] = ids_in("test", 1)


@pytest.fixture(autouse=True)
def gold(write):
    votes = [
        Vote(ITEM, "pass", "ana"),
        Vote(ITEM, "fail", "bo", note="It was declined."),
        Vote(ITEM, "fail", "cy", adjudication=True),
    ]
    store_gold("support", [Item(ITEM, ITEM, refund_chat(ITEM, "fail"))], votes)


def test_show_opens_a_gold_item_with_its_votes(cli):
    text = cli("show", ITEM, "--gold", "support").text
    for part in ("split test", "resolved: fail", "bo: fail. It was declined.", f"user: Refund order {ITEM}."):
        assert part in text
    found = cli("show", ITEM, "--json").json
    assert (found["gold"], found["labels"][0]["label"], len(found["votes"])) == ("support", "fail", 3)


def test_it_shows_no_verdict_and_so_uses_no_test_label_up(cli, write):
    record(write, "eager", {ITEM: "pass"})
    certify("eager", gold="support")
    assert "eager" not in cli("show", ITEM, "--gold", "support").text
    assert certify("eager", gold="support")[0].evidence.looks == 1


def test_an_unknown_item_is_named(cli):
    assert "has no item 'nope'" in cli("show", "nope", "--gold", "support", status=2).text
    assert "no stored run" in cli("show", "nope", status=2).text
