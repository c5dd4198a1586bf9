"""A format that is a few JMESPath expressions, and a first draft of one for an unknown shape."""

import functools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voirdire.conversations.caveats import NO_MESSAGES
from voirdire.conversations.dialects.lists import read_entries
from voirdire.conversations.dialects.roles import hiding_field, hiding_keys, usual_role
from voirdire.conversations.formats.base import Format, Item, Part
from voirdire.conversations.formats.chat import ID_KEYS, read_chat
from voirdire.conversations.keys import joined_id
from voirdire.conversations.model import Conversation
from voirdire.conversations.options import ReadOptions
from voirdire.conversations.values import (
    Json,
    as_list,
    as_object,
    as_text,
    as_time,
    first,
    objects,
    time_text,
    unwrap,
)
from voirdire.errors import InputError

MAPPING_SUFFIXES = (".yaml", ".yml")

_BLANK = "<FIELD>"
_LONGEST_ROLE = 20
_ITEMS_LOOKED_AT = 20
_NAMES_AN_ID = re.compile(r"(^|[._])(u?u?id|no|number|key|ref)$|[a-z]I[dD]$")
_NAMES_A_SPEAKER = re.compile(
    r"(role|author|sender|speaker|from|incoming|inbound|direction|is_?(user|bot|agent|human))([._]?(id|type))?$",
    re.IGNORECASE,
)
_NAMES_A_REPLY = re.compile("response|output|answer|reply|completion", re.IGNORECASE)
_NAMES_A_QUESTION = re.compile("prompt|input|question|query", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class LogMapping:
    messages: str
    """A list of messages, or one message of the conversation that `id` names."""
    records: str = "@"
    id: str = "`null`"
    """A list is an id of several fields."""
    metadata: str = "`null`"

    def read(self, value: Any, options: ReadOptions) -> Iterator[Item | InputError]:
        records = _search(self.records, value)
        if records is None:  # the items of a file's outermost list come one by one
            records = _search(self.records, [value])
        if type(records) not in (list, dict):
            raise InputError(f"has nothing under the mapping's records: {self.records}.", _fields_of(value))
        for record in records if type(records) is list and self.records != "@" else [records]:
            try:
                yield self._item(record, options)
            except InputError as error:
                yield error

    def _item(self, record: Any, options: ReadOptions) -> Item:
        found, entries = _search(self.id, record), unwrap(_search(self.messages, record))
        name = joined_id(as_list(found) or [found])
        metadata = {k: v for k, v in as_object(_search(self.metadata, record)).items() if v is not None}
        if start := as_time(metadata.get("start_time")):
            metadata["start_time"] = time_text(start)
        if not name and self.id != LogMapping.id:
            raise InputError(f"has nothing under the mapping's id: {self.id}.", _fields_of(record))
        if type(entries) is dict:
            caveats: list[str] = []
            messages = read_entries([entries], options.speakers, caveats)
            return Part(name, tuple(messages), metadata=metadata, caveats=caveats)
        if entries == []:
            return Conversation(name, (), caveats={NO_MESSAGES: 1})
        if type(entries) is list:
            listed = [entry for entry in entries if entry is not None]
            own = first(as_object(record), *ID_KEYS, "uuid")
            fields = {"id": name or own, "messages": listed, "metadata": metadata}
            (conversation,) = read_chat(fields, ReadOptions(speakers=options.speakers))
            if any(message.shown or message.tool_calls for message in conversation.messages):
                return conversation
        raise InputError(f"has nothing under the mapping's messages: {self.messages}.", _fields_of(record))


def _fields_of(record: Any) -> str:
    return f"It has: {', '.join(list(as_object(record))[:30]) or as_text(record)[:40]}."


@functools.lru_cache(maxsize=64)
def _compiled(expression: str) -> Any:
    import jmespath

    return jmespath.compile(expression)


def _search(expression: str, value: Any) -> Any:
    try:
        return _compiled(expression).search(value)
    except (ValueError, TypeError) as error:  # a function was given a value of the wrong type
        raise InputError(f"does not fit the mapping's {expression}: {str(error)[:200]}.") from None


def read_mapping(path: Path) -> Format:
    from voirdire.workspace.definitions import Definition, YamlFile

    class MappingFile(Definition):
        messages: str
        records: str = LogMapping.records
        id: str = LogMapping.id
        metadata: str = LogMapping.metadata

    file = YamlFile(path)
    expressions: Json = file.parse(MappingFile).model_dump()
    for key, expression in expressions.items():
        if _BLANK in expression:
            raise file.error(f"{key} still has {_BLANK}.", "Write the field's path in its place.", at=[key])
        try:
            _compiled(expression)
        except (ValueError, RecursionError) as error:
            raise file.error(f"{key} is not a JMESPath expression.", str(error)[:500], at=[key]) from None
    return Format("mapping", lambda record: True, LogMapping(**expressions).read, takes_any_value=True)


def draft_mapping(value: Any) -> str:
    """Where nothing shows which field is meant, the draft has a blank, which must be filled in."""
    lists = sorted(_lists_in(value, ()), key=lambda found: -_length_of_text(found[1]))
    spoken = next(((path, entry) for path, items in lists if (entry := _listed_entry(items))), None)
    if spoken:
        *outer, own = spoken[0]
    else:
        outer = list(lists[0][0]) if lists and _length_of_text(lists[0][1]) > _length_of_text([value]) else []
    record = next((items[0] for path, items in lists if list(path) == outer), as_object(value))
    fields = dict(_fields(record))
    ids = list(filter(_NAMES_AN_ID.search, fields))
    texts = [key for key, it in fields.items() if type(it) is str and key not in ids]
    texts.sort(key=lambda key: (" " not in fields[key], -len(fields[key])))
    prose = [key for key in texts if " " in fields[key]]
    if spoken:
        messages = f"{own}[].{spoken[1]}"
    elif assistant := next(filter(_NAMES_A_REPLY.search, texts), None):
        others = [
            key for key in texts if key != assistant and (key in prose or _NAMES_A_QUESTION.search(key))
        ]
        messages = _exchange(next(filter(_NAMES_A_QUESTION.search, others), [*others, _BLANK][0]), assistant)
    elif prose and (role := next(filter(_NAMES_A_SPEAKER.search, fields), None)):
        messages = _entry([record], role, prose[0])
        ids = [key for key in ids if key not in ("id", "uuid", role)] or [_BLANK]  # not the message's own
    else:
        messages = _exchange(*[*sorted(prose[:2], key=list(fields).index), _BLANK, _BLANK][:2])
    keys = {"records": "[].".join(outer) + "[]" * (len(outer) > 1), "id": [*ids, ""][0], "messages": messages}
    return "\n".join(f"  {key}: {json.dumps(it, ensure_ascii=False)}" for key, it in keys.items() if it)


def _exchange(user: str, assistant: str) -> str:
    return f"[{{role: 'user', content: {user}}}, {{role: 'assistant', content: {assistant}}}]"


def _entry(items: list[Json], role: str, text: str) -> str:
    """It keeps the fields that may mark a message as hidden, although none of these is."""
    flags = dict(_fields({key: None for item in items for key in hiding_keys(item)}))
    return f"{{role: {role}, content: {text}{''.join(f', {it}: {it}' for it in flags if it != role)}}}"


def _fields(record: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value that is no object, with its JMESPath."""
    for key, value in record.items():
        path = prefix + (key if key.isascii() and key.isidentifier() else json.dumps(key, ensure_ascii=False))
        yield from _fields(value, f"{path}.") if type(value) is dict else [(path, value)]


def _lists_in(value: Any, within: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[Json]]]:
    """Each list of objects, after the paths of the lists that lead to it."""
    for path, inner in _fields(value) if type(value) is dict else [("@", value)]:
        if items := objects(inner)[:_ITEMS_LOOKED_AT]:
            yield (*within, path), items
            yield from _lists_in(items[0], (*within, path))


def _length_of_text(items: list[Any]) -> int:
    texts = (text for item in items for _, text in _fields(as_object(item)) if type(text) is str)
    return sum(len(text) for text in texts if " " in text)


def _listed_entry(items: list[Json]) -> str | None:
    """From the field with the most words, and one that tells a few speakers apart."""
    columns: dict[str, list[str]] = {}
    for path, value in (field for item in items for field in _fields(item)):
        if type(value) in (str, int, bool):
            columns.setdefault(path, []).append(as_text(value))
    if not columns:
        return None
    text = max(columns, key=lambda path: sum(len(it.split()) for it in columns[path]))
    flags = set(map(hiding_field, items))
    roles = [
        path
        for path, values in columns.items()
        if path != text and path not in flags and 1 < len(set(values)) <= 4 and len(values) == len(items)
        if _may_name_speakers(path, values)
    ]
    roles.sort(key=lambda path: (not all(map(usual_role, columns[path])), not _NAMES_A_SPEAKER.search(path)))
    return _entry(items, roles[0], text) if roles else None


def _may_name_speakers(path: str, values: list[str]) -> bool:
    is_an_id = _NAMES_AN_ID.search(path) and 2 * len(set(values)) > len(values)
    return bool(_NAMES_A_SPEAKER.search(path)) or (all(map(_may_be_a_name, values)) and not is_an_id)


def _may_be_a_name(text: str) -> bool:
    is_short = len(text) <= _LONGEST_ROLE and len(text.split()) <= 2
    return is_short and text[:1].isalpha() and text not in ("true", "false")
