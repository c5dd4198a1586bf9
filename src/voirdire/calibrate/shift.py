"""Do a run's users want the same things as the gold set's? It needs no label and no model."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from voirdire.calibrate.requests import RequestSample, words_of
from voirdire.stats.separation import Words, separate

_FEWEST_REQUESTS = 10
_WORDS_SHOWN, _EXAMPLES_SHOWN, _LONGEST_EXAMPLE = 6, 3, 160

# The questions of a suite mostly share a gold set.
_separate = lru_cache(maxsize=4)(separate)


class Example(Struct, frozen=True):
    conversation: str
    request: str


class Shift(Struct, frozen=True):
    """`note` quotes nobody. The words and the examples are users' own."""

    state: Literal["none", "shifted", "unchecked"]
    note: str
    separation: float | None = None
    """How well a classifier tells the two apart: 0.5 is not at all, and 1 is always."""
    threshold: float | None = None
    new_words: list[str] = []
    """Much more common in the run than in the gold set."""
    examples: list[Example] = []

    def without_quotations(self) -> "Shift":
        return replace(self, new_words=[], examples=[])

    def what_is_new(self) -> list[str]:
        """Lines for people to read."""
        words = [f"More common here: {', '.join(self.new_words)}."] if self.new_words else []
        return [*words, *(f'{each.conversation}: "{each.request}"' for each in self.examples)]


def check_shift(labelled: RequestSample, run: RequestSample, *, gold: str) -> Shift:
    before, now = labelled.requests(), run.requests()
    if not before:
        return Shift("unchecked", f"Shift was not checked: the gold set '{gold}' has no transcripts.")
    if min(len(before), len(now)) < _FEWEST_REQUESTS:
        return Shift(
            "unchecked", f"Shift was not checked: it takes {_FEWEST_REQUESTS} requests on each side."
        )
    old, new = ([words_of(request) for _, request in each] for each in (before, now))
    found = _separate(tuple(old), tuple(new))
    area, threshold = round(found.area, 3), round(found.threshold, 3)
    if found.area <= found.threshold:
        return Shift("none", f"No shift was found from the requests in '{gold}'.", area, threshold)
    least_alike = sorted(range(len(now)), key=lambda at: -round(found.scores[at], 6))[: len(now) // 3]
    examples = [Example(now[at][0], _shortened(now[at][1])) for at in _unlike_each_other(least_alike, new)]
    note = f"Traffic has shifted: its users ask for other things than those in '{gold}'."
    return Shift("shifted", note, area, threshold, _new_words(old, new), examples)


def _new_words(old: Sequence[Words], new: Sequence[Words]) -> list[str]:
    before, now = (Counter(word for words in texts for word in words) for texts in (old, new))
    # Only a word that is several times as common gains anything, which leaves out "the" and "please".
    gains = {word: times / len(new) - 4 * before[word] / len(old) for word, times in now.items() if times > 1}
    risen = [word for word, gain in gains.items() if gain > 0 and (len(word) > 2 or not word.isascii())]
    return sorted(risen, key=lambda word: (-gains[word], word))[:_WORDS_SHOWN]


def _unlike_each_other(candidates: Sequence[int], texts: Sequence[Words]) -> list[int]:
    chosen: list[int] = []
    for at in candidates:
        if all(3 * len(texts[at] & texts[other]) < len(texts[at] | texts[other]) for other in chosen):
            chosen.append(at)
        if len(chosen) == _EXAMPLES_SHOWN:
            break
    return chosen


def _shortened(request: str) -> str:
    return request if len(request) <= _LONGEST_EXAMPLE else request[: _LONGEST_EXAMPLE - 3] + "..."
