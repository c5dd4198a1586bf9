"""How the mean or the shares of a question of ratings or classes changed from one run to another."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from voirdire.evaluate.question.distribution import NO_MEAN, Distribution
from voirdire.stats import means
from voirdire.stats.confusion import transferred_difference, transferred_mean
from voirdire.stats.correction import difference
from voirdire.stats.estimate import Estimate
from voirdire.stats.repeats import paired_difference
from voirdire.stats.significance import p_value_of

_NO_DIRECTION = "No change in shares is better or worse until the suite lists the 'good' classes."


class ScaleChange(NamedTuple):
    """The fields of a `QuestionChange`."""

    before_rate: Estimate
    after_rate: Estimate
    difference: Estimate
    p_value: float | None
    corrected: bool
    reasons: list[str]
    shares: Mapping[str, Estimate] = {}


def shift_of_corrected(old: Distribution, new: Distribution) -> ScaleChange | None:
    """Where each run has a correction of its own, and else None."""
    how = "Each figure is corrected by itself."
    shares = {
        name: difference(was, now)
        for name, share in new.shares.items()
        if (was := old.shares[name].corrected) and (now := share.corrected)
    }
    if new.mean is None:
        return (
            ScaleChange(NO_MEAN, NO_MEAN, NO_MEAN, None, True, [how, _NO_DIRECTION], shares)
            if shares
            else None
        )
    before, after = old.mean.corrected if old.mean else None, new.mean.corrected
    if before is None or after is None or old.worth != new.worth:
        return None
    change = difference(before, after)
    return ScaleChange(before, after, change, p_value_of(change), True, [how], shares)


def shift_by_one_judge(old: Distribution, new: Distribution) -> ScaleChange:
    if new.worth is None:
        shift = ScaleChange(NO_MEAN, NO_MEAN, NO_MEAN, None, False, [_NO_DIRECTION])
    else:
        shift = _shift(old, new, new.worth)
    ones = zip(new.shares, np.eye(len(new.shares)).tolist(), strict=True)
    if shift.corrected and new.confusion:
        shares = {
            name: transferred_difference(new.confusion, old.answers, new.answers, one) for name, one in ones
        }
    else:
        shares = {name: _raw_shift(old, new, one).difference for name, one in ones}
    return shift._replace(shares={name: share for name, share in shares.items() if share.value is not None})


def _shift(old: Distribution, new: Distribution, worth: Sequence[float]) -> ScaleChange:
    """The judge's own answers decide. The correction changes the size, and is shown where it agrees."""
    raw = _raw_shift(old, new, worth)
    if new.confusion is None or old.by_scenario:
        return raw
    before, after = (transferred_mean(new.confusion, each.answers, worth) for each in (old, new))
    change = transferred_difference(new.confusion, old.answers, new.answers, worth)
    if before.value is None or after.value is None or _side(change) != _side(raw.difference):
        return raw
    if abs(after.value - before.value - (change.value or 0)) > 1e-9:  # One stopped at an end of the scale.
        return raw
    how = "Both are corrected with the same confusion matrix, assuming that it holds for both releases."
    return ScaleChange(before, after, change, raw.p_value, True, [how])


def _raw_shift(old: Distribution, new: Distribution, worth: Sequence[float]) -> ScaleChange:
    how = "These are the same judge's own answers, whose errors are not corrected for."
    if not old.by_scenario or not new.by_scenario:
        before, after = (means.raw_mean(each.answers, worth) for each in (old, new))
        change = difference(before, after)
        return ScaleChange(before, after, change, p_value_of(change), False, [how])
    shared = [
        name for name, row in old.by_scenario.items() if any(row) and any(new.by_scenario.get(name, ()))
    ]
    if not shared:
        nothing = Estimate.undefined("no scenario was scored in both")
        return ScaleChange(nothing, nothing, nothing, None, False, [how])
    # Each scenario weighs the same, and its mean is put on the range from 0 to 1 for the paired test.
    low, span = min(worth), max(worth) - min(worth)
    tables = [np.array([each.by_scenario[name] for name in shared]) for each in (old, new)]
    was, now = (table @ np.array(worth) / table.sum(axis=1) for table in tables)
    unit = paired_difference(((was - low) / span).tolist(), ((now - low) / span).tolist())
    change = Estimate(*np.multiply(limits, span).tolist()) if (limits := unit.limits()) else unit
    before, after = (means.mean_of_groups(each, worth) for each in (was, now))
    paired = f"The figures and their difference are over the {len(shared)} scenarios that both ran."
    p_value = p_value_of(change, degrees_of_freedom=len(shared) - 1)
    return ScaleChange(before, after, change, p_value, False, [how, paired])


def _side(change: Estimate) -> int:
    _, low, high = change.limits() or (0, 0, 0)
    return (low > 0) - (high < 0)
