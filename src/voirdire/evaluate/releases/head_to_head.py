"""Ask a certified judge of pairs which of two releases handled the same conversations better."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from voirdire.calibrate.canary import canary_alarm, changed_model
from voirdire.calibrate.certificate import Certificate, stored_certificates
from voirdire.calibrate.gate import Objection, rule_on_stored
from voirdire.calibrate.measuring import question_for
from voirdire.calibrate.policy import Policy, load_policy
from voirdire.concurrency import for_each, run_blocking
from voirdire.errors import InputError, StoppedError
from voirdire.evaluate.question.labels import Labels
from voirdire.evaluate.question.lineup import Unit, order_of
from voirdire.evaluate.question.rate import Figure, Labelled, Order, Rate, estimate_rate
from voirdire.evaluate.question.tally import ConversationFacts, Profile, QuestionTally
from voirdire.evaluate.question.words import certify_command
from voirdire.evaluate.releases.counts import Decision
from voirdire.evaluate.releases.pairing import Matched, Pairing, Placed
from voirdire.evaluate.releases.verification import Goal, Verification, verify
from voirdire.evaluate.scorer import is_cached
from voirdire.goldsets.loading import load_gold
from voirdire.goldsets.model import GoldSet
from voirdire.judges.base import Context, Judge, ask
from voirdire.judges.kinds import load_judge
from voirdire.llm.client import ModelClient
from voirdire.llm.usage import Usage
from voirdire.progress import progress_bar
from voirdire.scales.pairwise import PAIRWISE, TIE, follows_position
from voirdire.stats.bounds import Proportion
from voirdire.stats.estimate import Estimate
from voirdire.stats.labelled_mean import DEFAULT_MARGIN, MOST_LABELS
from voirdire.verdicts import Verdict
from voirdire.workspace import Workspace

WIN_RATE = Figure.of(PAIRWISE)


class HeadToHead(Struct, frozen=True, kw_only=True):
    """Wins and rates are the later release's. A tie counts as half a win."""

    judge: str
    question: str
    gold: str
    standing: str
    """What the judge was admitted on."""
    decision: Decision
    """Only labels make it `better`."""
    pairs: int
    unpaired: int
    """Conversations of either release that share no id or scenario with one of the other."""
    other_requests: int = 0
    """Pairs that share an id, but open with different requests."""
    wins: int
    ties: int
    losses: int
    unanswered: int
    raw_win_rate: Estimate
    """The judge's count, in which a pair with no answer is lost."""
    corrected_win_rate: Estimate | None
    """From labels on these pairs."""
    note: str
    verification: Verification | None = None
    follows_position: Estimate | None
    usage: dict[str, Usage]

    @property
    def win_rate(self) -> Estimate:
        return self.corrected_win_rate or self.raw_win_rate


class PairJudge(NamedTuple):
    judge: Judge
    certificate: Certificate
    gold: GoldSet
    policy: Policy
    standing: str
    workspace: Workspace


class _Compared(NamedTuple):
    verdict: Verdict
    placed: Placed


def admit(name: str, gold_name: str | None, question: str | None, workspace: Workspace) -> PairJudge:
    """The judge, if the gate admits it today. Without a gold set, it is the one that it was certified on."""
    if gold_name is None:
        on = {it.gold.name for it in stored_certificates(workspace, judge=name) if it.scale.paired}
        if len(on) != 1:
            cause = f"'{name}' has a certificate for pairs on {len(on)} gold sets."
            raise InputError(cause, f"Name one with --gold, after: voirdire certify {name} --gold NAME")
        gold_name = on.pop()
    gold, policy = load_gold(gold_name, workspace=workspace), load_policy(workspace)
    asked = [it for it in gold.questions.values() if it.scale.paired and question in (None, it.name)]
    if not asked:
        raise InputError(
            f"the gold set '{gold.name}' has no such question on pairs.", "Import with --pairwise."
        )
    judge = load_judge(name, workspace, questions=asked)
    question = question_for([judge], gold, question)
    [ruling] = rule_on_stored([judge], gold, question, policy, workspace)
    if not ruling.admitted or not ruling.certificate:
        cause = f"'{name}' may not compare releases. {' '.join(ruling.reasons)}"
        raise InputError(cause, f"Certify it: {certify_command([name], gold.name, question)}")
    return PairJudge(
        judge, ruling.certificate, gold, policy.for_question(question), " ".join(ruling.reasons), workspace
    )


