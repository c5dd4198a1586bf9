"""Certificates from where judges stand in their queues."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from voirdire.calibrate.certificate import Certificate
from voirdire.calibrate.counting import count, count_on_scale
from voirdire.calibrate.examination import Answers
from voirdire.calibrate.issuing import certificate_of, raters_of, with_decisions
from voirdire.calibrate.measuring import Judged
from voirdire.calibrate.on_scale import figures_of
from voirdire.calibrate.one_look import Rung
from voirdire.calibrate.policy import Policy
from voirdire.calibrate.rules import Evidence
from voirdire.calibrate.sequential.judging import PoolJudging
from voirdire.calibrate.sequential.queues import Position, Queues
from voirdire.calibrate.trial import Trial, errors_among
from voirdire.scales.base import Scale
from voirdire.scales.pairwise import follows_position
from voirdire.scales.yes_no import YES_NO, Class
from voirdire.stats import sequential
from voirdire.stats.bounds import Proportion
from voirdire.stats.queues import error_rates, queue_metrics

_FEWEST_CONVERSATIONS_FOR_TURNS = 5000


def issue_from_pool(
    judging: PoolJudging, probes: Mapping[str, dict[str, Proportion]], own_policy: Policy
) -> list[Certificate]:
    labelling, examination = judging.labelling, judging.examination
    raters, positions, certificates = raters_of(examination), labelling.positions(examination.gold), []
    for judge in judging.family:
        position, queues = positions[judge.name], labelling.queues[judge.name]
        evidence = Evidence(
            ladder=[_rung(position, examination.positive, examination.scale)],
            rivals={},
            split="test",
            looks=max(labelling.tally.looks, 1),
            sources=sorted({source for each in position.counted for source in each.label.sources}),
            krippendorff_alpha=raters.krippendorff_alpha.value,
            used_dev=False,
            probes=probes[judge.name],
            attempt=labelling.tally.attempt_of(queues.result),
            walk=position.walk,
        )
        answers = Answers(Trial(judge, position.counted), [None], evidence.probes, judging.usage[judge.name])
        found = _for_queues(
            certificate_of(answers, evidence, examination, raters), position, queues, examination.policy
        )
        gold = replace(found.gold, digest=found.digest_in(examination.gold), random=True)
        certificates.append(
            replace(found, gold=gold, warnings=[*found.warnings, *_notes(judging, queues, position)])
        )
    with labelling.record.held():
        labelling.record.add(with_decisions(judging.look(), certificates, own_policy))
    return certificates


def _rung(position: Position, positive: Class, scale: Scale) -> Rung:
    """The counts are as labelled, and the two error rates are weighted by the size of each queue."""
    if scale != YES_NO:
        counts, walk = count_on_scale(_uniform(position), scale), position.walk
        answered = Proportion.of(walk.queued.get(walk.claims[0].queue, 0), walk.read)
        scores = counts.on_scale and replace(counts.on_scale, committed=answered)
        return Rung(None, replace(counts, on_scale=scores), None)
    recall, false_positive_rate = error_rates(position.walk.rates)
    counts = replace(
        count(position.counted, positive), recall=recall, false_positive_rate=false_positive_rate
    )
    return Rung(None, counts, None)


def _uniform(position: Position) -> list[Judged]:
    """The counted start of the main queue, without what was labelled for a critical class alone."""
    claims = position.walk.claims
    taken = max(len(claim.scores) for claim in claims if claim.queue == claims[0].queue)
    return position.labelled[claims[0].queue][:taken]


def _for_queues(found: Certificate, position: Position, queues: Queues, policy: Policy) -> Certificate:
    """With weighted figures in place of those that need a uniform sample, or else without them."""
    walk = position.walk
    scores, errors = walk.claims[0].scores, errors_among(queues.head)
    bound = sequential.lower_bound(scores, 1 / policy.alpha)
    if on_scale := found.evidence.counts.on_scale:
        figures = figures_of(_uniform(position), on_scale, policy, found.raters.score)
        both = [follows_position(verdict.orders) for verdict in queues.head if verdict.orders]
        followed = Proportion.of(sum(both), len(both)).estimate() if both else None
        found = replace(found, on_scale=replace(figures, bound=bound, follows_position=followed))
    else:
        corrected = sequential.lower_bound(scores, found.evidence.attempt.threshold(policy))
        found = replace(found, precision_bound=bound, precision_bound_for_looks=corrected)
    if walk.rates:
        measured = walk.rates.measured()
        metrics, other_class = queue_metrics(walk.rates)
        found = replace(
            found,
            metrics=replace(metrics, precision=found.metrics.precision),
            other_class=replace(other_class, precision=found.other_class.precision),
            gold=replace(found.gold, base_rate=float(measured.true_rate) if measured else None),
        )
    return replace(
        found,
        commonest_error=next((reason for reason, _ in errors.most_common(1)), None),
        against_raters=None,
        location=None,
        reliability=None,
        coverage=[],
        stages={},
        models=sorted({model for verdict in queues.verdicts.values() for model in verdict.models}),
        cost_per_1000=queues.reading.cost_per_1000,
    )


def _notes(judging: PoolJudging, queues: Queues, position: Position) -> Iterator[str]:
    pool, reading, examination = judging.labelling.pool, queues.reading, judging.examination
    name, walk = reading.judge, position.walk
    if walk.rates and (labelled := sum(map(len, position.labelled.values()))) > len(position.counted):
        yield (
            f"The decision, precision and the counts rest on the first {len(position.counted):,} labels. "
            f"Recall and the other rates use all {labelled:,}, weighted by the size of each queue."
        )
    if repeats := len(pool.items) - len({item.group for item in pool.items.values()}):
        yield (
            f"{repeats:,} of the pool's {len(pool.items):,} conversations are copies of another, or "
            "repeats of its task. Only the first of each counts."
        )
    if (
        examination.gold.questions[examination.question].level == "turn"
        and len(pool.items) < _FEWEST_CONVERSATIONS_FOR_TURNS
    ):
        yield (
            f"The promise holds for this pool's turns. To hold for the traffic behind it, a pool needs "
            f"about {_FEWEST_CONVERSATIONS_FOR_TURNS:,} conversations, and this one has {len(pool.items):,}."
        )
    if reading.exposed_up_to >= 0 or reading.skipped:
        yield f"{name} was tuned on some items, or its author has seen their labels, so they are left out."
    if reading.taught:
        yield f"{name} has learned from {len(reading.taught):,} items of the pool, which count against it."
    if walk.reused:
        yield (
            f"{walk.reused:,} labels are older than this version of {name}. They count as blind, which holds "
            "unless a rater also wrote the judge: then set labelling_exposes in the policy."
        )
    elif examination.policy.labelling_exposes:
        yield f"Under the policy's labelling_exposes, only labels newer than this version of {name} count."
