"""A judge that takes a vote among others."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec.structs import replace
from pydantic import Field

from voirdire.conversations.model import Conversation
from voirdire.errors import InputError
from voirdire.judges.base import Context, Judge, Origin
from voirdire.judges.combined import Combined, CombinedDefinition, ask_member, with_provenance
from voirdire.scales.yes_no import YES_NO
from voirdire.verdicts import Outcome, Verdict

Rule = Literal["all", "any", "majority"]


class PanelDefinition(CombinedDefinition):
    members: list[str] = Field(min_length=2)
    """Asked in order, and only until the result is settled, so put the cheapest first."""
    rule: Rule = "majority"
    """How many must say `pass`. A majority is more than half of all the members."""

    def build(self, origin: Origin) -> Judge:
        return Panel(self, origin)


class Panel(Combined):
    def __init__(self, definition: PanelDefinition, origin: Origin) -> None:
        super().__init__(definition, origin, definition.members)
        self._rule = definition.rule
        if self.scale != YES_NO and self._rule != "majority":
            raise InputError(f"the rule '{self._rule}' is for a yes/no question.", "Remove it.")

    def describe(self) -> Mapping[str, object]:
        return {"rule": self._rule, **self.member_parts()}

    async def __call__(self, conversation: Conversation, context: Context) -> Sequence[Verdict]:
        if self.scale != YES_NO:
            return (
                self._settled([await ask_member(member, conversation, context) for member in self.members]),
            )
        given: list[Verdict] = []
        outcome = None
        while outcome is None:
            given.append(await ask_member(self.members[len(given)], conversation, context))
            outcome = tally(self._rule, [verdict.outcome for verdict in given], len(self.members))
        reason = " ".join(
            f"{member.name}: {verdict.outcome}. {verdict.reason}".strip()
            for member, verdict in zip(self.members, given, strict=False)
        )
        speaker = next((verdict for verdict in given if verdict.outcome == outcome), Verdict(outcome))
        return (with_provenance(replace(speaker, reason=reason, confidence=None, stage=None), given),)

    def _settled(self, given: Sequence[Verdict]) -> Verdict:
        """As raters' votes are: the median rating, or the commonest answer. Most members must answer."""
        values = [verdict.value for verdict in given if verdict.value is not None]
        reason = " ".join(
            f"{member.name}: {it.outcome if it.value is None else it.value}. {it.reason}".strip()
            for member, it in zip(self.members, given, strict=True)
        )
        value = self.scale.settle(values) if 2 * len(values) > len(given) else None
        failed = any(verdict.outcome == "error" for verdict in given)
        outcome: Outcome = "value" if value is not None else "error" if failed else "abstain"
        return with_provenance(Verdict(outcome, reason, value=value), given)


def tally(rule: Rule, outcomes: Sequence[Outcome], size: int) -> Outcome | None:
    """The result from the first `outcomes` of `size` members, or None if the next must be asked.

    A member's error is the panel's only where its answer could have decided the vote.
    """
    majority = size // 2 + 1
    passes, fails = {"all": (size, 1), "any": (1, size), "majority": (majority, majority)}[rule]
    lacking = min(passes - outcomes.count("pass"), fails - outcomes.count("fail"))
    if lacking <= 0:
        return "pass" if outcomes.count("pass") >= passes else "fail"
    if len(outcomes) < size:
        return None
    return "error" if outcomes.count("error") >= lacking else "abstain"
