"""What a report says first: the release's decision, and plain sentences on each question."""

from typing import NamedTuple

from voirdire.evaluate.question.change import QuestionChange
from voirdire.evaluate.question.result import QuestionResult
from voirdire.evaluate.question.words import certify_command, outcome_name, unit
from voirdire.evaluate.summary import RunSummary
from voirdire.reports.model import LostCertificate, Report
from voirdire.reports.wording import counted, run_title
from voirdire.verdicts import RESOLVED


class Summary(NamedTuple):
    """One gated question of one run."""

    run: RunSummary
    result: QuestionResult
    label: str
    change: QuestionChange | None
    """None if there is no earlier result, or its judge has lost its certificate."""
    before: str | None
    has_failed: bool
    rate: str
    trust: str
    trend: str

    def as_text(self) -> str:
        return " ".join(filter(None, (self.label and f"{self.label}:", self.rate, self.trend, self.trust)))


def decision(report: Report) -> str:
    if not report.runs:
        judges = [judge for examination in report.examinations for judge in examination.judges]
        golds = counted(len({examination.gold.name for examination in report.examinations}), "gold set")
        in_force, examined = sum(judge.in_force for judge in judges), len({judge.judge for judge in judges})
        held = counted(in_force, "certificate") if in_force else "No certificate"
        return (
            f"{counted(examined, 'judge')} {'were' if examined > 1 else 'was'} examined on {golds}."
            f" {held} {'are' if in_force > 1 else 'is'} in force."
        )
    if report.lost_certificates:
        judge = report.lost_certificates[0].judge
        return f"{judge} lost its certificate, so release {report.release} does not pass."
    if report.failures and all(failure.rule == "unchecked" for failure in report.failures):
        return f"Release {report.release} could not be checked, so it does not pass."
    if report.failures:
        return f"Release {report.release} does not pass."
    if not any(result.is_sound for run in report.runs for result in run.gated):
        return f"No conversation was scored in release {report.release}."
    return f"Release {report.release} passes."


def summaries(report: Report, only: RunSummary | None = None) -> list[Summary]:
    runs = [run for run in report.runs if only is None or run is only]
    return [_summary(report, run, result) for run in runs for result in run.gated]


def _summary(report: Report, run: RunSummary, result: QuestionResult) -> Summary:
    question, comparison = result.question, report.comparison_of(run)
    names = [run_title(run, report.runs)] * (sum(bool(each.gated) for each in report.runs) > 1)
    names += [question] * (question != RESOLVED or len(run.gated) > 1)
    lost = next(
        (each for each in report.lost_certificates if (each.gold, each.question) == (result.gold, question)),
        None,
    )
    lost = lost if result.judge is None or result.withdrawn else None
    change = comparison.questions.get(question) if comparison and not lost else None
    before = comparison.before if comparison else None
    failures = [(each.kind, each.suite, each.question) for each in report.failures]
    return Summary(
        run,
        result,
        ", ".join(names),
        change,
        before,
        lost is not None or (*run.series, question) in failures,
        _rate(run, result),
        _loss(lost) if lost else _trust(result),
        _trend(change, before) if change and before else "",
    )


def _rate(run: RunSummary, result: QuestionResult) -> str:
    noun = f"simulated {unit(result)}" if run.kind == "simulation" else unit(result)
    is_resolution, rate = result.question == RESOLVED, result.rate
    if rate.value is None:
        return f"No {noun} was scored."
    sure = (
        f" The true share is very likely between {rate.low:.1%} and {rate.high:.1%}." if rate.limits() else ""
    )
    if result.corrected_rate:
        return (
            f"An estimated {rate.value:.1%} of {noun}s {'were resolved' if is_resolution else 'pass'}.{sure}"
        )
    scored = counted(result.passed + result.failed, f"scored {noun}")
    counted_as = f"counted as {outcome_name(result.question, 'pass')}"
    uncorrected = "The scorer's own mistakes are not allowed for."
    return f"{result.passed:,} of {scored} {counted_as}, or {rate.value:.1%}. {uncorrected}"


def _trend(change: QuestionChange, before: str) -> str:
    if change.difference.value is None:
        return f"That cannot be compared with {before}."
    if change.decision == "cannot tell":
        return f"It is too early to tell whether that differs from {before}."
    points = abs(change.difference.value) * 100
    return f"That is {change.decision} than {before} by {points:.1f} points, which is more than chance."


def _loss(lost: LostCertificate) -> str:
    remedy = certify_command([lost.judge], lost.gold, lost.question)
    return f"{lost.judge} lost its certificate, so it did not score. To certify it again: {remedy}"


def _trust(result: QuestionResult) -> str:
    checks = " and ".join(check.name for check in result.checks if check.name in result.scored_by)
    instead = f"The check {checks} scored instead." if checks else "Nothing scored instead."
    if result.had_outage:
        return "The judge's calls failed too often for these figures to be trusted."
    if result.judge and result.withdrawn:
        return f"The judge {result.judge.name} is certified, but cannot be trusted on this release. {instead}"
    if result.judge:
        verdict = outcome_name(result.question, result.certified_class)
        right = "".join(
            f": when it said “{verdict}”, the labels agreed {each.precision.value:.0%} of the time"
            for each in result.judge.accuracy
            if each.gold == result.gold and each.precision.value is not None
        )
        return f"The judge {result.judge.name} is certified, so it can be trusted here{right}."
    if result.gate:
        return f"No judge is certified, so none was trusted. {instead}"
    return f"It was scored by the check {checks}, with no judge." if checks else ""
