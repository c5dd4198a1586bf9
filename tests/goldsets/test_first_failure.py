import pytest

from voirdire.calibrate.agreement import rater_agreement
from voirdire.goldsets.model import GoldSet, Item, Vote
from voirdire.questions import default_question


def marked(rater, turn, **fields):
    return [
        Vote("a", "fail", rater, **fields),
        Vote("a", "fail", rater, question="first-failure", at_turn=turn, **fields),
    ]


def gold(*votes):
    questions = {name: default_question(name) for name in ("resolved", "first-failure")}
    return GoldSet("own", {"a": Item("a", "a")}, votes, questions)


def settled(answer, rater="di"):
    return Vote("a", answer, rater, adjudication=True)


@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        ([Vote("a", "pass", "ann")], [("pass", None)]),
        ([Vote("a", "fail", "ann")], []),
        ([*marked("ann", 1), Vote("a", "pass", "bo"), Vote("a", "pass", "cy")], [("pass", None)]),
        ([*marked("ann", 1), *marked("bo", 1), settled("pass")], [("pass", None)]),
        ([*marked("ann", 2), Vote("a", "pass", "bo"), settled("fail")], [("fail", 2)]),
        ([*marked("ann", 2), settled("pass"), settled("fail", "ed")], [("fail", 2)]),
        ([*marked("ann", 2), *marked("di", 1, adjudication=True)], [("fail", 1)]),
        ([*marked("di", 1, adjudication=True), settled("pass", "ed")], [("pass", None)]),
        ([Vote("a", "pass", "ann"), marked("ann", 3)[1]], [("fail", 3)]),
    ],
)
def test_votes_on_resolved_count_for_the_first_failure(votes, expected):
    assert [(label.answer, label.at_turn) for label in gold(*votes).labels("first-failure")] == expected


@pytest.mark.parametrize(("turn", "agreement"), [(1, 1), (2, 0)])
def test_raters_agree_only_if_they_name_the_same_turn(turn, agreement):
    found = rater_agreement(gold(*marked("ann", 1), *marked("bo", turn)), "first-failure")
    assert (found.pairwise_agreement, found.pairs[0].agreement) == (agreement, agreement)
    assert len(found.disputed) == 1 - agreement
