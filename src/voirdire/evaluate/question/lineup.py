"""Put a run's conversations in the order in which people label them, and keep what a replay is paired on.

A conversation's place comes from a hash of its task or id, as in a pool with the seed 0. So the order depends
on no other release, replayed cases line up, and labels from a pool of the same traffic count.
"""

import heapq
import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from voirdire.calibrate.shift import opening_request
from voirdire.conversations.model import Conversation
from voirdire.encoding import digest
from voirdire.evaluate.question.rate import Entry, Figure, Order
from voirdire.evaluate.question.tally import Profile, Profiles, Test
from voirdire.goldsets.model import natural_group
from voirdire.goldsets.pool import place_of
from voirdire.masking.stand_ins import comparable
from voirdire.stats.labelled_mean import LARGEST_BLOCK, MOST_LABELS, block_means

MOST_GROUPS = LARGEST_BLOCK * MOST_LABELS
"""These fill the blocks, and more pairs would only swell a committed report."""
REQUEST_BITS = 16
"""The end of a case's key is from its opening request, and the rest from its task or id."""


class Case:
    """One conversation, with what all the questions of a suite need to know of it."""

    def __init__(self, conversation: Conversation, *, simulated: bool = False) -> None:
        self.conversation, self._simulated = conversation, simulated
        self.group = natural_group(conversation)
        self.place = place_of((self.group, None), 0)

    @property
    def request(self) -> str:
        return comparable(opening_request(self.conversation))

    @cached_property
    def key(self) -> int:
        """An id alone pairs nothing, since ids get reused. A scenario is the same case however it opens."""
        return case_key(self.place, "" if self._simulated else self.request)

    @cached_property
    def digest(self) -> str:
        return labelled_digest(self.conversation.id, self.conversation.transcript_digest())


def labelled_digest(conversation_id: str, transcript_digest: str) -> str:
    """An id can be used again, so a label counts only for the very transcript."""
    return digest([conversation_id, transcript_digest])[:16]


def case_key(place: float, request: str) -> int:
    checksum = zlib.crc32(request.encode(errors="replace"))
    return int(place * 2**48) << REQUEST_BITS | checksum % (1 << REQUEST_BITS)


class Unit(NamedTuple):
    """What stands for a group in the order."""

    place: float
    rank: float
    """Among the group's trials and their turns. The lowest stands for it."""
    id: str
    turn: int | None
    digest: str
    profile: Profile
    learned: bool


class Lineup:
    """It keeps the groups that come first, so neither the order of the logs nor their size matters."""

    def __init__(
        self,
        has_learned_from: Callable[[Conversation], bool] = lambda _: False,
        *,
        most_groups: int = MOST_GROUPS,
        most_digests: int = MOST_LABELS,
    ) -> None:
        self._has_learned_from = has_learned_from
        self._most_groups, self._most_digests = most_groups, most_digests
        self._units: dict[float, Unit] = {}
        self._cases: dict[float, Counter[tuple[int, Profiles]]] = defaultdict(Counter)
        self._last_place = 1.0
        self._front: list[float] = []
        """A heap of minus the first places, whose transcripts may be labelled."""

    def add(
        self, case: Case, turns: Sequence[int | None], answers: Sequence[Profile], profiles: Profiles
    ) -> None:
        """There is an answer for each of `turns`, and `profiles` counts them."""
        if (place := case.place) > self._last_place or not answers:
            return
        self._cases[place][case.key, profiles] += 1
        id_, known = case.conversation.id, self._units.get(place)
        if known is None:
            (heapq.heappush if len(self._front) < self._most_digests else heapq.heappushpop)(
                self._front, -place
            )
        is_alone = id_ == case.group and len(turns) == 1
        ranks = [place] if is_alone else [place_of((id_, turn), 0) for turn in turns]
        first = ranks.index(min(ranks))
        if known is None or ranks[first] < known.rank:
            known_by = case.digest if place <= -self._front[0] else ""
            learned = self._has_learned_from(case.conversation)
            self._units[place] = Unit(
                place, ranks[first], id_, turns[first], known_by, answers[first], learned
            )
        if len(self._units) >= 2 * self._most_groups:
            self.units()

    def units(self) -> list[Unit]:
        """In order. The groups that come too late are forgotten."""
        places = sorted(self._units)
        for place in places[self._most_groups :]:
            del self._units[place], self._cases[place]
            self._last_place = places[self._most_groups - 1]
        return [self._units[place] for place in places[: self._most_groups]]

    def cases(self, figure: Figure, view: Callable[[Profile], Profile], among: Test) -> dict[int, float]:
        """The mean worth of each case's answers, by its key."""
        sums: dict[int, list[float]] = defaultdict(lambda: [0.0, 0.0])
        for unit in self.units():
            for (key, profiles), times in self._cases[unit.place].items():
                for profile, repeats in profiles:
                    if among(seen := view(profile)):
                        sums[key][0] += times * repeats * figure.worth_of(seen.answer)
                        sums[key][1] += times * repeats
        return {key: worth / answers for key, (worth, answers) in sums.items()}


def order_of(units: Sequence[Unit], figure: Figure) -> Order:
    """A judge knows the answers that it learned from, so those verdicts take no part."""
    verdicts = [math.nan if unit.learned else figure.worth_of(unit.profile.answer) for unit in units]
    blocks, size = block_means(verdicts)
    entries = [
        Entry(unit.id, unit.digest, turn=unit.turn)
        if unit.learned
        else Entry(unit.id, unit.digest, verdict, round(block, 6), unit.profile.said, unit.turn)
        for unit, verdict, block in zip(units, verdicts, blocks.tolist(), strict=False)
    ]
    return Order(entries, size)
