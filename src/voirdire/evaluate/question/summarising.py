"""From one question's tally to its result."""

from msgspec.structs import replace

from voirdire.calibrate.gate import Objection
from voirdire.calibrate.requests import RequestProfile
from voirdire.encoding import digest
from voirdire.evaluate.judge_result import JudgeResult, certified_accuracy
from voirdire.evaluate.question.answer import is_success
from voirdire.evaluate.question.gate import QuestionGate
from voirdire.evaluate.question.gold_answers import GoldAnswers
from voirdire.evaluate.question.rate import Chain, corrected_rate
from voirdire.evaluate.question.result import Basis, Correction, GateEntry, QuestionResult
from voirdire.evaluate.question.scale_rate import distribution_of
from voirdire.evaluate.question.shift import shift_from_gold, with_fair_labels
from voirdire.evaluate.question.tally import QuestionTally
from voirdire.evaluate.question.transfer import transfer_to
from voirdire.evaluate.tally import Tally
from voirdire.judges.base import Context, Judge
from voirdire.llm.client import ModelClient
from voirdire.scales.yes_no import YES_NO
from voirdire.stats.estimate import Estimate
from voirdire.workspace import Workspace


async def summarise_question(run: Tally, gate: QuestionGate, workspace: Workspace) -> QuestionResult:
    tally, gold = run.questions[gate.name], await GoldAnswers.measure(gate, Context(ModelClient(workspace)))

    def result_of(judge: Judge, part: str) -> JudgeResult:
        accuracy = certified_accuracy(judge, workspace, question=gate.name, gated=part == "judge")
        return JudgeResult.of(
            judge.name,
            run.said(part, judge.name, gate.name),
            accuracy,
            run.values(part, judge.name, gate.name),
        )

    def check_result(check: Judge) -> JudgeResult:
        said = run.said("check", check.name, gate.name)
        said.update(tally.histogram(lambda _, p: p.check if p.checked_by == check.name else None))
        accuracy = gold.accuracy_of(check.name) or certified_accuracy(check, workspace, question=gate.name)
        return JudgeResult.of(check.name, said, accuracy)

    judge = result_of(gate.admitted.judge, "judge") if gate.admitted else None
    withdrawn = Objection("model_changed", min(tally.model_changes)) if tally.model_changes else None
    admitted = None if withdrawn else gate.admitted
    # Checks that cannot be measured would leave a judge that can be without a corrected rate.
    chain = Chain(admitted, gate.checks if gold.checks_are_measured or not admitted else [])
    yes_or_no, on_scale = gate.question.scale == YES_NO, None
    rate, correction = None, Correction(None, "No correction: nothing was allowed to score.")
    shift = shift_from_gold(run.requests, gate, workspace)
    has_shifted = shift is not None and shift.state == "shifted"
    tally = with_fair_labels(tally, run.requests, has_shifted=has_shifted)
    if yes_or_no:
        rate, correction = corrected_rate(chain.applied_to(tally), chain, gold, has_shifted=has_shifted)
    if outage := _outage(judge, gate) if admitted else None:
        rate, correction = None, Correction(None, outage)
    transfer = transfer_to(tally, gate, rate, has_shifted=has_shifted) if admitted else None
    if transfer and transfer.state == "fails":
        withdrawn = Objection("no_transfer", transfer.note)

    counted = tally.checks_alone() if withdrawn else tally
    if not yes_or_no:
        refusal = correction if outage or not admitted else None
        on_scale, correction = distribution_of(
            chain.applied_to(tally), gate, refusal=refusal, has_shifted=has_shifted
        )
    if shift and shift.state == "unchecked" and correction.method not in (None, "ppi"):
        correction = replace(correction, note=f"{correction.note} {shift.note}")
    scored, total = counted.share(lambda p: p.passes, lambda p: p.scored), counted.count()
    unscored, whole = total - scored.count, gate.question.level != "turn"
    scored_by = counted.histogram(lambda _, p: judge.name if judge and p.by_judge else p.checked_by)
    result = QuestionResult(
        passed=int(scored.successes),
        failed=scored.count - int(scored.successes),
        unscored=unscored,
        scored_by=dict(sorted(scored_by.items(), key=lambda entry: (-entry[1], entry[0]))),
        raw_rate=scored.estimate(if_empty="nothing was scored"),
        open_range=(scored.successes / total, (scored.successes + unscored) / total) if total else None,
        corrected_rate=rate,
        correction=correction,
        gate=[GateEntry.of(ruling) for ruling in gate.rulings],
        judge=judge,
        withdrawn=withdrawn.text if withdrawn else None,
        withdrawn_for=withdrawn.code if withdrawn else None,
        stages=run.stages(gate.name),
        checks=[check_result(check) for check in gate.checks],
        advisory=[result_of(each, "advisory") for each in gate.advisory],
        goal_reached_at=counted.histogram(lambda _, p: p.reached_at if whole and p.by_judge else None),
        resolved_by_length=counted.histogram(lambda t, p: t.turn_count if whole and p.passes else None),
        basis=_basis(tally, chain, gate, outage=outage is not None),
        checks_basis=_basis(tally, Chain(None, gate.checks), gate) if admitted and gate.checks else None,
        question=gate.name,
        level=gate.question.level,
        certified_class=gate.question.certified_class,
        at_least=gate.definition.at_least,
        gold=gate.definition.gold,
        gold_digest=gate.gold_digest,
        by_alt_test=gate.policy.standard == "alt-test",
        shift=shift,
        transfer=transfer,
        requests=RequestProfile.of(run.requests) if shift else None,
    )
    if on_scale is None:
        return result
    no_rate = Estimate.undefined("the question is not yes or no")
    basis = replace(result.basis, repeats={})
    return replace(result, failed=0, raw_rate=no_rate, open_range=None, basis=basis, on_scale=on_scale)


def _basis(whole: QuestionTally, chain: Chain, gate: QuestionGate, *, outage: bool = False) -> Basis:
    tally, admitted = chain.applied_to(whole), chain.admitted
    scorers = [*(admitted[:1] if admitted else ()), *chain.checks]
    certified = [admitted.threshold, admitted.models] if admitted else [None, []]
    scored = tally.by_scenario(lambda p: p.scored)
    return Basis(
        scorers=[judge.name for judge in scorers],
        fingerprint=digest([[judge.fingerprint for judge in scorers], *certified]),
        passed=tally.share(lambda p: p.passes),
        passed_of_scored=tally.share(lambda p: p.passes, lambda p: p.scored),
        scenarios={
            name: (passed, *scored[name])
            for name, (passed, _) in tally.by_scenario(lambda p: p.passes).items()
        },
        outage=outage,
        repeats=tally.repeats(lambda p: is_success(p.outcome, gate.question.certified_class)),
    )


def _outage(judge: JudgeResult | None, gate: QuestionGate) -> str | None:
    cap = gate.policy.error_cap
    if judge is None or not judge.asked or judge.errors / judge.asked <= cap:
        return None
    units = "turns" if gate.question.level == "turn" else "conversations"
    failed = f"{judge.name} failed on {judge.errors:,} of {judge.asked:,} {units}"
    return f"No correction: {failed}, over the cap of {100 * cap:g}%."
