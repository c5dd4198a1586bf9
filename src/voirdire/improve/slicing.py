"""A judge's precision on each part of a gold set."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from voirdire.calibrate.counting import count
from voirdire.calibrate.measuring import Judged, conversation_of
from voirdire.conversations.model import Conversation
from voirdire.conversations.values import metadata_value
from voirdire.encoding import encode
from voirdire.errors import InputError, suggest
from voirdire.goldsets.model import Label
from voirdire.scales.yes_no import Class
from voirdire.stats.estimate import Estimate

_MOST_VALUES = 12
_MISSING = "(missing)"
_THE_REST = "(all others)"

Splitter = Callable[[Judged], Sequence[str]]
"""The slices that an item is in."""


class Slice(Struct, frozen=True):
    by: str
    """`turns`, `tool`, `stage`, or `metadata.` and a field."""
    value: str
    labels: int
    false_positives: int
    precision: Estimate
    recall: Estimate


def check_fields(fields: Sequence[str], labels: Sequence[Label]) -> None:
    metadata = [conversation_of(label.item).metadata for label in labels]
    for field in fields:
        if all(metadata_value(each, field) is None for each in metadata):
            known = {path for each in metadata for path in _paths(each)}
            raise InputError(f"no conversation has the metadata field '{field}'.", suggest(field, known))


def slices(judged: Sequence[Judged], positive: Class, fields: Sequence[str] = ()) -> list[Slice]:
    """A way of slicing that does not divide the items is left out, unless it is among `fields`."""
    splitters: dict[str, Splitter] = {
        "turns": _by_length(judged),
        "tool": _tools,
        "stage": lambda each: [each.verdict.stage or _MISSING],
    }
    asked = {f"metadata.{field}": _by_field(field) for field in fields}
    splitters |= asked or {f"metadata.{field}": _by_field(field) for field in _small_fields(judged)}
    found = []
    for by, splitter in splitters.items():
        parts = _divide(judged, splitter)
        if by in asked or any(len(part) < len(judged) for part in parts.values()):
            found += [_slice(by, value, part, positive) for value, part in parts.items()]
    return found


def _slice(by: str, value: str, part: Sequence[Judged], positive: Class) -> Slice:
    counts = count(part, positive)
    precision = counts.precision.estimate(if_empty="no such verdict")
    return Slice(by, value, len(part), counts.fp, precision, counts.recall.estimate(if_empty="no such label"))


def _divide(judged: Sequence[Judged], splitter: Splitter) -> dict[str, list[Judged]]:
    values = [splitter(each) for each in judged]
    sizes = Counter(value for found in values for value in found)
    largest = {value for value, _ in sizes.most_common(_MOST_VALUES)}
    parts = defaultdict(list)
    for each, found in zip(judged, values, strict=True):
        for value in {value if value in largest else _THE_REST for value in found}:
            parts[value].append(each)
    return {value: parts[value] for value in sorted(parts, key=_reading_order)}


def _reading_order(value: str) -> tuple[bool, str]:
    first = value.partition(" ")[0]
    return value.startswith("("), first.zfill(20) if first.isdecimal() else value


def _conversation(judged: Judged) -> Conversation:
    return conversation_of(judged.label.item)


def _by_length(judged: Sequence[Judged]) -> Splitter:
    """Thirds, each named by the lengths in it."""
    turns = {each.label.item.id: max(_conversation(each).turn_numbers(), default=0) for each in judged}
    lengths = np.unique(list(turns.values()))
    thirds = np.searchsorted(np.quantile(list(turns.values()), [1 / 3, 2 / 3]), lengths)
    names: dict[int, str] = {}
    for third in set(thirds):
        inside = lengths[thirds == third].tolist()
        names |= dict.fromkeys(inside, f"{inside[0]} to {inside[-1]}" if inside[1:] else str(inside[0]))
    return lambda each: [names[turns[each.label.item.id]]]


def _tools(judged: Judged) -> list[str]:
    messages = _conversation(judged).messages
    names = sorted({call.name for message in messages for call in message.tool_calls}) or ["(none)"]
    return [*names, "(one failed)"] if any(message.is_error for message in messages) else names


def _by_field(field: str) -> Splitter:
    def values(judged: Judged) -> list[str]:
        value = metadata_value(_conversation(judged).metadata, field)
        return [_MISSING if value is None else value if isinstance(value, str) else encode(value).decode()]

    return values


def _small_fields(judged: Sequence[Judged]) -> list[str]:
    """The top-level fields whose values are few, and repeat."""
    values = defaultdict(set)
    for each in judged:
        for field, value in _conversation(each).metadata.items():
            if isinstance(value, str | int | float):
                values[field].add(value)
    return sorted(field for field, seen in values.items() if len(seen) <= min(_MOST_VALUES, len(judged) / 2))


def _paths(metadata: Mapping[str, Any]) -> Iterator[str]:
    for key, value in metadata.items():
        yield from (f"{key}.{path}" for path in _paths(value)) if isinstance(value, Mapping) else [key]
