"""Turn the answers of the judges of one call into their certificates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from msgspec.structs import replace

from voirdire.calibrate import accuracy
from voirdire.calibrate.agreement import rater_agreement
from voirdire.calibrate.alt_standard import contests_of
from voirdire.calibrate.attempts import Look
from voirdire.calibrate.certificate import Certificate, GoldRecord, Raters, outcome_key
from voirdire.calibrate.counting import group_table
from voirdire.calibrate.examination import Answers, Examination
from voirdire.calibrate.measuring import copies_among
from voirdire.calibrate.on_scale import figures_of
from voirdire.calibrate.one_look import ladder_of
from voirdire.calibrate.policy import Policy
from voirdire.calibrate.rules import Evidence, decide, noise_warning
from voirdire.calibrate.selective import at_threshold
from voirdire.judges.scores import Thresholded
from voirdire.stats.alt_test import alt_test
from voirdire.stats.bounds import Proportion
from voirdire.stats.classification import class_metrics
from voirdire.stats.correction import lowest_base_rate


def issue(
    family: Sequence[Answers], examination: Examination, own_policy: Policy | None = None
) -> list[Certificate]:
    """Count the attempt, decide, and record both. `own_policy` is the workspace's, without `--floor`."""
    raters, record = raters_of(examination), examination.record
    ladders = {
        each.trial.judge.name: ladder_of(
            each.trial.judged, each.thresholds, examination.positive, examination.scale
        )
        for each in family
    }
    sources = sorted({source for label in examination.labels for source in label.sources})
    with record.held():
        look = examination.look_at([answers.trial for answers in family], "certify")
        tally, certificates = record.tally(look), []
        for answers in family:
            name = answers.trial.judge.name
            evidence = Evidence(
                ladder=ladders[name],
                rivals={rival: ladder[0].counts.gated for rival, ladder in ladders.items() if rival != name},
                split=examination.split,
                looks=max(tally.looks, 1),
                sources=sources,
                krippendorff_alpha=raters.krippendorff_alpha.value,
                used_dev=answers.used_dev,
                probes=answers.probes,
                attempt=tally.attempt_of(look.results.get(name, "")),
                learned=answers.learned,
                rivals_on_scale=[
                    scores
                    for rival, (first, *_) in ladders.items()
                    if rival != name and (scores := first.counts.on_scale)
                ],
                contests=contests_of(answers.trial.judged, examination.scale),
            )
            certificates.append(certificate_of(answers, evidence, examination, raters))
        record.add(with_decisions(look, certificates, own_policy or examination.policy))
    return certificates


def raters_of(examination: Examination) -> Raters:
    agreement = rater_agreement(examination.gold, examination.question)
    intervals = agreement.intervals
    alpha = intervals["ordinal_alpha" if examination.scale.ordered else "krippendorff_alpha"]
    return Raters(alpha, intervals["pairwise_agreement"], agreement.ceiling, agreement.score)


def with_decisions(look: Look, certificates: Sequence[Certificate], policy: Policy) -> Look:
    """A certificate at a lower `--floor` opens no gate, so it must not start the count of attempts again."""
    certified = {
        each.judge: decide(each.evidence, policy.for_question(each.question)).status == "certified"
        for each in certificates
        if each.judge in look.results and look.split != "dev"
    }
    return replace(look, certified=certified)


