"""The scale of a question that is answered yes or no. "Yes" is the good answer, and is stored as `pass`."""

from typing import Literal

from msgspec import Struct

from voirdire.llm.schemas import Schema
from voirdire.verdicts import Outcome, Verdict

Class = Literal["pass", "fail"]

YES_OR_NO = {"type": "string", "enum": ["yes", "no", "unsure"]}
OUTCOMES: dict[str, Outcome] = {"yes": "pass", "no": "fail", "unsure": "abstain"}


class YesNo(Struct, frozen=True):
    def reply_schema(self) -> Schema:
        return YES_OR_NO

    def read_reply(self, answer: str) -> Verdict:
        return Verdict(OUTCOMES[answer])
