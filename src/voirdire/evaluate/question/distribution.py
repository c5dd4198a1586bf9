"""What a run found on a question of ratings or classes: its mean or its shares, as judged and corrected."""

from msgspec import Struct

from voirdire.scales.base import Scale, Written
from voirdire.scales.kinds import read_scale
from voirdire.stats.estimate import Estimate
from voirdire.stats.means import Answers

NO_MEAN = Estimate.undefined("no class is named as good")


class Figure(Struct, frozen=True):
    raw: Estimate
    corrected: Estimate | None = None

    @property
    def best(self) -> Estimate:
        return self.corrected or self.raw


class Distribution(Struct, frozen=True, kw_only=True):
    scale: Written
    answers: Answers
    """How often the judge gave each answer, in the order of the scale."""
    shares: dict[str, Figure]
    mean: Figure | None
    """The mean rating, or the share of the classes in `good`. None for classes of which none is good."""
    good: list[str] = []
    by_scenario: dict[str, list[int]] = {}
    confusion: list[list[float]] | None = None
    """From the certificate, where its mistakes may carry over to this run. It counts independent items."""

    @property
    def worth(self) -> tuple[float, ...] | None:
        return worth_of(read_scale(self.scale), self.good)

    @property
    def raw_mean(self) -> Estimate:
        return self.mean.raw if self.mean else NO_MEAN

    @property
    def is_share(self) -> bool:
        """Whether `mean` is a share, and not a rating."""
        return read_scale(self.scale).worth is None

    @property
    def ends(self) -> tuple[float, float] | None:
        """The lowest and the highest rating, if it is one."""
        return (min(worth), max(worth)) if (worth := read_scale(self.scale).worth) else None

    @property
    def name(self) -> str:
        """Of `mean`, as a noun."""
        if not self.is_share:
            return f"mean rating on {self.scale}"
        return f"share of {' or '.join(self.good)}" if self.good else "shares"

    def as_text(self, estimate: Estimate) -> str:
        return estimate.as_percent() if self.is_share else estimate.as_rating()


def worth_of(scale: Scale, good: list[str]) -> tuple[float, ...] | None:
    """What each answer counts for in the figure on which releases are compared."""
    return scale.worth or (tuple(float(value in good) for value in scale.values) if good else None)
