"""What a report says first: the release's decision, each question in plain words, and what could mislead."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from voirdire.calibrate.policy import Policy
from voirdire.calibrate.reasons import SOURCE_WORDS
from voirdire.evaluate.question.result import QuestionResult
from voirdire.evaluate.question.words import (
    advisory_note,
    count_text,
    counter,
    estimate_text,
    fallback_note,
    outcome_name,
    sample_command,
)
from voirdire.evaluate.releases.baseline import is_release
from voirdire.evaluate.releases.comparison import Finding
from voirdire.evaluate.releases.counts import QuestionChange
from voirdire.evaluate.releases.rules import UNCHECKED, to_verify
from voirdire.evaluate.summary import RunSummary
from voirdire.reports.breakdowns import hint_text
from voirdire.reports.model import LostCertificate, Report
from voirdire.reports.wording import change_text, counted, in_another_count, labels_text, mix_text, run_title
from voirdire.verdicts import RESOLVED

_MANY_UNSCORED = 0.1
_NOT_SAID_ELSEWHERE = ("precision", "amber", "not_audited")


class Summary(NamedTuple):
    """One gated question of one run."""

    run: RunSummary
    result: QuestionResult
    finding: Finding
    label: str
    change: QuestionChange | None
    """None if there is no earlier result, or its judge has lost its certificate."""
    has_failed: bool
    figure: str
    """The one number that stands for it, or nothing."""
    source: str
    """Whose number that is."""
    rate: str
    trust: str
    trend: str

    @property
    def mark(self) -> str:
        """One word on how it stands, or nothing."""
        labels = self.finding.verification
        if self.change and self.change.decision == "worse":
            return "worse"
        if self.has_failed:
            return "fails"
        if self.change and self.change.decision == "better":
            return "better"
        return "verified" if labels and labels.is_verified and self.finding.baseline else ""

    @property
    def why_no_change(self) -> str:
        if self.finding.change:
            return f"Its count is not comparable with that of {self.finding.change.before}."
        return "There is no earlier release to compare it with."

    @property
    def count_cell(self) -> str:
        result = self.result
        if not self.figure:
            return "not scored"
        if not result.figure.worth:
            return f"most often {self.figure}"
        by = "by the judge" if result.count.by_judge and not result.withdrawn else "by checks"
        return f"{result.figure.text(result.raw_rate)} of {result.count.size:,}, {by}"

    @property
    def change_cell(self) -> str:
        change, labels, cells = self.change, self.finding.verification, []
        if change and change.difference.value is not None:
            whose = in_another_count(change, self.result)
            cells.append(f"{change.difference_text}{whose} since {change.before}")
        elif self.finding.change:
            cells.append(f"not comparable with {self.finding.change.before}")
        if labels and labels.difference:
            size = self.result.figure.change_text(labels.difference)
            cells.append(f"by labels, {size} since {self.finding.baseline}")
        return "; ".join(cells) or "nothing to compare"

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
    tag = report.release
    if not report.passed:
        return _failure(report)
    if not report.findings:
        return f"Release {tag} has no gated question, so nothing was checked."
    if report.accepted and report.standing == "accepted":
        baseline = ", and is the baseline" if is_release(tag) else ""
        return f"Release {tag} was accepted by a person{baseline}: “{report.accepted.reason}”"
    if report.standing == "first release":
        return f"Release {tag} is the first, with nothing to compare."
    if report.standing == "verified":
        return f"Release {tag} is verified: {_verified(report)}."
    return f"No fall was found in release {tag}. {_not_ruled_out(report)}".strip()


def _failure(report: Report) -> str:
    tag, rules = report.release, {failure.rule for failure in report.failures}
    if fallen := list(dict.fromkeys(each.about for each in report.failures if each.rule == "segment")):
        more = f", and {counted(len(fallen) - 1, 'other segment')}" if fallen[1:] else ""
        return f"Release {tag} fails: it is worse for {fallen[0]}{more}."
    if report.lost_certificates and rules <= {*UNCHECKED, "unverified"}:
        if all(each.regained for each in report.lost_certificates):
            return f"Release {tag} fails until its run is repeated."
        return f"{report.lost_certificates[0].judge} lost its certificate, so release {tag} fails."
    if rules == {"unverified"}:
        return f"Release {tag} is not verified yet, so it fails."
    if rules <= {*UNCHECKED, "unverified"}:
        return f"Release {tag} could not be checked, so it fails."
    return f"Release {tag} fails."


def _verified(report: Report) -> str:
    claims, findings = [], to_verify(report.runs, report.findings)
    is_one_run = len({each.series for each in findings}) == 1
    for each in findings:
        run = report.run_of(*each.series)
        name = label(report, run, each.question)
        if (labels := each.verification) and each.baseline:
            margin = run.questions[each.question].figure.size_text(labels.margin)
            claim = "better" if labels.change == "better" else f"no more than {margin} worse"
            claims.append((f"{claim} than {each.baseline}", each.question if name and is_one_run else name))
    said = {claim: [name for other, name in claims if other == claim and name] for claim, _ in claims}
    parts = (claim + (f" on {' and '.join(names)}" if names else "") for claim, names in said.items())
    return f"labels show that it is {', and '.join(parts)}"


def _not_ruled_out(report: Report) -> str:
    """The widest fall that the counts leave open. A judge's count cannot rule out that it is being fooled."""
    changes = [
        (it, it.change) for it in report.findings if it.change and it.change.difference.low is not None
    ]
    if not changes:
        return ""
    found, change = min(changes, key=lambda each: (each[1].difference.low or 0) / each[1].figure.span)
    name = label(report, report.run_of(*found.series), found.question)
    whose = "the judge's count" if change.by_judge else "the checks' count"
    fooled = "Only labels can show that the judge is not being fooled."
    if (low := change.difference.low or 0) >= 0:
        return fooled if change.by_judge else ""
    return f"One of up to {change.figure.size_text(low)} in {whose} is not ruled out{name and f' ({name})'}."


