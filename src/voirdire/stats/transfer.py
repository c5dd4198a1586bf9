"""A judge's precision on another run, where the share of true positives may differ from the gold set's."""

from typing import Literal

import numpy as np
from msgspec import Struct

from voirdire.stats.bounds import Proportion

State = Literal["holds", "unproven", "fails"]

_DRAWS = 4000
_TAIL = 0.05


class PrecisionRange(Struct, frozen=True):
    """Each end is a one-sided 95% bound."""

    low: float
    high: float

    @classmethod
    def measured(cls, precision: Proportion) -> "PrecisionRange":
        """From labels on the run's own positive verdicts."""
        high = precision.upper_bound(_TAIL)
        return cls(precision.lower_bound(_TAIL) or 0.0, 1.0 if high is None else high)

    def against(self, floor: float) -> State:
        return "holds" if self.low >= floor else "fails" if self.high < floor else "unproven"


def carried_precision(
    raw: Proportion, *, positive: Proportion, precision: Proportion, missed: Proportion
) -> PrecisionRange:
    """The precision on a run whose share of positive verdicts is `raw`, if the error rates carry over.

    The rest is of the labelled traffic: `positive` is its share of positive verdicts, `precision` the share
    of those that are right, and `missed` the share of true positives among the other verdicts.
    Each is drawn from its Jeffreys posterior, with a fixed seed.
    """
    generator = np.random.default_rng(0)
    said, right, overlooked, observed = (
        _draws(share, generator) for share in (positive, precision, missed, raw)
    )
    rate = said * right + (1 - said) * overlooked
    sensitivity, false_positive_rate = said * right / rate, said * (1 - right) / (1 - rate)
    skill = np.maximum(sensitivity - false_positive_rate, 1e-9)
    base_rate = np.clip((observed - false_positive_rate) / skill, 0, 1)
    true, false = sensitivity * base_rate, false_positive_rate * (1 - base_rate)
    low, high = np.quantile(true / np.maximum(true + false, 1e-300), [_TAIL, 1 - _TAIL])
    return PrecisionRange(float(low), float(high))


def _draws(share: Proportion, generator: np.random.Generator) -> np.ndarray:
    hits = (share.value or 0) * share.effective_count
    return generator.beta(hits + 0.5, share.effective_count - hits + 0.5, _DRAWS).clip(1e-12, 1 - 1e-12)
