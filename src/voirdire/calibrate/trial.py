"""A judge's verdicts on some labels, with what they cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from voirdire.calibrate.cost import cost_per_1000
from voirdire.calibrate.measuring import Judged, fitted_on
from voirdire.goldsets.model import GoldSet
from voirdire.judges.base import Judge
from voirdire.llm.usage import Usage
from voirdire.verdicts import Verdict


@dataclass(frozen=True)
class Trial:
    judge: Judge
    judged: list[Judged]
    usage: dict[str, Usage] = field(default_factory=dict)

    @property
    def cost_per_1000(self) -> float | None:
        return cost_per_1000(self.judge, len({each.label.item.id for each in self.judged}), self.usage)

    @property
    def errors(self) -> Counter[str]:
        return errors_among([each.verdict for each in self.judged])

    @property
    def error_rate(self) -> float:
        return self.errors.total() / len(self.judged)

    def learned(self, gold: GoldSet) -> int:
        """How many of these items the judge was fitted or selected on."""
        return sum(map(fitted_on(self.judge, gold), (each.label.item for each in self.judged)))

    def failure_note(self) -> str:
        """For a trial with errors."""
        return failure_note(self.judge, self.errors, len(self.judged))


def errors_among(verdicts: Sequence[Verdict]) -> Counter[str]:
    return Counter(verdict.reason for verdict in verdicts if verdict.outcome == "error")


def failure_note(judge: Judge, errors: Counter[str], asked: int) -> str:
    return (
        f"'{judge.name}' failed on {errors.total():,} of {asked:,} items: {errors.most_common(1)[0][0][:300]}"
    )