def live_decision(report: Report) -> str:
    if not report.runs[0].conversations and not any(each.had_outage for each in report.runs[0].gated):
        return "Nothing has been scored in this window yet."
    return "Live traffic breaks no rule." if report.passed else "Live traffic needs attention."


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
    question, finding = result.question, report.finding_of(run, result.question)
    lost = next(
        (each for each in report.lost_certificates if (each.gold, each.question) == (result.gold, question)),
        None,
    )
    lost = lost if result.judge is None or result.withdrawn or (lost and lost.revoked) else None
    change = None if lost else finding.change
    failures = [
        (each.kind, each.suite, each.question)
        for each in report.failures
        if each.rule not in ("unverified", "limit")
    ]
    source = "by labels" if result.is_by_labels else f"{counter(result)} count"
    trend = (
        change_text(change) if change else "",
        mix_text(finding),
        estimate_text(result),
        labels_text(finding, result),
    )
    return Summary(
        run,
        result,
        finding,
        label(report, run, question),
        change,
        lost is not None or (*run.series, question) in failures,
        _figure(result),
        source,
        count_text(result, simulated=run.kind == "simulation"),
        _loss(lost) if lost else _trust(result),
        " ".join(filter(None, trend)),
    )


def _figure(result: QuestionResult) -> str:
    """Classes of which none is good have the commonest."""
    if result.unscored == result.total and not result.is_by_labels:
        return ""
    if result.rate.value is None:
        return max(result.shares, key=lambda name: result.shares[name].count, default="")
    return result.figure.text(result.rate.value)


def _loss(lost: LostCertificate) -> str:
    if lost.regained:
        return f"{lost.judge} did not score. {lost.remedy}"
    if lost.revoked:
        return f"Audits show that {lost.judge} is under its floor. {lost.remedy}"
    return f"{lost.judge} lost its certificate, so it did not score. {lost.remedy}"


def _trust(result: QuestionResult) -> str:
    """What was measured of the scorer, and on which traffic."""
    checks = " and ".join(check.name for check in result.checks if check.name in result.scored_by)
    instead = f"The check {checks} scored instead." if checks else "Nothing scored instead."
    if result.had_outage:
        return "The judge's calls failed too often for its count to mean anything."
    if result.judge is None and result.gate:
        return f"No judge is certified. {instead}"
    if result.judge is None:
        return f"It was scored by the check {checks}, with no judge." if checks else ""
    name = result.judge.name
    if result.withdrawn:
        return f"The judge {name} is certified, but was withdrawn from this run. {instead}"
    verdicts = (
        "answers" if result.shares else f"“{outcome_name(result.question, result.certified_class)}” verdicts"
    )
    accuracy = next((it for it in result.judge.accuracy if it.gold == result.gold), None)
    measured = (accuracy.score or accuracy.precision).value if accuracy else None
    where = f"The judge {name} was certified on the traffic in '{result.gold}'"
    if result.by_alt_test:
        where += " as no worse than a rater, which says nothing of how often it is right"
    elif measured is not None:
        right = (
            f"its {verdicts} scored {measured:.2f}"
            if result.shares
            else f"{measured:.0%} of its {verdicts} were right"
        )
        where += f", where {right}"
    if not (own := result.precision):
        shift = ", where users ask for other things" if result.has_shifted else ""
        return f"{where}. It has not been measured here{shift}."
    if result.shares:
        return f"{where}. Here {own.count:,} of them scored {own.value:.2f}."
    return f"{where}. Here labels confirm {own.successes:,g} of {own.count:,}."


