"""Weigh labels that came one at a time. A judge is certified when every claim about it has cleared."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from voirdire.calibrate.attempts import Attempt
from voirdire.calibrate.policy import Policy
from voirdire.calibrate.reasons import Finding, Reason, ReasonCode, below, error_failures
from voirdire.calibrate.scale_rules import critical_answers
from voirdire.scales.base import Written
from voirdire.scales.kinds import read_scale
from voirdire.scales.yes_no import YES_NO
from voirdire.stats import sequential
from voirdire.stats.queues import TwoQueues, others_floor
from voirdire.verdicts import Value

Role = Literal["main", "others", "guard", "critical"]
"""`main` is held to the policy's floor and pays for attempts. The floor of `others` follows from the pass
rate and the recall floor. A `guard` is against a constant answer, and `critical` is for one class."""


class Claim(Struct, frozen=True, kw_only=True):
    """That the mean score of one queue is above a floor."""

    role: Role
    about: str
    """What is scored, in words that can start a sentence."""
    queue: str
    floor: float
    fewest: int = 1
    """It cannot clear the floor with fewer labels than this."""
    patience: int = 0
    """If set, it is given up on at this many labels unless it has cleared, and never sooner."""
    least_share: float = 0
    """At least this share of the pool must be in its queue."""
    scores: list[float] = []
    """In the order of the queue, up to the label that cleared the floor."""
    ended: bool = False
    """The pool has nothing more for its queue."""
    scale: Written = "yes-no"
    answer: Value | None = None
    """The constant of a guard, or the class that is critical."""


def queue_of_answer(answer: Value) -> str:
    return f"'{answer}' answers"


class Walk(Struct, frozen=True, kw_only=True):
    """The evidence from a judge's queues."""

    claims: list[Claim]
    """The first is the main one."""
    read: int
    """The verdicts from the start of the pool that fix each queue's share, and the error rate."""
    queued: dict[str, int]
    errors: int
    abstained: int = 0
    reused: int = 0
    """Counted labels that were given before this version of the judge read the pool."""
    rates: TwoQueues | None = None
    """For a yes/no question, the error rates from each queue's labels, up to its first unlabelled item."""

    def share(self, queue: str) -> float:
        return self.queued.get(queue, 0) / (self.read or 1)


class Bet(Struct, frozen=True):
    """A claim, with what today's policy asks of it."""

    claim: Claim
    floor: float
    threshold: float

    @property
    def evidence(self) -> float:
        return sequential.evidence(self.claim.scores, self.floor)

    @property
    def standing(self) -> sequential.Standing:
        scores = self.claim.scores
        found = sequential.standing(scores, self.floor, self.threshold, fewest=self.claim.fewest)
        if found == "given up" and len(scores) < self.claim.patience:
            found = "open"
        elif found == "open" and 0 < self.claim.patience <= len(scores):
            found = "given up"
        return "exhausted" if found == "open" and self.claim.ended else found

    @property
    def progress(self) -> float:
        so_far = sequential.progress(self.claim.scores, self.floor, self.threshold)
        return min(so_far, len(self.claim.scores) / self.claim.fewest)

    @property
    def labels_left(self) -> int:
        left = sequential.labels_left(self.claim.scores, self.floor, self.threshold, fewest=self.claim.fewest)
        return max(left, 1) if self.standing == "open" else 0

    def stopped(self) -> Claim:
        """Its claim, without the scores after the one that cleared the floor."""
        scores = self.claim.scores[: sequential.MOST_LABELS]
        taken = sequential.labels_to_clear(scores, self.floor, self.threshold, fewest=self.claim.fewest)
        return replace(self.claim, scores=scores[:taken])


def bets_on(walk: Walk, attempt: Attempt, policy: Policy) -> list[Bet]:
    """A bet on each claim. All must clear, so they need no correction for being tested together."""
    main = walk.claims[0]
    least = policy.floor_for(read_scale(main.scale))

    def bet(claim: Claim) -> Bet:
        if claim.role in ("main", "critical"):
            # The other floors were set from this one's, so a lower floor needs a new certificate.
            return Bet(claim, max(claim.floor, least), attempt.threshold(policy))
        if claim.role == "guard":
            return Bet(claim, claim.floor, attempt.threshold(policy))
        floor = others_floor(
            walk.share(main.queue), precision_floor=main.floor, recall_floor=policy.recall_floor
        )
        return Bet(claim, floor, 1 / policy.alpha)

    return list(map(bet, walk.claims))


def labels_left(bets: list[Bet]) -> dict[str, int]:
    """About how many more labels each queue needs, for the queues that are still open."""
    left: dict[str, int] = {}
    for bet in bets:
        if more := bet.labels_left:
            left[bet.claim.queue] = max(more, left.get(bet.claim.queue, 0))
    return left


