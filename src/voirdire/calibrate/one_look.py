"""Weigh a finished set of labels, which is looked at once, by the Clopper-Pearson bound."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from msgspec import Struct

from voirdire.calibrate import scale_rules
from voirdire.calibrate.attempts import Attempt
from voirdire.calibrate.counting import Counts, chance_p_value, count, count_on_scale
from voirdire.calibrate.measuring import Judged
from voirdire.calibrate.on_scale import Scores
from voirdire.calibrate.policy import Policy
from voirdire.calibrate.reasons import Finding, Reason, below, error_failures
from voirdire.calibrate.selective import at_threshold
from voirdire.scales.base import Scale
from voirdire.scales.yes_no import YES_NO, Class
from voirdire.stats.bounds import Proportion, holm

_MOST_LABELS_WORTH_NAMING = 1_000_000
_GROUPS_LIMIT_BELOW = 0.8


class Rung(Struct, frozen=True):
    """A confidence threshold, and the counts when the judge abstains below it. None is no threshold.

    A list of them, strictest first, is a ladder. Both words are part of the certificate's format.
    """

    threshold: float | None
    counts: Counts
    chance_p_value: float | None


def ladder_of(
    judged: Sequence[Judged], thresholds: Sequence[float | None], positive: Class, scale: Scale = YES_NO
) -> list[Rung]:
    if scale != YES_NO:
        return [Rung(None, count_on_scale(judged, scale), None)]
    counts = {threshold: count(at_threshold(threshold, judged), positive) for threshold in thresholds}
    return [Rung(threshold, counted, chance_p_value(counted)) for threshold, counted in counts.items()]


def weigh_one_look(
    ladder: Sequence[Rung],
    rivals: Sequence[Proportion | Scores],
    attempt: Attempt,
    looks: int,
    policy: Policy,
) -> tuple[Rung, Finding]:
    # A judge that was first tried among others is corrected for them, even if it now comes alone.
    family = [*rivals, *[Proportion.of(0, 0)] * (attempt.judges - len(rivals) - 1)]
    floor, alpha = policy.floor_for(ladder[0].counts.scale), shared_alpha(attempt.number, looks, policy)
    clearing = _thresholds_that_clear(ladder, family, policy, floor, alpha)
    rung = clearing[-1] if clearing else ladder[0]
    score, failures = rung.counts.gated, list(_count_failures(rung, policy))
    if clearing:
        reaches = f"its lower bound {score.lower_bound(policy.alpha):.3f} reaches the floor {floor:g}"
        retried = f" This is {attempt}, after {looks} looks at the test labels." if attempt.number > 1 else ""
        cleared = Reason("cleared", f"{_precision_is(rung.counts)}, and {reaches}.{retried}")
        return rung, Finding(failures, notes=[cleared])
    if score.value is None or score.value < floor:
        return rung, Finding(failures)
    on_scale, share = rung.counts.on_scale, alpha / (len(family) + 1)
    unproven = list(scale_rules.shortfalls(on_scale, policy, share)) if on_scale else []
    if on_scale and score.p_value(floor) <= share:
        return rung, Finding(failures, unproven, [Reason("more_labels", "More labels may settle it.")])
    shortfall = _shortfall(rung.counts, len(family) + 1, attempt.number, looks, policy)
    # Looking again with more labels will be the next attempt.
    alpha = shared_alpha(attempt.number + 1, looks + 1, policy)
    needed = _labels_needed(rung.counts, floor, alpha / (len(rivals) + 1))
    alone = _labels_needed(rung.counts, floor, alpha) if rivals else None
    return rung, Finding(
        failures, [shortfall, *unproven], [_advice(rung.counts, needed, alone, len(rivals) + 1)], needed
    )


def shared_alpha(attempt: int, looks: int, policy: Policy) -> float:
    """The chance of a wrong certificate that the judges of one attempt share."""
    return min(
        1 / Attempt(attempt).threshold(policy), policy.alpha / (looks if policy.correct_for_looks else 1)
    )


def _thresholds_that_clear(
    ladder: Sequence[Rung], rivals: Sequence[Proportion | Scores], policy: Policy, floor: float, alpha: float
) -> list[Rung]:
    if (first := ladder[0]).threshold is None:
        p_values = [
            scale_rules.worst_p_value(each, policy) if isinstance(each, Scores) else each.p_value(floor)
            for each in (first.counts.on_scale or first.counts.gated, *rivals)
        ]
        return [first] if holm(p_values)[0] <= alpha else []
    # Thresholds tested in a fixed order need no correction, but leave no alpha to pass on as Holm does.
    share = alpha / (len(rivals) + 1)
    return list(takewhile(lambda rung: rung.counts.gated.p_value(floor) <= share, ladder))


def _precision_is(counts: Counts) -> str:
    if counts.on_scale:
        return f"Its mean score is {counts.gated.value:.3f}"
    return f"Precision is {counts.gated.value:.3f}{_with_undecided(counts)}"


def _with_undecided(counts: Counts) -> str:
    undecided = f"{counts.undecided_positive:,} tied or unsure labels"
    return (
        f" (with {undecided}: a tie is half right, and unsure is wrong)" if counts.undecided_positive else ""
    )


def _shortfall(counts: Counts, judges: int, attempt: int, looks: int, policy: Policy) -> Reason:
    bound, floor, start = (
        counts.gated.lower_bound(policy.alpha) or 0.0,
        policy.floor_for(counts.scale),
        _precision_is(counts),
    )
    if bound < floor:
        return Reason(
            "bound", f"{start}, but its lower bound {below(bound, floor)} is under the floor {floor:g}."
        )
    causes = [f"{judges} judges were tried together"] if judges > 1 else []
    if attempt > 1:
        causes.append(f"this is attempt {attempt}")
    if looks > 1 and (attempt > 1 or policy.correct_for_looks):
        causes.append(f"the test labels have been used {looks} times")
    corrected = f"once corrected: {', and '.join(causes)}"
    return Reason("bound", f"{start}, but its bound misses the floor {floor:g} {corrected}.")


def _advice(counts: Counts, needed: int | None, alone: int | None, judges: int) -> Reason:
    if needed is None:
        return Reason(
            "too_close", "It is so close to the floor that no practical number of labels would settle it."
        )
    why, measure = "", "score" if counts.on_scale else "precision"
    if alone and alone < needed:
        why = f" The number is high because {judges} judges were tried together; one takes {alone:,} labels."
    if not (counts.groups and counts.gated.effective_count < _GROUPS_LIMIT_BELOW * counts.gated.count):
        return Reason(
            "more_labels",
            f"About {needed:,} more labels in this split would settle it, if its {measure} holds.{why}",
        )
    groups = -(-needed * counts.groups // (counts.labelled + counts.undecided))
    return Reason(
        "more_groups",
        f"Its {counts.groups:,} groups are the limit, so more labels on them add little. About {groups:,} "
        f"more groups like them would settle it, if its {measure} holds.{why}",
    )


def _count_failures(rung: Rung, policy: Policy) -> Iterator[Reason]:
    counts = rung.counts
    if counts.on_scale:
        yield from scale_rules.failures(counts.on_scale, policy)
        yield from error_failures(counts.errors, counts.labelled, policy.error_cap)
        return
    score, recall, floor = counts.gated.value, counts.recall.value, policy.precision_floor
    if score is None:
        yield Reason(
            "precision", "Precision is undefined: the judge put no labelled item in the certified class."
        )
    elif score < floor:
        wrong = f"{counts.fp:,} of {counts.gated.count:,} such verdicts are wrong{_with_undecided(counts)}"
        yield Reason("precision", f"Precision {below(score, floor)} is under the floor {floor:g}: {wrong}.")
    if recall is not None and recall < policy.recall_floor:
        yield Reason(
            "recall",
            f"Recall {below(recall, policy.recall_floor)} is under its floor {policy.recall_floor:g}.",
        )
    yield from error_failures(counts.errors, counts.labelled, policy.error_cap)
    if rung.chance_p_value is None:
        yield Reason("chance", "The labels do not hold both classes, so no judge can be told from chance.")
    elif rung.chance_p_value > policy.alpha:
        yield Reason("chance", f"It does not beat chance (Fisher's test, p = {rung.chance_p_value:.3f}).")


def _labels_needed(counts: Counts, floor: float, alpha: float) -> int | None:
    labels, more = counts.labelled + counts.undecided, 5
    while more <= _MOST_LABELS_WORTH_NAMING:
        if counts.gated.scaled(1 + more / labels).p_value(floor) <= alpha:
            return more
        more += max(5, 10 ** (len(str(more)) - 2))  # two significant digits
    return None
