"""Ask a judge all that its certificate needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from voirdire.calibrate.cost import cost_per_1000
from voirdire.calibrate.measuring import Judged, fitted_on, measurable_labels, measure
from voirdire.calibrate.policy import Policy, ProbeName
from voirdire.calibrate.probes import probe
from voirdire.calibrate.selective import choose_thresholds
from voirdire.errors import InputError
from voirdire.goldsets.model import GoldSet, Label, Split
from voirdire.judges.base import Context, Judge
from voirdire.llm.client import ModelClient
from voirdire.llm.usage import Usage
from voirdire.scales.yes_no import Class
from voirdire.stats.bounds import Proportion


@dataclass(frozen=True)
class Examination:
    """What is the same for every judge of one call."""

    gold: GoldSet
    question: str
    split: Split
    policy: Policy
    concurrency: int
    family_size: int = 1
    selective: bool = False
    probes: Sequence[ProbeName] = ()
    labels: list[Label] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "policy", self.policy.for_question(self.question))
        object.__setattr__(self, "labels", measurable_labels(self.gold, self.question, self.split))
        if not self.labels:
            cause = (
                f"the gold set '{self.gold.name}' has no labels to measure on in the split '{self.split}'."
            )
            raise InputError(cause, "Add labels, or use --split all. Items picked on purpose do not count.")
        if self.selective and self.split != "test":
            raise InputError("--selective picks its thresholds on dev, so it needs --split test.")

    @property
    def positive(self) -> Class:
        return self.gold.questions[self.question].certified_class


@dataclass(frozen=True)
class Answers:
    judge: Judge
    judged: list[Judged]
    thresholds: Sequence[float | None]
    probes: dict[str, Proportion]
    fitted_items: int
    """Labelled items that the judge has learned from. On the test split they were left out."""
    usage: dict[str, Usage]
    cost_per_1000: float | None


async def examine(judge: Judge, examination: Examination, models: ModelClient) -> Answers:
    gold, policy, context = examination.gold, examination.policy, Context(models)
    ask_about = partial(
        measure, judge, context=context, question=examination.question, concurrency=examination.concurrency
    )
    models.usage.clear()  # A member of two panels is counted for each.
    has_learned = fitted_on(judge, gold)
    unseen = [label for label in examination.labels if not has_learned(label.item)]
    judged = await ask_about(unseen if examination.split == "test" else examination.labels)
    cost = cost_per_1000(judge, judged, models.usage)

    thresholds: Sequence[float | None] = [None]
    if examination.selective:
        dev = await ask_about(measurable_labels(gold, examination.question, "dev"))
        thresholds = choose_thresholds(
            dev, examination.positive, policy, test_size=len(judged), family_size=examination.family_size
        )

    wanted = set(examination.probes)
    if policy.canary_items and not judge.is_check:
        wanted.add("flip")  # The canary allows for the judge's own noise.
    probes: dict[str, Proportion] = {}
    for name in sorted(wanted) if judge.reads_transcript else ():
        probes[name] = await probe(
            name,
            judge,
            judged,
            context,
            items=policy.probe_items,
            question=examination.question,
            concurrency=examination.concurrency,
        )
    return Answers(
        judge, judged, thresholds, probes, len(examination.labels) - len(unseen), dict(models.usage), cost
    )
