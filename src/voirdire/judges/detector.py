"""Judges that find a failure across turns by rule, with no model."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from voirdire.conversations.model import Conversation
from voirdire.judges.base import Context, Judge, JudgeDefinition, Origin
from voirdire.judges.detectors.circular import CircularExchange
from voirdire.judges.detectors.context_loss import ContextLoss
from voirdire.judges.detectors.drift import IntentDrift
from voirdire.judges.detectors.embeddings import Embeddings, minilm
from voirdire.verdicts import RESOLVED, Verdict

Failure = Literal["context-loss", "intent-drift", "circular-exchange"]
Detector = ContextLoss | IntentDrift | CircularExchange

DETECTORS: dict[Failure, type[Detector]] = {
    "context-loss": ContextLoss,
    "intent-drift": IntentDrift,
    "circular-exchange": CircularExchange,
}


class DetectorJudge(Judge):
    def __init__(self, name: str, question: str, detects: Failure, detector: Detector) -> None:
        self.name = name
        self.question = question
        self.level = detector.level
        self._detects = detects
        self._detector = detector

    def describe(self) -> Mapping[str, object]:
        return {"detector": [self._detects, self._detector.version], "settings": asdict(self._detector)}

    async def __call__(self, conversation: Conversation, context: Context) -> Sequence[Verdict]:
        return self._detector(conversation)


class FailureDefinition(JudgeDefinition):
    detects: Failure
    """The failure to look for."""
    question: str | None = None
    """The gold question that it answers. By default, the failure's name."""

    @field_validator("question")
    @classmethod
    def _is_not_resolution(cls, question: str | None) -> str | None:
        if question == RESOLVED:
            raise ValueError(f"finding no failure is not '{RESOLVED}'. Use a judge of kind 'check' or 'llm'")
        return question


class DetectorDefinition(FailureDefinition):
    """Finds context loss, intent drift or a circular exchange, with no model."""

    kind: Literal["detector"]
    similarity: float | None = Field(None, gt=0, le=1)
    """circular-exchange: how alike two sentences must be to be a repeat."""
    share: float | None = Field(None, ge=0, le=1)
    """circular-exchange: how much of a reply must be repeated. At 0, one sentence is enough."""
    repeats: int | None = Field(None, ge=1)
    """circular-exchange: how many repeats make a circle."""
    window: int | None = Field(None, ge=1, le=200)
    """circular-exchange: how many earlier turns a turn is compared with."""
    patience: float | None = Field(None, gt=0)
    """intent-drift: the odds of drift from which a conversation is flagged. Higher flags fewer."""
    embeddings: Embeddings | None = None
    """`minilm` also compares meanings. It needs the embeddings extra, and downloads 23 MB once."""

    def _settings(self) -> dict[str, Any]:
        return self.model_dump(exclude=set(FailureDefinition.model_fields), exclude_none=True)

    @model_validator(mode="after")
    def _settings_apply(self) -> Self:
        known = [field.name for field in fields(DETECTORS[self.detects])]
        for name in self._settings():
            if name not in known:
                raise ValueError(
                    f"{self.detects} has no setting '{name}'. It has: {', '.join(known) or 'none'}"
                )
        return self

    def build(self, origin: Origin) -> Judge:
        if self.embeddings == "minilm":
            minilm()  # A missing extra or model should stop a run before it starts.
        detector = DETECTORS[self.detects](**self._settings())
        return DetectorJudge(origin.name, self.question or self.detects, self.detects, detector)
