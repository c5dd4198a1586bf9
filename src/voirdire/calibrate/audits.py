"""Audits of a judge's verdicts: what was drawn, and what its labels say.

Each draw has a file, so that git branches merge. The conversations and their labels are in a gold set of
their own. A judge's state is worked out afresh each time, so settling a doubt or labelling again corrects it.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from voirdire.calibrate.policy import Policy
from voirdire.encoding import digest, pretty_json
from voirdire.goldsets.history import Votes, labels_set_aside, labels_with_versions, note_evidence_shown
from voirdire.goldsets.loading import load_gold
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.model import GoldSet, Label
from voirdire.stats.sequential import alarm_for
from voirdire.verdicts import RESOLVED, Value
from voirdire.workspace import Workspace
from voirdire.workspace.files import decode_stored, read_text, write_atomically

FORMAT_VERSION = 1

_MARKS = 32

_Labels = dict[tuple[str, str, int | None], list[Votes]]
"""The versions of each, by its set, item and turn."""


class DrawEntry(Struct, frozen=True, omit_defaults=True):
    item: str
    turn: int | None = None
    said: Value | None = None
    """The judge's answer, where it is of the kind that the certificate vouches for."""


class Draw(Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION
    question: str
    judge: str | None
    """None where only checks scored."""
    fingerprint: str | None
    gold: str
    gold_marks: list[str]
    """Digests of some of that gold set's conversations, by which it is known under any name."""
    drawn_at: datetime
    drawn_from: str
    uniform: bool
    """Drawn whatever the verdict, so that the labels also measure the rate."""
    entries: list[DrawEntry]
    """In a random order."""

    def is_about(self, marks: frozenset[str]) -> bool:
        """Whether the gold set of `marks` is the one that was audited, or holds a good part of it."""
        return 10 * len(marks.intersection(self.gold_marks)) >= max(len(self.gold_marks), 1)


def marks_of(gold: GoldSet, question: str) -> frozenset[str]:
    items = (gold.items[id_] for id_ in {vote.item for vote in gold.votes if vote.question == question})
    return frozenset(mark[:12] for item in items for mark in item.transcript_digests() or [digest(item.id)])


def some_marks(gold: GoldSet, question: str) -> list[str]:
    return sorted(marks_of(gold, question))[:_MARKS]


def audit_set_name(gold: str, question: str) -> str:
    return f"{gold}-audit" if question == RESOLVED else f"{gold}-{question}-audit"


def draws_folder(workspace: Workspace, audit_set: str) -> Path:
    return workspace.path_for("gold set", audit_set).with_name("draws")


def save_draw(draw: Draw, audit_set: str, workspace: Workspace) -> None:
    name = f"{draw.drawn_at:%Y-%m-%d}-{digest(draw)[:8]}.json"
    write_atomically(draws_folder(workspace, audit_set) / name, pretty_json(draw))


def stored_draws(workspace: Workspace, question: str) -> list[tuple[str, Draw]]:
    """Each with the name of the set that holds its labels, the oldest first."""
    found = []
    for name in workspace.definitions("gold set", builtin=False):
        for path in sorted(draws_folder(workspace, name).glob("*.json")):
            draw = decode_stored(read_text(path), Draw, version=FORMAT_VERSION, file=path)
            found += [(name, draw)] if draw.question == question else []
    return sorted(found, key=lambda each: each[1].drawn_at)


class Audit(Struct, frozen=True):
    """The state of one judge's alarm."""

    state: Literal["not audited", "quiet", "amber", "revoked"]
    labels: int = 0
    """Those that the alarm has counted."""
    mistakes: float = 0.0
    """A tie among the raters is half of one."""
    level: float = 0.0
    limit: int | None = None
    """The level at which the certificate is revoked."""
    last_at: datetime | None = None
    """When the last of those labels was drawn."""
    unsure: int = 0
    """Those of the mistakes on which the raters were only unsure."""

    def as_text(self) -> str:
        if self.last_at is None:
            return "It has not been audited."
        found = f"{self.mistakes - self.unsure:g} of {self.labels:,} audited verdicts were wrong"
        if self.unsure:
            found += f", and raters were unsure of {self.unsure:,} more, which count against it"
        if self.state == "revoked":
            return f"By {self.last_at:%Y-%m-%d}, {found}."
        alarm = f"the alarm is {self.state}, at {self.level:g} of {self.limit}"
        return f"Last audited on {self.last_at:%Y-%m-%d}: {found}, and {alarm}."


class Answered(NamedTuple):
    draw: Draw
    entry: DrawEntry
    versions: list[Votes]
    """Its label's deciding votes, and any that they replaced. The worst counts."""


class Audits:
    """The audits of the certificates on one gold set, for one question."""

    def __init__(self, gold: GoldSet, question: str, policy: Policy, workspace: Workspace) -> None:
        self._workspace = workspace
        self._scale = gold.scale_of(question)
        self._policy = policy.for_question(question)
        self.floor = self._policy.floor_for(self._scale) if self._policy.standard == "floor" else None
        """None under the alt-test, which has no floor to fall under."""
        stored = stored_draws(workspace, question)
        marks = marks_of(gold, question) if stored else frozenset()
        self._draws = [(name, draw) for name, draw in stored if draw.is_about(marks)]
        self._labels: _Labels = {}
        self._set_aside: _Labels = {}
        """Such a label stands until it is given again, or to set it aside would undo a revocation."""
        for name in {name for name, _ in self._draws}:
            audited, local = load_gold(name, workspace=workspace), LocalSet.named(name, workspace)
            self._labels |= self._accepted(name, labels_with_versions(audited, local, question))
            self._set_aside |= self._accepted(name, labels_set_aside(audited, local, question))

    def _accepted(self, name: str, labels: Iterable[tuple[Label, list[Votes]]]) -> _Labels:
        return {
            (name, label.item.id, label.turn): versions
            for label, versions in labels
            if label.sources.issubset(self._policy.label_sources)
        }

    def of(self, fingerprint: str) -> Audit:
        """A revocation holds for every judge: the gold set no longer stands for the traffic."""
        earlier = dict.fromkeys(draw.fingerprint for _, draw in self._draws)
        revoked = (audit for audit in map(self._audit, earlier) if audit.state == "revoked")
        if (found := next(revoked, None)) is None:
            return self._audit(fingerprint)
        for name in {name for name, _ in self._draws}:
            note_evidence_shown(LocalSet.named(name, self._workspace))
        return found

    def with_doubts(self) -> str | None:
        """The name of a set in which raters were only unsure of something, and no lead has settled it."""
        return next((name for (name, _, _), versions in self._labels.items() if not any(versions)), None)

    def latest(self, origin: str, *, uniform: bool) -> Draw | None:
        alike = (draw for _, draw in self._draws if (draw.drawn_from, draw.uniform) == (origin, uniform))
        return max(alike, key=lambda draw: draw.drawn_at, default=None)

    def waiting_in(self, draw: Draw) -> int:
        """How many of its entries have no label that the policy accepts."""
        name = audit_set_name(draw.gold, draw.question)
        return sum((name, entry.item, entry.turn) not in self._labels for entry in draw.entries)

    def _answered(self) -> Iterator[Answered]:
        """Only the unbroken start of each draw, since what raters skip is no random part of it."""
        for name, draw in self._draws:
            for entry in draw.entries:
                key = (name, entry.item, entry.turn)
                if (versions := self._labels.get(key) or self._set_aside.get(key)) is None:
                    break
                yield Answered(draw, entry, versions)

    def _audit(self, fingerprint: str | None) -> Audit:
        first_seen: dict[object, tuple[float, datetime, bool]] = {}
        for draw, entry, versions in self._answered():
            if entry.said is not None and draw.fingerprint == fingerprint:
                score = min(self._scale.score(entry.said, votes) for votes in versions)
                first_seen.setdefault((entry.item, entry.turn), (score, draw.drawn_at, not any(versions)))
        if not first_seen or self.floor is None:
            return Audit("not audited")
        scores, times, unsure = zip(*first_seen.values(), strict=True)
        alarm = alarm_for(self.floor)
        levels = alarm.levels(scores)
        level, counted = levels[-1], len(levels)
        return Audit(
            "revoked" if level >= alarm.limit else "amber" if alarm.is_amber(level) else "quiet",
            counted,
            counted - sum(scores[:counted]),
            level,
            alarm.limit,
            times[counted - 1],
            sum(unsure[:counted]),
        )
