"""What fails a release, apart from a lost certificate, for `report --check` and `compare releases`."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from voirdire.evaluate.comparison import ReleaseComparison, compare_runs, obstacle_in
from voirdire.evaluate.failure import Failure, Rule
from voirdire.evaluate.question.result import QuestionResult
from voirdire.evaluate.question.words import threshold_text, title
from voirdire.evaluate.summary import RunSummary
from voirdire.verdicts import RESOLVED


def check_release(
    pairs: Sequence[tuple[RunSummary | None, RunSummary]],
) -> tuple[list[ReleaseComparison], list[Failure]]:
    """Given each run of a release after its baseline, if it has one: the comparisons, and every failure."""
    compared = iter(compare_runs([(before, run) for before, run in pairs if before]))
    comparisons, failures = [], []
    for before, run in pairs:
        comparison = next(compared) if before else None
        failures += (found := _failures_of(run, before, comparison))
        comparisons += [replace(comparison, failures=found)] if comparison else []
    return comparisons, failures


def _failures_of(
    run: RunSummary, before: RunSummary | None, comparison: ReleaseComparison | None
) -> list[Failure]:
    failures = [
        Failure(rule, *run.series, result.question, text)
        for result in run.gated
        for rule, text in _broken_rules(run, result, before, comparison)
    ]
    for fall in comparison.scenarios if comparison else ():
        if comparison and fall.beyond_chance:
            what = f"The scenario '{fall.scenario}' fell{_on(fall.question)} since {comparison.before}"
            failures.append(
                Failure("scenario", *run.series, fall.question, f"{what}: {fall.as_text()}.", fall.scenario)
            )
    for miss in run.simulation.must_pass if run.simulation else ():
        if miss.missed:
            counts = f"{miss.missed} of its {miss.repeats} repeats did not"
            text = f"The scenario '{miss.scenario}' must pass{_on(miss.question)}, and {counts}."
            failures.append(Failure("must_pass", *run.series, miss.question, text, miss.scenario))
    return failures


def _on(question: str) -> str:
    return "" if question == RESOLVED else f" on '{question}'"


def _broken_rules(
    run: RunSummary, result: QuestionResult, before: RunSummary | None, comparison: ReleaseComparison | None
) -> Iterator[tuple[Rule, str]]:
    subject = title(result.question) + (" in simulation" if run.kind == "simulation" else "")
    old = before.questions.get(result.question) if before else None
    # An earlier run that nobody could score holds this one to nothing.
    is_held_to_it = before and old and (old.is_sound or before.is_spoiled)
    change = comparison.questions.get(result.question) if comparison and is_held_to_it else None
    if obstacle := obstacle_in(run, result):
        if obstacle[0] != "unscored" or change or result.at_least is not None:
            yield "unchecked", f"{subject} could not be checked. {obstacle[1]}"
        return
    if change and comparison and change.obstacle not in (None, "shift"):
        why = " ".join(change.reasons)
        yield "unchecked", f"{subject} could not be compared with {comparison.before}. {why}"
    elif change and comparison and change.decision == "worse":
        yield (
            "regression",
            f"{subject} is worse than in {comparison.before}: {change.difference_text}.",
        )
    if result.at_least is not None:
        yield from _missed_threshold(subject, result, result.at_least)


def _missed_threshold(subject: str, result: QuestionResult, at_least: float) -> Iterator[tuple[Rule, str]]:
    rate, wanted = result.rate.value, threshold_text(result, at_least)
    if rate is None:
        yield "unchecked", f"{subject} must reach {wanted}, and has no rate."
    elif rate < at_least - 1e-9:
        shown = f"{rate:.1%}" if round(rate, 3) < at_least else f"{rate:.3%}"
        if result.on_scale and not result.on_scale.is_share:
            shown = f"{rate:.2f}" if round(rate, 2) < at_least else f"{rate:.5f}"
        yield "at_least", f"{subject} must reach {wanted}, and is at {shown}."
