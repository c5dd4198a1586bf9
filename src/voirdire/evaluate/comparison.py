"""Is one release better than another? Whether two runs can be compared is decided here."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from voirdire.evaluate.failure import Failure
from voirdire.evaluate.head_to_head import HeadToHead
from voirdire.evaluate.question.change import (
    Decision,
    Obstacle,
    QuestionChange,
    change_between,
    not_comparable,
)
from voirdire.evaluate.question.result import QuestionResult
from voirdire.evaluate.scenario_falls import ScenarioFall, scenario_falls
from voirdire.evaluate.summary import RunKind, RunSummary
from voirdire.stats.bounds import holm
from voirdire.stats.estimate import Estimate
from voirdire.verdicts import RESOLVED
from voirdire.viewable import Charted

_ALPHA = 0.025
"""On each side, so that for one question it is the rule that the 95% interval excludes zero."""


class ReleaseComparison(Charted, Struct, frozen=True, kw_only=True):
    """`after` against `before`. The figures down to `reasons` are those of the first question."""

    before: str
    after: str
    kind: RunKind
    decision: Decision
    """Worse if any question or scenario is, and else better if any question is."""
    difference: Estimate
    corrected: bool
    before_rate: Estimate
    after_rate: Estimate
    reasons: list[str]
    suite: str
    questions: dict[str, QuestionChange]
    """Those that both runs gate."""
    scenarios: list[ScenarioFall] = []
    """Those that succeeded less often than before, the surest first."""
    failures: list[Failure] = []
    """What fails the later release."""
    others: "list[ReleaseComparison]" = []
    """From `compare_releases`: those of the two releases' other kinds of run and other suites."""
    head_to_head: HeadToHead | None = None
    """From `compare_releases` with a judge of pairs."""


def baseline_for(run: RunSummary, earlier: Iterable[RunSummary]) -> RunSummary | None:
    """The latest that has a result on all that `run` has, so that one bad run does not hide a regression."""

    def fitness(other: RunSummary) -> tuple[bool, bool, bool]:
        shared = [other.questions[each.question] for each in run.gated if each.question in other.questions]
        sound = all(old.is_sound for old in shared if old.is_gated and run.questions[old.question].is_sound)
        alike = not any(old.had_other_traffic(run.questions[old.question]) for old in shared)
        return not other.is_spoiled, sound, alike

    return max(reversed(list(earlier)), key=fitness, default=None)


def compare_runs(pairs: Sequence[tuple[RunSummary, RunSummary]]) -> list[ReleaseComparison]:
    """A comparison for each earlier and later run. All their questions are corrected together (Holm)."""
    changes = [
        {name: _change(before, after, name) for name in _shared_questions(before, after)}
        for before, after in pairs
    ]
    tested = [(each, name) for each in changes for name in each if each[name].p_value is not None]
    sides: tuple[tuple[Decision, int], ...] = (("worse", -1), ("better", 1))
    for decision, sign in sides:
        adjusted = holm([_p_value_towards(sign, each[name]) for each, name in tested])
        for (each, name), p_value in zip(tested, adjusted, strict=True):
            if p_value < _ALPHA:
                each[name] = replace(each[name], decision=decision)
    return [
        _comparison(*pair, changed, falls, len(tested))
        for pair, changed, falls in zip(pairs, changes, scenario_falls(pairs), strict=True)
    ]


def _shared_questions(before: RunSummary, after: RunSummary) -> list[str]:
    earlier = {result.question for result in before.gated}
    return [result.question for result in after.gated if result.question in earlier] or [RESOLVED]


def _change(before: RunSummary, after: RunSummary, question: str) -> QuestionChange:
    old, new = before.questions[question], after.questions[question]
    if obstacle := obstacle_in(after, new) or obstacle_in(before, old):
        return not_comparable(old, new, *obstacle)
    return change_between(old, new)


def obstacle_in(run: RunSummary, result: QuestionResult) -> tuple[Obstacle, str] | None:
    """Why this run says nothing of its release on one question."""
    if not run.complete:
        return "stopped", f"The run of {run.release} stopped early. Run it again to finish it."
    if result.had_outage:
        return (
            "outage",
            f"The judge failed too often on {run.release}, and an outage is no change. Run it again.",
        )
    if not result.is_sound:
        asked = "resolution" if result.question == RESOLVED else f"'{result.question}'"
        return "unscored", f"No conversation of {run.release} was scored for {asked}."
    return None


def _p_value_towards(sign: int, change: QuestionChange) -> float:
    on_that_side = (change.difference.value or 0) * sign > 0
    return change.p_value if on_that_side and change.p_value is not None else 1.0


def _comparison(
    before: RunSummary,
    after: RunSummary,
    changes: dict[str, QuestionChange],
    falls: list[ScenarioFall],
    tested: int,
) -> ReleaseComparison:
    changes = {name: _explained(change, before, after, name, tested) for name, change in changes.items()}
    decisions = {change.decision for change in changes.values()}
    worse = "worse" in decisions or any(fall.beyond_chance for fall in falls)
    first = next(iter(changes.values()))
    return ReleaseComparison(
        before=before.release,
        after=after.release,
        kind=after.kind,
        decision="worse" if worse else "better" if "better" in decisions else "cannot tell",
        difference=first.difference,
        corrected=first.corrected,
        before_rate=first.before_rate,
        after_rate=first.after_rate,
        reasons=first.reasons,
        suite=after.suite,
        questions=changes,
        scenarios=falls,
    )


def _explained(
    change: QuestionChange, before: RunSummary, after: RunSummary, question: str, tested: int
) -> QuestionChange:
    """With why it cannot be told, if it cannot."""
    if change.decision != "cannot tell" or (limits := change.difference.limits()) is None:
        return change
    labelled = all(run.questions[question].correction.method == "ppi" for run in (before, after))
    more = "scenarios" if after.kind == "simulation" else "labels" if labelled else "conversations"
    if limits[1] > 0 or limits[2] < 0:
        why = f"With {tested} rates tested together, a change of this size could be chance."
    else:
        why = "The interval includes no change."
    return replace(change, reasons=[*change.reasons, f"{why} More {more} would narrow it."])
