"""How the scorers' count on one question changed from one run to another, and whether the two compare."""

from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from voirdire.evaluate.question.lineup import MOST_GROUPS, REQUEST_BITS
from voirdire.evaluate.question.rate import NO_FIGURE, Figure
from voirdire.evaluate.question.result import Count, QuestionResult
from voirdire.evaluate.summary import RunSummary
from voirdire.stats.bounds import Proportion
from voirdire.stats.error_rates import difference
from voirdire.stats.estimate import Estimate
from voirdire.stats.significance import Change, paired_change, unpaired_change
from voirdire.verdicts import RESOLVED

Decision = Literal["better", "worse", "cannot tell"]
Obstacle = Literal["stopped", "outage", "unscored", "scorers_differ", "scored_share_moved"]

ALPHA = 0.025
"""On each side, so that for one question it is the rule that the 95% interval excludes zero."""

_NEARLY_ALL = 0.95


class QuestionChange(Struct, frozen=True, kw_only=True):
    """The figures are the scorers' counts. `difference` is `after_rate` less `before_rate`."""

    before: str
    """The release that it is compared with."""
    decision: Decision = "cannot tell"
    """Where a judge scored, only labels make it `better`."""
    figure: Figure
    difference: Estimate
    before_rate: Estimate
    after_rate: Estimate
    reasons: list[str]
    by_judge: bool = True
    p_of_fall: float | None = None
    p_of_rise: float | None = None
    """Before any correction for other questions and releases."""
    fell: bool = False
    """By more than chance, after those corrections."""
    obstacle: Obstacle | None = None
    """Why the two could not be compared."""
    shares: dict[str, Estimate] = {}
    """For classes: the change in each one's share. The intervals hold one at a time, and decide nothing."""

    @property
    def difference_text(self) -> str:
        return self.figure.change_text(self.difference)


def obstacle_in(run: RunSummary, result: QuestionResult) -> tuple[Obstacle, str] | None:
    """Why this run's count says nothing of its release on one question."""
    if not run.complete:
        return "stopped", f"The run of {run.release} stopped early. Run it again to finish it."
    if result.had_outage:
        why = f"The judge failed too often on {run.origin}, and an outage is no change."
        return "outage", why if run.served else f"{why} Run it again."
    if not result.is_sound:
        asked = "resolution" if result.question == RESOLVED else f"'{result.question}'"
        return "unscored", f"No conversation of {run.origin} was scored for {asked}."
    return None


def change_between(before: RunSummary, after: RunSummary, question: str) -> QuestionChange:
    """The decision is left open, since it depends on what else is tested."""
    old, new = before.questions[question], after.questions[question]

    def not_comparable(obstacle: Obstacle, why: str) -> QuestionChange:
        return QuestionChange(
            before=before.release,
            figure=new.figure,
            difference=Estimate.undefined("not comparable"),
            before_rate=old.raw_rate,
            after_rate=new.raw_rate,
            reasons=[why],
            obstacle=obstacle,
        )

    if obstacle := obstacle_in(after, new) or obstacle_in(before, old):
        return not_comparable(*obstacle)
    if after.is_filtered_unlike(before):
        parts = (f"{run.release} read {run.selection or 'every conversation'}" for run in (before, after))
        why = f"Release {', and '.join(parts)}. Run both with the same --where, or accept this release."
        return not_comparable("scored_share_moved", why)
    if (counts := old.shared_counts(new)) is None:
        return not_comparable("scorers_differ", _other_scorers(before, old, new))
    if more := _more_left_out(before, after):
        return not_comparable("scored_share_moved", more)
    was, now = counts
    reasons = [] if now is new.count else [f"These are the counts of {' and '.join(now.scorers)} alone."]
    if only_flag_faults(old, new, was, now):
        was, now = _not_flagged(was), _not_flagged(now)
        reasons.append("The scorers only ever flag faults, so these are the shares that they did not flag.")
    elif not now.by_judge and (fewer := shares_if_fewer_scored(was, now)):
        shares = f"from {fewer[0]:.0%} to {fewer[1]:.0%}"
        why = f"The share that the checks apply to went {shares}, so the counts are of different things."
        return not_comparable("scored_share_moved", why)
    change, fall, rise, paired = tested(was, now)
    if paired:
        cases = "scenarios" if after.kind == "simulation" else "cases"
        reasons.append(f"The figures are over the {paired:,} {cases} that both ran, compared one by one.")
    elif new.has_shifted != old.has_shifted:
        reasons.append("Users also asked for other things, so a change may come from the traffic.")
    if not new.figure.worth:
        reasons.append("No change in shares is better or worse until the suite lists the 'good' classes.")
    classes = () if new.figure.ends else new.shares
    return QuestionChange(
        before=before.release,
        figure=new.figure,
        difference=new.figure.in_units(change.difference, is_change=True),
        before_rate=new.figure.in_units(change.before),
        after_rate=new.figure.in_units(change.after),
        reasons=reasons,
        by_judge=now.by_judge,
        p_of_fall=fall if new.raw_rate != NO_FIGURE else None,
        p_of_rise=rise if new.raw_rate != NO_FIGURE else None,
        shares={name: difference(old.shares[name].raw, new.shares[name].raw) for name in classes},
    )


