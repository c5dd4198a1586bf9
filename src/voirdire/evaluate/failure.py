"""A rule that a release broke."""

from typing import Literal

from msgspec import Struct

from voirdire.evaluate.summary import RunKind

Rule = Literal["regression", "at_least", "scenario", "must_pass", "unchecked"]
"""`unchecked` is a rule that could not be applied, which is no pass."""


class Failure(Struct, frozen=True):
    rule: Rule
    kind: RunKind
    suite: str
    question: str
    text: str
    scenario: str | None = None
