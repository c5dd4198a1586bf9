"""Measures that go beside the gate's counts: locating a failure, each rater, and confidence."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
from msgspec import Struct

from voirdire.calibrate.counting import count
from voirdire.calibrate.measuring import Judged
from voirdire.calibrate.selective import at_threshold, confidence_grid
from voirdire.scales.yes_no import Class
from voirdire.stats.bounds import Proportion
from voirdire.stats.estimate import Estimate
from voirdire.stats.reliability import Reliability, reliability


class Location(Struct, frozen=True):
    """How well the first failing turn is named. "No failure" on both sides is a hit."""

    exact: Estimate
    """A failed call or an abstention is a miss."""
    exact_lenient: Estimate
    """A failed call or an abstention is taken as "no failure", as some published tables do."""
    within_one: Estimate
    mean_lateness: float | None
    """In turns, where both name one. Above 0, the judge names a later turn than the label."""
    both_named: int


class AgainstRaters(Struct, frozen=True):
    """The judge scored against each rater's own votes, and averaged, so that ties count too."""

    raters: int
    f1: float | None
    accuracy: float


class CoveragePoint(Struct, frozen=True):
    threshold: float
    coverage: float | None
    precision: Estimate
    recall: float | None


def location_accuracy(judged: Sequence[Judged]) -> Location:
    # A failure whose turn the label does not give can be neither hit nor missed.
    located = [e for e in judged if e.label.answer == "pass" or e.label.at_turn is not None]
    gaps = [gap for each in located if (gap := _lateness(each)) is not None]

    def within(reach: int) -> Estimate:
        def hit(each: Judged) -> bool:
            gap = _lateness(each)
            return each.verdict.outcome == each.label.answer == "pass" if gap is None else abs(gap) <= reach

        return _share(located, hit).estimate()

    lenient = _share(located, lambda each: each.verdict.at_turn == each.label.at_turn).estimate()
    return Location(within(0), lenient, within(1), fmean(gaps) if gaps else None, len(gaps))


def _lateness(each: Judged) -> int | None:
    named, labelled = each.verdict.at_turn, each.label.at_turn
    return None if each.verdict.outcome != "fail" or named is None or labelled is None else named - labelled


def _share(judged: Sequence[Judged], holds: Callable[[Judged], bool]) -> Proportion:
    sizes = Counter(each.label.item.group for each in judged)
    hits = Counter(each.label.item.group for each in judged if holds(each))
    return Proportion.over_groups([hits[group] for group in sizes], list(sizes.values()))


def against_raters(judged: Sequence[Judged], positive: Class) -> AgainstRaters | None:
    """None unless two or more named raters voted on the same items."""
    cells: dict[str, Counter[tuple[bool, bool, bool]]] = defaultdict(Counter)
    for each in judged:
        outcome = each.verdict.outcome
        for vote in each.label.votes if len(each.label.votes) > 1 else ():
            if vote.rater is not None and vote.answer != "unsure":
                cells[vote.rater][outcome == positive, vote.answer == positive, outcome == vote.answer] += 1
    if len(cells) < 2:
        return None
    f1s, accuracies = [], []
    for cell in cells.values():
        either = sum((said + voted) * times for (said, voted, _), times in cell.items())
        f1s += [2 * cell[True, True, True] / either] if either else []
        accuracies.append(sum(times for (_, _, same), times in cell.items() if same) / cell.total())
    return AgainstRaters(len(cells), fmean(f1s) if f1s else None, fmean(accuracies))


def confidence_reliability(judged: Sequence[Judged]) -> Reliability | None:
    rated = [e for e in judged if e.label.answer and e.verdict.answered and e.verdict.confidence is not None]
    if not rated:
        return None
    return reliability(
        np.array([each.verdict.confidence for each in rated]),
        [each.verdict.outcome == each.label.answer for each in rated],
        [each.label.item.group for each in rated],
    )


def coverage_curve(judged: Sequence[Judged], positive: Class) -> list[CoveragePoint]:
    """What abstaining below each confidence would give. It describes, and certifies nothing."""
    counts = {level: count(at_threshold(level, judged), positive) for level in confidence_grid(judged)}
    return [
        CoveragePoint(level, c.coverage, c.precision.estimate(), c.recall.value)
        for level, c in counts.items()
    ]
