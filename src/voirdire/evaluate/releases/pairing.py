"""Pair the conversations of two runs: those that share an id, and then those that share a scenario."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from voirdire.conversations.model import Conversation
from voirdire.conversations.plain import write_jsonl
from voirdire.encoding import hash_fraction
from voirdire.errors import InputError
from voirdire.evaluate.question.lineup import Case, Unit
from voirdire.evaluate.question.tally import Profile
from voirdire.evaluate.store import Run
from voirdire.goldsets.model import natural_group
from voirdire.scales.pairwise import pair, sides


class Matched(NamedTuple):
    group: str
    """Pairs of one scenario are not independent."""
    both: Conversation
    """The earlier release is side A."""

    @property
    def is_one_conversation(self) -> bool:
        """Both releases said the same, which is a tie that needs no judge."""
        a, b = sides(self.both)
        return a.messages == b.messages


class Placed(NamedTuple):
    """A pair's place in the order of labelling."""

    group: str
    unit: Unit
    is_swapped: bool


class Shown(NamedTuple):
    """A pair as raters see it."""

    both: Conversation
    is_swapped: bool
    """The later release is side A."""

    def placed(self, group: str) -> Placed:
        """Its place is the one that `gold sample` gives it, so that labels drawn from the file count too."""
        place, digest = hash_fraction(self.both.id, purpose="sample 0"), Case(self.both).digest
        unit = Unit(place, place, self.both.id, None, digest, Profile(None), learned=False)
        return Placed(group, unit, self.is_swapped)


class _Entry(NamedTuple):
    position: int
    id: str
    scenario: str | None
    group: str
    request: int


class Pairing:
    """Only positions are held. The conversations stay on disk until they are asked for."""

    def __init__(self, before: Run, after: Run) -> None:
        self._runs = before, after
        earlier, later = _entries(before), _entries(after)
        self._matches: list[tuple[_Entry, _Entry]] = []
        for key in ("id", "scenario"):
            waiting = defaultdict(list)
            for entry in reversed(earlier):
                waiting[getattr(entry, key)].append(entry)
            unmatched = []
            for entry in later:
                # One id can be used for two scenarios, as when each release numbers its conversations.
                found = waiting[shared] if (shared := getattr(entry, key)) is not None else []
                if found and found[-1].scenario == entry.scenario:
                    self._matches.append((found.pop(), entry))
                else:
                    unmatched.append(entry)
            earlier, later = sorted(entry for left in waiting.values() for entry in left), unmatched
        self.unpaired = len(earlier) + len(later)
        self.other_requests = sum(a.scenario is None and a.request != b.request for a, b in self._matches)
        if not self._matches:
            releases = f"'{before.summary.release}' and '{after.summary.release}'"
            remedy = "Replay the same conversations on both, or simulate the same scenarios."
            raise InputError(f"no conversations of {releases} share an id or a scenario.", remedy)

    def __len__(self) -> int:
        return len(self._matches)

    def __iter__(self) -> Iterator[Matched]:
        found = (
            run.at([match[side].position for match in self._matches]) for side, run in enumerate(self._runs)
        )
        for (_, entry), (a, _), (b, _) in zip(self._matches, *found, strict=True):
            yield Matched(entry.scenario or entry.group, pair(a, b, id=entry.id))

    def write(self, path: Path) -> None:
        """As logs for `gold sample`."""
        write_jsonl((self.for_raters(matched).both for matched in self), path)

    def for_raters(self, matched: Matched) -> Shown:
        """Luck says which release is side A. The id names both, so one set can hold many comparisons."""
        before, after = (run.summary.release for run in self._runs)
        name = f"{matched.both.id} ({before} vs {after})"
        a, b = (Conversation(name, side.messages) for side in sides(matched.both))
        is_swapped = hash_fraction(name, purpose="side") >= 0.5
        return Shown(pair(b, a, id=name) if is_swapped else pair(a, b, id=name), is_swapped)


def _entries(run: Run) -> list[_Entry]:
    return [
        _Entry(
            position,
            it.id,
            None if (scenario := it.metadata.get("scenario")) is None else str(scenario),
            natural_group(it),
            hash(Case(it).request),
        )
        for (position, _, _), it in zip(run.results(), run.conversations(), strict=True)
        if it.messages  # A forgotten one has none.
    ]
