"""What a judge must show on a question: its queues, the claims on them, and how a label scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from voirdire.calibrate.measuring import Judged
from voirdire.calibrate.policy import Policy
from voirdire.calibrate.sequential.claims import Claim, Walk
from voirdire.calibrate.sequential.scale_design import ScaleDesign
from voirdire.questions import Question
from voirdire.scales.yes_no import YES_NO, Class
from voirdire.stats.bounds import Proportion
from voirdire.stats.queues import FEWEST_OTHERS, TwoQueues, others_floor
from voirdire.verdicts import Verdict


class Design(Protocol):
    def queues_of(self, verdict: Verdict) -> Sequence[str]:
        """A queue is named by a plural noun, as in "the pool has no more ..."."""
        ...

    def claims(self, walk: Walk, policy: Policy) -> list[Claim]:
        """With no scores yet, and the main one first. `walk` has only the pool's counts."""
        ...

    def score(self, claim: Claim, judged: Judged) -> float: ...

    def rates(self, walk: Walk, labelled: dict[str, list[Judged]]) -> TwoQueues | None: ...


@dataclass(frozen=True)
class TwoQueueDesign:
    """For yes or no. The certified class proves precision, and the other verdicts prove recall and skill."""

    positive: Class

    @property
    def _passes(self) -> str:
        return f"'{self.positive}' verdicts"

    _others = "other verdicts"

    def queues_of(self, verdict: Verdict) -> Sequence[str]:
        return (self._passes if verdict.outcome == self.positive else self._others,)

    def claims(self, walk: Walk, policy: Policy) -> list[Claim]:
        floor = policy.precision_floor
        other = others_floor(
            walk.share(self._passes), precision_floor=floor, recall_floor=policy.recall_floor
        )
        about = f"For recall, the share of its other verdicts that are labelled '{self._negative}'"
        return [
            Claim(role="main", about="Precision", queue=self._passes, floor=floor),
            Claim(role="others", about=about, queue=self._others, floor=other, fewest=FEWEST_OTHERS),
        ]

    def score(self, claim: Claim, judged: Judged) -> float:
        return YES_NO.score(self.positive if claim.role == "main" else self._negative, judged.label.deciding)

    def rates(self, walk: Walk, labelled: dict[str, list[Judged]]) -> TwoQueues:
        """As in a run's rate, conversations on which the judge failed are left out, and so are ties."""

        def positives(queue: str) -> Proportion:
            decided = [
                e.label.answer for e in labelled[queue] if e.label.answer and e.verdict.outcome != "error"
            ]
            return Proportion.of(decided.count(self.positive), len(decided))

        passing = Proportion.of(walk.queued.get(self._passes, 0), walk.read - walk.errors)
        return TwoQueues(passing, positives(self._passes), positives(self._others))

    @property
    def _negative(self) -> Class:
        return "fail" if self.positive == "pass" else "pass"


def design_for(question: Question) -> Design:
    return (
        TwoQueueDesign(question.certified_class) if question.scale == YES_NO else ScaleDesign(question.scale)
    )
