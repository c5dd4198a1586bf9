"""What a run found on one question."""

from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from voirdire.calibrate.gate import Objection, ObjectionCode, Ruling
from voirdire.calibrate.requests import RequestProfile
from voirdire.calibrate.shift import Shift
from voirdire.evaluate.judge_result import JudgeResult
from voirdire.evaluate.question.distribution import Distribution
from voirdire.scales.yes_no import Class
from voirdire.stats.bounds import Proportion
from voirdire.stats.estimate import Estimate
from voirdire.stats.transfer import PrecisionRange, State
from voirdire.verdicts import RESOLVED, Level

_MOST_SEPARATION_BETWEEN_LIKE_RUNS = 0.07


class GateEntry(Struct, frozen=True):
    judge: str
    admitted: bool
    reasons: list[str]
    objections: list[ObjectionCode] = []
    """The code of each reason of a judge that was not admitted."""

    @classmethod
    def of(cls, ruling: Ruling) -> "GateEntry":
        return cls(ruling.judge, ruling.admitted, ruling.reasons, [each.code for each in ruling.objections])


class Transfer(Struct, frozen=True):
    """Whether the judge's precision reaches the floor on this run."""

    state: State
    note: str
    precision: PrecisionRange | None = None
    labels: int = 0
    """On the run's own verdicts, where it rests on those."""


class Correction(Struct, frozen=True):
    """How the corrected rate was made, or why there is none."""

    method: Literal["ppi", "rogan-gladen", "confusion-matrix"] | None
    note: str
    sensitivity: Proportion | None = None
    """Of the judge and the checks behind it, together, on the gold set."""
    specificity: Proportion | None = None
    unscored_by_class: bool = False
    """On the gold set one class goes unscored more often, so that share moves with the true rate."""
    unscored_pass: bool = False
    """The error rates count what goes unscored as a pass, and not as a fail: they are those of flags."""


class Basis(Struct, frozen=True):
    """What releases are compared on: the judge and its checks, even if its certificate did not transfer."""

    scorers: list[str]
    fingerprint: str
    passed: Proportion
    """Of the answers on which the judge did not fail."""
    passed_of_scored: Proportion
    scenarios: dict[str, tuple[int, int, int]]
    """For a simulation: passed, scored and all answers."""
    outage: bool
    """The judge failed more often than the policy's cap."""
    repeats: dict[str, tuple[int, int]] = {}
    """For a simulation: the repeats that succeeded, and all of them."""

    def counted_for(self, correction: Correction) -> "Basis":
        """With `passed` counted as those error rates count it."""
        if not correction.unscored_pass:
            return self
        unscored = self.passed.count - self.passed_of_scored.count
        return replace(
            self,
            passed=replace(self.passed, successes=self.passed.successes + unscored),
            scenarios={
                name: (passed + size - scored, scored, size)
                for name, (passed, scored, size) in self.scenarios.items()
            },
        )


class QuestionResult(Struct, frozen=True, kw_only=True):
    """Counts are of conversations, or of turns for a question about turns."""

    passed: int = field(name="pass")
    failed: int = field(name="fail")
    unscored: int
    scored_by: dict[str, int]
    raw_rate: Estimate
    """The share of passes among the scored."""
    open_range: tuple[float, float] | None
    """The raw rate of all, were every unscored one a fail, or a pass."""
    corrected_rate: Estimate | None
    correction: Correction
    gate: list[GateEntry]
    judge: JudgeResult | None
    """The judge that the gate admitted, whether or not it still counts."""
    withdrawn: str | None
    """Why that judge's verdicts were replaced by the checks' after the run."""
    withdrawn_for: ObjectionCode | None = None
    stages: dict[str, int]
    """For a cascade, how many conversations each member answered."""
    checks: list[JudgeResult]
    """Counts are of what each was the first check to answer."""
    advisory: list[JudgeResult]
    goal_reached_at: dict[int, int]
    """Passing conversations by the turn that the judge named."""
    resolved_by_length: dict[int, int]
    """Passing conversations by their number of turns."""
    basis: Basis
    checks_basis: Basis | None = None
    """The checks alone, behind a judge. Releases with different judges may still share them."""
    question: str = RESOLVED
    level: Level = "conversation"
    certified_class: Class = "pass"
    at_least: float | None = None
    gold: str | None = None
    gold_digest: str | None = None
    on_scale: Distribution | None = None
    """For ratings and classes, in place of the passes and their rates, which are 0 and undefined."""
    by_alt_test: bool = False
    """Its judges were held to the alt-test, and not to the floor."""
    shift: Shift | None = None
    """None where there is no gold set."""
    transfer: Transfer | None = None
    requests: RequestProfile | None = None

    @property
    def has_shifted(self) -> bool:
        return self.shift is not None and self.shift.state == "shifted"

    @property
    def needs_labels(self) -> bool:
        """A shift has left it without a correction."""
        return self.has_shifted and self.correction.method is None

    def had_other_traffic(self, other: "QuestionResult") -> bool:
        """Whether the two runs' users asked for different things, and no one gold set stands for both."""
        if not (self.shift and other.shift and self.requests and other.requests):
            return False
        is_paired = bool(self.basis.scenarios and other.basis.scenarios)
        if is_paired or not (self.has_shifted or other.has_shifted or self.gold != other.gold):
            return False
        # The classifier sees a smaller difference than the profiles do.
        ours, theirs = self.shift.separation, other.shift.separation
        one_shifted = self.has_shifted != other.has_shifted and self.gold_digest == other.gold_digest
        gap = abs(ours - theirs) if one_shifted and ours and theirs else 0
        return gap > _MOST_SEPARATION_BETWEEN_LIKE_RUNS or not self.requests.is_like(other.requests)

    @property
    def is_gated(self) -> bool:
        """The suite names a judge or a check for it."""
        return bool(self.gate or self.checks)

    @property
    def total(self) -> int:
        return (
            self.passed + self.failed + self.unscored + (self.on_scale.answers.total if self.on_scale else 0)
        )

    @property
    def rate(self) -> Estimate:
        """The best estimate of the true share of passes, or on a scale of what stands for it."""
        if self.on_scale and self.on_scale.mean:
            return self.on_scale.mean.best
        return self.corrected_rate or self.raw_rate

    def as_text(self, figure: Estimate) -> str:
        """Of `rate`, or of another in its unit."""
        return self.on_scale.as_text(figure) if self.on_scale else figure.as_percent()

    @property
    def had_outage(self) -> bool:
        """Calls failed, in the run or in the canary before it, so it says little of the release."""
        barred = self.judge is None and any("outage" in entry.objections for entry in self.gate)
        return self.basis.outage or barred

    @property
    def is_sound(self) -> bool:
        return not self.had_outage and self.basis.passed_of_scored.count > 0

    def shared_bases(self, later: "QuestionResult") -> tuple[Basis, Basis] | None:
        """This result's counts and the later one's from the same scorers: all of them, or the checks."""
        pairs = (
            (self.basis, later.basis),
            (self.checks_basis or self.basis, later.checks_basis or later.basis),
        )
        return next(
            ((a, b) for a, b in pairs if a.fingerprint == b.fingerprint and a.passed_of_scored.count), None
        )

    def objections_to(self, entry: GateEntry) -> list[Objection]:
        """Why a judge of the suite could not count, or nothing if it could."""
        if self.withdrawn and self.judge and self.judge.name == entry.judge:
            return [Objection(self.withdrawn_for or "unknown", self.withdrawn)]
        return [Objection(code, text) for code, text in zip(entry.objections, entry.reasons, strict=False)]
