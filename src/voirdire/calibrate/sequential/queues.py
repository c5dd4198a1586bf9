"""A judge's queues through a pool, and how far the labels have come along them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from msgspec.structs import replace

from voirdire.calibrate.attempts import Attempt
from voirdire.calibrate.measuring import Judged, verdict_on
from voirdire.calibrate.policy import Policy
from voirdire.calibrate.sequential.claims import Claim, Walk, bets_on, labels_left, weigh_walk
from voirdire.calibrate.sequential.design import Design
from voirdire.calibrate.sequential.reading import Reading
from voirdire.encoding import digest
from voirdire.goldsets.history import Changes
from voirdire.goldsets.local import Assignment
from voirdire.goldsets.model import GoldSet, Label
from voirdire.goldsets.pool import Key, Unit
from voirdire.verdicts import Verdict

HEAD = 2000
"""This many verdicts from the start of the pool fix a judge's pass and error rates, before any label."""


def finished_labels(gold: GoldSet, question: str, asked: Iterable[Assignment]) -> dict[Key, Label]:
    """The labels that have all the votes that were asked for. One that lacks a vote holds up its queue."""
    wanted = {(entry.item, entry.turn): entry.votes_wanted for entry in asked if entry.question == question}
    labels = {(label.item.id, label.turn): label for label in gold.labels(question, "test")}
    return {key: label for key, label in labels.items() if max(len(label.votes), 1) >= wanted.get(key, 1)}


@dataclass(frozen=True)
class Position:
    """Where one judge stands."""

    walk: Walk
    counted: list[Judged]
    """The labels that its decision rests on."""
    labelled: dict[str, list[Judged]]
    """For each queue, its labels up to the first item that has none."""
    left: dict[str, int]
    """By open queue, about how many more labels it needs. It is empty once the judge is decided."""


class Queues:
    def __init__(
        self, reading: Reading, units: Sequence[Unit], design: Design, policy: Policy, changes: Changes
    ) -> None:
        """`units` are those of the pool's test split, in order."""
        self.reading, self._design, self._policy, self._changes = reading, design, policy, changes
        start = max(reading.exposed_up_to, reading.labelled_up_to if policy.labelling_exposes else -1)
        eligible = [unit for unit in units if unit.place > start and unit.item not in reading.skipped]
        read = list(takewhile(lambda unit: unit.item in reading.verdicts, eligible))
        self.unread = eligible[len(read) :]
        self.verdicts = {unit.key: verdict_on(unit.turn, reading.verdicts[unit.item]) for unit in read}
        self.head: list[Verdict] = [self.verdicts[unit.key] for unit in read[:HEAD]]
        self.missing_from_head = self.unread[: HEAD - len(self.head)]
        self.units: dict[str, list[Unit]] = defaultdict(list)
        """By queue."""
        for unit in read:
            for queue in design.queues_of(self.verdicts[unit.key]):
                self.units[queue].append(unit)
        self.counts = Walk(
            claims=[],
            read=len(self.head),
            queued=dict(Counter(queue for verdict in self.head for queue in design.queues_of(verdict))),
            errors=sum(verdict.outcome == "error" for verdict in self.head),
            abstained=sum(verdict.outcome == "abstain" for verdict in self.head),
        )
        self.result = digest([reading.pool, start, [(v.outcome, v.value) for v in self.head]])
        """A digest that changes when this is a new attempt. More labels never change it."""

    @property
    def fails_too_often(self) -> bool:
        return self.counts.errors > self._policy.error_cap * self.counts.read

    def position(self, labels: Mapping[Key, Label], attempt: Attempt) -> Position:
        """A queue counts only up to its first unlabelled item, so no label is chosen for what it says."""
        claims = self._design.claims(self.counts, self._policy)
        starts = {
            c.queue: list(takewhile(lambda unit: unit.key in labels, self.units[c.queue])) for c in claims
        }
        labelled = {
            queue: [Judged(labels[unit.key], self.verdicts[unit.key]) for unit in start]
            for queue, start in starts.items()
        }
        claims = [
            replace(
                claim,
                scores=[self._score(claim, each) for each in labelled[claim.queue]],
                ended=not self.unread and len(starts[claim.queue]) == len(self.units[claim.queue]),
            )
            for claim in claims
        ]
        claims = [
            bet.stopped() for bet in bets_on(replace(self.counts, claims=claims), attempt, self._policy)
        ]
        claims = [replace(c, ended=c.ended and len(c.scores) == len(starts[c.queue])) for c in claims]
        counted = sorted({unit for claim in claims for unit in starts[claim.queue][: len(claim.scores)]})
        walk = replace(
            self.counts,
            claims=claims,
            reused=sum(unit.place <= self.reading.labelled_up_to for unit in counted),
            rates=self._design.rates(self.counts, labelled),
        )
        is_open = weigh_walk(walk, attempt, self._policy).labels_needed
        return Position(
            walk,
            [Judged(labels[unit.key], self.verdicts[unit.key]) for unit in counted],
            labelled,
            labels_left(bets_on(walk, attempt, self._policy)) if is_open else {},
        )

    def _score(self, claim: Claim, judged: Judged) -> float:
        if judged.label.item.id in self.reading.taught:
            return 0.0
        versions = self._changes.versions(judged.label)
        return min(self._design.score(claim, Judged(label, judged.verdict)) for label in versions)
