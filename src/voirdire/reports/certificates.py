"""The stored certificates as a report shows them: grouped, and checked against what the release used."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from voirdire.calibrate.certificate import Certificate, read_certificate
from voirdire.calibrate.gate import Present, staleness
from voirdire.calibrate.policy import Policy, load_policy
from voirdire.calibrate.rules import Decision, decide
from voirdire.errors import InputError
from voirdire.evaluate.summary import RunSummary
from voirdire.goldsets.card import read_card
from voirdire.goldsets.loading import load_gold
from voirdire.judges.kinds import load_judge
from voirdire.reports.model import Examination, Examined
from voirdire.verdicts import RESOLVED
from voirdire.workspace import Workspace

_BEST_FIRST = ("certified", "inconclusive", "rejected")


@dataclass(frozen=True)
class Reference:
    """What certificates are held against: a run, or else the workspace as it is today."""

    policy: Policy
    fingerprints: Mapping[str, str | None]
    """None for a judge that cannot be loaded."""
    gold_digests: Mapping[tuple[str, str], str | None]
    """By gold set and question."""
    time: datetime
    run: RunSummary | None = None

    @classmethod
    def of_run(cls, run: RunSummary) -> "Reference":
        used = run.provenance
        digests = {
            (each.gold, each.question): each.gold_digest for each in run.questions.values() if each.gold
        }
        return cls(Policy(**used.policy), used.fingerprints, digests, run.finished_at, run)

    @classmethod
    def of_today(cls, certificates: Sequence[Certificate], workspace: Workspace) -> "Reference":
        """Published gold sets and their recorded judges are pinned, so nothing is downloaded for them."""
        fingerprints: dict[str, str | None] = {}
        digests = {}
        for name in {each.judge for each in certificates} & workspace.definitions("judge").keys():
            try:
                fingerprints[name] = load_judge(name, workspace).fingerprint
            except InputError:
                fingerprints[name] = None
        for name, question in {(each.gold.name, each.question) for each in certificates}:
            with suppress(InputError):
                if read_card(workspace.find("gold set", name)).download is None:
                    digests[name, question] = load_gold(name, workspace=workspace).digest(question)
        return cls(load_policy(workspace), fingerprints, digests, datetime.now(UTC))

    def mismatches(self, certificate: Certificate) -> Iterator[str]:
        """Why the certificate says nothing of this judge on this gold set."""
        gold, fingerprint = certificate.gold.name, self.fingerprints.get(certificate.judge)
        if fingerprint is None and certificate.judge in self.fingerprints:
            yield "The judge cannot be loaded, so it may no longer be the one that was examined."
        present = Present(
            policy=self.policy.for_question(certificate.question),
            time=self.time,
            gold_digest=self.gold_digests.get((gold, certificate.question)),
            fingerprint=fingerprint,
        )
        # The gate says "changed since", but here the certificate may be the later of the two.
        used = "this run used" if self.run else "the workspace has now"
        reworded = {
            "judge_changed": f"It was issued to another version of the judge than {used}.",
            "gold_changed": f"It was earned on another version of '{gold}' than {used}.",
        }
        for objection in staleness(certificate, present):
            yield reworded.get(objection.code, objection.text)

    def decision(self, certificate: Certificate) -> Decision:
        """What this policy makes of its counts, whoever they were counted on."""
        return decide(certificate.evidence, self.policy.for_question(certificate.question))

    def refusal(self, certificate: Certificate) -> list[str]:
        """Why its judge did not count, if the run's gate looked for this certificate."""
        result = self.run.questions.get(certificate.question) if self.run else None
        if result is None or result.gold != certificate.gold.name:
            return []
        entries = (entry for entry in result.gate if entry.judge == certificate.judge)
        return [objection.text for entry in entries for objection in result.objections_to(entry)]

    def caveats(self, certificate: Certificate) -> Iterator[str]:
        mismatches = list(self.mismatches(certificate))
        yield from mismatches
        whose, status = "this run's" if self.run else "today's", self.decision(certificate).status
        floor = self.policy.for_question(certificate.question).precision_floor
        if floor != (then := certificate.policy["precision_floor"]):
            yield f"It was decided at a floor of {then:g}. At {whose} floor of {floor:g} it is {status}."
        elif status != certificate.decision:
            yield f"It was decided under another policy. Under {whose} policy it is {status}."
        if self.run and certificate.judge in self.fingerprints and certificate.issued_at > self.time:
            yield "It was issued after this run, which did not go by it."
        elif status == "certified" and not mismatches and (reasons := self.refusal(certificate)):
            yield f"The judge did not count in this run. {' '.join(reasons)}"


def read_certificates(workspace: Workspace) -> tuple[list[Certificate], list[str]]:
    """Those that can be read, and a note on each that cannot."""
    certificates, notes = [], []
    for path in sorted(workspace.certificates.glob("*/*/*.json")):
        try:
            certificates.append(read_certificate(path))
        except InputError as error:
            name = path.relative_to(workspace.root).as_posix()
            notes.append(f"The certificate {name} is left out: it {error.cause}")
    return certificates, notes


def examinations(certificates: Sequence[Certificate], references: Sequence[Reference]) -> list[Examination]:
    """Those on a run's own gold set come first, then the others on resolution."""
    groups: dict[tuple[object, ...], list[Certificate]] = {}
    for each in sorted(certificates, key=_rank):
        gold = each.gold
        key = (gold.name, each.question, gold.digest, gold.split, gold.labels, each.policy["precision_floor"])
        groups.setdefault(key, []).append(each)
    gating = {key for reference in references if reference.run for key in reference.gold_digests}
    return sorted(
        (_examination(group, references) for group in groups.values()),
        key=lambda e: (
            (e.gold.name, e.question) not in gating,
            e.question != RESOLVED,
            e.gold.name,
            e.question,
        ),
    )


def _rank(certificate: Certificate) -> tuple[int, float, str]:
    return _BEST_FIRST.index(certificate.decision), -(certificate.precision_bound or 0), certificate.judge


def _examination(group: Sequence[Certificate], references: Sequence[Reference]) -> Examination:
    first = group[0]
    return Examination(
        gold=first.gold,
        question=first.question,
        certified_class=first.certified_class,
        floor=first.policy["precision_floor"],
        sources=first.evidence.sources,
        raters=first.raters,
        judges=[_examined(each, references) for each in group],
    )


def _examined(certificate: Certificate, references: Sequence[Reference]) -> Examined:
    return replace(
        msgspec.convert(certificate, Examined, from_attributes=True),
        in_force=all(
            each.decision(certificate).status == "certified"
            and not any(each.mismatches(certificate))
            and not each.refusal(certificate)
            for each in references
        ),
        caveats=list(dict.fromkeys(caveat for each in references for caveat in each.caveats(certificate))),
    )
