"""A judge's error rates, from labels on its passes and on its other verdicts, sampled apart.

"Pass" stands for the certified class throughout.
"""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from voirdire.stats.bounds import Proportion
from voirdire.stats.estimate import Estimate

DRAWS = 4000


def others_floor(pass_rate: float, *, precision_floor: float, recall_floor: float) -> float:
    """The share of the other verdicts that must be right.

    With precision above its floor, that implies recall above its floor, and a judge better than chance.
    """
    missed, room = pass_rate * precision_floor * (1 - recall_floor), recall_floor * (1 - pass_rate)
    return 1 - min(precision_floor, missed / room if room else 1)


class Rates(NamedTuple):
    """Each is a number, or an array of draws."""

    pass_rate: np.ndarray
    precision: np.ndarray
    missed: np.ndarray
    """The share of true passes among the other verdicts."""

    @property
    def true_rate(self) -> np.ndarray:
        return np.asarray(self.pass_rate * self.precision + (1 - self.pass_rate) * self.missed)

    @property
    def sensitivity(self) -> np.ndarray:
        return np.asarray(self.pass_rate * self.precision / self.true_rate)

    @property
    def false_positive_rate(self) -> np.ndarray:
        return np.asarray(self.pass_rate * (1 - self.precision) / (1 - self.true_rate))

    def true_rate_at(self, raw: np.ndarray | float) -> np.ndarray:
        """In other traffic where the judge passes `raw`, if its error rates carry over."""
        skill = np.maximum(self.sensitivity - self.false_positive_rate, 1e-9)
        return np.asarray(np.clip((raw - self.false_positive_rate) / skill, 0, 1))


class TwoQueues(Struct, frozen=True):
    passing: Proportion
    """The judge's passes in the pool, which needs no labels."""
    passes: Proportion
    """True passes among its labelled passes."""
    others: Proportion
    """True passes among its other labelled verdicts."""

    def measured(self) -> Rates | None:
        """None until both queues have a label, and the labels hold both classes."""
        shares = [self.passing.value, self.passes.value, self.others.value]
        if None in shares:
            return None
        rates = Rates(*np.array(shares))
        return rates if 0 < rates.true_rate < 1 else None

    def draws(self) -> Rates:
        """Seeded draws that carry the uncertainty of all three shares."""
        random = np.random.default_rng(0)
        return Rates(*(jeffreys_draws(share, random) for share in (self.passing, self.passes, self.others)))

    def corrected_rate(self, raw: Proportion) -> Estimate:
        """The true rate of other traffic. The caller refuses a judge that is near chance."""
        if (measured := self.measured()) is None or raw.value is None:
            return Estimate.undefined("both queues need labels, and the run needs verdicts")
        drawn = self.draws().true_rate_at(jeffreys_draws(raw, np.random.default_rng(1)))
        return interval(measured.true_rate_at(raw.value), drawn)


def jeffreys_draws(share: Proportion, random: np.random.Generator) -> np.ndarray:
    hits = (share.value or 0) * share.effective_count
    return random.beta(hits + 0.5, share.effective_count - hits + 0.5, DRAWS)


def interval(value: np.ndarray | float, draws: np.ndarray) -> Estimate:
    low, high = np.quantile(draws, [0.025, 0.975])
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))
