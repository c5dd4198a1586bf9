"""Pair the conversations of two runs: those that share an id, and then those that share a scenario."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from voirdire.conversations.model import Conversation
from voirdire.conversations.plain import write_jsonl
from voirdire.encoding import hash_fraction
from voirdire.errors import InputError
from voirdire.evaluate.store import Run
from voirdire.scales.pairs import pair, sides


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


class _Entry(NamedTuple):
    position: int
    id: str
    scenario: str | None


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
            yield Matched(entry.scenario or entry.id, pair(a, b, id=entry.id))

    def write(self, path: Path) -> None:
        """As logs for `gold sample`. Luck says which release is side A, so that raters cannot tell."""
        write_jsonl(map(self._for_raters, self), path)

    def _for_raters(self, matched: Matched) -> Conversation:
        """The id names both releases, so that one gold set can hold several comparisons."""
        before, after = (run.summary.release for run in self._runs)
        name = f"{matched.both.id} ({before} vs {after})"
        a, b = (Conversation(name, side.messages) for side in sides(matched.both))
        return pair(a, b, id=name) if hash_fraction(name, purpose="side") < 0.5 else pair(b, a, id=name)


def _entries(run: Run) -> list[_Entry]:
    return [
        _Entry(position, it.id, None if (scenario := it.metadata.get("scenario")) is None else str(scenario))
        for (position, _, _), it in zip(run.results(), run.conversations(), strict=True)
    ]
