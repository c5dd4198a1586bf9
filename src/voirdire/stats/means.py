"""From the answers that a judge gives on a scale to the mean, or the shares, that people would give.

Answers are numbered from 0 in the order of the scale, and `worth` gives the number that each stands for:
the points of a rating, 1, 1/2 and 0 for a win rate, or 1 for one class and 0 for the rest for its share.
"""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from voirdire.stats.bounds import Proportion
from voirdire.stats.correction import prediction_powered
from voirdire.stats.estimate import Estimate

FEWEST_LABELS = 30


class Answers(Struct, frozen=True):
    """How often each answer was given. Answers in one group, such as a conversation's turns, go together."""

    counts: list[int]
    products: list[list[int]] | None = None
    """The sum over groups of the outer product of a group's counts. None if each answer stands alone."""
    groups: int | None = None

    @classmethod
    def over_groups(cls, table: ArrayLike, copies: ArrayLike | None = None) -> "Answers":
        """From a row of counts for each group, or for each kind of group with its number of `copies`."""
        rows = np.asarray(table, dtype=int)
        times = np.ones(len(rows), dtype=int) if copies is None else np.asarray(copies)
        counts, groups = times @ rows, int(times @ rows.any(axis=1))
        if groups == counts.sum():
            return cls(counts.tolist())
        return cls(counts.tolist(), (rows.T * times @ rows).tolist(), groups)

    @property
    def total(self) -> int:
        return sum(self.counts)

    def mean_and_variance(self, worth: ArrayLike) -> tuple[float, float]:
        """The mean worth of an answer, and the variance of that mean. There must be an answer."""
        counts, values = np.asarray(self.counts), np.asarray(worth, dtype=float)
        mean = float(counts @ values / self.total)
        centred = values - mean
        squares = float(counts @ centred**2)
        if self.products is not None and self.groups:
            grouped = float(centred @ np.asarray(self.products) @ centred)
            squares = max(squares, grouped * self.groups / max(self.groups - 1, 1))
        return mean, squares / self.total**2


def raw_mean(answers: Answers, worth: Sequence[float]) -> Estimate:
    """The mean as it was given. An imagined dissent keeps a unanimous few from seeming certain."""
    if not answers.total:
        return Estimate.undefined("nothing was answered")
    mean, variance = answers.mean_and_variance(worth)
    units = answers.groups or answers.total
    if units < 2:
        return Estimate(mean)
    variance = variance * units / (units - 1) + ((max(worth) - min(worth)) / units) ** 2
    return within(worth, mean, float(stdtrit(units - 1, 0.975)) * math.sqrt(variance))


def mean_of_groups(group_means: ArrayLike, worth: Sequence[float]) -> Estimate:
    """With each group weighing the same."""
    values, counts = np.unique(np.append(group_means, [min(worth), max(worth)]), return_counts=True)
    counts[[0, -1]] -= 1
    return raw_mean(Answers(counts.tolist()), values.tolist())


def corrected_mean(
    said: ArrayLike,
    labels: ArrayLike,
    run: Answers,
    worth: Sequence[float],
    *,
    pad: float = 2.0,
    groups: ArrayLike | None = None,
) -> Estimate:
    """The mean that people would give a run, by PPI++ (Angelopoulos, Duchi and Zrnic 2023).

    `labels` are their values on a random sample of the run, and `said` the judge's on the same items, with
    NaN where it gave none. `run` counts its answers on all of the run. `pad` is added to the squared
    residuals, so that a sample with no mistake does not claim certainty.
    """
    y = np.asarray(labels, dtype=float)
    if (n := len(y)) < FEWEST_LABELS:
        return Estimate.undefined(f"{n} of the run's items are labelled, and it takes {FEWEST_LABELS}")
    run_mean, run_variance = run.mean_and_variance(worth) if run.total else (0.0, 0.0)
    x = np.nan_to_num(np.asarray(said, dtype=float), nan=run_mean)
    dx, dy = x - x.mean(), y - y.mean()
    weight = float(np.clip(dx @ dy / (dx @ dx), 0, 1)) if dx @ dx > 1e-12 else 0.0
    residuals = dy - weight * dx
    variance, freedom = (residuals @ residuals + pad) / (n * (n - 2)), n - 2
    if groups is not None and len(set(np.asarray(groups).tolist())) < n:
        sums = np.bincount(np.unique(np.asarray(groups), return_inverse=True)[1], residuals)
        if len(sums) < 3:
            return Estimate.undefined("the labelled items come from fewer than three groups")
        freedom = len(sums) - 2
        variance = max(variance, (sums @ sums + pad) * len(sums) / (n * n * freedom))
    reach = float(stdtrit(freedom, 0.975)) * math.sqrt(variance + weight**2 * run_variance)
    return within(worth, float(y.mean() + weight * (run_mean - x.mean())), reach)


def corrected_share(
    members: ArrayLike,
    said: ArrayLike,
    votes: ArrayLike,
    rest: Sequence[int],
    *,
    groups: ArrayLike | None = None,
) -> Estimate:
    """The share of the classes that `members` marks with 1, by PPI++ against the others.

    On a random sample of the run, `said` numbers the judge's answers, with one past the last for none, and
    `votes` has a row for each item, with each class's share of its votes. `rest` counts the other answers.
    """
    inside = np.append(members, 0)
    x, y = inside[np.asarray(said)], np.asarray(votes) @ inside[:-1]
    # Items of one group count for less, by how far their labels and their mistakes go together.
    weight = 1 if groups is None else 1 / max(_design_effect(each, groups) for each in (y, y - x))
    tp, fp, fn, tn = (weight * float(a @ b) for a in (x, 1 - x) for b in (y, 1 - y))
    count = round(weight * sum(rest))
    others = Proportion.of(float(inside @ rest) * count / (sum(rest) or 1), count)
    return prediction_powered(tp=tp, fp=fp, fn=fn, tn=tn, rest=others)


def corrected_shares(
    said: ArrayLike, votes: ArrayLike, rest: Sequence[int], *, groups: ArrayLike | None = None
) -> list[Estimate]:
    """Of each class. The values sum to 1, and the intervals hold one at a time."""
    return summing_to_one(
        [corrected_share(one, said, votes, rest, groups=groups) for one in np.eye(len(rest) - 1)]
    )


def _design_effect(values: np.ndarray, groups: ArrayLike) -> float:
    centred = values - values.mean()
    sums = np.bincount(np.unique(np.asarray(groups), return_inverse=True)[1], centred)
    return max(float(sums @ sums / (centred @ centred)), 1.0) if centred.any() else 1.0


def summing_to_one(shares: Sequence[Estimate]) -> list[Estimate]:
    """With the values rescaled. An interval changes only where it must, to hold its value."""
    limits = [found for share in shares if (found := share.limits())]
    if len(limits) < len(shares) or not (total := sum(value for value, _, _ in limits)):
        return list(shares)
    return [Estimate(v / total, min(low, v / total), max(high, v / total)) for v, low, high in limits]


def within(worth: Sequence[float], value: float, reach: float) -> Estimate:
    value, low, high = np.clip([value, value - reach, value + reach], min(worth), max(worth)).tolist()
    return Estimate(value, low, high)
