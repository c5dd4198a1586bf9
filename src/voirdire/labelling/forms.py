"""All that one person says in one reading of a conversation."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from voirdire.goldsets.model import Vote

LONGEST_NOTE = 20_000

Target = tuple[str, int | None]
"""A question, and the turn that it is asked of."""


class Given(Struct, frozen=True):
    question: str
    turn: int | None = None
    choice: str | None = None


class Form(Struct, frozen=True):
    answers: tuple[Given, ...]
    note: Annotated[str, Meta(max_length=LONGEST_NOTE)] = ""
    at_turn: Annotated[int, Meta(ge=1)] | None = None
    at_step: Annotated[int, Meta(ge=1)] | None = None

    @property
    def targets(self) -> list[Target]:
        return [(given.question, given.turn) for given in self.answers]


class Person(Struct, frozen=True):
    name: str
    adjudicates: bool = False

    def own(self, votes: Sequence[Vote]) -> list[Vote]:
        return [vote for vote in votes if vote.rater == self.name and vote.adjudication == self.adjudicates]
