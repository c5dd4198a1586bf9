"""From a judge's verdicts on some dev labels, its chance of being certified on test."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from voirdire.calibrate.examination import Examination
from voirdire.calibrate.measuring import Judged, measurable_labels
from voirdire.calibrate.policy import Policy
from voirdire.goldsets.model import GoldSet, Label
from voirdire.scales.yes_no import Class
from voirdire.stats.bounds import Proportion
from voirdire.stats.forecast import chance_of_beating_chance, chance_of_clearing, chance_of_reaching

LIKELY = 0.8
WORTH_AN_ATTEMPT = 0.05
LABELS_WORTH_SPENDING = 400
"""On a pool, whose test labels come as they are needed, chances are forecast for a sample of this size."""

_BEYOND_GUESSING = 1.96  # standard errors


class Forecast(Struct, frozen=True):
    precision: float | None
    recall: float | None
    kappa: float
    """Of whether it gives the certified verdict. A judge that always or never does has 0."""
    chance: float
    """Of being certified. It is 0 for a judge that dev does not tell from guessing."""


class Forecaster:
    def __init__(
        self, dev: Sequence[Label], positive: Class, policy: Policy, *, growth: float, alpha: float = 0
    ) -> None:
        """`growth` is the size of the test split over that of `dev`. `alpha` is by default the policy's."""
        self.truth = np.array([label.answer == positive for label in dev])
        self.positive = positive
        self._group_of = np.unique([label.item.group for label in dev], return_inverse=True)[1]
        self._policy, self._growth, self._alpha = policy, growth, alpha or policy.alpha

    @classmethod
    def for_next_attempt(cls, dev: Sequence[Label], at: Examination, *, fewest: int = 1) -> "Forecaster":
        """For the test split as it is, or else with `fewest` labels."""
        coming = at.record.new_look("test", {"": ""}, {"": ""})
        alpha = 1 / at.record.tally(coming).attempt_of("").threshold(at.policy)
        growth = max(size_of_test(at.gold, at.question), fewest) / len(dev)
        return cls(dev, at.positive, at.policy, growth=growth, alpha=alpha)

    def of(self, judged: Sequence[Judged]) -> Forecast:
        outcomes = np.array([each.verdict.outcome for each in judged])
        return self.of_verdicts(outcomes == self.positive, failed=outcomes == "error")

    def of_verdicts(self, said: np.ndarray, *, failed: np.ndarray) -> Forecast:
        """`said` is, for each label, whether the judge gave the certified verdict."""
        right, called, positives = (
            np.bincount(self._group_of, counted) for counted in (said & self.truth, said, self.truth)
        )
        precision, recall = Proportion.over_groups(right, called), Proportion.over_groups(right, positives)
        tp = int(precision.successes)
        fp, fn = precision.count - tp, recall.count - tp
        tn = len(said) - tp - fp - fn
        lead, margins = tp * tn - fp * fn, ((tp + fp) * (fp + tn), (tp + fn) * (fn + tn))
        kappa = 2 * lead / sum(margins) if lead else 0.0
        is_informed = lead > 0 and lead**2 * len(said) >= _BEYOND_GUESSING**2 * margins[0] * margins[1]
        if not is_informed or failed.mean() > self._policy.error_cap:
            return Forecast(precision.value, recall.value, kappa, 0.0)
        growth, alpha = self._growth, self._alpha
        chance = (
            chance_of_clearing(precision, self._policy.precision_floor, growth=growth, alpha=alpha)
            * chance_of_reaching(recall, self._policy.recall_floor, growth=growth)
            * chance_of_beating_chance(tp, fp, fn, tn, growth=growth, alpha=self._policy.alpha)
        )
        return Forecast(precision.value, recall.value, kappa, chance)


def size_of_test(gold: GoldSet, question: str) -> int:
    return LABELS_WORTH_SPENDING if gold.pooled else len(measurable_labels(gold, question, "test"))
