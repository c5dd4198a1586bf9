"""The gate's rules: a pure function from what was measured and a policy to a decision."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from voirdire.calibrate.alt_standard import by_alt_test
from voirdire.calibrate.attempts import Attempt
from voirdire.calibrate.counting import Counts
from voirdire.calibrate.on_scale import Scores
from voirdire.calibrate.one_look import Rung, shared_alpha, weigh_one_look
from voirdire.calibrate.policy import Policy
from voirdire.calibrate.reasons import Finding, Reason, Status, below
from voirdire.calibrate.sequential.claims import Walk, weigh_walk
from voirdire.goldsets.model import Source, Split
from voirdire.stats.alt_test import Contest
from voirdire.stats.bounds import Proportion

__all__ = ["SOURCE_WORDS", "Decision", "Evidence", "Rung", "Status", "decide", "noise_warning"]

SOURCE_WORDS = {
    "human": "made by people",
    "model": "model-labelled",
    "environment": "made by a program (by construction)",
}


class Evidence(Struct, frozen=True):
    """All that the rules read. A certificate keeps it, so that any later policy can decide again."""

    ladder: list[Rung]
    """The counts at each confidence threshold, strictest first. Only a selective judge has several."""
    rivals: dict[str, Proportion]
    """The score of each other judge that was tried in the same call."""
    split: Split
    looks: int
    sources: list[Source]
    krippendorff_alpha: float | None
    used_dev: bool
    """The judge was fitted, tuned or picked on the dev split."""
    probes: dict[str, Proportion] = {}
    attempt: Attempt = Attempt()
    learned: int = 0
    """Test items that the judge has learned from, so that the rest cannot measure it."""
    rivals_on_scale: list[Scores] = []
    """For ratings, classes and pairs, in place of `rivals`: a judge has several tests to pass."""
    contests: list[Contest] = []
    """For the alt-test, where there are enough raters."""
    walk: Walk | None = None
    """For a set that was labelled for the judge until told to stop. It then decides, and not the counts."""

    @property
    def counts(self) -> Counts:
        """Of all the judge's verdicts or, for a selective judge, of those above the strictest threshold."""
        return self.ladder[0].counts

    @property
    def is_optimistic(self) -> bool:
        """Whether the judge was measured on labels that it was fitted, tuned or picked on."""
        return bool(self.learned) or (self.used_dev and self.split != "test")


class Decision(Struct, frozen=True):
    status: Status
    grounds: list[Reason]
    rung: Rung
    """The confidence threshold that was decided on, with its counts."""
    labels_needed: int | None = None

    @property
    def reasons(self) -> list[str]:
        return [reason.text for reason in self.grounds]


def _weigh(evidence: Evidence, policy: Policy) -> tuple[Rung, Finding]:
    if evidence.walk and policy.standard == "alt-test":
        uniform = "The policy's standard is the alt-test, which needs a set that was not drawn for a judge."
        return evidence.ladder[0], Finding([Reason("label_source", uniform)])
    if evidence.walk:
        return evidence.ladder[0], weigh_walk(evidence.walk, evidence.attempt, policy)
    rivals: Sequence[Scores | Proportion] = evidence.rivals_on_scale or [*evidence.rivals.values()]
    rung, finding = weigh_one_look(evidence.ladder, rivals, evidence.attempt, evidence.looks, policy)
    if policy.standard == "alt-test":
        judges = max(evidence.attempt.judges, len(rivals) + 1)
        alpha = shared_alpha(evidence.attempt.number, evidence.looks, policy) / judges
        finding = by_alt_test(evidence.contests, rung.counts, finding, policy, alpha)
    return rung, finding


def decide(evidence: Evidence, policy: Policy) -> Decision:
    rung, finding = _weigh(evidence, policy)
    failures = [*finding.failures, *_probe_failures(evidence, policy), *_gold_failures(evidence, policy)]
    if failures:
        return Decision("rejected", [*finding.shortfall, *failures], rung)
    if evidence.split == "dev":
        never = "A result on the dev split never opens the gate. Certify on test."
        if finding.shortfall:
            return Decision("inconclusive", [*finding.shortfall, Reason("dev", never)], rung)
        return Decision("inconclusive", [Reason("would_pass", never), *finding.notes], rung)
    if finding.shortfall:
        return Decision("inconclusive", [*finding.shortfall, *finding.notes], rung, finding.labels_needed)
    return Decision("certified", finding.notes, rung)


def _probe_failures(evidence: Evidence, policy: Policy) -> Iterator[Reason]:
    for name, cap in policy.probe_caps.items():
        moved = evidence.probes.get(name)
        if moved is None or moved.value is None:
            yield Reason(
                "probe", f"The policy caps the probe '{name}', which was not measured for this judge."
            )
        elif moved.value > cap:
            share = f"{moved.successes} of {moved.count} verdicts"
            yield Reason("probe", f"The probe '{name}' moved {share}, over the cap of {100 * cap:g}%.")


def _gold_failures(evidence: Evidence, policy: Policy) -> Iterator[Reason]:
    for source in evidence.sources:
        if source not in policy.label_sources:
            lacks = f"the policy's label_sources lacks '{source}'"
            yield Reason("label_source", f"Some labels are {SOURCE_WORDS[source]}, and {lacks}.")
    if policy.refuse_noisy_gold and (noisy := noise_warning(evidence, policy)):
        yield Reason("noisy_gold", noisy)
    if evidence.split == "all" and evidence.used_dev:
        yield Reason(
            "learned", "The judge was fitted or selected on dev, so only the test split can measure it."
        )
    elif evidence.learned:
        yield Reason(
            "learned",
            f"The judge or its author has learned from {evidence.learned:,} of the test items, so this set "
            "cannot measure it. Draw a new one with: voirdire gold sample LOGS --name NEW --for JUDGE",
        )


def noise_warning(evidence: Evidence, policy: Policy) -> str | None:
    alpha = evidence.krippendorff_alpha
    if alpha is None or alpha >= policy.agreement_floor:
        return None
    shown = below(alpha, policy.agreement_floor)
    return f"The labels are noisy: the raters' agreement (alpha) {shown} is under {policy.agreement_floor:g}."
