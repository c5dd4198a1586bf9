"""The small statistics that the parts of a simulation's summary share."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from msgspec import Struct

from voirdire.conversations.model import Conversation
from voirdire.evaluate.scored import Scored
from voirdire.evaluate.simulation_summary import Spread, StopReason
from voirdire.stats.bounds import Proportion
from voirdire.stats.estimate import Estimate
from voirdire.verdicts import Verdict

Key = TypeVar("Key", bound=Hashable)


class Episode(Struct, frozen=True):
    """A simulated conversation, and the verdict that counts, if the gate let anyone give one."""

    conversation: Conversation
    verdict: Verdict | None

    @classmethod
    def of(cls, conversation: Conversation, scored: Scored | None) -> "Episode":
        return cls(conversation, scored.said.verdict if scored and scored.said else None)

    def __getitem__(self, key: str) -> Any:
        return self.conversation.metadata.get(key)

    @property
    def stop_reason(self) -> StopReason:
        reason: StopReason = self["stop_reason"]
        return reason

    @property
    def counts(self) -> bool:
        """A simulator error says nothing about the agent."""
        return self.stop_reason != "simulator_error"

    @property
    def resolved(self) -> bool | None:
        return self.verdict.outcome == "pass" if self.verdict and self.verdict.answered else None

    @property
    def turns(self) -> int:
        return len(self.conversation.turns())

    @property
    def goal_turn(self) -> int | None:
        """The turn that the judge names, or else the last in which the agent acted or satisfied the user."""
        if not (self.verdict and self.resolved):
            return None
        acted = (use.turn for use in self.conversation.tool_uses())
        return self.verdict.at_turn or max(self["satisfied_turn"] or 0, *acted, 0) or self.turns


def grouped(episodes: Iterable[Episode], key: Callable[[Episode], Key]) -> dict[Key, list[Episode]]:
    groups: dict[Key, list[Episode]] = defaultdict(list)
    for episode in episodes:
        groups[key(episode)].append(episode)
    return dict(groups)


def share(answers: Iterable[bool | None], *, if_empty: str = "no repeat was scored") -> Estimate:
    """Of the repeats of one variant, which are independent. None is left out."""
    known = [answer for answer in answers if answer is not None]
    return Proportion.of(sum(known), len(known)).estimate(if_empty=if_empty)


def spread(values: Iterable[int | None]) -> Spread | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    deviation = statistics.stdev(known) if len(known) > 1 else None
    return Spread(
        len(known), statistics.fmean(known), deviation, min(known), statistics.median(known), max(known)
    )
