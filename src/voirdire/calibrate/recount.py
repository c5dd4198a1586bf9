"""Hold a certificate of format version 1 to today's rules, from the verdicts that it keeps."""

from msgspec.structs import replace

from voirdire.calibrate.certificate import Certificate
from voirdire.calibrate.exposure import Exposure
from voirdire.calibrate.measuring import Judged, measurable_labels
from voirdire.calibrate.one_look import ladder_of
from voirdire.calibrate.record import Record
from voirdire.goldsets.model import GoldSet
from voirdire.judges.base import Judge
from voirdire.verdicts import Verdict
from voirdire.workspace import Workspace


def recounted(certificate: Certificate, judge: Judge, gold: GoldSet, workspace: Workspace) -> Certificate:
    """Version 1 dropped ties, took copies as independent, and certified on what a judge's examples left."""
    question, evidence, outcomes = certificate.question, certificate.evidence, certificate.outcomes
    if certificate.version > 1 or not outcomes or certificate.gold.digest != gold.digest(question):
        return certificate
    labels = measurable_labels(gold, question, evidence.split)
    judged = [
        Judged(label, Verdict(outcomes[id], confidence=certificate.confidences.get(id)))
        for label in labels
        if (id := label.item.id) in outcomes
    ]
    test = [label for label in labels if gold.split_of(label.item) == "test"]
    attempt = Record(workspace, gold.name, question).attempt_in_version_1(certificate.fingerprint)
    evidence = replace(
        evidence,
        ladder=ladder_of(judged, [rung.threshold for rung in evidence.ladder], certificate.certified_class),
        attempt=attempt or evidence.attempt,
        learned=Exposure(judge, gold, Record(), {}).divide(test)[1],
    )
    return replace(certificate, evidence=evidence)
