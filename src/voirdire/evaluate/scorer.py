"""Score one conversation with a bench."""

import asyncio
from collections.abc import Callable, Iterable, Sequence

from voirdire.calibrate.canary import changed_model
from voirdire.calibrate.selective import abstain_below
from voirdire.concurrency import for_each
from voirdire.conversations.model import Conversation
from voirdire.evaluate.bench import Bench
from voirdire.evaluate.scored import Said, Scored
from voirdire.judges.base import Context, Judge, ask, overall
from voirdire.verdicts import Verdict

OnScored = Callable[[int, Conversation, Scored], object]
"""Gets a conversation's position in the input, the conversation and its verdicts, in any order."""

_SECONDS_BETWEEN_FIRST_CALLS = 0.002


class Scorer:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self._seated = bench.seated
        self._detectors = [judge for judge in bench.diagnoses if judge.level != "location"]
        self._locators = [judge for judge in bench.diagnoses if judge.level == "location"]
        self._model_change: str | None = None
        judges = [*(self._seated or ())[:1], *bench.advisory, *bench.turn_judges, *bench.diagnoses]
        self.calls_model = any(judge.calls_model for judge in judges)

    async def score(
        self, conversation: Conversation, context: Context, *, resolution: bool = True, turns: bool = True
    ) -> Scored:
        """Checks, and diagnoses that call no model, always run.

        `resolution=False` leaves out the other judges of the whole, and `turns=False` those of turns.
        """
        bench = self.bench
        scored = Scored(
            [message.role for message in conversation.messages].count("user"),
            reconstructed=conversation.reconstructed,
        )
        for check in bench.checks:
            verdict = overall(await ask(check, conversation, context))
            if verdict.answered:
                scored.check = Said(check.name, verdict)
                break
            if verdict.outcome == "error":
                scored.check_errors += (Said(check.name, verdict),)
        if resolution and self._seated:
            scored.judge = await self._ask_seated(conversation, context)
            scored.model_change = self._model_change
        if resolution and bench.advisory:
            scored.advisory = await _overall_by_name(bench.advisory, conversation, context)
        if turns and bench.turn_judges:
            scored.turns = {
                judge.name: await ask(judge, conversation, context) for judge in bench.turn_judges
            }
        if bench.diagnoses:
            await self._diagnose(scored, conversation, context, with_models=resolution)
        return scored

    async def score_all(
        self, conversations: Iterable[Conversation], context: Context, on_scored: OnScored, *, limit: int
    ) -> None:
        # Calls that start together end together, and would queue for the CPU in every round.
        staggered, start = limit if self.calls_model else 0, asyncio.Lock()

        async def score(numbered: tuple[int, Conversation]) -> None:
            if 0 < numbered[0] < staggered:
                async with start:
                    await asyncio.sleep(_SECONDS_BETWEEN_FIRST_CALLS)
            on_scored(*numbered, await self.score(numbered[1], context))

        await for_each(enumerate(conversations), score, limit=limit)

    async def _ask_seated(self, conversation: Conversation, context: Context) -> Said | None:
        if self._seated is None:
            return None
        judge, ruling = self._seated
        if self._model_change is None:
            verdict = overall(await ask(judge, conversation, context))
            if ruling.certificate and (change := changed_model(verdict, ruling.certificate)):
                self._model_change = change.text
            elif ruling.rung:
                return Said(judge.name, abstain_below(ruling.rung.threshold, verdict))
        return Said(judge.name, Verdict("error", self._model_change or ""))

    async def _diagnose(
        self, scored: Scored, conversation: Conversation, context: Context, *, with_models: bool
    ) -> None:
        said = scored.resolution()
        locate = self.bench.suite.first_failure_on == "all" or (said and said.verdict.outcome == "fail")
        judges = [*self._detectors, *(self._locators if locate else ())]
        judges = [judge for judge in judges if with_models or not judge.calls_model]
        scored.findings = findings = await _overall_by_name(judges, conversation, context)
        located = [
            Said(judge.name, verdict)
            for judge in self._locators or self._detectors
            if (verdict := findings.get(judge.name))
            and verdict.outcome == "fail"
            and verdict.at_turn is not None
        ]
        scored.first_failure = min(located, key=lambda each: each.verdict.at_turn or 0, default=None)


async def _overall_by_name(
    judges: Sequence[Judge], conversation: Conversation, context: Context
) -> dict[str, Verdict]:
    return {judge.name: overall(await ask(judge, conversation, context)) for judge in judges}
