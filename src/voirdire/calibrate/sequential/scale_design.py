"""The queues and claims of a judge of ratings, classes or pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from voirdire.calibrate.measuring import Judged
from voirdire.calibrate.on_scale import GUARD_FLOOR, committed, lead_over
from voirdire.calibrate.policy import Policy
from voirdire.calibrate.scale_rules import critical_answers
from voirdire.calibrate.sequential.claims import Claim, Walk, queue_of_answer
from voirdire.scales.base import Scale
from voirdire.verdicts import Verdict

_LABELS_TO_BEAT_A_CONSTANT = 800
_IN_BOTH_ORDERS = "answers in both orders"


@dataclass(frozen=True)
class ScaleDesign:
    """One queue of all its answers proves the score and beats each constant. A critical class has its own."""

    scale: Scale

    @property
    def _answers(self) -> str:
        return "pairs with a winner" if self.scale.paired else "answers"

    def queues_of(self, verdict: Verdict) -> Sequence[str]:
        if (said := committed(self.scale, verdict)) is None:
            return ()
        return (self._answers, queue_of_answer(said), *([_IN_BOTH_ORDERS] if verdict.orders else []))

    def claims(self, walk: Walk, policy: Policy) -> list[Claim]:
        claim = partial(
            Claim, queue=self._answers, floor=policy.floor_for(self.scale), scale=self.scale.written
        )
        both_orders = walk.queued.get(_IN_BOTH_ORDERS) == walk.queued.get(self._answers, 0)
        return [
            claim(role="main", about="Its mean score", least_share=0.5),
            *(
                claim(
                    role="guard",
                    about=f"Its lead over always answering {answer} (0.5 is none)",
                    answer=answer,
                    floor=GUARD_FLOOR,
                    patience=_LABELS_TO_BEAT_A_CONSTANT,
                    least_share=0.5,
                )
                for answer in (() if both_orders else self.scale.constants())
            ),
            *(
                claim(
                    role="critical",
                    about=f"Its score where it answers '{name}'",
                    answer=name,
                    queue=queue_of_answer(name),
                )
                for name in critical_answers(self.scale, policy)
            ),
        ]

    def score(self, claim: Claim, judged: Judged) -> float:
        if (said := judged.verdict.given) is None:
            return 0.0
        if claim.role == "guard" and claim.answer is not None:
            return lead_over(claim.answer, self.scale, said, judged.label.deciding)
        return self.scale.score(said, judged.label.deciding)

    def rates(self, walk: Walk, labelled: dict[str, list[Judged]]) -> None:
        return None
