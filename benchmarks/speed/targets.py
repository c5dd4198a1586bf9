"""A measured value beside its target."""

from dataclasses import dataclass

from processes import Measured


@dataclass(frozen=True)
class Row:
    what: str
    value: float
    target: float
    detail: str = ""
    at_least: bool = False

    @property
    def met(self) -> bool:
        return self.value >= self.target if self.at_least else self.value <= self.target


def time_ratio(what: str, first: Measured, second: Measured, target: float, *, at_least: bool = False) -> Row:
    detail = f"{first.seconds:.2f} s, {second.seconds:.2f} s"
    return Row(what, first.seconds / second.seconds, target, detail, at_least)


def cpu_ratio(what: str, first: Measured, second: Measured, target: float) -> Row:
    detail = f"{first.cpu_seconds:.1f} s, {second.cpu_seconds:.1f} s"
    return Row(what, first.cpu_seconds / second.cpu_seconds, target, detail)