def _other_scorers(before: RunSummary, old: QuestionResult, new: QuestionResult) -> str:
    was, now = (", ".join(each.count.scorers) for each in (old, new))
    cause = f"The scorers were {was}, and are {now}." if was != now else f"{now} changed since then."
    cause = cause if old.figure == new.figure else "Its scale or its good classes changed."
    others = "or verify this release, or accept it" if old.figure == new.figure else "or accept this release"
    again = f"Run the logs of {before.release} again with today's suite, {others}."
    return f"{cause} Counts of different scorers are never compared. {again}"


def only_flag_faults(old: QuestionResult, new: QuestionResult, was: Count, now: Count) -> bool:
    """Whether the scorers never say pass, so that what they leave unscored is what is good."""
    return was.mean.value == now.mean.value == 0 and bool(old.unscored or new.unscored) and not new.shares


def _more_left_out(before: RunSummary, after: RunSummary) -> str | None:
    """An agent that stops replying would otherwise take its failures out of the count."""
    was, now = (
        Proportion.of(run.left_out, run.left_out + round(run.conversations / run.sample)).estimate()
        for run in (before, after)
    )
    if unpaired_change(was, now).p_value_towards(1) >= ALPHA:
        return None
    shares = f"from {was.value:.1%} to {now.value:.1%}"
    return f"The share of conversations that had no reply or could not be read went {shares}."


def _not_flagged(count: Count) -> Count:
    others = replace(count.scored, successes=count.scored.count - count.scored.successes)
    return replace(count, mean=others.estimate(), cases={})


def shares_if_fewer_scored(was: Count, now: Count) -> tuple[float, float] | None:
    """A simulation's share is of its fixed scenarios, so there each repeat counts."""
    before, after = (
        (Proportion.of(it.scored.successes, it.scored.count) if it.repeats else it.scored).estimate()
        for it in (was, now)
    )
    if unpaired_change(before, after).p_value_towards(-1) >= ALPHA:
        return None
    return before.value or 0, after.value or 0


def are_replays(shared: int, *cases: int) -> bool:
    """Whether two runs mostly have the same cases. A few that are alike may be so by chance."""
    return 2 * shared > min(cases)


def tested(was: Count, now: Count) -> tuple[Change, float, float, int]:
    """The change, the p-values of a fall and of a rise, and over how many pairs it is, if any.

    Pairs would hide a fall among cases that only the later run has, so then the whole runs are tested too.
    """
    whole = unpaired_change(was.mean, now.mean)
    (old_keys, old), (new_keys, new) = was.by_case(), now.by_case()
    keys, in_old, in_new = np.intersect1d(old_keys, new_keys, assume_unique=True, return_indices=True)
    group = np.unique(keys >> np.uint64(REQUEST_BITS), return_inverse=True)[1]
    sizes = np.bincount(group)
    if len(sizes) < 2 or not are_replays(len(keys), len(old_keys), len(new_keys)):
        return whole, whole.p_value_towards(-1), whole.p_value_towards(1), 0
    paired = paired_change(*(np.bincount(group, each) / sizes for each in (old[in_old], new[in_new])))
    fall, rise = paired.p_value_towards(-1), paired.p_value_towards(1)
    if len(keys) >= _NEARLY_ALL * len(new_keys) and len(sizes) < MOST_GROUPS:
        return paired, fall, rise, len(sizes)
    if (among_all := whole.p_value_towards(-1)) < min(fall, ALPHA):
        return whole, min(2 * among_all, 1), 1, 0
    return paired, min(2 * fall, 1), rise, len(sizes)
