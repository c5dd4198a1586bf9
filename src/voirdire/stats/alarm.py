"""An alarm on a stream of audit scores: a CUSUM (Page 1954) against 1.5 times the floor's mistakes."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

HORIZON = 520
"""Labels: a year at ten a week."""
FALSE_ALARMS = 0.05
"""The largest chance of an alarm within the horizon, for a judge that is exactly at the floor."""

_AMBER_STEPS = 4


@dataclass(frozen=True)
class Alarm:
    """Its level starts at 0. A mistake adds `step`, a right verdict takes 1 off, and it rings at `limit`."""

    step: int
    limit: int

    def after(self, level: float, score: float) -> float:
        return max(0.0, level + self.step * (1 - score) - score)

    def is_amber(self, level: float) -> bool:
        """From here on, more labels a week are worth their cost."""
        return level >= _AMBER_STEPS * self.step

    def levels(self, scores: Iterable[float]) -> list[float]:
        """The level after each score from 0 to 1, up to the one at which the alarm rings."""
        level, levels = 0.0, []
        for score in scores:
            level = self.after(level, score)
            levels.append(level)
            if level >= self.limit:
                break
        return levels

    def chance_within(self, labels: int, *, precision: float) -> float:
        """The exact chance that it rings within so many labels."""
        quiet = np.zeros(self.limit)
        quiet[0] = 1
        for _ in range(labels):
            right, wrong = precision * quiet, (1 - precision) * quiet[: max(self.limit - self.step, 0)]
            quiet = np.append(right[1:], 0)
            quiet[0] += right[0]
            quiet[self.step :] += wrong
        return float(1 - quiet.sum())


@cache
def alarm_for(floor: float, *, horizon: int = HORIZON) -> Alarm:
    """The most sensitive alarm that keeps the promise of `FALSE_ALARMS` at this floor."""
    # At a floor of a third or less, nothing makes 1.5 times the mistakes.
    odds = 1.5 - 0.5 / floor
    step = max(1, round(math.log(1.5) / -math.log(odds))) if odds > 0 else 1

    def quiet_enough(limit: int) -> bool:
        return Alarm(step, limit).chance_within(horizon, precision=floor) <= FALSE_ALARMS

    enough = step
    while not quiet_enough(enough):
        enough *= 2
    return Alarm(step, bisect_left(range(enough), True, lo=1, key=quiet_enough))
