"""The report as JUnit XML. Its failures are exactly those of `--check`."""

from collections.abc import Iterator
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from voirdire.evaluate.failure import Rule
from voirdire.evaluate.question.result import QuestionResult
from voirdire.evaluate.question.words import threshold_text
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
    for failure in report.failures:
        if (failure.kind, failure.suite) == run.series:
            name = _name(failure.rule, failure.question, failure.scenario)
            earlier = [cases[name].message] if name in cases and cases[name].result == "failure" else []
            cases[name] = _Case(group, name, "failure", " ".join([*earlier, failure.text]))
    yield from cases.values()


def _name(rule: Rule, question: str, scenario: str | None = None) -> str:
    subject = "resolution" if question == RESOLVED else question
    names = {
        "at_least": f"{subject} reaches its threshold",
        "scenario": f"the scenario {scenario} has not fallen on {subject}",
        "must_pass": f"the scenario {scenario} passes on {subject}",
    }
    return names.get(rule, f"{subject} has not regressed")


def _question_cases(report: Report, run: RunSummary, result: QuestionResult, group: str) -> Iterator[_Case]:
    question, comparison = result.question, report.comparison_of(run)
    if comparison and (change := comparison.questions.get(question)):
        found = " ".join([f"Against {comparison.before}: {change.difference_text}.", *change.reasons])
        yield _Case(
            group,
            _name("regression", question),
            "system-out" if change.difference.limits() else "skipped",
            found,
        )
    else:
        yield _Case(
            group, _name("regression", question), "skipped", "There is no earlier release to compare with."
        )
    if result.at_least is not None:
        wanted = threshold_text(result, result.at_least)
        found = f"It must reach {wanted}, and is at {result.as_text(result.rate)}."
        yield _Case(
            group, _name("at_least", question), "skipped" if result.had_outage else "system-out", found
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
