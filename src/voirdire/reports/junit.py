"""The report as JUnit XML. Its failures are exactly those of `--check`."""

from collections.abc import Iterator
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from voirdire.evaluate.costs import figure_text
from voirdire.evaluate.question.result import QuestionResult
from voirdire.evaluate.question.words import count_text, estimate_text
from voirdire.evaluate.releases.rules import Rule
from voirdire.evaluate.summary import RunSummary
from voirdire.reports import wording
from voirdire.reports.model import Report
from voirdire.verdicts import RESOLVED


class _Case(NamedTuple):
    group: str
    name: str
    result: Literal["system-out", "failure", "skipped"]
    message: str


def render_junit(report: Report) -> str:
    cases = [*(case for run in report.runs for case in _run_cases(report, run)), *_certificate_cases(report)]
    totals = {
        "name": wording.one_line(f"voirdire {report.release}"),
        "tests": str(len(cases)),
        "failures": str(sum(case.result == "failure" for case in cases)),
        "errors": "0",
    }
    root = ElementTree.Element("testsuites", totals)
    skipped = str(sum(case.result == "skipped" for case in cases))
    suite = ElementTree.SubElement(root, "testsuite", totals, skipped=skipped)
    for case in cases:
        group, name, message = map(wording.one_line, (case.group, case.name, case.message))
        element = ElementTree.SubElement(suite, "testcase", classname=group, name=name)
        attributes = {} if case.result == "system-out" else {"message": message}
        ElementTree.SubElement(element, case.result, attributes).text = message
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _run_cases(report: Report, run: RunSummary) -> Iterator[_Case]:
    """Each rule's case, which a failure of that rule replaces."""
    is_alone = [each.kind for each in report.runs].count(run.kind) == 1
    group = run.kind if is_alone else f"{run.kind}.{run.suite}"
    cases = {case.name: case for result in run.gated for case in _question_cases(report, run, result, group)}
    for held in run.simulation.must_pass if run.simulation else ():
        name = _name("must_pass", held.question, held.scenario)
        cases[name] = _Case(group, name, "system-out", f"All {held.repeats} repeats did.")
    for limit in run.limits:
        name, figure = _name("limit", RESOLVED, limit), run.costs.figures.get(limit)
        said = "The logs give no such figure." if figure is None else f"It is {figure_text(limit, figure)}."
        cases[name] = _Case(group, name, "skipped" if figure is None else "system-out", said)
    for failure in report.failures:
        if (failure.kind, failure.suite) == run.series:
            name = _name(failure.rule, failure.question, failure.scenario or failure.about)
            earlier = [cases[name].message] if name in cases and cases[name].result == "failure" else []
            earlier += ["It is not comparable."] * (failure.rule == "not_comparable")
            cases[name] = _Case(group, name, "failure", " ".join([*earlier, failure.text]))
    yield from cases.values()


def _name(rule: Rule, question: str, about: str | None = None) -> str:
    subject = "resolution" if question == RESOLVED else question
    names = {
        "at_least": f"{subject} reaches its threshold",
        "witness": f"the judge's passes on {subject} are not contradicted",
        "unverified": f"{subject} is verified",
        "scenario": f"the scenario {about} has not fallen on {subject}",
        "must_pass": f"the scenario {about} passes on {subject}",
        "segment": f"the segment {about} has not fallen on {subject}",
        "limit": f"{about} is within its limit",
    }
    return names.get(rule, f"{subject} has not regressed")


def _question_cases(report: Report, run: RunSummary, result: QuestionResult, group: str) -> Iterator[_Case]:
    """Only what was checked, and holds, is green."""
    question, finding = result.question, report.finding_of(run, result.question)
    change, labels = finding.change, finding.verification

    def case(rule: Rule, is_checked: object, text: str) -> _Case:
        return _Case(group, _name(rule, question), "system-out" if is_checked else "skipped", text)

    accepted = (
        {each.rule for each in report.accepted.failures if each.question == question}
        if report.accepted
        else ()
    )
    if report.accepted and accepted:
        yield case("regression", False, f"A person accepted this release: {report.accepted.reason}")
    elif any((each.gold, each.question) == (result.gold, question) for each in report.lost_certificates):
        yield case("regression", False, "It is not comparable, since its judge lost its certificate.")
    elif change:
        yield case(
            "regression", change.difference.limits(), " ".join([wording.change_text(change), *change.reasons])
        )
    else:
        yield case("regression", False, "There is no earlier release to compare with.")
    for each in (it for it in finding.segments if it.role == "segment"):
        is_green = each.difference.limits() and not each.fell
        said = f"Since {each.before}: {result.figure.change_text(each.difference)}."
        yield _Case(
            group, _name("segment", question, each.name), "system-out" if is_green else "skipped", said
        )
    if finding.witnesses:
        is_green = not any(each.objects or each.narrowed for each in finding.witnesses)
        yield case("witness", is_green, " ".join(each.as_text() for each in finding.witnesses))
    if labels:
        said = wording.labels_text(finding, result) or estimate_text(result) or result.note
        yield case("unverified", labels.is_verified, said if result.labels else "It has no labels.")
    if result.at_least is not None:
        wanted = result.figure.threshold_text(result.at_least)
        yield case(
            "at_least",
            result.is_sound and run.complete,
            f"It must reach {wanted}. {count_text(result)} {estimate_text(result)}",
        )
    for entry in result.gate:
        refused = [objection.text for objection in result.objections_to(entry)]
        name = f"{entry.judge} may score" + ("" if question == RESOLVED else f" {question}")
        yield _Case(group, name, "skipped" if refused else "system-out", " ".join(refused or entry.reasons))


def _certificate_cases(report: Report) -> Iterator[_Case]:
    def case(judge: str, gold: str, question: str) -> tuple[str, str]:
        return f"certificates.{gold}.{question}", f"{judge} is certified"

    cases = {}
    for examination in report.examinations:
        for each in examination.judges:
            key = case(each.judge, examination.gold.name, examination.question)
            why = " ".join([f"{wording.standing(each).capitalize()}.", *each.reasons, *each.caveats])
            cases[key] = _Case(*key, "system-out" if each.in_force else "skipped", why)
    for lost in report.lost_certificates:
        key = case(lost.judge, lost.gold, lost.question)
        cases[key] = _Case(*key, "failure", wording.loss(lost))
    yield from cases.values()