class Caution(NamedTuple):
    title: str
    text: str


def cautions(report: Report) -> list[Caution]:
    """All that a reader must know before quoting the report's rates."""
    found: list[Caution] = []
    for run in report.runs:
        where = run_title(run, report.runs) if len(report.runs) > 1 else ""
        said = {notice.text for notice in run.notices if notice.code == "reconstructed"}
        titles = {notice.text: "Shifted traffic" for notice in run.notices if notice.code == "shift"}
        warnings = [Caution(titles.get(text, "Warning"), text) for text in run.warnings if text not in said]
        found += _about(where, _run_cautions(run))
        for result in run.gated:
            found += _about(label(report, run, result.question), _question_cautions(result))
            if status := report.status_of(run, result.question):
                doubts = (each for each in status.concerns if each.code in _NOT_SAID_ELSEWHERE)
                asked = (Caution("Needs labels", f"{each.text} Next: {each.command}") for each in doubts)
                found += _about(label(report, run, result.question), asked)
            finding = report.finding_of(run, result.question)
            blind = (Caution("Checks see less", it.blind_spot) for it in finding.witnesses if it.narrowed)
            found += _about(label(report, run, result.question), blind)
            if hint := hint_text(finding, result.figure):
                found.append(Caution("Hint", hint))
            found += _label_cautions(report, run, result)
        for judge in dict.fromkeys(it.adviser.name for it in run.advised if it.adviser):
            labels = f" To label what would certify it: {sample_command(judge, run.release)}"
            text = advisory_note(judge) + ("" if run.served or run.kind != "logs" else labels)
            found += _about(where, [Caution("Not certified", text)])
        found += _about(where, warnings)
    return list(dict.fromkeys(found))


def _about(subject: str, found: Iterable[Caution]) -> list[Caution]:
    return [Caution(f"{title} ({subject})" if subject else title, text) for title, text in found]


def _run_cautions(run: RunSummary) -> Iterator[Caution]:
    if not run.complete:
        yield Caution("Incomplete run", f"It stopped after {counted(run.conversations, 'conversation')}.")
    if run.selection:
        yield Caution("A part of the logs", f"It scored only {run.selection}.")
    if run.reconstructed:
        pieced = f"{run.reconstructed:,} of {run.conversations:,} conversations"
        yield Caution("Reconstructed", f"{pieced} were pieced together from fragments.")
    everyone = [
        *(judge for result in run.questions.values() for judge in (result.judge, *result.advisory)),
        *(run.turns.judges if run.turns else ()),
        *run.detectors,
    ]
    failed = (
        f"{each.name} failed {counted(each.errors, 'time')}" for each in everyone if each and each.errors
    )
    if listed := "; ".join(dict.fromkeys(failed)):
        yield Caution("Judge errors", f"{listed}. An error is never a pass.")


def _question_cautions(result: QuestionResult) -> Iterator[Caution]:
    if result.unscored > _MANY_UNSCORED * result.total:
        yield Caution(
            "Many unscored", f"{result.unscored:,} of {result.total:,} have no verdict that counts."
        )
    if result.withdrawn and result.shares:
        yield Caution("Judge withdrawn", result.withdrawn)
    elif result.withdrawn and result.judge:
        yield Caution(
            "Judge withdrawn",
            f"The counts are the checks'. {result.judge.name} itself said"
            f" {outcome_name(result.question, 'pass')} of {result.judge.pass_rate.as_percent()}.",
        )
    elif note := fallback_note(result):
        yield Caution("No certified judge", note)


def _label_cautions(report: Report, run: RunSummary, result: QuestionResult) -> Iterator[Caution]:
    if result.gold_digest is None:
        return
    examined = [e for e in report.examinations if (e.gold.name, e.question) == (result.gold, result.question)]
    sources = {source for each in examined for source in each.sources}
    accepted = Policy(**run.provenance.policy).for_question(result.question).label_sources
    if others := [SOURCE_WORDS[each] for each in sorted(sources - {"human"})]:
        share = "Some labels" if "human" in sources else "The labels"
        yield Caution(
            "Not human labels", f"{share} of the gold set '{result.gold}' are {' or '.join(others)}."
        )
    elif not examined and (others := [SOURCE_WORDS[source] for source in accepted if source != "human"]):
        yield Caution("Labels", f"The policy accepts labels that are {' or '.join(others)}.")
