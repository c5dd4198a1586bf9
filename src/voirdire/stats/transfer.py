"""A judge's precision on another run, where the share of true positives may differ from the gold set's."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct
from scipy.special import betaincinv

from voirdire.stats.bounds import Proportion
from voirdire.stats.queues import TwoQueues, jeffreys_draws

State = Literal["holds", "unproven", "fails"]

_TAIL = 0.05


class PrecisionRange(Struct, frozen=True):
    """Each end is a one-sided 95% bound."""

    value: float
    low: float
    high: float

    @classmethod
    def measured(cls, scores: Sequence[float]) -> "PrecisionRange":
        """From the scores, 0 to 1, of labels on the run's own positive verdicts. There must be some."""
        right, wrong = sum(scores), len(scores) - sum(scores)
        low = betaincinv(right, wrong + 1, _TAIL) if right else 0
        high = betaincinv(right + 1, wrong, 1 - _TAIL) if wrong else 1
        return cls(right / len(scores), float(low), float(high))

    def against(self, floor: float) -> State:
        return "holds" if self.low >= floor else "fails" if self.high < floor else "unproven"


def carried_precision(labelled: TwoQueues, raw: Proportion) -> PrecisionRange:
    """The precision on a run where `raw` of the verdicts are positive, if the error rates carry over."""
    rates = labelled.draws()
    base_rate = rates.true_rate_at(jeffreys_draws(raw, np.random.default_rng(1)))
    right, wrong = rates.sensitivity * base_rate, rates.false_positive_rate * (1 - base_rate)
    low, middle, high = np.quantile(right / np.maximum(right + wrong, 1e-300), [_TAIL, 0.5, 1 - _TAIL])
    return PrecisionRange(float(middle), float(low), float(high))
