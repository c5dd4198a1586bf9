"""The contract that every scale keeps."""

from typing import Protocol

from voirdire.llm.schemas import Schema
from voirdire.verdicts import Verdict


class Scale(Protocol):
    """All that depends on which answers a question can have."""

    def reply_schema(self) -> Schema:
        """Of the answer in a model's reply."""
        ...

    def read_reply(self, answer: str) -> Verdict:
        """What an answer that fits `reply_schema` means."""
        ...
