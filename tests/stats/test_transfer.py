from collections import Counter

import pytest

from support.coverage import seeded
from voirdire.stats.bounds import Proportion
from voirdire.stats.queues import TwoQueues
from voirdire.stats.transfer import PrecisionRange, carried_precision

SENSITIVITY, FALSE_POSITIVES = 0.9, 0.1


def states(precision, trials=300):
    """Of a judge with 400 gold labels, on runs of 1,000 whose base rate gives it this precision."""
    wrong = precision * FALSE_POSITIVES
    base_rate = wrong / (wrong + (1 - precision) * SENSITIVITY)
    random, found = seeded(), Counter()
    for _ in range(trials):
        tp, fp, fn, tn = random.multinomial(400, [0.45, 0.05, 0.05, 0.45])
        passed = random.binomial(1000, base_rate * SENSITIVITY + (1 - base_rate) * FALSE_POSITIVES)
        gold = TwoQueues(Proportion.of(tp + fp, 400), Proportion.of(tp, tp + fp), Proportion.of(fn, fn + tn))
        carried = carried_precision(gold, Proportion.of(passed, 1000))
        found[carried.against(0.8)] += 1 / trials
    return found


@pytest.mark.slow
def test_a_certificate_holds_only_when_that_is_shown():
    at_the_floor = states(0.8, trials=600)
    assert 0.02 <= at_the_floor["holds"] <= 0.08
    assert at_the_floor["fails"] <= 0.08
    assert states(0.75)["holds"] <= 0.02
    assert states(0.92)["holds"] >= 0.95
    assert states(0.4)["fails"] >= 0.95


def test_a_run_with_fewer_passes_than_the_judges_mistakes_has_no_precision():
    gold = TwoQueues(Proportion.of(200, 400), Proportion.of(170, 200), Proportion.of(10, 200))
    assert carried_precision(gold, Proportion.of(0, 1000)) == PrecisionRange(0, 0, 0)


@pytest.mark.parametrize(
    ("right", "labelled", "state"),
    [(38, 40, "holds"), (33, 40, "unproven"), (24, 40, "fails"), (0, 40, "fails"), (40, 40, "holds")],
)
def test_labels_on_the_run_itself_settle_it(right, labelled, state):
    assert PrecisionRange.measured([1] * right + [0] * (labelled - right)).against(0.8) == state
