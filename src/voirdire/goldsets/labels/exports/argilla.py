"""Argilla's records: nested, flattened, from its server or from version 1. A suggestion is a model's."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from voirdire.conversations.values import Json, as_id, as_list, as_object, as_text, objects, unwrap
from voirdire.goldsets.labels.exports.score import Score, nested, own_id
from voirdire.tables.words import word_key

_LEFT_AS = {"": "", "submitted": "", "pending": "answers on pending records, which may be drafts,"}
_SUGGESTIONS = (".suggestion", "-suggestion")

FIELDS = frozenset({"responses", "suggestions", "suggestion", "external_id"})


def scores(record: Json) -> list[Score] | None:
    responses, suggestions = dict(_responses(record)), dict(_suggestions(record))
    if not (responses or suggestions):
        return None
    conversation = own_id(record, "metadata", "fields")
    fields = nested(record, "metadata") | {
        key: value for key, value in record.items() if ".responses" not in key and key not in responses
    }
    found = [
        Score(
            name=name,
            source="human",
            value=answer.get("value"),
            conversation=conversation,
            rater=as_id(answer.get("user_id")).removeprefix("None"),
            saw_verdict=suggestions.get(name, (None,))[0] not in (None, ""),
            left_as=_LEFT_AS.get(word_key(as_text(answer.get("status"))), "draft or discarded answers"),
            fields=fields,
        )
        for name, answers in responses.items()
        for answer in answers
    ]
    return found + [
        Score(
            name=name, source="suggestion", value=value, conversation=conversation, rater=agent, fields=fields
        )
        for name, (value, agent) in suggestions.items()
    ]


def _responses(record: Json) -> Iterator[tuple[str, list[Json]]]:
    for name, answers in as_object(unwrap(record.get("responses"))).items():
        if objects(answers):
            # This form leaves out an answer's status. Until the record is completed, it may be a draft.
            status = "pending" if record.get("status") == "pending" else None
            yield name, [{"status": status} | answer for answer in objects(answers)]
    from_server = defaultdict(list)  # a response for each user, with a value for each question
    for response in objects(unwrap(record.get("responses"))):
        for name, answer in as_object(response.get("values")).items():
            from_server[name].append(response | as_object(answer))
    yield from from_server.items()
    for key, cell in record.items():
        if key.endswith(".responses"):
            lists = (_listed(record.get(key + part)) for part in ("", ".users", ".status"))
            answers = [
                dict(zip(("value", "user_id", "status"), it, strict=True)) for it in zip_longest(*lists)
            ]
            yield key.removesuffix(".responses"), answers
        elif type(cell) is list or (type(cell) is str and cell.startswith("[{") and "user_id" in cell):
            answers = objects(unwrap(cell))
            if answers and all(answer.keys() >= {"user_id", "value", "status"} for answer in answers):
                yield key, answers


def _suggestions(record: Json) -> Iterator[tuple[str, tuple[Any, str]]]:
    for name, suggestion in as_object(unwrap(record.get("suggestions"))).items():
        if "value" in as_object(suggestion):
            yield name, (suggestion["value"], as_text(suggestion.get("agent")))
    for key, cell in record.items():
        if key.endswith(_SUGGESTIONS):
            agent = record.get(f"{key}.agent") or as_object(unwrap(record.get(f"{key}-metadata"))).get(
                "agent"
            )
            yield key[: -len(".suggestion")], (cell, as_text(agent))


def _listed(cell: Any) -> list[Any]:
    """pandas writes an array of texts with no commas between them."""
    if type(cell) is str:
        cell = unwrap(cell.replace("'\n '", "', '").replace("' '", "', '"))
    return as_list(cell) or ([] if cell in (None, "", []) else [cell])
