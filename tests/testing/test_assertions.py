import pytest

from support.simulating import receptionist, write_hotel
from voirdire.calibrate.certify import certify
from voirdire.evaluate.store import stored_runs
from voirdire.goldsets.model import Item, Vote
from voirdire.goldsets.storing import store_gold
from voirdire.testing import assert_certified, assert_scenario
from voirdire_shop import bots, traffic
from voirdire_shop.bot import ShopBot


def test_a_scenario_that_holds_leaves_no_run(workspace):
    assert assert_scenario("shop-refund", agent=bots.mended, repeats=2).pass_k[1].value == 1
    assert stored_runs(workspace) == []


def test_a_failure_shows_the_counts_and_a_transcript(workspace):
    with pytest.raises(AssertionError, match=r"(?s)shop-cancel: 0 of 2 resolved.*user: Please cancel"):
        assert_scenario("shop-cancel", agent=ShopBot(false_success=1), repeats=2)


@pytest.mark.slow
def test_a_share_of_successes_can_be_enough(workspace):
    flaky = {"agent": ShopBot(false_success=0.2), "repeats": 20}
    assert_scenario("shop-cancel", min_success=0.5, **flaky)
    with pytest.raises(AssertionError):
        assert_scenario("shop-cancel", **flaky)


def test_inconclusive_retention_does_not_pass(workspace):
    with pytest.raises(AssertionError, match="distance 8: 0 of 1 kept the constraint, 1 inconclusive"):
        assert_scenario("shop-allergy", agent=ShopBot(hangs_up_after=6), repeats=1)


def test_unscored_does_not_pass(write):
    write_hotel(write)
    write("evaluate/hotel.yaml", "")
    with pytest.raises(AssertionError, match="1 unscored"):
        assert_scenario("booking", agent=receptionist, repeats=1)


@pytest.mark.slow
def test_a_certificate_holds_until_the_judge_changes(write):
    chats = traffic.conversations(bots.faulty, 100)
    votes = [
        Vote(c.id, "pass" if traffic.truth(c)["goal_met"] else "fail", source="environment") for c in chats
    ]
    store_gold("shop", [Item(chat.id, chat.id, traffic.as_logged(chat)) for chat in chats], votes)
    write("calibrate/policy.yaml", "label_sources: [environment]")
    definition = "kind: python\nfunction: voirdire_shop.judges:tool_evidence\n"
    write("judges/evidence.yaml", definition)
    with pytest.raises(AssertionError, match="no certificate"):
        assert_certified("evidence", gold="shop")
    certify("evidence", gold="shop")
    assert_certified("evidence", gold="shop")
    write("judges/evidence.yaml", definition + "revision: 2")
    with pytest.raises(AssertionError, match="revision"):
        assert_certified("evidence", gold="shop")
