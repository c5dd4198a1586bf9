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
from voirdire.stats.estimate import Z_95, Estimate

FEWEST_LABELS = 30

# Undoing a judge's mistakes spreads its answers out. Past this factor, any drift in them swamps the result.
_MOST_SPREAD = 5


class Answers(Struct, frozen=True):
    """How often each answer was given. Answers in one group, such as a conversation's turns, go together."""

    counts: list[int]
    products: list[list[int]] | None = None
    """The sum over groups of the outer product of a group's counts. None if each answer stands alone."""
    groups: int | None = None

    @classmethod
    def over_groups(cls, table: ArrayLike) -> "Answers":
        """From a row of counts for each group."""
        rows = np.asarray(table, dtype=int)
        return cls(rows.sum(axis=0).tolist(), (rows.T @ rows).tolist(), int(rows.any(axis=1).sum()))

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
    return _within(worth, mean, float(stdtrit(units - 1, 0.975)) * math.sqrt(variance))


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
    if groups is not None:
        sums = np.bincount(np.unique(np.asarray(groups), return_inverse=True)[1], residuals)
        if len(sums) < 3:
            return Estimate.undefined("the labelled items come from fewer than three groups")
        freedom = len(sums) - 2
        variance = max(variance, (sums @ sums + pad) * len(sums) / (n * n * freedom))
    reach = float(stdtrit(freedom, 0.975)) * math.sqrt(variance + weight**2 * run_variance)
    return _within(worth, float(y.mean() + weight * (run_mean - x.mean())), reach)


def corrected_shares(
    table: ArrayLike, unlabelled: Sequence[int], *, worth_of_one: float = 1.0
) -> list[Estimate]:
    """Each class's share by PPI++ against the rest. The values sum to 1; the intervals hold one at a time.

    `table` counts a random sample of the run, with a row for each label and a column for each answer, and
    a last column for no answer. `unlabelled` counts the rest of the run by the same columns. Where items
    come in groups, each counts as `worth_of_one` independent items.
    """
    cells = np.asarray(table, dtype=float) * worth_of_one
    rest, shares = np.asarray(unlabelled, dtype=float) * worth_of_one, []
    for index in range(len(cells)):
        tp = cells[index, index]
        fp, fn = cells[:, index].sum() - tp, cells[index].sum() - tp
        others = Proportion(rest[index], rest.sum(), rest.sum())
        shares.append(prediction_powered(tp=tp, fp=fp, fn=fn, tn=cells.sum() - tp - fp - fn, rest=others))
    return summing_to_one(shares)


def transferred_mean(table: ArrayLike, run: Answers, worth: Sequence[float]) -> Estimate:
    """The mean that people would give a run that has no labels, if the judge's mistakes carry over to it.

    `table` is from the gold set, with a row for each label and a column for each answer. Each answer is
    given the worth that makes it right on average under every label, which for two answers is the
    correction of Rogan and Gladen. The interval is by the delta method.
    """
    cells, values = np.asarray(table, dtype=float), np.asarray(worth, dtype=float)
    if not run.total:
        return Estimate.undefined("nothing was answered")
    if cells.sum() < FEWEST_LABELS:
        return Estimate.undefined(f"the gold set has under {FEWEST_LABELS} labels to correct with")
    # A label that the gold set lacks is taken to be answered rightly, with the doubt of a single item.
    cells = cells + np.diag(np.where(cells.any(axis=1), 0, 1))
    sizes = cells.sum(axis=1)
    chances = cells / sizes[:, None]
    inverse = np.linalg.pinv(chances, rcond=1e-3)
    fair = inverse @ values
    unbiased = np.allclose(chances @ fair, values, atol=0.01 * np.ptp(values))
    if not unbiased or np.ptp(fair) > _MOST_SPREAD * np.ptp(values):
        return Estimate.undefined("the judge confuses the answers too much on the gold set to correct for")
    mean, variance = run.mean_and_variance(fair)
    shares = np.asarray(run.counts) / run.total @ inverse
    smoothed = (cells + 2 / len(values)) / (sizes[:, None] + 2)
    spreads = smoothed @ fair**2 - (smoothed @ fair) ** 2
    variance += float(shares**2 @ (spreads / sizes)) + (np.ptp(fair) / run.total) ** 2
    reach = Z_95 * math.sqrt(variance)
    if mean + reach < values.min() or mean - reach > values.max():
        return Estimate.undefined("no true answers give these, so the judge's mistakes do not carry over")
    return _within(worth, mean, reach)


def summing_to_one(shares: Sequence[Estimate]) -> list[Estimate]:
    """With the values rescaled. An interval changes only where it must, to hold its value."""
    limits = [found for share in shares if (found := share.limits())]
    if len(limits) < len(shares) or not (total := sum(value for value, _, _ in limits)):
        return list(shares)
    return [Estimate(v / total, min(low, v / total), max(high, v / total)) for v, low, high in limits]


def _within(worth: Sequence[float], value: float, reach: float) -> Estimate:
    value, low, high = np.clip([value, value - reach, value + reach], min(worth), max(worth)).tolist()
    return Estimate(value, low, high)
