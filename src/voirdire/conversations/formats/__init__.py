"""The log formats. A new one is a module with a `FORMAT`, and a line in `FORMATS`."""

from collections.abc import Iterator
from typing import Any

from voirdire.conversations.dialects.entries import is_entry
from voirdire.conversations.formats import (
    bot_framework,
    braintrust,
    calls,
    chat,
    inspect_ai,
    label_studio,
    langfuse,
    langsmith,
    mlflow,
    otlp,
    rows,
    span_lists,
    tau_bench,
)
from voirdire.conversations.formats.base import Format
from voirdire.conversations.formats.columns import find_columns
from voirdire.conversations.formats.exchanges import are_exchanges
from voirdire.conversations.keys import conversation_key_rank
from voirdire.conversations.values import Json, as_id, as_object, as_text
from voirdire.errors import InputError, suggest

# The first to recognise a record reads it. What none recognises is read as a row.
FORMATS = (
    otlp.FORMAT,
    langsmith.FORMAT,
    braintrust.FORMAT,
    langfuse.FORMAT,
    span_lists.FORMAT,
    mlflow.FORMAT,
    inspect_ai.FORMAT,
    bot_framework.FORMAT,
    tau_bench.FORMAT,
    label_studio.FORMAT,
    calls.FORMAT,
    chat.FORMAT,
    rows.FORMAT,
)

# Where APIs and exports keep their lists of records.
_ENVELOPES = (
    *("data", "events", "runs", "post", "patch", "spans", "traces", "observations", "simulations"),
    *("conversations", "results", "rows", "items", "records", "logs"),
)


def format_named(name: str) -> Format:
    known = {log_format.name: log_format for log_format in FORMATS}
    if name.lower() not in known:
        raise InputError(f"there is no log format named '{name}'.", suggest(name, known))
    return known[name.lower()]


def recognise(value: Any, forced: Format | None) -> Iterator[tuple[Format, Json]]:
    """The records in a JSON value, which may be a list or an envelope of them, each with its format."""
    if type(value) is list:
        if value and bot_framework.opens_transcript(value[0]):
            yield bot_framework.FORMAT, {"activities": value}
        elif is_message_list(value):
            yield chat.FORMAT, {"messages": value}
        else:
            for item in value:
                yield from recognise(item, forced)
    elif type(value) is not dict:
        cause = f"has {as_text(value)[:40] or 'null'} where a record should be."
        raise InputError(cause, 'A record looks like {"id": "c1", "messages": [...]}.')
    elif "id" not in value and _are_rows(value.get("messages")):
        yield from recognise(value["messages"], forced)
    elif len(value) == 2 and "id" in value and type(value.get("messages")) is list:
        yield forced or chat.FORMAT, value
    else:
        found = next(log_format for log_format in FORMATS if log_format.recognises(value))
        inner = [value[key] for key in _ENVELOPES if _holds_records(value, key)]
        if found is rows.FORMAT and inner:
            yield from recognise(inner, forced)
        elif not (found is rows.FORMAT and value.keys() >= {"info", "tasks"}):  # tau2's index of a folder
            yield forced or found, value


def _are_rows(messages: Any) -> bool:
    """Whether what looks like one conversation's messages is a table of those of several."""
    if type(messages) is not list or not messages or len(opening := as_object(messages[0])) < 3:
        return False
    key = find_columns(tuple(opening), ()).found.get("id", "id")
    names = {as_id(as_object(message).get(key)) for message in messages} if key != "id" else set()
    return len(names - {""}) > 1 and conversation_key_rank(key) is not None


def _holds_records(envelope: Json, key: str) -> bool:
    value = envelope.get(key)
    if type(value) is not list or not all(type(item) is dict for item in value[:1]):
        return False
    if not are_exchanges(value, {}) or find_columns(tuple(value[0]), ()).found.get("id", "id") != "id":
        return True
    name = find_columns(tuple(k for k in envelope if k != key), ()).found.get("id")
    return name is None or (name == "id" and key != "conversations")  # or else they are one conversation's


def is_message_list(values: list[Any]) -> bool:
    """Whether a list is the messages of one conversation, and not records or rows that say whose they are."""
    if not values or type(entry := values[0]) is not dict:
        return False
    if not is_entry(entry):
        return bot_framework.opens_transcript(entry)
    is_record = next(f for f in FORMATS if f.recognises(entry)) is not rows.FORMAT
    return not is_record and find_columns(tuple(entry), ()).found.get("id", "id") == "id"
