"""A list of exchanges inside a record: `{"user": ..., "bot": ...}` for each, or a pair of texts."""

from collections.abc import Mapping
from typing import Any

from voirdire.conversations.dialects.attachments import ATTACHMENT_KEYS
from voirdire.conversations.dialects.entries import CALL_KEYS, is_entry
from voirdire.conversations.dialects.roles import usual_role
from voirdire.conversations.formats.columns import find_columns
from voirdire.conversations.values import Json, as_list, as_object, as_time, first

# Within a list these are plain enough, although as a table's columns they would not be.
_SHORT_NAMES = {"user": ("q", "Q", "usr"), "assistant": ("a", "A", "system", "sys", "gpt", "system_response")}


def are_exchanges(values: Any, named: Mapping[str, str]) -> bool:
    opening = as_list(values)[:3]
    if opening and all(_is_pair(value) for value in opening):
        return True
    if not opening or any(type(value) is not dict or is_entry(value) for value in opening):
        return False
    return {side for value in opening for side in _sides(value, named)} == {"user", "assistant"}


def as_entries(values: list[Any], named: Mapping[str, str]) -> list[Any]:
    """A message for each side of each exchange. Any other list stays as it is."""
    if not are_exchanges(values, named):
        return values
    entries: list[Any] = []
    for value in _in_order(values):
        exchange = {"user": value[0], "assistant": value[1]} if _is_pair(value) else as_object(value)
        sides = _sides(exchange, named)
        if not sides:
            entries.append(value)  # it is refused as any entry is that is no message
        said = {role: _entry(role, exchange[key]) for role, key in sides.items() if exchange[key] is not None}
        if files := {key: exchange[key] for key in ATTACHMENT_KEYS if exchange.get(key)}:
            said["user"] = said.get("user", {"role": "user"}) | files
        calls = [{"role": "assistant", "tool_calls": calls}] if (calls := first(exchange, *CALL_KEYS)) else []
        entries += [entry for entry in (said.get("user"), *calls, said.get("assistant")) if entry]
    return [entry for entry in entries if as_object(entry).get("content") != "" or len(entry) > 2]


def _is_pair(value: Any) -> bool:
    """As Gradio keeps them, and unlike `["user", "Hello"]`."""
    if type(value) is not list or len(value) != 2 or not all(type(it) is str or it is None for it in value):
        return False
    return usual_role(value[0] or "") is None


def _sides(exchange: Json, named: Mapping[str, str]) -> dict[str, str]:
    own = tuple((side, key) for side, key in named.items() if side in _SHORT_NAMES and key in exchange)
    found = find_columns(tuple(exchange), own).found
    keys = {
        side: found.get(side) or next((k for k in short if k in exchange), "")
        for side, short in _SHORT_NAMES.items()
    }
    return {side: key for side, key in keys.items() if key}


def _entry(role: str, said: Any) -> Json:
    if not as_object(said).keys().isdisjoint(("content", "text", "utterance", "message")):
        return as_object(said) | {"role": role}
    return {"role": role, "content": said}


def _in_order(exchanges: list[Any]) -> list[Any]:
    found = find_columns(tuple(as_object(exchanges[0])), ()).found
    for meaning in ("order", "time"):
        values: list[Any] = [as_object(exchange).get(found.get(meaning, "")) for exchange in exchanges]
        if meaning == "time":
            values = [time if (time := as_time(value)) > 10**17 else None for value in values]
        if all(type(value) is int for value in values):
            return [exchanges[at] for at in sorted(range(len(values)), key=values.__getitem__)]
    return exchanges
