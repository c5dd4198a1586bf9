"""A mode is one thing to fix, so one whose members fail in clearly different words is split."""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain

from voirdire.discovery.signs import Sign

Words = Callable[[Sign, int], frozenset[str]]
"""What the messages that hold a phrase are about, in the failures whose bits are set."""

_SMALLEST_PART = 0.1
_FEWEST_IN_A_PART = 6  # The other half could seldom confirm a smaller one.
_MOST = 0.7
_SAME_WORDS = 0.35  # Dice's coefficient


def split(members: int, phrases: Mapping[Sign, int], words: Words) -> list[Sign]:
    """The `phrases`, tried in order, that divide most of `members` among them. Empty if none do."""
    size = members.bit_count()
    smallest = max(_SMALLEST_PART * size, _FEWEST_IN_A_PART)
    inside = [
        (sign, bearers & members)
        for sign, bearers in phrases.items()
        if (bearers & members).bit_count() >= max(smallest, _MOST * bearers.bit_count())
    ]
    # A phrase that several parts share would hide them, so ever smaller parts are tried.
    for largest in (0.9, 0.7, 0.5, 0.35):
        small = (part for part in inside if part[1].bit_count() <= largest * size)
        parts, covered = _apart(small, words)
        if len(parts) > 1 and covered.bit_count() >= _MOST * size:
            finer = (split(phrases[part] & members, phrases, words) or [part] for part in parts)
            return list(dict.fromkeys(chain(*finer)))
    return []


def _apart(parts: Iterable[tuple[Sign, int]], words: Words) -> tuple[list[Sign], int]:
    """Parts that have few members and few words in common, and all of their members."""
    covered = 0
    kept: dict[Sign, frozenset[str]] = {}
    for sign, bearers in parts:
        if (bearers & covered).bit_count() > _SMALLEST_PART * bearers.bit_count():
            continue
        own = words(sign, bearers)
        if all(2 * len(own & other) < _SAME_WORDS * (len(own) + len(other)) for other in kept.values()):
            kept[sign] = own
            covered |= bearers
    return list(kept), covered
