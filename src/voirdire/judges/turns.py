"""Ask a judge about each turn of a conversation, showing it the turns before and none after."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from voirdire.concurrency import DEFAULT_CONCURRENCY, for_each
from voirdire.conversations.model import Conversation, Message, Turn
from voirdire.judges.base import Context, Judge, Wrapper, ask
from voirdire.verdicts import Verdict


class TurnByTurn(Wrapper):
    """`inner` answers about the last turn of what it is given."""

    def __init__(self, inner: Judge, window: int) -> None:
        super().__init__(inner)
        self.level = "turn"
        self._window = window

    def describe(self) -> Mapping[str, object]:
        return {**self.inner.describe(), "window": self._window}

    async def __call__(self, conversation: Conversation, context: Context) -> Sequence[Verdict]:
        turns = conversation.turns()
        # The system prompt holds the policy that a reply must keep, so every window starts with it.
        opening = conversation.messages[: conversation.turn_numbers().count(0)]
        given: dict[int, list[Verdict]] = {}

        async def judge_turn(turn: Turn) -> None:
            window = turns[max(0, turn.number - 1 - self._window) : turn.number]
            shown: list[Message] = [m for m in opening if m.role == "system" or window[0].number == 1]
            shown += [message for earlier in window for message in earlier.messages]
            given[turn.number] = [
                replace(verdict, turn=turn.number, question=question)
                for verdict in await ask(self.inner, Conversation(conversation.id, tuple(shown)), context)
                for question in ([verdict.question] if verdict.question else self.questions)
            ]

        await for_each((turn for turn in turns if turn.has_reply), judge_turn, limit=DEFAULT_CONCURRENCY)
        return [verdict for number in sorted(given) for verdict in given[number]]
