"""What a judge says of all the rows of a frame, corrected by the rules of a run."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from voirdire.calibrate.certificate import Certificate
from voirdire.calibrate.examination import Examination
from voirdire.calibrate.gate import Ruling
from voirdire.evaluate.question.distribution import Distribution
from voirdire.evaluate.question.gate import Admitted, QuestionGate
from voirdire.evaluate.question.gold_answers import GoldAnswers
from voirdire.evaluate.question.rate import Chain, corrected_rate
from voirdire.evaluate.question.result import Correction
from voirdire.evaluate.question.scale_rate import distribution_of
from voirdire.evaluate.question.tally import Profile, QuestionTally, Traits
from voirdire.evaluate.suite import QuestionDefinition
from voirdire.goldsets.frames import Said
from voirdire.judges.base import Judge
from voirdire.judges.scores import Thresholded
from voirdire.scales.yes_no import YES_NO
from voirdire.stats.estimate import Estimate

_NO_TRAITS = Traits(scenario=None, turn_count=0, high_turn_score=None, failing_turn=None)


class Rates(NamedTuple):
    raw_rate: Estimate
    corrected_rate: Estimate
    distribution: Distribution | None
    correction: Correction


def rates_of(judge: Judge, said: Sequence[Said], certificate: Certificate, examination: Examination) -> Rates:
    """The correction allows for the judge's mistakes, so it is made whatever the decision."""
    gold, ruling = examination.gold, Ruling(judge.name, [], certificate=certificate)
    gate = QuestionGate(
        question=gold.questions[examination.question],
        definition=QuestionDefinition(),
        policy=examination.policy,
        gold=gold,
        gold_digest=examination.gold_digest,
        candidates=[judge],
        rulings=[ruling],
        fallback=(),
        advisory=(),
    )
    chain = Chain(Admitted(judge, ruling), ())
    tally = chain.applied_to(_tally(judge, said, examination))
    refusal = _refusal(said, certificate, examination)
    if examination.scale != YES_NO:
        no_rate = Estimate.undefined("the question is not yes or no: see the distribution")
        return Rates(no_rate, no_rate, *distribution_of(tally, gate, refusal=refusal, has_shifted=False))
    raw = tally.share(lambda p: p.passes, lambda p: p.scored).estimate(if_empty="nothing was scored")
    answers = GoldAnswers(gate, examination.labels, {})
    rate, how = (None, refusal) if refusal else corrected_rate(tally, chain, answers, has_shifted=False)
    return Rates(raw, rate or Estimate.undefined(how.note), None, how)


def _refusal(said: Sequence[Said], certificate: Certificate, examination: Examination) -> Correction | None:
    labelled = {(vote.item, vote.turn) for vote in examination.gold.votes}
    if "label_source" in certificate.reason_codes:
        cause = "the policy does not accept these labels"
    elif all((each.item, each.verdict.turn) in labelled for each in said):
        cause = "every row with a verdict has a label"
    elif sum(each.verdict.outcome == "error" for each in said) > examination.policy.error_cap * len(said):
        cause = f"the judge failed on more than {examination.policy.error_cap:.0%} of the rows"
    else:
        return None
    return Correction(None, f"No correction: {cause}.")


def _tally(judge: Judge, said: Sequence[Said], examination: Examination) -> QuestionTally:
    """A group takes the place of a run's conversation, whose answers are not independent."""
    sample = {(it.item.id, it.turn): it for it in examination.labels if it.item.selection == "random"}
    groups: dict[str, Counter[Profile]] = defaultdict(Counter)
    for item, group, given in said:
        verdict = judge.cut(given) if isinstance(judge, Thresholded) else given
        label = sample.get((item, verdict.turn))
        profile = Profile(
            outcome=verdict.outcome if verdict.answered else None,
            by_judge=verdict.answered,
            judge=verdict.outcome,
            check=None,
            checked_by=None,
            label=label.answer if label else None,
            reached_at=None,
            value=verdict.value,
            votes=tuple(sorted(label.deciding)) if label and examination.scale != YES_NO else (),
            drawn="gold" if label else None,
        )
        groups[group][profile] += 1
    return QuestionTally(Counter((_NO_TRAITS, tuple(profiles.items())) for profiles in groups.values()))
