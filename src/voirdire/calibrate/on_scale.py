"""Measure a judge of ratings, classes or pairs: the scores that the gate reads, and figures for people."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from msgspec import Struct

from voirdire.calibrate.measuring import Judged
from voirdire.calibrate.policy import Policy
from voirdire.goldsets.model import Label
from voirdire.scales.base import Scale, Written
from voirdire.scales.kinds import read_scale
from voirdire.scales.pairwise import follows_position
from voirdire.stats import sequential
from voirdire.stats.bounds import Proportion
from voirdire.stats.estimate import Estimate
from voirdire.stats.kappa import weighted_kappa
from voirdire.verdicts import Value, Verdict

GUARD_FLOOR = 0.5


class Constant(Struct, frozen=True):
    """The judge against always giving one answer, on the items that the judge answered."""

    answer: Value
    score: float
    evidence: float
    """From the test by betting that the judge does better. One over it is a p-value."""


class Scores(Struct, frozen=True):
    """All that the rules read of a judge on a scale."""

    scale: Written
    mean: Proportion
    """Over the items on which it commits to an answer."""
    committed: Proportion
    """The share of the items on which it does."""
    constants: list[Constant]
    by_answer: dict[str, Proportion]
    """The mean score where it gave each answer. For a class, that is its precision."""


class ScaleFigures(Struct, frozen=True):
    """What a certificate shows of a judge of ratings, classes or pairs."""

    scale: Written
    score: float | None
    """The mean score, from 0 to 1, which takes the place of precision."""
    bound: float | None
    """One-sided, before the correction for other judges and attempts."""
    floor: float
    answered: float | None
    """The share of items that it answered, or for pairs named a winner of."""
    best_constant: Constant | None
    raters_score: float | None
    """The mean score of a rater against the others."""
    answers: list[Value]
    confusion: list[list[float]]
    """A row for each label and a column for each of the judge's answers. An item is split among its votes."""
    by_answer: dict[str, Estimate]
    kappa: Estimate
    """Cohen's, against each vote. For ratings it has quadratic weights. It is shown, and never gated."""
    follows_position: Estimate | None
    """For pairs asked in both orders: the share whose winner was one place, and not one side."""


def committed(scale: Scale, verdict: Verdict) -> Value | None:
    """The answer that the gate holds the judge to, if it gave one."""
    return said if (said := verdict.given) is not None and scale.commits(said) else None


@lru_cache(maxsize=10_000)
def lead_over(constant: Value, scale: Scale, said: Value, votes: tuple[Value, ...]) -> float:
    """From 0 to 1, and above a half where `said` scores more than the constant answer."""
    return (1 + scale.score(said, votes) - scale.score(constant, votes)) / 2


def constants_to_beat(scale: Scale, verdicts: Iterable[Verdict]) -> tuple[Value, ...]:
    """A judge that was asked in both orders cannot win by always naming one side."""
    named = [verdict for verdict in verdicts if committed(scale, verdict) is not None]
    return () if named and all(verdict.orders for verdict in named) else scale.constants()


def scores_of(judged: Sequence[Judged], scale: Scale) -> Scores:
    given = [(said, each.label) for each in judged if (said := committed(scale, each.verdict)) is not None]
    votes, constants = Counter(label.deciding for _, label in given), []
    for answer in constants_to_beat(scale, (each.verdict for each in judged)) if given else ():
        # Items of one group may stand or fall together, so each group is bet on once.
        leads = _by_group((label, lead_over(answer, scale, said, label.deciding)) for said, label in given)
        evidence = sequential.evidence([sum(group) / len(group) for group in leads], GUARD_FLOOR)
        score = sum(times * scale.score(answer, each) for each, times in votes.items()) / len(given)
        constants.append(Constant(answer, score, evidence))
    return Scores(
        scale=scale.written,
        mean=_mean_score(given, scale),
        committed=Proportion.of(len(given), len(judged)),
        constants=constants,
        by_answer={
            str(answer): _mean_score([each for each in given if each[0] == answer], scale)
            for answer in filter(scale.commits, scale.values)
        },
    )


def confusion(judged: Iterable[Judged], scale: Scale) -> np.ndarray:
    """A row for each label and a column for each answer, and then one for no answer."""
    place = {value: index for index, value in enumerate((*scale.values, None))}
    table = np.zeros((len(scale.values), len(place)))
    for each in judged:
        for vote in each.label.deciding:
            table[place[vote], place[each.verdict.given]] += 1 / len(each.label.deciding)
    return table


def figures_of(
    judged: Sequence[Judged], scores: Scores, policy: Policy, raters_score: float | None
) -> ScaleFigures:
    scale = read_scale(scores.scale)
    place = {value: index for index, value in enumerate(scale.values)}
    votes = [
        (place[each.verdict.given], place[vote], each.label.item.group)
        for each in judged
        if each.verdict.given is not None
        for vote in each.label.deciding
    ]
    said, voted, groups = zip(*votes, strict=True) if votes else ((), (), ())
    both = _by_group((e.label, follows_position(e.verdict.orders)) for e in judged if e.verdict.orders)
    return ScaleFigures(
        scale=scale.written,
        score=scores.mean.value,
        bound=scores.mean.lower_bound(policy.alpha),
        floor=policy.floor_for(scale),
        answered=scores.committed.value,
        best_constant=max(scores.constants, key=lambda constant: constant.score, default=None),
        raters_score=raters_score,
        answers=list(scale.values),
        confusion=confusion(judged, scale)[:, :-1].round(3).tolist(),
        by_answer={name: it.estimate(if_empty="never given") for name, it in scores.by_answer.items()},
        kappa=weighted_kappa(said, voted, groups, size=len(place), ordered=scale.ordered),
        follows_position=_over_groups(both).estimate() if both else None,
    )


def _mean_score(given: Iterable[tuple[Value, Label]], scale: Scale) -> Proportion:
    return _over_groups(_by_group((label, scale.score(said, label.deciding)) for said, label in given))


def _by_group(scores: Iterable[tuple[Label, float]]) -> list[list[float]]:
    groups = defaultdict(list)
    for label, score in scores:
        groups[label.item.group].append(score)
    return list(groups.values())


def _over_groups(groups: Sequence[Sequence[float]]) -> Proportion:
    return Proportion.over_groups([sum(group) for group in groups], [len(group) for group in groups])
