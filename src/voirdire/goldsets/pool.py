"""A frozen random sample of traffic that judges read, and from which people label in one fixed order."""

import gzip
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from voirdire.encoding import digest, encode, hash_fraction, pretty_json
from voirdire.errors import InputError
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.model import Item
from voirdire.questions import Question
from voirdire.workspace.files import decode_stored, read_text, write_atomically

FORMAT_VERSION = 1

Key = tuple[str, int | None]
"""An item's id, and a turn or None."""


class Unit(NamedTuple):
    """What one label is about."""

    place: float
    """Its permanent random number, from 0 to 1."""
    item: str
    turn: int | None

    @property
    def key(self) -> Key:
        return self.item, self.turn


class PoolCard(Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION
    seed: int
    drawn_from: str
    population: int
    """The conversations that could have been drawn."""
    size: int
    digest: str
    """Of the conversations' ids."""
    raters: tuple[str, ...] = ()
    overlap: float = 0
    """The share of labels that two raters give."""


@dataclass(frozen=True)
class Pool:
    card: PoolCard
    items: dict[str, Item]

    @classmethod
    def of(cls, items: Sequence[Item], *, seed: int, drawn_from: str, population: int) -> "Pool":
        ids = digest([item.id for item in items])
        card = PoolCard(seed=seed, drawn_from=drawn_from, population=population, size=len(items), digest=ids)
        return cls(card, {item.id: item for item in items})

    def shared_among(self, raters: Sequence[str], overlap: float) -> "Pool":
        return Pool(msgspec.structs.replace(self.card, raters=tuple(raters), overlap=overlap), self.items)

    def units(self, question: Question) -> list[Unit]:
        """In order, and only the first of each group: copies and repeats of a task are not independent."""
        first: dict[tuple[str, int | None], Unit] = {}
        for unit in sorted(self._every_unit(question)):
            first.setdefault((self.items[unit.item].group, unit.turn), unit)
        return list(first.values())

    def _every_unit(self, question: Question) -> Iterable[Unit]:
        for item in self.items.values():
            turns: list[int | None] = [None]
            if question.level == "turn" and item.conversation:
                turns = [turn.number for turn in item.conversation.turns() if turn.has_reply]
            yield from (Unit(place_of((item.id, turn), self.card.seed), item.id, turn) for turn in turns)


def place_of(key: Key, seed: int) -> float:
    item, turn = key
    return hash_fraction(item if turn is None else f"{item}\0{turn}", purpose=f"pool {seed}")


def has_pool(local: LocalSet) -> bool:
    return _card_file(local).is_file()


def read_pool(local: LocalSet) -> Pool:
    card, path = read_pool_card(local), _items_file(local)
    remedy = "Restore it. A pool is frozen, so its labels need the very same conversations."
    try:
        with gzip.open(path) as lines:
            items = list(map(msgspec.json.Decoder(Item).decode, lines))
    except (OSError, EOFError, zlib.error, msgspec.DecodeError) as error:
        raise InputError(f"is missing or damaged: {error}.", remedy, file=path) from error
    if digest([item.id for item in items]) != card.digest:
        raise InputError("is not the pool that was drawn.", remedy, file=path)
    return Pool(card, {item.id: item for item in items})


def read_pool_card(local: LocalSet) -> PoolCard:
    path = _card_file(local)
    return decode_stored(read_text(path), PoolCard, version=FORMAT_VERSION, file=path)


def write_pool(local: LocalSet, pool: Pool) -> None:
    """Its card comes last, and is what makes the set a pooled one."""
    lines = b"".join(encode(item) + b"\n" for item in pool.items.values())
    write_atomically(_items_file(local), gzip.compress(lines, compresslevel=6, mtime=0))
    write_pool_card(local, pool.card)


def write_pool_card(local: LocalSet, card: PoolCard) -> None:
    write_atomically(_card_file(local), pretty_json(card))


def _card_file(local: LocalSet) -> Path:
    return local.card_file.with_name("pool.json")


def _items_file(local: LocalSet) -> Path:
    return local.card_file.with_name("pool.jsonl.gz")
