"""The scale of a rating in whole points, such as 1 to 5. A higher rating is better."""

import re
from collections.abc import Sequence
from statistics import median
from typing import ClassVar, Self

from voirdire.scales.base import Choice, Scale, Written
from voirdire.tables.cells import number
from voirdire.verdicts import Value

MAX_POINTS = 21

_RANGE = re.compile(r"(-?[0-9]{1,6}) ?(?:-|\N{EN DASH}|\.\.|to) ?(-?[0-9]{1,6})")
# As forms and rubrics write a rating: "4/5", "4 stars", "4 - good" and "4 (good)".
_DRESSED = re.compile(
    r"(-?[0-9]{1,6})(?: ?(?:/|out of) ?([0-9]{1,6})| stars?| ?[-\N{EN DASH}:=(.] ?[^\W\d]\D*)"
)


class Rating(Scale, frozen=True):
    low: int
    high: int

    floor: ClassVar[float] = 0.65
    ordered: ClassVar[bool] = True
    default_question: ClassVar[str] = "rating"

    @classmethod
    def read(cls, written: Written) -> Self | None:
        if not isinstance(written, str) or not (found := _RANGE.fullmatch(written.strip())):
            return None
        low, high = int(found[1]), int(found[2])
        if not 3 <= high - low + 1 <= MAX_POINTS:
            raise ValueError(
                f"a rating has 3 to {MAX_POINTS} whole points from the lowest up, as in 1-5. "
                "Two answers are a yes/no question, which a judge's score can answer through a threshold"
            )
        return cls(low, high)

    @property
    def written(self) -> Written:
        return f"{self.low}-{self.high}"

    @property
    def values(self) -> tuple[Value, ...]:
        return tuple(range(self.low, self.high + 1))

    @property
    def expected(self) -> str:
        return f"a whole number from {self.low} to {self.high}"

    @property
    def worth(self) -> tuple[float, ...]:
        return tuple(range(self.low, self.high + 1))

    def parse(self, cell: str) -> Value | None:
        dressed = _DRESSED.fullmatch(" ".join(cell.lower().split()))
        if dressed and dressed[2] and int(dressed[2]) != self.high:
            return None
        value = number(dressed[1] if dressed else cell)
        return int(value) if value is not None and value in self.values else None

    def choices(self) -> list[Choice]:
        return [
            Choice(value, str(value), str(value) if 0 <= int(value) < 10 else None) for value in self.values
        ]

    def settle(self, votes: Sequence[Value]) -> Value | None:
        """The median, unless it falls between two points."""
        middle = median(map(int, votes)) if votes else None
        return int(middle) if middle is not None and middle in self.values else None

    def credit(self, said: Value, vote: Value) -> float:
        return max(1 - abs(int(said) - int(vote)) / 2, 0.0)

    def closeness(self, said: Value, votes: Sequence[Value]) -> float:
        return -sum((int(said) - int(vote)) ** 2 for vote in votes)
