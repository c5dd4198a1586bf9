"""Choose, on one half of a run, the marks that explain the most failures that are still unexplained.

A set of conversations is an integer with a bit for each, so that thousands of marks are quick to compare.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from voirdire.discovery.cases import Cases, Half
from voirdire.discovery.signs import REMARKS, Mark, Sign, evidence_of, says_something, signs_of
from voirdire.discovery.splitting import split
from voirdire.judges.detectors.text import terms

FEWEST_MEMBERS = 3
TIMES_COMMONER = 3
"""A mark must be this many times as common in failures as in passes."""
_SMALLEST_SHARE = 0.015
_LEAST_GAIN = 4  # A log likelihood ratio. The other half decides what is real: this only spares it noise.
_SAMPLE = 1000
_MOST_SIGNS_COUNTED, _MOST_SIGNS, _MOST_REQUESTS, _MOST_TOOLS = 100_000, 20_000, 500, 40
_SAYS_THE_VERDICT = 0.75  # A phrase in this share of all reasons tells no failure from another.

# What the assistant or a tool did is a cause, and is tried first. What the user says is often a symptom.
_CAUSES = {
    "finding": 1.2,
    "unbacked claim": 1.2,
    "tool fails": 1.1,
    "tool repeats": 1.15,
    "tool": 1.12,
    "result": 1.1,
    "reply": 1,
    "repeated reply": 1,
    "last reply": 0.8,
}
_READ_OF_A_PART = 12
_WORDS = ("reply", "result", *REMARKS)


class Bearers(NamedTuple):
    """The conversations that show a sign or mark, as a bit for each."""

    failures: int
    passes: int

    def __and__(self, other: "Bearers") -> "Bearers":
        return Bearers(self.failures & other.failures, self.passes & other.passes)

    def without(self, other: "Bearers") -> "Bearers":
        return Bearers(self.failures & ~other.failures, self.passes & ~other.passes)


def choose(cases: Cases, half: Half, most: int) -> list[Mark]:
    """About `most` marks at most, in the order in which they claim conversations."""
    chooser = _Chooser(cases, Half(half.failures[:_SAMPLE], half.passes[:_SAMPLE]))
    chosen: list[Mark] = []
    for stage in chooser.stages():
        while len(chosen) < most and (marks := chooser.take_best(stage)):
            chosen += marks
    return chosen


class _Chooser:
    def __init__(self, cases: Cases, half: Half) -> None:
        self._cases, self._half = cases, half
        self._all = self._left = Bearers(2 ** len(half.failures) - 1, 2 ** len(half.passes) - 1)
        self._fewest = max(FEWEST_MEMBERS, _SMALLEST_SHARE * len(half.failures))
        counts = _common_signs(map(signs_of, cases.read(half.failures)))
        known = dict.fromkeys(
            sign for sign, count in counts if count >= self._fewest and says_something(sign)
        )
        failures = _bits(map(signs_of, cases.read(half.failures)), known)
        passes = _bits(map(signs_of, cases.read(half.passes)), known)
        self._signs = {sign: Bearers(failures[sign], passes[sign]) for sign in known}
        self._tools = [sign for sign in {**passes, **failures} if sign.kind == "tool"]
        self._calls = {sign: Bearers(failures[sign], passes[sign]) for sign in self._tools}

    def stages(self) -> Iterator[dict[Mark, Bearers]]:
        yield self._setting_apart(((s,), bearers) for s, bearers in self._signs.items() if s.kind in _CAUSES)
        yield dict(self._remarks())
        yield self._setting_apart(self._requests())

    def take_best(self, marks: Mapping[Mark, Bearers]) -> list[Mark]:
        """The best mark or, if it is more than one thing to fix, its parts."""
        left = {mark: bearers & self._left for mark, bearers in marks.items()}
        gains = {mark: gain for mark, bearers in left.items() if (gain := self._gain(mark, bearers))}
        ranked = sorted(gains, key=lambda mark: (-gains[mark], -len(mark[0].subject), mark))
        if not ranked:
            return []
        phrases = {sign: left[sign,].failures for sign, *more in ranked if not more and sign.kind in _WORDS}
        parts = split(left[ranked[0]].failures, phrases, self._words)
        taken: list[Mark] = [(sign,) for sign in parts] or ranked[:1]
        for mark in taken:
            self._left = self._left.without(marks[mark])
        return taken

    def _setting_apart(self, marks: Iterable[tuple[Mark, Bearers]]) -> dict[Mark, Bearers]:
        return {mark: bearers for mark, bearers in marks if self._sets_apart(bearers)}

    def _sets_apart(self, bearers: Bearers) -> bool:
        failures, passes = bearers.failures.bit_count(), bearers.passes.bit_count()
        commoner = failures * len(self._half.passes) >= TIMES_COMMONER * passes * len(self._half.failures)
        return failures >= self._fewest and commoner

    def _remarks(self) -> Iterator[tuple[Mark, Bearers]]:
        for kind in REMARKS:
            found = {sign: bearers for sign, bearers in self._signs.items() if sign.kind == kind}
            everywhere = _SAYS_THE_VERDICT * len(self._half.failures)
            for sign, bearers in found.items():
                if bearers.failures.bit_count() < everywhere:
                    yield (sign,), bearers

    def _requests(self) -> Iterator[tuple[Mark, Bearers]]:
        """What users say: alone, and with a tool that was or was not called."""
        requests = [sign for sign in self._signs if sign.kind == "request"]
        yield from (((sign,), self._signs[sign]) for sign in requests)
        idle = self._all
        for calls in self._calls.values():
            idle = idle.without(calls)
        yield (Sign("no tool"),), idle
        tools = sorted(self._tools, key=lambda tool: (-sum(map(int.bit_count, self._calls[tool])), tool))
        for tool in tools[:_MOST_TOOLS]:
            for request in requests[:_MOST_REQUESTS]:
                yield (request, tool), self._signs[request] & self._calls[tool]
                yield (
                    (request, Sign("no tool", tool.subject)),
                    self._signs[request].without(self._calls[tool]),
                )

    def _gain(self, mark: Mark, bearers: Bearers) -> float:
        """How much better the mark tells failures from passes than chance does, or 0 if too little."""
        sign = mark[0]
        failures, passes = bearers.failures.bit_count(), bearers.passes.bit_count()
        if not self._sets_apart(bearers):
            return 0
        if sign.kind in REMARKS:
            return failures * math.sqrt(1 + len(terms(sign.subject)))
        gain = _log_likelihood_ratio(failures, passes, *map(int.bit_count, self._left))
        return gain * _CAUSES.get(sign.kind, 1) * 0.8 ** (len(mark) - 1) if gain >= _LEAST_GAIN else 0

    def _words(self, sign: Sign, bearers: int) -> frozenset[str]:
        """What most of the messages that hold a phrase are about."""
        positions = [position for at, position in enumerate(self._half.failures) if bearers >> at & 1]
        said = [
            terms(evidence_of(sign, case) or "") for case in self._cases.read(positions[:_READ_OF_A_PART])
        ]
        return frozenset(word for word, count in Counter(chain(*said)).items() if 3 * count > 2 * len(said))


def _common_signs(each: Iterable[set[Sign]]) -> list[tuple[Sign, int]]:
    """The commonest first. To bound memory, the rarest are forgotten whenever there are too many."""
    counts: Counter[Sign] = Counter()
    for signs in each:
        counts.update(signs)
        rarest = 1
        while len(counts) > _MOST_SIGNS_COUNTED / (1 if rarest == 1 else 2):
            counts = Counter({sign: count for sign, count in counts.items() if count > rarest})
            rarest += 1
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:_MOST_SIGNS]


def _bits(each: Iterable[set[Sign]], known: Mapping[Sign, None]) -> dict[Sign, int]:
    bits: dict[Sign, int] = defaultdict(int)
    for index, signs in enumerate(each):
        bit = 1 << index
        for sign in signs:
            if sign in known or sign.kind == "tool":
                bits[sign] |= bit
    return bits


def _log_likelihood_ratio(failures: int, passes: int, all_failures: int, all_passes: int) -> float:
    def fit(*counts: int) -> float:
        return sum(count * math.log(count / sum(counts)) for count in counts if count)

    if failures * all_passes <= passes * all_failures:
        return 0
    apart = fit(failures, passes) + fit(all_failures - failures, all_passes - passes)
    return apart - fit(all_failures, all_passes)
