"""One conversation as an agent sees it, and the forms that its reply may take."""

import asyncio
import inspect
import threading
import uuid
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from voirdire.conversations.dialects.markup import without_reasoning
from voirdire.conversations.model import Conversation, Message
from voirdire.conversations.plain import from_record, to_record
from voirdire.errors import InputError


@dataclass
class Session:
    seed: int
    state: dict[str, Any]
    messages: list[Message] = field(default_factory=list)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    """New on every try, so that an agent with a memory of its own starts afresh."""

    def history(self) -> list[dict[str, Any]]:
        """A copy of the messages in OpenAI's form."""
        plain = (replace(m, text=m.shown, attachments=()) if m.attachments else m for m in self.messages)
        history: list[dict[str, Any]] = to_record(Conversation(self.id, tuple(plain)))["messages"]
        return history


@dataclass(frozen=True)
class Reply:
    messages: tuple[Message, ...]
    ends: bool = False


Respond = Callable[[], Awaitable[Reply]]
"""Answers the last message of the session that it was made for."""

Agent = Callable[[Session], Respond]


def read_reply(answer: object, session: Session) -> Reply:
    """From text, an OpenAI message, a list of them, or an object with `reply` or `messages`."""
    ends = False
    if isinstance(answer, Mapping) and "role" not in answer:
        if not {"reply", "messages"} & answer.keys():
            raise ValueError(f"the reply has neither 'reply' nor 'messages', only {list(answer)!r:.80}")
        if "state" in answer:
            session.state = dict(answer["state"])
        answer, ends = answer.get("messages", answer.get("reply")), bool(answer.get("end"))
    if isinstance(answer, str):
        return Reply((Message("assistant", without_reasoning(answer)),), ends)
    entries = [_plain(entry) for entry in (answer if isinstance(answer, list | tuple) else [answer])]
    # Many agents return the whole history. Their reply is what follows the user's last message.
    start = max((at for at, entry in enumerate(entries, 1) if entry.get("role") == "user"), default=0)
    try:
        return Reply(from_record({"id": session.id, "messages": entries[start:]}).messages, ends)
    except InputError as error:  # One bad reply is the agent's error, and does not stop the rest.
        raise ValueError(error.cause) from error


def _plain(entry: Any) -> Mapping[str, Any]:
    plain = entry.model_dump() if hasattr(entry, "model_dump") else entry
    if not isinstance(plain, Mapping):
        raise TypeError(f"the reply is neither text nor messages: {entry!r:.80}")
    return plain


async def call(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Call the user's function, sync or async, without holding up other conversations."""
    if inspect.iscoroutinefunction(function):
        return await function(*arguments, **keywords)
    result: Future[Any] = Future()

    def work() -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(function(*arguments, **keywords))
            except (SystemExit, StopIteration) as error:  # Neither can cross into a coroutine.
                result.set_exception(RuntimeError(repr(error)))
            except BaseException as error:
                result.set_exception(error)

    # A daemon, unlike a pool's thread, lets the process end when an agent hangs.
    threading.Thread(target=work, daemon=True).start()
    answer = await asyncio.wrap_future(result)
    return await answer if inspect.isawaitable(answer) else answer
