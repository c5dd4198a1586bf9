"""Share out the conversations, so that each gets the votes that it wants and no more."""

import time
from collections import defaultdict
from collections.abc import Collection

from msgspec import Struct

from voirdire.labelling.forms import Target
from voirdire.labelling.live_set import LiveSet
from voirdire.labelling.questionnaire import Questionnaire
from voirdire.labelling.sources import Source, Wanted

Voters = tuple[str | None, ...]


class Work(Struct):
    """What one person has to do."""

    items: list[str]
    """The next one first."""
    with_others: int = 0
    """Those that other raters have open."""
    short_of_votes: int = 0
    """Disputes that wait for more votes."""
    left_unsure: int = 0
    """Disputes on which this adjudicator was unsure."""
    without_transcript: int = 0


class Holds:
    """What each rater has open is kept, for a while, from others who are not needed on it."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._held: dict[str, tuple[str | None, float]] = {}

    def take(self, rater: str, item: str | None) -> None:
        self._held[rater] = (item, time.monotonic() + self._seconds)

    def last_of(self, rater: str) -> str | None:
        return self._held.get(rater, (None, 0))[0]

    def of_others(self, rater: str) -> dict[str, set[str]]:
        holders = defaultdict(set)
        for other, (item, until) in self._held.items():
            if other != rater and item is not None and until > time.monotonic():
                holders[item].add(other)
        return holders


class Rating:
    def __init__(self, live: LiveSet, questionnaire: Questionnaire, source: Source, holds: Holds) -> None:
        self._live, self._questionnaire, self._source, self._holds = live, questionnaire, source, holds

    def work(self, rater: str) -> Work:
        holders, waiting, held = self._holds.of_others(rater), {}, set()
        for wanted in self._source.wanted():
            for voters in self._by_voters(wanted):
                if _wants(wanted, voters, rater):
                    if _wants(wanted, voters, rater, holders.get(wanted.item, ())):
                        waiting[wanted.item] = True
                    else:
                        held.add(wanted.item)
        on_screen = self._holds.last_of(rater)
        first = [on_screen] if on_screen is not None and waiting.pop(on_screen, False) else []
        return Work([*first, *waiting], with_others=len(held - {*first, *waiting}))

    def targets(self, rater: str, item: str) -> list[Target]:
        """What still wants this rater's vote."""
        return [
            target
            for wanted in self._source.wanted()
            if wanted.item == item
            for voters, targets in self._by_voters(wanted).items()
            if _wants(wanted, voters, rater)
            for target in targets
        ]

    def _by_voters(self, wanted: Wanted) -> dict[Voters, list[Target]]:
        """The targets, by who has voted on them. Mostly the same people have voted on all."""
        return self._live.worked_out(wanted.item, wanted.targets, lambda: self._group(wanted))

    def _group(self, wanted: Wanted) -> dict[Voters, list[Target]]:
        voters, grouped = defaultdict(list), defaultdict(list)
        for vote in self._live.votes_on(wanted.item):
            if not vote.adjudication and vote.source == "human":
                voters[vote.question, vote.turn].append(vote.rater)
        for target in wanted.targets or self._questionnaire.targets(self._live.conversation(wanted.item)):
            grouped[tuple(voters[target])].append(target)
        return grouped


def _wants(wanted: Wanted, voters: Voters, rater: str, holders: Collection[str] = ()) -> bool:
    if rater in voters or rater in wanted.raters:
        return rater not in voters
    expected = len({*wanted.raters, *holders}.difference(voters)) if wanted.raters or holders else 0
    return len(voters) + expected < wanted.votes
