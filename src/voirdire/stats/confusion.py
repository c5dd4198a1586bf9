"""Undo a judge's mistakes on a scale, for a run that has no labels, if those on the gold set carry over.

A `table` is from the gold set, with a row for each label and a column for each answer. Each answer is given
the worth that makes it right on average under every label, which for two answers is the correction of Rogan
and Gladen. Intervals are by the delta method.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from voirdire.stats.bounds import Proportion
from voirdire.stats.correction import corrected_difference
from voirdire.stats.estimate import Estimate
from voirdire.stats.means import FEWEST_LABELS, Answers, within

# Undoing a judge's mistakes spreads its answers out. Past this factor, any drift in them swamps the result.
_MOST_SPREAD = 5


def transferred_mean(table: ArrayLike, run: Answers, worth: Sequence[float]) -> Estimate:
    found = _weighted_sum(table, [(1, run)], worth)
    if (limits := found.limits()) is None:
        return found
    mean, low, high = limits
    if high < min(worth) or low > max(worth):
        return Estimate.undefined("no true answers give these, so the judge's mistakes do not carry over")
    return within(worth, mean, high - mean)


def transferred_difference(
    table: ArrayLike, before: Answers, after: Answers, worth: Sequence[float]
) -> Estimate:
    """The mistakes are shared, so their uncertainty matters only as far as the two runs differ."""
    return _weighted_sum(table, [(-1, before), (1, after)], worth)


def transferred_win_rate(table: ArrayLike, raw: Estimate) -> Estimate:
    """From the `raw` one of a judge that favours neither side. Rows and columns are loss, tie and win."""
    if (limits := raw.limits()) is None:
        return Estimate.undefined("there are too few pairs")
    lost, _, won = np.asarray(table, dtype=float)
    count, towards_the_winner = lost.sum() + won.sum(), float((lost[::-1] + won) @ [0, 0.5, 1])
    if count < FEWEST_LABELS:
        return Estimate.undefined(f"the gold set has under {FEWEST_LABELS} pairs with a winner")
    # One rate stands for both sensitivity and specificity, so each gets half of its evidence.
    right = Proportion(towards_the_winner / count * round(count), round(count), count / 2)
    lead = corrected_difference(
        Estimate(*np.subtract(limits, 0.5).tolist()), sensitivity=right, specificity=right
    )
    if (limits := lead.limits()) is None:
        return lead
    return Estimate(*np.clip(np.add(limits, 0.5), 0, 1).tolist())


def _weighted_sum(table: ArrayLike, runs: Sequence[tuple[int, Answers]], worth: Sequence[float]) -> Estimate:
    cells, values = np.asarray(table, dtype=float), np.asarray(worth, dtype=float)
    if not all(run.total for _, run in runs):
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
    total, variance, shares = 0.0, 0.0, np.zeros(len(values))
    for sign, run in runs:
        mean, sampling = run.mean_and_variance(fair)
        total += sign * mean
        variance += sampling + (np.ptp(fair) / (run.groups or run.total)) ** 2
        shares += sign * np.asarray(run.counts) / run.total @ inverse
    smoothed = (cells + 2 / len(values)) / (sizes[:, None] + 2)
    spreads = smoothed @ fair**2 - (smoothed @ fair) ** 2
    by_label = shares**2 * spreads / sizes
    variance += float(by_label.sum())
    # A label that is rare in the gold set and common here leaves few degrees of freedom (Satterthwaite).
    freedom = variance**2 / max(float(by_label**2 @ (1 / (sizes + 1))), 1e-300)
    reach = float(stdtrit(min(freedom, 1e6), 0.975)) * math.sqrt(variance)
    return Estimate(total, total - reach, total + reach)
