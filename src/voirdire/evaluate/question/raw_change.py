"""The change in a raw rate between two runs, and in the share of conversations that was scored."""

from typing import NamedTuple

from voirdire.evaluate.question.result import Basis
from voirdire.stats.bounds import Proportion
from voirdire.stats.correction import difference
from voirdire.stats.estimate import Estimate
from voirdire.stats.repeats import paired_difference
from voirdire.stats.significance import p_value_of


class RawChange(NamedTuple):
    """Two raw rates and their difference."""

    before: Proportion
    after: Proportion
    difference: Estimate
    scenarios: int | None
    """How many it is paired over."""

    @property
    def p_value(self) -> float | None:
        return p_value_of(self.difference, degrees_of_freedom=self.scenarios and self.scenarios - 1)

    @property
    def notes(self) -> list[str]:
        paired = f"The rates and their difference are over the {self.scenarios} scenarios that both ran."
        return [] if self.scenarios is None else [paired]


def _scored_share(basis: Basis) -> Estimate:
    """Turns are worth less than their number. A simulation's share is of its fixed scenarios."""
    size = basis.passed.count if basis.scenarios else basis.passed.effective_count
    return Proportion(basis.passed_of_scored.count, basis.passed.count, size).estimate()


def scored_shift(old: Basis, new: Basis) -> float | None:
    """The change in the share that was scored, if it is more than chance."""
    shift, low, high = difference(_scored_share(old), _scored_share(new)).limits() or (0, 0, 0)
    return shift if low > 0 or high < 0 else None


def scored_shift_text(old: Basis, new: Basis) -> str:
    before, after = (_scored_share(basis).value for basis in (old, new))
    return f"The share that was scored went from {before:.0%} to {after:.0%}"


def widened_for_shift(raw: Estimate, shift: float) -> Estimate:
    """Unscored conversations count as no pass, so a `shift` in their share may be that much of `raw`."""
    if (limits := raw.limits()) is None:
        return raw
    change, low, high = limits
    return Estimate(change, low - max(shift, 0), high - min(shift, 0))


def raw_change(old: Basis, new: Basis, *, of_scored: bool) -> RawChange:
    if not old.scenarios or not new.scenarios:
        before, after = (basis.passed_of_scored if of_scored else basis.passed for basis in (old, new))
        return RawChange(before, after, difference(before.estimate(), after.estimate()), None)
    counts = [
        {
            name: (passed, size)
            for name, (passed, scored, runs) in basis.scenarios.items()
            if (size := scored if of_scored else runs)
        }
        for basis in (old, new)
    ]
    shared = sorted(counts[0].keys() & counts[1].keys())
    was, now = ([each[name] for name in shared] for each in counts)
    before, after = (
        Proportion.over_groups([n for n, _ in each], [n for _, n in each]) for each in (was, now)
    )
    return RawChange(before, after, paired_difference(*map(_shares_of_the_mean, (was, now))), len(shared))


def _shares_of_the_mean(counts: list[tuple[int, int]]) -> list[float]:
    """Each scenario's rate, spread about the pooled rate by its size, so that their mean is that rate."""
    total = sum(size for _, size in counts) or 1
    pooled = sum(passed for passed, _ in counts) / total
    return [pooled + (passed - pooled * size) * len(counts) / total for passed, size in counts]