def weigh_walk(walk: Walk, attempt: Attempt, policy: Policy) -> Finding:
    if failures := list(_pool_failures(walk, policy)):
        return Finding(failures)
    bets = bets_on(walk, attempt, policy)
    by_standing: dict[str, list[Bet]] = {}
    for bet in bets:
        by_standing.setdefault(bet.standing, []).append(bet)
    if given_up := by_standing.get("given up"):
        return Finding([_given_up(bet) for bet in given_up])
    if by_standing.keys() == {"cleared"}:
        return Finding([], notes=[_cleared(bets[0], attempt, policy)])
    unproven = [bet for bet in bets if bet.standing != "cleared"]
    guards = sorted((bet for bet in unproven if bet.claim.role == "guard"), key=lambda bet: bet.evidence)
    shortfall = [_shortfall(bet) for bet in (*(b for b in unproven if b.claim.role != "guard"), *guards[:1])]
    if exhausted := by_standing.get("exhausted"):
        return Finding([], shortfall, [_exhausted(exhausted[0])])
    needed = sum(labels_left(bets).values())
    allowing = "" if attempt == Attempt() else f", allowing for {_circumstance(attempt)}"
    advice = Reason("more_labels", f"About {needed:,} more labels would settle it{allowing}.")
    return Finding([], shortfall, [advice], needed)


def _cleared(bet: Bet, attempt: Attempt, policy: Policy) -> Reason:
    scores = bet.claim.scores
    bound = sequential.lower_bound(scores, 1 / policy.alpha)
    text = f"{_measured(bet.claim)}, and its lower bound is {bound:.3f}"
    if attempt != Attempt():
        text += (
            f", or {sequential.lower_bound(scores, bet.threshold):.3f} allowing for {_circumstance(attempt)}"
        )
    return Reason("cleared", f"{text}. That reaches the floor {bet.floor:g}.")


def _circumstance(attempt: Attempt) -> str:
    return f"this being {attempt}" if attempt.number > 1 else f"{attempt.judges} judges being tried together"


def _pool_failures(walk: Walk, policy: Policy) -> Iterator[Reason]:
    if not walk.read:
        yield Reason("learned", "The judge or its author has learned from all of the pool. Draw a new one.")
        return
    yield from error_failures(walk.errors, walk.read, policy.error_cap)
    for queue, least in {claim.queue: claim.least_share for claim in walk.claims}.items():
        if not walk.share(queue):
            none = f"None of its {walk.read:,} verdicts on the pool is among the {queue}"
            yield Reason("chance", f"{none}, so it cannot be told from a judge that always gives one answer.")
        elif walk.share(queue) < least:
            few = f"Only {walk.share(queue):.0%} of its verdicts on the pool are {queue}"
            yield Reason("recall", f"{few}, and {least:.0%} must be.")
    main = walk.claims[0]
    for claim in walk.claims:
        if claim.role == "guard" and 0 < walk.share(main.queue) == walk.share(
            queue_of_answer(str(claim.answer))
        ):
            yield Reason("constant", f"Its only answer on the pool is {claim.answer}.")
    tested = {claim.answer for claim in walk.claims if claim.role == "critical"}
    if (scale := read_scale(main.scale)) != YES_NO:
        for name in critical_answers(scale, policy).keys() - tested:
            yield Reason("critical", f"The policy has since named '{name}' as critical. Certify it again.")
    if policy.labelling_exposes and walk.reused:
        older = f"{walk.reused:,} of its labels are older than this version of the judge"
        yield Reason("learned", f"{older}, and the policy sets labelling_exposes. Certify it again.")


def _measured(claim: Claim) -> str:
    if not claim.scores:
        return f"{claim.about} has no label yet"
    return f"{claim.about} is {sum(claim.scores) / len(claim.scores):.3f} on {len(claim.scores):,} labels"


def _given_up(bet: Bet) -> Reason:
    if bet.claim.role == "guard":
        labels = f"{len(bet.claim.scores):,} labels"
        shown = f"After {labels}, it is not shown to beat always answering {bet.claim.answer}."
        return Reason("constant", f"Not worth more labels. {shown}")
    unlikely = f"{_measured(bet.claim)}, and is unlikely to be shown above {bet.floor:.3g}"
    return Reason("given_up", f"Not worth more labels. {unlikely}.")


def _shortfall(bet: Bet) -> Reason:
    code: ReasonCode = "recall" if bet.claim.role == "others" else "bound"
    if bet.claim.role == "guard":
        return Reason("constant", f"It is not yet shown to beat always answering {bet.claim.answer}.")
    bound = sequential.lower_bound(bet.claim.scores, bet.threshold)
    if not bet.claim.scores:
        return Reason(code, f"{_measured(bet.claim)}.")
    if bound >= bet.floor:
        return Reason(code, f"{_measured(bet.claim)}, and needs {bet.claim.fewest} labels at least.")
    under = f"its lower bound {below(bound, bet.floor)} is under the floor {bet.floor:.3g}"
    return Reason(code, f"{_measured(bet.claim)}, and {under}.")


def _exhausted(bet: Bet) -> Reason:
    if bet.claim.ended:
        cause = f"The pool has no more {bet.claim.queue} to label"
        return Reason(
            "exhausted", f"{cause}. Draw a new one from more conversations, or more different ones."
        )
    return Reason(
        "too_close", f"It is too close to the floor to settle in {sequential.MOST_LABELS:,} labels."
    )
