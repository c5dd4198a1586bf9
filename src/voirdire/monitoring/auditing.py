"""Draw an audit from a stored run, or from the traffic that was served."""

from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path

from msgspec import Struct

from voirdire.calibrate.audits import Audits
from voirdire.calibrate.draws import audit_set_name
from voirdire.conversations.model import Conversation
from voirdire.errors import InputError, suggest
from voirdire.evaluate.gated_suite import GatedSuite, load_gated_suite
from voirdire.evaluate.question.gate import QuestionGate
from voirdire.evaluate.question.result import QuestionResult
from voirdire.evaluate.scored import Scored
from voirdire.evaluate.store import Run, load_run
from voirdire.evaluate.summary import RunSummary
from voirdire.goldsets.local import LocalSet
from voirdire.labelling.sheets import sheet_paths, write_sheets
from voirdire.monitoring.drawing import Candidate, Traffic, draw_audit
from voirdire.monitoring.served import LAST_WEEK, served_by_id, served_summary, served_verdicts
from voirdire.viewable import Viewable
from voirdire.workspace import Workspace, WorkspaceLike

WEEKLY, IN_DOUBT = 10, 40
"""Labels a week."""
FOR_A_RATE = 100


class AuditSample(Viewable, Struct, frozen=True):
    name: str
    """The gold set that takes the labels."""
    question: str
    judge: str | None
    drawn_from: str
    for_rate: bool
    drawn: int
    waiting: int
    """Those of them that have no label yet."""
    sheet: Path | None


def audit(
    *,
    release: str | None = None,
    served: str | None = None,
    since: str | None = None,
    suite: str | None = None,
    question: str | None = None,
    size: int | None = None,
    for_rate: bool = False,
    out: str | PathLike[str] | None = None,
    workspace: WorkspaceLike = None,
) -> AuditSample:
    """Queue some of a judge's verdicts for labelling, apart from the gold set. It calls no model.

    The labels feed the alarm that revokes a certificate. The same traffic gives the same draw.

    Args:
        release: Draw from this release's run.
        served: Draw from the traffic that this suite served instead.
        since: With `served`, a time such as `2025-01-31`. By default `7d`.
        suite: With `release`, which suite's run, if there are several.
        question: Which gated question. By default the first.
        size: How many in all. By default 10, or 40 where the judge is in doubt, or 100 with `for_rate`.
        for_rate: Draw whatever the verdict, so that the labels also correct this traffic's rate.
        out: A .xlsx or .csv file to write for a rater.
        workspace: The workspace's folder. By default, the one that holds the current folder.

    Example:
        >>> drawn = voirdire.audit(release="1.4", size=10)
    """
    if (release is None) == (served is None) or (since and not served) or (suite and served):
        raise InputError("an audit is drawn from one place.", "Give --release TAG, or --served SUITE.")
    if size is not None and size < 1:
        raise InputError(f"the size is {size}.", "Give 1 or more.")
    place, sheets = Workspace.at(workspace), {} if out is None else sheet_paths(Path(out), ())
    run = None if release is None else load_run(release, suite=suite, workspace=place)
    gated, since = load_gated_suite(run.summary.suite if run else served or "", place), since or LAST_WEEK
    summary = run.summary if run else served_summary(gated, since=since)
    gate = _gate(gated, summary, question)
    assert gate.gold
    traffic = _traffic(gated, gate, summary, run, since)
    if traffic.judge is None and not for_rate:
        cause = f"no judge scored '{gate.name}' in {traffic.origin}, so there is none to audit."
        raise InputError(cause, "See why with: voirdire status")
    if for_rate and summary.kind == "simulation":
        raise InputError("labels cannot correct a simulation's rate.", "Leave out --for-rate.")
    audits = Audits(gate.gold, gate.name, gate.policy, place)
    if audits.floor is None and not for_rate:
        raise InputError(
            "under the alt-test there is no floor to audit.", "Certify on recent traffic instead."
        )
    size = size or (FOR_A_RATE if for_rate else _usual_size(audits, traffic, summary.questions[gate.name]))
    draw = draw_audit(traffic, gate.gold, gate.name, place, size=size, uniform=for_rate)
    if not draw.entries:
        raise InputError(f"there is no verdict to audit in {traffic.origin}.", "Try again with more traffic.")
    name = audit_set_name(gate.gold.name, gate.name)
    write_sheets(sheets, LocalSet.named(name, place), gate.name)
    waiting = Audits(gate.gold, gate.name, gate.policy, place).waiting_in(draw)
    sheet = next(iter(sheets.values()), None)
    return AuditSample(
        name, gate.name, traffic.judge, traffic.origin, for_rate, len(draw.entries), waiting, sheet
    )


def _gate(suite: GatedSuite, summary: RunSummary, question: str | None) -> QuestionGate:
    asked = [result.question for result in summary.gated if result.question in suite.questions]
    if not (names := [name for name in asked if suite.questions[name].gold]):
        raise InputError(
            f"the suite '{suite.name}' gates no question on a gold set.", "Name one under 'gold:'."
        )
    if question not in (None, *names):
        raise InputError(
            f"the suite '{suite.name}' does not gate '{question}'.", suggest(question or "", names)
        )
    return suite.questions[question or names[0]]


def _traffic(
    suite: GatedSuite, gate: QuestionGate, summary: RunSummary, run: Run | None, since: str
) -> Traffic:
    def fetch(ids: Sequence[str]) -> Iterable[Conversation]:
        if run is None:
            return served_by_id(suite, ids)
        wanted = set(ids)
        return (each for each, _ in run.at([position for position, id_, _ in run.results() if id_ in wanted]))

    verdicts = (each[1:] for each in run.results()) if run else served_verdicts(suite, gate.name, since=since)
    judge = result.name if (result := summary.questions[gate.name].judge) else None
    return Traffic(
        summary.origin,
        judge,
        summary.provenance.fingerprints.get(judge or ""),
        _candidates(verdicts, gate),
        fetch,
    )


def _candidates(verdicts: Iterable[tuple[str, Scored]], gate: QuestionGate) -> Iterator[Candidate]:
    question = gate.question
    for id_, scored in verdicts:
        for answer in scored.answers(gate.name):
            said = answer.judge.verdict.given if answer.judge else None
            yield Candidate(
                id_, answer.turn, said if said is not None and question.vouches_for(said) else None
            )


def _usual_size(audits: Audits, traffic: Traffic, result: QuestionResult) -> int:
    """More while the alarm is amber, or if this traffic casts a doubt that no audit has looked into."""
    alarm = audits.of(traffic.judge or "", traffic.fingerprint or "").state
    transfer = result.transfer.state if result.transfer else None
    in_doubt = alarm == "amber" or transfer == "fails" or (transfer, alarm) == ("unproven", "not audited")
    return IN_DOUBT if in_doubt else WEEKLY
