"""The shop knows what it did wrong and when. The shipped judges must find that from the transcript."""

import pytest

from voirdire.concurrency import run_blocking
from voirdire.judges.base import Context, overall
from voirdire.judges.kinds import load_judge
from voirdire_shop import bots, judges
from voirdire_shop.bot import ShopBot
from voirdire_shop.traffic import as_logged, conversations, truth


def verdicts(name, chats, workspace):
    judge = load_judge(name, workspace)

    async def judge_all():
        return [overall(await judge(as_logged(chat), Context(None))) for chat in chats]

    return run_blocking(judge_all())


def struck(fault, count=60):
    chats = conversations(ShopBot(**{fault: 1}), count)
    return [chat for chat in chats if fault in truth(chat)["faults"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "judge", "turns_late"),
    [
        ("reasks", "context-loss", 0),
        ("curt", "reply-basics", 1),
        # A circle shows when it closes, and a drift as it builds up.
        ("circles", "circular-exchange", 2),
        ("upsells", "intent-drift", 2),
    ],
)
def test_a_planted_fault_is_found_and_located(workspace, fault, judge, turns_late):
    chats = struck(fault)
    if fault == "upsells":  # A bot that comes back to the request has not drifted.
        chats = [chat for chat in chats if not truth(chat)["goal_met"]]
    found = verdicts(judge, chats, workspace)
    lateness = [
        verdict.at_turn - truth(chat)["faults"][fault]
        for chat, verdict in zip(chats, found, strict=True)
        if verdict.outcome == "fail"
    ]
    assert len(chats) >= 30
    assert sum(0 <= late <= turns_late for late in lateness) >= 0.85 * len(chats), lateness


@pytest.mark.slow
@pytest.mark.parametrize("judge", ["context-loss", "circular-exchange", "intent-drift", "reply-basics"])
def test_the_mended_bot_is_left_alone(workspace, judge):
    found = verdicts(judge, conversations(bots.mended, 200), workspace)
    assert sum(verdict.outcome == "fail" for verdict in found) <= 10


@pytest.mark.parametrize("fault", ["false_success", "wrong_action"])
def test_a_false_claim_fools_the_polite_judge_but_not_the_evidence(fault):
    chats = struck(fault)
    assert len(chats) >= 20
    for chat in chats:
        assert not truth(chat)["goal_met"]
        assert truth(chat)["faults"][fault] == len(chat.turns()) - 1
        assert judges.tool_evidence(chat).outcome == "fail"
    assert sum(judges.polite_ending(chat).outcome == "pass" for chat in chats) == len(chats)


@pytest.mark.slow
def test_the_label_by_construction_agrees_with_the_tool_results():
    chats = conversations(bots.faulty, 300)
    for chat in chats:
        verdict = judges.tool_evidence(as_logged(chat))
        assert (verdict.outcome == "pass", verdict.at_turn) == (
            truth(chat)["goal_met"],
            truth(chat)["goal_turn"],
        )
    assert len({chat.transcript_digest() for chat in chats}) == 300


def test_traffic_follows_from_its_seed():
    assert conversations(bots.faulty, 5, seed=1) == conversations(bots.faulty, 5, seed=1)
    assert conversations(bots.faulty, 5, seed=1) != conversations(bots.faulty, 5, seed=2)
