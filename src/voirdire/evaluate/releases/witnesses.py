"""A check or a label is a witness to a judge's passes. If it contradicts more, the judge is being fooled."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from voirdire.evaluate.question.result import Contradictions, QuestionResult
from voirdire.evaluate.releases.counts import shares_if_fewer_scored
from voirdire.evaluate.summary import RunSummary
from voirdire.stats.bounds import Proportion
from voirdire.stats.significance import unpaired_change

_LEAST_RISE = 0.05
_FEWEST_LABELS_FOR_A_REFERENCE = 30


class Witness(Struct, frozen=True, kw_only=True):
    by: Literal["checks", "labels"]
    against: str | None
    """The earlier release, or None for the judge's certificate."""
    before: Proportion
    after: Proportion
    """The share of the judge's passes that it contradicts."""
    examples: list[str]
    """The ids of some such conversations."""
    p_value: float
    """Of a rise that is large enough to matter, before any correction."""
    objects: bool = False
    """The rise is more than chance, so the judge's count cannot be relied on here."""
    narrowed: tuple[float, float] | None = None
    """The shares of the two runs that the checks apply to, where it fell. They then see less of the judge."""

    def as_text(self) -> str:
        was, now = (f"{it.successes:,g} of {it.count:,}" for it in (self.before, self.after))
        when = f"in {self.against}" if self.against else "when it was certified"
        text = (
            f"The {self.by} contradict {self.after.value or 0:.1%} of the judge's passes ({now}),"
            f" against {self.before.value or 0:.1%} {when} ({was})."
        )
        return f"{text} {self.blind_spot}".rstrip()

    @property
    def blind_spot(self) -> str:
        if not self.narrowed:
            return ""
        was, now = self.narrowed
        return (
            f"The checks apply to {now:.0%} of this run, against {was:.0%} in {self.against},"
            " so they can miss a fooled judge. Look for a field or tool that the logs no longer have."
        )


def witnesses(
    result: QuestionResult, earlier: Sequence[RunSummary], baseline: RunSummary | None
) -> Iterator[Witness]:
    """Checks are held against the first `earlier` run with their scorers, and labels against `baseline`."""
    if not result.count.by_judge:
        return
    olds = [(run.release, run.questions[result.question]) for run in earlier]
    scorers = {each.fingerprint for each in result.counts}
    for tag, old in olds:
        if old.contradicted and result.contradicted and scorers >= {it.fingerprint for it in old.counts}:
            for witness in _witness("checks", tag, old.contradicted.share, result.contradicted):
                yield replace(witness, narrowed=_narrowed(old, result))
            break
    if baseline:
        tag, old = baseline.release, baseline.questions[result.question]
        counts, labelled = old.shared_counts(result), contradicted_by_labels(old).share
        if counts and counts[0].by_judge and labelled.count >= _FEWEST_LABELS_FOR_A_REFERENCE:
            yield from _witness("labels", tag, labelled, contradicted_by_labels(result))
            return
    if result.wrong_when_certified:
        yield from _witness("labels", None, result.wrong_when_certified, contradicted_by_labels(result))


def _narrowed(old: QuestionResult, new: QuestionResult) -> tuple[float, float] | None:
    """Checks that only flag faults apply to less when the agent gets better."""
    was, now = (next((it for it in each.counts if not it.by_judge), None) for each in (old, new))
    shares = shares_if_fewer_scored(was, now) if was and now and was.mean.value else None
    return shares if shares and shares[0] - shares[1] >= _LEAST_RISE else None


def contradicted_by_labels(result: QuestionResult) -> Contradictions:
    """On a scale, a pass is an answer in its better half. An unsure label contradicts nothing."""
    passes = [each for each in result.order.entries if result.figure.worth_of(each.said) > 0.5]
    labelled = result.order.labelled(passes)
    wrong = [entry.id for entry, label in labelled if label.worth[1] < 0.5]
    return Contradictions(Proportion.of(len(wrong), len(labelled)), wrong)


def _witness(
    by: Literal["checks", "labels"], against: str | None, before: Proportion, now: Contradictions
) -> Iterator[Witness]:
    if before.count and now.share.count:
        change = unpaired_change(before.estimate(), now.share.estimate())
        matters = (change.difference.value or 0) >= _LEAST_RISE - 1e-9
        p_value = change.p_value_towards(1) if matters else 1.0
        yield Witness(
            by=by, against=against, before=before, after=now.share, examples=now.examples, p_value=p_value
        )
