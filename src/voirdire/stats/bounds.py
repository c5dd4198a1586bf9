"""Exact bounds on a proportion whose items may come in groups, and Holm's correction."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincinv, stdtrit

from voirdire.stats.estimate import Estimate

# Above this size, the cluster-robust variance of a few groups is too noisy to be trusted alone.
_LARGEST_SMALL_GROUP = 5


class Proportion(Struct, frozen=True):
    """`successes` of `count`, worth as much as `effective_count` independent items."""

    successes: int | float
    """A sum of scores from 0 to 1 need not be whole."""
    count: int
    effective_count: float

    @classmethod
    def of(cls, successes: float, count: int) -> "Proportion":
        """For independent items."""
        return cls(_whole_if_it_is(successes), int(count), float(count))

    @classmethod
    def over_groups(cls, successes: ArrayLike, counts: ArrayLike) -> "Proportion":
        """From the successes and the count in each group. Empty groups are ignored."""
        sizes = np.asarray(counts, dtype=float)
        hits, sizes = np.asarray(successes, dtype=float)[sizes > 0], sizes[sizes > 0]
        return cls(_whole_if_it_is(hits.sum()), int(sizes.sum()), _effective_count(hits, sizes))

    @property
    def value(self) -> float | None:
        return self.successes / self.count if self.count else None

    @property
    def grouped(self) -> bool:
        return self.effective_count < self.count

    def scaled(self, factor: float) -> "Proportion":
        """About what `factor` times as many such items would give."""
        count = round(self.count * factor)
        return Proportion(int(count * (self.value or 0) + 1e-9), count, self.effective_count * factor)

    def lower_bound(self, alpha: float = 0.05) -> float | None:
        """The one-sided Clopper-Pearson bound: the truth is below it with chance `alpha` at most."""
        if not self.count:
            return None
        hits, misses = self._effective_counts()
        return float(betaincinv(hits, misses + 1, alpha)) if self.successes else 0.0

    def upper_bound(self, alpha: float = 0.05) -> float | None:
        failures = Proportion(self.count - self.successes, self.count, self.effective_count)
        return None if (bound := failures.lower_bound(alpha)) is None else 1 - bound

    def p_value(self, floor: float) -> float:
        """The `alpha` at which the lower bound is exactly `floor`."""
        if not self.successes:
            return 1.0
        hits, misses = self._effective_counts()
        return float(betainc(hits, misses + 1, floor))

    def estimate(self, *, if_empty: str = "nothing to count") -> Estimate:
        if not self.count:
            return Estimate.undefined(if_empty)
        return Estimate(self.value, self.lower_bound(0.025), self.upper_bound(0.025))

    def _effective_counts(self) -> tuple[float, float]:
        hits = self.successes / self.count * self.effective_count
        return hits, self.effective_count - hits


def _whole_if_it_is(total: float) -> int | float:
    return int(total) if total == int(total) else float(total)


def _effective_count(hits: np.ndarray, sizes: np.ndarray) -> float:
    """Korn and Graubard (1998), capped by Kish's effective number of groups when any is large."""
    count, groups = float(sizes.sum()), len(sizes)
    if groups == count:
        return count
    share = hits.sum() / count
    if groups == 1 or share in (0, 1):
        effective = float(groups)
    elif variance := groups / (groups - 1) * ((hits - share * sizes) ** 2).sum() / count**2:
        few_groups = (stdtrit(count - 1, 0.95) / stdtrit(groups - 1, 0.95)) ** 2
        effective = min(count, share * (1 - share) / variance * few_groups)
    else:
        effective = count
    if sizes.max() > _LARGEST_SMALL_GROUP:
        effective = min(effective, count**2 / (sizes**2).sum())
    return float(effective)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given. Importing statsmodels' would slow every run."""
    order = np.argsort(p_values, kind="stable")
    stepped = np.asarray(p_values, dtype=float)[order] * np.arange(len(order), 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(stepped), 1)
    return [float(value) for value in adjusted[np.argsort(order)]]