def head_to_head(
    pairing: Pairing, admitted: PairJudge, models: ModelClient, *, concurrency: int
) -> HeadToHead:
    compared = run_blocking(_compare(pairing, admitted, models, concurrency))
    errors = Counter(each.verdict.reason for each in compared if each.verdict.outcome == "error")
    if errors.total() > admitted.policy.error_cap * len(compared):
        failed = f"'{admitted.judge.name}' failed on {errors.total():,} of {len(compared):,} pairs"
        raise StoppedError(f"{failed}: {errors.most_common(1)[0][0][:300]}", "Run this again once it works.")
    tally = QuestionTally(
        Counter((ConversationFacts(it.placed.group), ((Profile(it.verdict.value), 1),)) for it in compared)
    )
    counted = Rate(scale=PAIRWISE.written, figure=WIN_RATE, raw_rate=tally.mean(WIN_RATE))
    order = order_of_pairs([each.placed for each in compared], admitted)
    rate, labels = estimate_rate(counted, order), verify(order, 0.5, WIN_RATE, Goal(DEFAULT_MARGIN))
    is_worse = labels.change == "worse" or (counted.raw_rate.high or 1) < 0.5
    both = [follows_position(each.verdict.orders) for each in compared if each.verdict.orders]
    losses, ties, wins = (sum(each.verdict.value == value for each in compared) for value in PAIRWISE.values)
    return HeadToHead(
        judge=admitted.judge.name,
        question=admitted.certificate.question,
        gold=admitted.gold.name,
        standing=admitted.standing,
        decision="better" if labels.change == "better" else "worse" if is_worse else "cannot tell",
        pairs=len(compared),
        unpaired=pairing.unpaired,
        other_requests=pairing.other_requests,
        wins=wins,
        ties=ties,
        losses=losses,
        unanswered=len(compared) - losses - ties - wins,
        raw_win_rate=counted.raw_rate,
        corrected_win_rate=rate.corrected_rate,
        note=rate.note,
        verification=labels,
        follows_position=Proportion.of(sum(both), len(both)).estimate() if both else None,
        usage=dict(models.usage),
    )


async def _compare(pairing: Pairing, admitted: PairJudge, models: ModelClient, limit: int) -> list[_Compared]:
    judge, certificate, compared = admitted.judge, admitted.certificate, []
    with progress_bar(judge.name, total=len(pairing), status=models.status) as advance:

        async def compare(matched: Matched) -> None:
            both = matched.both
            if matched.is_one_conversation:
                verdict = PAIRWISE.verdict(TIE)
            else:
                verdict = judge.on(certificate.question, await ask(judge, both, Context(models)))[0]
            _stop_on(changed_model(verdict, certificate), judge)
            compared.append(_Compared(verdict, pairing.for_raters(matched).placed(matched.group)))
            advance()

        async with models:
            if await _needs_canary(pairing, admitted):
                gold, policy = admitted.gold, admitted.policy
                _stop_on(
                    await canary_alarm(judge, certificate, gold, policy, models, admitted.workspace), judge
                )
            await for_each(pairing, compare, limit=limit)
    return compared


async def _needs_canary(pairing: Pairing, admitted: PairJudge) -> bool:
    """Only before a new call, since cached replies cannot have changed."""
    judge = admitted.judge
    if not (admitted.policy.canary_items and judge.calls_model):
        return False
    async with ModelClient(admitted.workspace, dry_run=True) as models:
        for matched in pairing:
            if not matched.is_one_conversation and not await is_cached(judge, matched.both, models):
                return True
    return False


def _stop_on(objection: Objection | None, judge: Judge) -> None:
    if objection:
        raise StoppedError(f"'{judge.name}' may not compare releases.", objection.text)


def order_of_pairs(pairs: Sequence[Placed], admitted: PairJudge) -> Order:
    """One of each group. Labels are turned so that the later release is side B, as it is for the judge.

    The labels decide alone. `audit` asks no judge, and must come to the same decision.
    """
    first: dict[str, Unit] = {}
    for each in sorted(pairs, key=lambda each: each.unit.place):
        first.setdefault(each.group, each.unit)
    units, swapped = list(first.values())[:MOST_LABELS], {each.unit.id for each in pairs if each.is_swapped}
    question = admitted.gold.questions[admitted.certificate.question]
    labels = Labels(admitted.workspace, [admitted.gold])
    order = labels.on_order(order_of(units, WIN_RATE), question, WIN_RATE, [admitted.gold.name])
    entries = [
        replace(each, label=Labelled((1 - each.label.worth[1], 1 - each.label.worth[0])))
        if each.label and each.id in swapped
        else each
        for each in order.entries
    ]
    return replace(order, entries=entries)
