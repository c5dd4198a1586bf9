"""On every scale, the gate certifies a judge that should not pass at most 5% of the time."""

from functools import cache

import numpy as np
import pytest

from support.coverage import at_most, seeded
from voirdire.calibrate.measuring import Judged
from voirdire.calibrate.one_look import ladder_of
from voirdire.calibrate.policy import Policy
from voirdire.calibrate.rules import Evidence, decide
from voirdire.goldsets.model import Item, Label
from voirdire.scales.kinds import read_scale
from voirdire.verdicts import Verdict

TRIALS = 400
STARS, TOPIC, PAIR = (read_scale(written) for written in ("1-5", "a,b,c", "pairwise"))


def mixed(scale, shares, score):
    """Labels by answers: it is right, or else answers at random, in the mix that has this mean score."""
    credit = np.array([[scale.score(said, [vote]) for said in scale.values] for vote in scale.values])
    right, guess = np.diag(shares), np.outer(shares, [scale.commits(said) for said in scale.values])
    right[:, [not scale.commits(said) for said in scale.values]] = 0
    right, guess = right / right.sum(), guess / guess.sum()
    weight = (score - (guess * credit).sum()) / (1 - (guess * credit).sum())
    return weight * right + (1 - weight) * guess


@cache
def judged(scale, group, cell):
    vote, said = (scale.values[index] for index in divmod(cell, len(scale.values)))
    label = Label(Item(str(group), str(group)), None, None, None, (), frozenset(["human"]), vote, (vote,))
    return Judged(label, Verdict("value", value=said, orders=(said, said) if scale.paired else ()))


def certified(scale, joint, *, groups=100, size=1, judges=1, trials=TRIALS):
    """The share of trials in which any judge is. The items of a group are copies of each other."""
    random, passes, policy = seeded(), 0, Policy()
    for _ in range(trials):
        ladders = [
            ladder_of(
                [judged(scale, *each) for each in enumerate(cells.tolist())] * size, [None], "pass", scale
            )
            for cells in random.choice(joint.size, (judges, groups), p=joint.ravel())
        ]
        scores = [ladder[0].counts.on_scale for ladder in ladders]
        passes += any(
            decide(
                Evidence(
                    ladder,
                    {},
                    "test",
                    1,
                    ["human"],
                    None,
                    False,
                    rivals_on_scale=scores[:at] + scores[at + 1 :],
                ),
                policy,
            ).status
            == "certified"
            for at, ladder in enumerate(ladders)
        )
    return passes / trials


EVEN = {STARS: [0.2] * 5, TOPIC: [0.4, 0.35, 0.25], PAIR: [0.4, 0.2, 0.4]}


@pytest.mark.slow
@pytest.mark.parametrize("scale", EVEN, ids=str)
def test_a_judge_at_the_floor_is_seldom_certified_and_a_good_one_is(scale):
    assert certified(scale, mixed(scale, EVEN[scale], scale.floor)) <= at_most(0.05, TRIALS)
    assert certified(scale, mixed(scale, EVEN[scale], scale.floor + 0.16), trials=30) > 0.8


@pytest.mark.slow
@pytest.mark.parametrize("design", [{"groups": 40, "size": 3}, {"groups": 60, "judges": 4}], ids=str)
def test_groups_and_rivals_give_no_more_chances(design):
    assert certified(TOPIC, mixed(TOPIC, EVEN[TOPIC], 0.8), **design) <= at_most(0.05, TRIALS)


@pytest.mark.slow
def test_a_judge_that_is_only_as_good_as_a_constant_is_seldom_certified():
    # It scores 0.9, as always answering the first class does.
    joint = np.array([[0.83, 0.07, 0], [0.03, 0.07, 0], [0, 0, 0]])
    assert certified(TOPIC, joint, groups=200) <= at_most(0.05, TRIALS)
