"""What a report says first: the release's decision, and plain sentences on each question."""

from typing import NamedTuple

from voirdire.calibrate.policy import Policy
from voirdire.evaluate.question.change import QuestionChange
from voirdire.evaluate.question.result import QuestionResult
from voirdire.evaluate.question.words import outcome_name, unit
from voirdire.evaluate.summary import RunSummary
from voirdire.reports import scale_words
from voirdire.reports.counts import Name, mode_count, outcome_count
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
    figure: str
    """The one number that stands for it, or nothing."""
    rate: str
    trust: str
    trend: str

    @property
    def why_no_change(self) -> str:
        if self.before and self.has_failed:
            return f"It is not compared with {self.before}."
        return "There is no earlier release to compare it with."

    def as_text(self) -> str:
        return " ".join(filter(None, (self.label and f"{self.label}:", self.rate, self.trend, self.trust)))


class Advice(NamedTuple):
    text: str
    run: RunSummary
    examples: Name | None
    """The count that has the conversations that it speaks of."""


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


def live_decision(report: Report) -> str:
    if not report.runs[0].conversations:
        return "Nothing has been scored in this window yet."
    return "Live traffic breaks no rule." if report.passed else "Live traffic needs attention."


def fix_first(report: Report) -> Advice | None:
    """The largest failure mode, of a question that fails the release if there is one."""
    broken = [each for each in report.failures if each.rule != "unchecked"]
    if (named := next((each for each in broken if each.scenario), None)) and all(e.scenario for e in broken):
        run, why = report.run_of(named.kind, named.suite), "fell" if named.rule == "scenario" else "must pass"
        return Advice(
            f"the scenario '{named.scenario}', which {why}.", run, ("scenario", f"{named.scenario}")
        )
    failing = {(each.kind, each.suite, each.question) for each in broken}
    modes = {(each.kind, each.suite, each.question): each for each in report.modes}

    def urgency(pair: tuple[RunSummary, QuestionResult]) -> tuple[bool, bool, int, int]:
        run, result = pair
        found = modes.get(key := (*run.series, result.question))
        return key in failing, run.kind == "logs", found.modes[0].count if found else 0, result.failed

    if not (
        scored := [(run, each) for run in report.runs for each in run.gated if each.passed or each.failed]
    ):
        return None
    run, result = max(scored, key=lambda pair: (pair[1].failed > 0, urgency(pair)))
    question, found = result.question, modes.get((*run.series, result.question))
    if not result.failed and report.failures:
        return None
    if not result.failed:
        return Advice("nothing. No conversation that was scored failed.", run, None)
    noun = "unresolved conversation" if question == RESOLVED else "conversation"
    which = "" if question == RESOLVED else f" that fail '{question}'"
    if found is None:
        failures = counted(result.failed, noun if result.level != "turn" else "turn")
        text = f"read the {failures}{which}. No pattern was found that sets them apart from the rest."
        return Advice(text, run, outcome_count(question, "fail"))
    mode = found.modes[0]
    share = f"{mode.count:,} of the {counted(found.failures, noun)}{which}"
    return Advice(f"“{mode.name.rstrip('.')}”, which is true of {share}.", run, mode_count(question, 1))


def label(report: Report, run: RunSummary, question: str) -> str:
    """What tells a question from the report's others. Resolution alone needs nothing."""
    is_alone = sum(len(each.gated) for each in report.runs) == 1
    if is_alone and question == RESOLVED:
        return ""
    is_one_run = sum(bool(each.gated) for each in report.runs) == 1
    title = run_title(run, report.runs)
    return question if is_one_run else f"{question}, in {title[0].lower()}{title[1:]}"


def summaries(report: Report) -> list[Summary]:
    return [_summary(report, run, result) for run in report.runs for result in run.gated]


def _summary(report: Report, run: RunSummary, result: QuestionResult) -> Summary:
    question, comparison = result.question, report.comparison_of(run)
    lost = next(
        (each for each in report.lost_certificates if (each.gold, each.question) == (result.gold, question)),
        None,
    )
    lost = lost if result.judge is None or result.withdrawn or (lost and lost.revoked) else None
    change = comparison.questions.get(question) if comparison and not lost else None
    before = comparison.before if comparison else None
    failures = [(each.kind, each.suite, each.question) for each in report.failures]
    return Summary(
        run,
        result,
        label(report, run, question),
        change,
        before,
        lost is not None or (*run.series, question) in failures,
        _figure(result),
        _rate(run, result),
        _loss(lost) if lost else _trust(run, result),
        _trend(change, before) if change and before else "",
    )


def _figure(result: QuestionResult) -> str:
    if result.on_scale:
        return scale_words.figure(result.on_scale)
    return "" if result.rate.value is None else f"{result.rate.value:.1%}"


def _rate(run: RunSummary, result: QuestionResult) -> str:
    noun = f"simulated {unit(result)}" if run.kind == "simulation" else unit(result)
    if result.on_scale:
        return scale_words.rate(result.on_scale, noun)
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
    uncorrected = "This is not corrected for the scorer's mistakes."
    return f"{result.passed:,} of {scored} {counted_as}, or {rate.value:.1%}. {uncorrected}"


def _trend(change: QuestionChange, before: str) -> str:
    if change.difference.value is None and change.shares:
        return f"The suite names no class as good, so it is neither better nor worse than {before}."
    if change.difference.value is None:
        why = ", whose users asked for other things" if change.obstacle == "shift" else ""
        return f"That cannot be compared with {before}{why}."
    if change.decision == "cannot tell":
        return f"It is too early to tell whether that differs from {before}."
    size = abs(change.difference.value)
    points = f"{size:.2f}" if change.is_rating else f"{size * 100:.1f} points"
    how = "by the scorer's unverified count" if change.unverified else "which is more than chance"
    return f"That is {change.decision} than {before} by {points}, {how}."


def _loss(lost: LostCertificate) -> str:
    if lost.revoked:
        return f"Audits show that {lost.judge} can no longer be trusted. For the remedy, run: {lost.remedy}"
    return f"{lost.judge} lost its certificate, so it did not score. To certify it again: {lost.remedy}"


def _trust(run: RunSummary, result: QuestionResult) -> str:
    checks = " and ".join(check.name for check in result.checks if check.name in result.scored_by)
    instead = f"The check {checks} scored instead." if checks else "Nothing scored instead."
    if result.had_outage:
        return "The judge's calls failed too often for these figures to be trusted."
    if result.judge and result.withdrawn:
        return f"The judge {result.judge.name} is certified, but cannot be trusted on this release. {instead}"
    if result.judge:
        verdict = outcome_name(result.question, result.certified_class)
        policy = Policy(**run.provenance.policy).for_question(result.question)
        if policy.standard == "alt-test":
            limit = "which says nothing of how often it is right"
            return f"The judge {result.judge.name} is only shown to be no worse than a rater, {limit}."
        right = f"{100 * policy.precision_floor:g}% or more of its “{verdict}” verdicts are right"
        shown = (
            f"labels show that {scale_words.evidence(result.on_scale, policy) if result.on_scale else right}"
        )
        if result.needs_labels or (result.transfer and result.transfer.state == "unproven"):
            why = ", whose users ask for other things" if result.has_shifted else ""
            return f"The judge {result.judge.name} is certified, but unproven on this traffic{why}."
        return f"The judge {result.judge.name} can be trusted: {shown}."
    if result.gate:
        return f"No judge is certified, so none was trusted. {instead}"
    return f"It was scored by the check {checks}, with no judge." if checks else ""
