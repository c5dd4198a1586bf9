"""Ask the judge about labels under any prompt, and the writer for a prompt, with one client and budget."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from voirdire.calibrate.examination import Examination
from voirdire.calibrate.measuring import Judged, outage
from voirdire.calibrate.trial import Trial
from voirdire.concurrency import run_blocking
from voirdire.goldsets.model import Label
from voirdire.improve.aligning.subject import Subject
from voirdire.improve.aligning.writer import Writer
from voirdire.llm.client import ModelClient
from voirdire.llm.usage import UsageByName

Result = TypeVar("Result")


class Asking:
    """Every step blocks, because gepa does."""

    def __init__(self, subject: Subject, writer: Writer, dev: Examination, models: ModelClient) -> None:
        self.subject, self.writer, self.dev = subject, writer, dev
        self.usage = UsageByName()
        self._models = models
        self._known: dict[tuple[str, str, int | None], Judged] = {}

    def trial(self, prompt: str, labels: Sequence[Label]) -> Trial:
        judge = self.subject.with_prompt(prompt)
        if new := [label for label in labels if (prompt, label.item.id, label.turn) not in self._known]:
            # A bad prompt can fail on every item, and that is no outage.
            dev = replace(self.dev, stop_on_outage=judge is self.subject.judge)
            asked = self._step(lambda: dev.try_judge(judge, new, self._models))
            if asked.errors and self._models.has_outage:
                raise outage(asked.failure_note())
            self._known |= {(prompt, each.label.item.id, each.label.turn): each for each in asked.judged}
        return Trial(judge, [self._known[prompt, label.item.id, label.turn] for label in labels])

    def rewrite(self, prompt: str, cases: Sequence[Judged], round_: int) -> str | None:
        return self._step(lambda: self.writer.rewrite(prompt, cases, self._models, round_=round_))

    def _step(self, work: Callable[[], Awaitable[Result]]) -> Result:
        async def with_client() -> Result:
            async with self._models:
                self._models.usage.clear()
                return await work()

        result = run_blocking(with_client())
        for name, used in self._models.usage.items():
            self.usage.add(name, used)
        return result
