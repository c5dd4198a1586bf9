"""A deterministic check, declared in YAML."""

from collections.abc import Mapping, Sequence
from typing import Literal

from voirdire.conversations.model import Conversation
from voirdire.judges.base import Context, Judge, JudgeDefinition, Origin
from voirdire.judges.conditions import Condition
from voirdire.verdicts import RESOLVED, Verdict

_PASSES = (Verdict("pass", "The check's condition holds."),)
_DOES_NOT_APPLY = (Verdict("abstain", "The check does not apply."),)


class CheckDefinition(JudgeDefinition):
    question: str = RESOLVED
    passes_when: Condition
    applies_when: Condition | None = None
    """Where this does not hold, the check abstains."""
    otherwise: Literal["fail", "abstain"] = "fail"
    """The verdict where the check applies and `passes_when` does not hold."""

    def build(self, origin: Origin) -> Judge:
        return Check(origin.name, self)


class Check(Judge):
    is_check = True

    def __init__(self, name: str, definition: CheckDefinition) -> None:
        self.name = name
        self.question = definition.question
        self._definition = definition
        self._applies = definition.applies_when.compile() if definition.applies_when else None
        self._clauses = [
            (clause.compile(), (Verdict(definition.otherwise, clause.as_unmet()),))
            for clause in definition.passes_when.clauses()
        ]

    def describe(self) -> Mapping[str, object]:
        applies_when = self._definition.applies_when
        return {
            "condition": self._definition.passes_when.describe(),
            "scope": applies_when.describe() if applies_when else None,
            "default verdict": self._definition.otherwise,
        }

    async def __call__(self, conversation: Conversation, context: Context) -> Sequence[Verdict]:
        if self._applies and not self._applies(conversation):
            return _DOES_NOT_APPLY
        for holds, otherwise in self._clauses:
            if not holds(conversation):
                return otherwise
        return _PASSES
