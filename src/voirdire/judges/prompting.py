"""What all judges that prompt a model share: their settings, their prompt file and their fingerprint."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from voirdire.conversations.model import Conversation
from voirdire.errors import InputError, VoirdireError
from voirdire.judges.base import Context, Judge, JudgeDefinition, Origin
from voirdire.judges.transcript import EXPLANATION, TranscriptSettings
from voirdire.llm.completions import Reply
from voirdire.llm.schemas import ReplySchema
from voirdire.llm.settings import ModelSettings
from voirdire.workspace.definitions import MAX_DEFINITION_BYTES
from voirdire.workspace.files import read_text
from voirdire.workspace.layout import builtin_root

REASON = {"type": "string"}
TURN = {"type": ["integer", "null"]}


class PromptedDefinition(ModelSettings, JudgeDefinition):
    prompt: str | None = None
    """A text file of instructions, sent as it is, such as prompts/resolution.md. Or several lines of text."""
    transcript: TranscriptSettings = Field(default_factory=TranscriptSettings)
    """What the model is shown, and how a long conversation is shortened."""

    def read_prompt(self, origin: Origin, default: str) -> str:
        """The text of `prompt`, or else of the file `default`."""
        return read_prompt(self.prompt or default, origin)


def read_prompt(name: str, origin: Origin) -> str:
    """The text of the file `name`, or `name` itself if it has several lines."""
    if "\n" in name:
        return name.strip()
    path = find_file(name, origin, "Give its path from there, or write the text under 'prompt: |'.")
    if not (text := read_text(path, max_bytes=MAX_DEFINITION_BYTES).strip()):
        raise InputError("the prompt is empty.", "Write the judge's instructions in it.", file=path)
    return text


def find_file(name: str, origin: Origin, remedy: str = "Give its path from there.") -> Path:
    """Beside the definition, then in the workspace, then among the built-ins."""
    builtin, own = builtin_root() / "judges", origin.workspace.root / "judges"
    beside = own if origin.path.parent == builtin else origin.path.parent
    for folder in (beside, own, origin.workspace.root, builtin):
        for path in (folder / name, folder / "prompts" / name):
            if len(path.name) < 256 and path.is_file():
                return path
    raise InputError(f"there is no file '{name}' in {beside}.", remedy)


class PromptedJudge(Judge):
    """Sends its instructions first, so that providers can cache them, and then one transcript.

    How to read a transcript and the form of the reply are added to `instructions`.
    """

    calls_model = True

    def __init__(
        self,
        name: str,
        definition: PromptedDefinition,
        instructions: str,
        schema: ReplySchema,
        *,
        temperature: float = 0,
    ) -> None:
        self.name = name
        self.schema = schema
        self.transcript = definition.transcript
        self.settings = definition.model_copy(
            update={"parameters": {"temperature": temperature, **definition.parameters}}
        )
        self.system_prompt = f"{instructions}\n\n{EXPLANATION}\n{schema.instruction}"

    def describe(self) -> Mapping[str, object]:
        return {
            "prompt": self.system_prompt,
            **self.settings.describe(),
            "reply schema": self.schema.parameters,
            "transcript": self.transcript.describe(),
        }

    async def ask(self, text: str, context: Context, *, sample: int = 0, samples: int = 1) -> Reply:
        """Ask about `text`: a rendered transcript, and perhaps a question after it.

        A judge that asks the same thing `samples` times numbers them from 0, and each gets its own answer.
        """
        parameters: dict[str, Any] = {}
        if sample and isinstance(seed := self.settings.parameters.get("seed"), int):
            parameters["seed"] = seed + sample
        return await context.models.ask(
            self.settings,
            ({"role": "system", "content": self.system_prompt}, {"role": "user", "content": text}),
            self.schema,
            name=self.name,
            repeat=context.repeat * samples + sample,
            cached=context.cached,
            parameters=parameters,
        )

    async def poll(self, text: str, context: Context, samples: int) -> list[Reply]:
        """Ask `samples` times at once. If one fails, the others still finish, since they are paid for."""
        asked = (self.ask(text, context, sample=sample, samples=samples) for sample in range(samples))
        outcomes = await asyncio.gather(*asked, return_exceptions=True)
        if errors := [outcome for outcome in outcomes if isinstance(outcome, BaseException)]:
            raise max(errors, key=lambda error: isinstance(error, VoirdireError))
        return [outcome for outcome in outcomes if isinstance(outcome, Reply)]


def named_turn(value: object, conversation: Conversation) -> int | None:
    """A turn that a model named, if the conversation has it."""
    turns = sum(message.role == "user" for message in conversation.messages)
    return int(value) if isinstance(value, int | float) and 1 <= value <= turns else None
