"""Look ahead for a run's first new call, since a run that makes none needs no canary."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import IO

import msgspec

from voirdire.conversations.model import Conversation
from voirdire.encoding import encode
from voirdire.evaluate.gated_suite import GatedSuite
from voirdire.evaluate.question.gate import QuestionGate
from voirdire.judges.base import Context, Judge, ask
from voirdire.llm.client import ModelClient

_decode = msgspec.json.Decoder(Conversation).decode


async def without_needless_canaries(
    suite: GatedSuite, conversations: Iterable[Conversation]
) -> tuple[GatedSuite, Iterable[Conversation]]:
    """The suite with no canary for a judge whose every reply is cached, and the conversations again."""
    judges = dict.fromkeys(
        gate.admitted.judge for gate in suite.questions.values() if gate.admitted and gate.has_canary
    )
    if not (cached := [judge for judge in judges if not judge.is_billed_elsewhere]):
        return suite, conversations
    # The conversations may come only once, and there may be more of them than memory holds.
    rest, seen = iter(conversations), tempfile.TemporaryFile(dir=suite.workspace.state_folder())  # noqa: SIM115
    async with ModelClient(suite.workspace, dry_run=True) as models:
        for conversation in rest:
            seen.write(encode(conversation) + b"\n")
            if not (cached := [judge for judge in cached if await is_cached(judge, conversation, models)]):
                break

    def changed(gate: QuestionGate) -> QuestionGate:
        off = gate.policy.model_copy(update={"canary_items": 0})
        return replace(gate, policy=off) if gate.admitted and gate.admitted.judge in cached else gate

    return suite.with_gates(changed), chain(_replayed(seen), rest)


async def is_cached(judge: Judge, conversation: Conversation, models: ModelClient) -> bool:
    models.usage.clear()
    await ask(judge, conversation, Context(models))
    return not any(usage.calls for usage in models.usage.values())


def _replayed(file: IO[bytes]) -> Iterator[Conversation]:
    with file:
        file.seek(0)
        yield from map(_decode, file)
