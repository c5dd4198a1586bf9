"""One result for each conversation. A newer one replaces it, so nothing counts twice."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from voirdire.conversations.model import Conversation
from voirdire.encoding import digest, encode
from voirdire.evaluate.scored import Scored
from voirdire.online.assembling import Complete, Reply


class Scorers(Struct, frozen=True, omit_defaults=True):
    """Digests of who scored. Verdicts add up only where theirs are the same."""

    checks: dict[str, str] = {}
    """By question."""
    judges: dict[str, str] = {}
    """By question: of the judge that the gate admitted, and of its sampling rule."""
    ungated: dict[str, str] = {}
    """By name: advisory judges, judges of turns and detectors."""


class Result(Struct, omit_defaults=True, kw_only=True):
    scored: Scored
    scorers: Scorers = field(default_factory=Scorers)
    sampled: bool
    """The rule for the questions' judges chose this conversation."""
    whole: bool = True
    replies: list[Reply] = []
    caveats: dict[str, int] = {}
    """The conversation's, so that a summary need not load it."""
    suite: str = ""
    """With `seat`, what version 1 had in place of `scorers`."""
    seat: str = ""


class Row(NamedTuple):
    id: str
    received: float
    digest: str
    waiting: bool
    """For its judges. The checks have answered."""
    failures: int
    result: Result


_COLUMNS = "id, received, digest, next_try IS NOT NULL, failures, result"
_decode_result = msgspec.json.Decoder(Result).decode
_decode_conversation = msgspec.json.Decoder(Conversation).decode


def content_digest(complete: Complete) -> str:
    return digest([complete.conversation, complete.whole])


class Results:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._execute = database.execute

    def _rows(self, condition: str, *values: object) -> Iterator[Row]:
        query = f"SELECT {_COLUMNS} FROM results WHERE {condition}"
        for name, received, content, waiting, failures, result in self._execute(query, values):
            yield Row(name, received, content, bool(waiting), failures, _decode_result(result))

    def find(self, name: str) -> Row | None:
        return next(iter(list(self._rows("id = ?", name))), None)

    def between(self, since: float, until: float) -> Iterator[Row]:
        """The latest first."""
        return self._rows("received >= ? AND received < ? ORDER BY received DESC", since, until)

    def waiting(self, now: float, limit: int) -> list[Row]:
        return list(self._rows("next_try <= ? ORDER BY next_try LIMIT ?", now, limit))

    def unexported(self, limit: int) -> list[Row]:
        return list(self._rows("next_try IS NULL AND NOT exported ORDER BY received LIMIT ?", limit))

    def conversation(self, name: str) -> Conversation:
        (body,) = self._execute("SELECT conversation FROM results WHERE id = ?", (name,)).fetchone()
        return _decode_conversation(body)

    def put(self, complete: Complete, result: Result, *, waiting: bool) -> None:
        conversation = complete.conversation
        result = replace(result, caveats=conversation.caveats)
        next_try = complete.received if waiting else None
        row = (conversation.id, complete.received, content_digest(complete), next_try, encode(result))
        self._execute("REPLACE INTO results VALUES (?, ?, ?, ?, 0, 0, ?, ?)", (*row, encode(conversation)))

    def remove(self, name: str) -> None:
        self._execute("DELETE FROM results WHERE id = ?", (name,))

    def finish(self, row: Row, result: Result) -> None:
        self._update(row, "result = ?, next_try = NULL", encode(replace(result, caveats=row.result.caveats)))

    def rewrite(self, row: Row) -> None:
        self._update(row, "result = ?", encode(row.result))

    def postpone(self, row: Row, until: float, failures: int) -> None:
        self._update(row, "next_try = ?, failures = ?", until, failures)

    def mark_exported(self, row: Row) -> None:
        self._update(row, "exported = 1")

    def _update(self, row: Row, change: str, *values: object) -> None:
        """Does nothing if a late span has replaced the conversation meanwhile."""
        self._execute(
            f"UPDATE results SET {change} WHERE id = ? AND digest = ?", (*values, row.id, row.digest)
        )
