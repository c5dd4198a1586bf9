"""The keys under which logs keep a conversation's id and a user's id."""

import functools
from typing import Any

from voirdire.conversations.values import Json, as_id, first, flatten, metadata_value
from voirdire.tables.cells import name_key

USER_KEYS = ("user_id", "user.id", "userId", "enduser.id", "langfuse.user.id", "customer_id", "user")
_LOOSE_IDS = ("convid", "itemid", "ticketid", "traceid")

# The surest first. The plain `thread.id` is the operating system's, and `mcp.session.id` a connection's.
_WHOLE_KEYS = ("gen_ai.conversation.id", "session.id", "langfuse.session.id", "conversation.id")
_LAST_PARTS = ("conversationid", "threadid", "sessionid", "chatid")
_LANGSMITH_PROJECT = "langsmith.trace.session_id"
_PLACEHOLDERS = frozenset({"none", "null", "nan", "undefined", "unknown", "default", "anonymous", "n/a"})


def real_id(value: Any) -> str:
    """An id, unless it is what an app writes when it has none, which would make strangers one."""
    name = as_id(value)
    return "" if name.lower() in _PLACEHOLDERS else name


@functools.lru_cache(maxsize=4096)
def conversation_key_rank(key: str) -> int | None:
    if key in _WHOLE_KEYS:
        return _WHOLE_KEYS.index(key)
    last = name_key(key.rpartition(".")[2])
    if last in _LAST_PARTS and key != _LANGSMITH_PROJECT:
        return len(_WHOLE_KEYS) + _LAST_PARTS.index(last)
    return None


def conversation_of(fields: Json, group_by: str | None) -> tuple[int, str] | None:
    """The conversation's id among some attributes, after the rank of its key."""
    if group_by is not None:
        found = metadata_value(fields, group_by)
        if found is None:  # the key may be nested, or have a tracer's prefix
            found = next((v for k, v in flatten(fields).items() if k.endswith(f".{group_by}")), None)
        return (0, name) if (name := real_id(found)) else None
    ranked = (
        (rank, name)
        for key, value in flatten(fields).items()
        if (rank := conversation_key_rank(key)) is not None and (name := real_id(value))
    )
    return min(ranked, default=None)


def loose_id(fields: Json) -> str:
    """What labels name a record by, where it has no id. It may name a turn, or several records."""
    return next(filter(None, (real_id(fields[key]) for key in _loose_keys(tuple(fields)))), "")


@functools.lru_cache(maxsize=256)
def _loose_keys(keys: tuple[str, ...]) -> list[str]:
    return [key for name in _LOOSE_IDS for key in keys if name_key(key) == name]


def user_of(metadata: Json) -> str:
    return real_id(first(metadata, *USER_KEYS))
