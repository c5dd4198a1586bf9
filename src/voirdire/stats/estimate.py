"""A number with its uncertainty."""

from msgspec import Struct

Z_95 = 1.959963984540054
"""Standard errors on each side of a 95% interval."""


class Estimate(Struct, frozen=True):
    """A value and its two-sided 95% interval. What is undefined is None, and `note` says why."""

    value: float | None
    low: float | None = None
    high: float | None = None
    note: str | None = None

    @classmethod
    def undefined(cls, why: str) -> "Estimate":
        return cls(None, note=why)

    def limits(self) -> tuple[float, float, float] | None:
        """The value, low and high, where there are all three."""
        if self.value is None or self.low is None or self.high is None:
            return None
        return self.value, self.low, self.high

    def as_percent(self) -> str:
        return self._as_text(".1%")

    def as_decimal(self) -> str:
        return self._as_text(".3f")

    def as_rating(self, *, signed: bool = False) -> str:
        return self._as_text("+.2f" if signed else ".2f")

    def as_points(self) -> str:
        """For a difference of two rates."""
        return self._as_text("+.1%").replace("%", " points", 1).replace("%", "")

    def _as_text(self, form: str) -> str:
        if self.value is None:
            return self.note or "undefined"
        if self.low is None or self.high is None:
            return f"{self.value:{form}}"
        return f"{self.value:{form}} ({self.low:{form}} to {self.high:{form}})"
