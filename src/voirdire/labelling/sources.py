"""Which conversations want votes, and in what order."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from voirdire.labelling.controls import Tone
from voirdire.labelling.forms import Target
from voirdire.labelling.live_set import LiveSet


class Wanted(Struct, frozen=True):
    item: str
    votes: int = 1
    raters: tuple[str, ...] = ()
    """Those who are to give some of the votes. Anyone may give the rest."""
    targets: tuple[Target, ...] | None = None
    """None for every question."""


class Evidence(Struct, frozen=True):
    """How near one judge is to a decision. Raters are never sent it."""

    judge: str
    question: str
    state: str
    tone: Tone
    progress: float
    labels: int
    about_left: int | None
    remarks: list[str]


class Source(Protocol):
    has_an_end: bool
    """Whether raters may be told how many are left."""

    def wanted(self) -> Sequence[Wanted]:
        """In order. It may include those that have all their votes."""
        ...

    def wants_more_later(self) -> bool:
        """Whether a rater who has nothing to label now should come back."""
        ...

    def evidence(self) -> list[Evidence]: ...


class WholeSet:
    """What was drawn, in the order of its queue, and then every other item that has a transcript."""

    has_an_end = True

    def __init__(self, live: LiveSet, questions: Sequence[str], votes: int) -> None:
        items, queued = live.gold.items, {entry.item for entry in live.queue}
        drawn = [
            Wanted(
                it.item,
                max(votes, it.votes_wanted),
                it.raters,
                ((it.question, it.turn),) if it.question and it.turn else None,
            )
            for it in live.queue
            if it.turn is None or it.question in questions
        ]
        every = [*drawn, *(Wanted(item, votes) for item in items if item not in queued)]
        self._wanted = [it for it in every if it.item in items and items[it.item].conversation]

    def wanted(self) -> Sequence[Wanted]:
        return self._wanted

    def wants_more_later(self) -> bool:
        return False

    def evidence(self) -> list[Evidence]:
        return []
