"""The alt-test, which a certificate shows, and which a policy may choose in place of the floor."""

from collections.abc import Sequence

from msgspec.structs import replace

from voirdire.calibrate import scale_rules
from voirdire.calibrate.counting import Counts
from voirdire.calibrate.measuring import Judged
from voirdire.calibrate.policy import Policy
from voirdire.calibrate.reasons import Finding, Reason
from voirdire.scales.base import Scale
from voirdire.stats.alt_test import (
    FEWEST_ITEMS,
    FEWEST_RATERS,
    PASSING_RATE,
    AltTest,
    Contest,
    alt_test,
    contests,
)
from voirdire.stats.bounds import Proportion

LIMITS = "The test takes items as independent, and says nothing of how often the judge is right."


def contests_of(judged: Sequence[Judged], scale: Scale) -> list[Contest]:
    """On the raters' own votes, since an adjudication was made knowing them."""
    items = (
        (said, {vote.rater: vote.given for vote in each.label.votes if vote.rater and vote.given is not None})
        for each in judged
        if (said := each.verdict.given) is not None
    )
    return contests(items, scale.closeness)


def by_alt_test(
    held: Sequence[Contest], counts: Counts, by_floor: Finding, policy: Policy, alpha: float
) -> Finding:
    """`by_floor`, with the alt-test in place of the floor. `alpha` allows for other judges and attempts.

    Where one answer is common, always giving it can pass the alt-test, so the other rules still hold.
    """
    found = _weigh(held, policy, alpha)
    failures = [reason for reason in by_floor.failures if reason.code != "precision"]
    if counts.on_scale:
        unproven = list(scale_rules.shortfalls(counts.on_scale, policy, alpha))
        return Finding(
            [*found.failures, *failures], [*found.shortfall, *unproven], [] if unproven else found.notes
        )
    answered = Proportion.of(counts.tp + counts.fp + counts.fn + counts.tn, counts.labelled)
    return replace(found, failures=[*found.failures, *failures, *scale_rules.answered_failures(answered)])


def _weigh(held: Sequence[Contest], policy: Policy, alpha: float) -> Finding:
    epsilon = policy.alt_test_epsilon
    alone, found = (alt_test(held, epsilon=epsilon, alpha=each) for each in (policy.alpha, alpha))
    if alone is None or found is None:
        needs = f"{FEWEST_RATERS} named raters, each with {FEWEST_ITEMS} items that another rated too"
        cause = f"The policy's standard is the alt-test, which needs {needs}, in a plain random sample."
        return Finding([Reason("alt_test", cause)])

    def matched(result: AltTest) -> str:
        return f"{round(result.winning_rate * len(held))} of {len(held)} raters"

    if found.passed:
        passes = f"It passes the alt-test: it is no worse than {matched(found)}, to within {epsilon:g}."
        return Finding([], notes=[Reason("stands_in", f"{passes} It was not held to the floor. {LIMITS}")])
    shown = f"It is shown to be no worse than {matched(alone)}, to within {epsilon:g}"
    if alone.passed:
        fewer = f"but {matched(found)} once corrected for other judges and attempts"
        return Finding([], [Reason("alt_test", f"{shown}, {fewer}. The alt-test needs half.")])
    reason = Reason("alt_test", f"{shown}, and the alt-test needs half.")
    within_reach = sum(each.rater_as_good - each.judge_as_good < epsilon * each.items for each in held)
    return Finding([], [reason]) if within_reach >= PASSING_RATE * len(held) else Finding([reason])
