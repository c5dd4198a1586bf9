"""Which conversations want votes, and in what order."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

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
    tone: str
    progress: float
    meaning: str
    """What `progress` measures."""
    labels: int
    about_left: int | None


class Source(Protocol):
    has_an_end: bool
    """Whether raters may be told how many are left."""

    def wanted(self) -> Sequence[Wanted]:
        """In order. It may include those that have all their votes."""
        ...

    def wanted_on(self, item: str) -> Wanted: ...

    def evidence(self) -> list[Evidence]: ...


class WholeSet:
    """What was drawn, in the order of its queue, and then every other item that has a transcript."""

    has_an_end = True

    def __init__(self, live: LiveSet, votes: int) -> None:
        items = live.gold.items
        drawn = {it.item: Wanted(it.item, max(votes, it.votes_wanted), it.raters) for it in live.queue}
        self._by_item = drawn | {item: Wanted(item, votes) for item in items if item not in drawn}
        self._wanted = [
            it for it in self._by_item.values() if it.item in items and items[it.item].conversation
        ]

    def wanted(self) -> Sequence[Wanted]:
        return self._wanted

    def wanted_on(self, item: str) -> Wanted:
        return self._by_item[item]

    def evidence(self) -> list[Evidence]:
        return []


def source_for(live: LiveSet, votes: int) -> Source:
    return WholeSet(live, votes)