def certificate_of(
    answers: Answers, evidence: Evidence, examination: Examination, raters: Raters
) -> Certificate:
    trial, gold, policy, positive = answers.trial, examination.gold, examination.policy, examination.positive
    decision = decide(evidence, policy)
    counts, threshold = decision.rung.counts, decision.rung.threshold
    judged = at_threshold(threshold, trial.judged)
    sensitivity, false_positive_rate = counts.recall.value, counts.false_positive_rate.value
    by_item = {outcome_key(each.label.item.id, each.label.turn): each.verdict for each in trial.judged}
    gold_record = GoldRecord(
        gold.name,
        examination.gold_digest,
        examination.split,
        len(judged),
        None if counts.on_scale else Proportion.of(counts.recall.count, counts.labelled).value,
        dict(gold.credit),
        random=all(each.label.item.selection != "unknown" for each in judged),
    )
    two_classes = [] if counts.on_scale else judged
    bounded = counts.precision if counts.on_scale else counts.gated
    figures = figures_of(judged, counts.on_scale, policy, raters.score) if counts.on_scale else None
    return Certificate(
        judge=trial.judge.name,
        question=examination.question,
        certified_class=positive,
        decision=decision.status,
        reasons=decision.reasons,
        reason_codes=[reason.code for reason in decision.grounds],
        warnings=list(_warnings(answers, evidence, counts.gated, gold_record, examination)),
        commonest_error=next((reason[:300] for reason, _ in trial.errors.most_common(1)), None),
        labels_needed=decision.labels_needed,
        tp=counts.tp,
        fp=counts.fp,
        fn=counts.fn,
        tn=counts.tn,
        abstained=counts.abstained,
        errors=counts.errors,
        undecided=counts.undecided,
        precision=counts.precision.value,
        precision_bound=bounded.lower_bound(policy.alpha),
        precision_bound_for_looks=bounded.lower_bound(policy.alpha / evidence.looks),
        precision_with_undecided=counts.strict_precision,
        effective_count=counts.gated.effective_count,
        recall=sensitivity,
        false_positive_rate=false_positive_rate,
        lowest_base_rate=None
        if sensitivity is None or false_positive_rate is None
        else lowest_base_rate(
            policy.precision_floor, sensitivity=sensitivity, false_positive_rate=false_positive_rate
        ),
        threshold=threshold,
        metrics=class_metrics(group_table(judged, positive)),
        other_class=class_metrics(group_table(judged, "fail" if positive == "pass" else "pass")),
        raters=raters,
        against_raters=accuracy.against_raters(two_classes, positive),
        location=accuracy.location_accuracy(judged)
        if gold.questions[examination.question].level == "location"
        else None,
        reliability=accuracy.confidence_reliability(trial.judged),
        coverage=accuracy.coverage_curve(two_classes and trial.judged, positive),
        stages=dict(Counter(each.verdict.stage for each in judged if each.verdict.stage)),
        fingerprint=trial.judge.fingerprint,
        fingerprint_parts=trial.judge.parts,
        models=sorted({model for each in trial.judged for model in each.verdict.models}),
        usage=answers.usage,
        cost_per_1000=trial.cost_per_1000,
        gold=gold_record,
        policy=policy.model_dump(),
        issued_at=datetime.now(UTC).replace(microsecond=0),
        voirdire_version=version("voirdire"),
        evidence=evidence,
        outcomes={item: verdict.outcome for item, verdict in by_item.items()},
        confidences={item: v.confidence or 0.0 for item, v in by_item.items() if threshold is not None},
        values={item: v.value for item, v in by_item.items() if v.value is not None},
        on_scale=figures,
        alt_test=alt_test(evidence.contests, epsilon=policy.alt_test_epsilon, alpha=policy.alpha),
        score_threshold=trial.judge.threshold if isinstance(trial.judge, Thresholded) else None,
    )


def _warnings(
    answers: Answers, evidence: Evidence, score: Proportion, gold: GoldRecord, examination: Examination
) -> Iterator[str]:
    policy, name = examination.policy, answers.trial.judge.name
    if not policy.refuse_noisy_gold and (noisy := noise_warning(evidence, policy)):
        yield noisy
    if copies := copies_among([each.label for each in answers.trial.judged]):
        yield f"{copies:,} items repeat another's transcript. Identical transcripts count as one group."
    if score.grouped:
        yield "Items share groups, so the bound uses an effective sample size and is approximate."
    if (attempt := evidence.attempt.number) > 1:
        allowed = f"{100 / evidence.attempt.threshold(policy):.2g}%"
        yield (
            f"The test labels have been used {evidence.looks} times. This is attempt {attempt} since a judge "
            f"was last certified on them, so its chance of passing by luck is held to {allowed}."
        )
    if answers.left_out:
        yield f"{name} or its author has learned from {answers.left_out:,} items, which were left out."
    elif evidence.used_dev and evidence.split != "test":
        yield f"{name} was fitted, tuned or picked on dev, so it seems better there than it is."
    if examination.selective and list(answers.thresholds) == [0.0]:
        yield f"{name} gives no range of confidences on dev, so --selective has nothing to select."
    if not gold.random:
        yield (
            f"'{gold.name}' is not known to be a random sample of traffic, so this result holds on this gold "
            "set only. If it is one, import its labels again with --random, or in Python give random=True."
        )
