"""Whether a judge may stand in for a rater: the alt-test (Calderon, Reichart and Dror 2025).

It takes items as independent, and says nothing of precision.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import TypeVar

from msgspec import Struct
from scipy.special import stdtr

Answer = TypeVar("Answer")

FEWEST_RATERS = 3
FEWEST_ITEMS = 30
"""That a rater must share with the judge and another rater, to be tested."""
PASSING_RATE = 0.5


class Contest(Struct, frozen=True):
    """The judge against one rater, each scored on the votes of the other raters. A draw counts for both."""

    rater: str
    items: int
    judge_as_good: int
    rater_as_good: int

    def p_value(self, epsilon: float) -> float:
        """Of the one-sided t test that the rater's advantage is under `epsilon`."""
        mean = (self.rater_as_good - self.judge_as_good) / self.items
        undrawn = 2 * self.items - self.rater_as_good - self.judge_as_good
        variance = (undrawn - self.items * mean**2) / (self.items - 1)
        if variance <= 1e-12:
            return float(mean >= epsilon)
        return float(stdtr(self.items - 1, (mean - epsilon) / math.sqrt(variance / self.items)))


class AltTest(Struct, frozen=True):
    winning_rate: float
    """The share of raters whom the judge is shown to match, to within `epsilon`. One half passes."""
    advantage_probability: float
    """The chance that the judge is at least as close to the other raters as a rater is."""
    epsilon: float
    raters: int

    @property
    def passed(self) -> bool:
        return self.winning_rate >= PASSING_RATE

    def as_text(self) -> str:
        matched = f"{round(self.winning_rate * self.raters)} of {self.raters} raters"
        return f"{self.winning_rate:.2f}: {matched}, to within {self.epsilon:g}"


def contests(
    items: Iterable[tuple[Answer, Mapping[str, Answer]]],
    closeness: Callable[[Answer, Sequence[Answer]], float],
) -> list[Contest]:
    """`items` has the judge's answer, and the votes by rater. Empty if too few raters can be tested."""
    results: dict[str, list[tuple[bool, bool]]] = defaultdict(list)
    for answer, votes in items:
        for rater, vote in votes.items() if len(votes) > 1 else ():
            others = [other for name, other in votes.items() if name != rater]
            judge, person = closeness(answer, others), closeness(vote, others)
            results[rater].append((judge >= person, person >= judge))
    found = [
        Contest(rater, len(pairs), sum(judge for judge, _ in pairs), sum(person for _, person in pairs))
        for rater, pairs in sorted(results.items())
        if len(pairs) >= FEWEST_ITEMS
    ]
    return found if len(found) >= FEWEST_RATERS else []


def alt_test(held: Sequence[Contest], *, epsilon: float, alpha: float = 0.05) -> AltTest | None:
    """The raters' tests are corrected by Benjamini and Yekutieli, at the false discovery rate `alpha`."""
    if not held:
        return None
    step = alpha / len(held) / sum(1 / rank for rank in range(1, len(held) + 1))
    p_values = sorted(contest.p_value(epsilon) for contest in held)
    won = max((rank for rank, p_value in enumerate(p_values, 1) if p_value <= rank * step), default=0)
    advantage = fmean(contest.judge_as_good / contest.items for contest in held)
    return AltTest(won / len(held), advantage, epsilon, len(held))
