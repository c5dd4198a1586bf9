"""MLflow traces, from `Trace.to_json()` and from the data frame of `search_traces()`."""

import functools
from typing import Any

from voirdire.conversations.dialects.payloads import input_messages
from voirdire.conversations.formats.attributes import span_metadata
from voirdire.conversations.formats.base import Format
from voirdire.conversations.formats.otlp import read_attributes, read_span
from voirdire.conversations.keys import conversation_of, real_id
from voirdire.conversations.options import ReadOptions
from voirdire.conversations.spans.model import Span
from voirdire.conversations.values import Json, as_id, as_object, as_time, first, json_in, objects, unwrap
from voirdire.errors import InputError
from voirdire.tables.cells import name_key

_METADATA_KEYS = ("trace_metadata", "request_metadata")
_ID_KEYS = ("trace_id", "request_id")
_TIME_KEYS = ("request_time", "timestamp_ms")
_OF_A_FRAME = (*_METADATA_KEYS, *_ID_KEYS, *_TIME_KEYS, "trace", "spans", "request", "response", "tags")


def _recognises(record: Json) -> bool:
    if "info" in record:
        return "data" in record and first(as_object(record["info"]), *_ID_KEYS) is not None
    columns = _frame_columns(tuple(record))
    if columns.keys().isdisjoint(_ID_KEYS):
        return False
    trace = record.get(columns.get("trace", ""))
    return not columns.keys().isdisjoint(_METADATA_KEYS) or "info" in as_object(unwrap(trace))


@functools.lru_cache(maxsize=256)
def _frame_columns(columns: tuple[str, ...]) -> dict[str, str]:
    """By MLflow's name for each, whatever its letter case and punctuation."""
    known = {name_key(name): name for name in _OF_A_FRAME}
    return {known[name_key(column)]: column for column in columns if name_key(column) in known}


def _read(record: Json, options: ReadOptions) -> list[Span]:
    record = record | {name: record[column] for name, column in _frame_columns(tuple(record)).items()}
    whole = record if "info" in record else as_object(unwrap(record.get("trace")))
    info, data = as_object(whole.get("info")) or record, as_object(whole.get("data")) or record
    if not (trace := as_id(first(info, *_ID_KEYS))):
        raise InputError("has an MLflow trace with no id.")
    spans = [_span(raw, trace, options) for raw in objects(unwrap(data.get("spans")))]
    if not spans:
        given, made = (
            first(record | data | info, side, f"{side}_preview") for side in ("request", "response")
        )
        spans = [Span(trace, trace, start=as_time(first(info, *_TIME_KEYS)), input=given, output=made)]
    root = min(spans, key=lambda span: (bool(span.parent), span.start))
    root.input = _question(root.input)
    fields = _pairs(info.get("tags")) | _pairs(first(info, *_METADATA_KEYS))
    root.metadata |= span_metadata({"user_id": fields.get("mlflow.trace.user"), "metadata": fields})
    if not options.group_by and (session := real_id(fields.get("mlflow.trace.session"))):
        root.conversation = (-1, session)
    else:
        root.conversation = conversation_of(record | fields, options.group_by) or root.conversation
    return spans


def _span(raw: Json, trace: str, options: ReadOptions) -> Span:
    """Every attribute is JSON in a text. MLflow 2 keeps the ids under `context`."""
    attributes = {key: json_in(value) for key, value in read_attributes(raw.get("attributes")).items()}
    span = read_span(raw | {"attributes": attributes}, {}, options)
    if not span.id:
        raise InputError("has a span with no span id.")
    span.trace = trace
    return span


def _question(arguments: Any) -> Any:
    """A traced function's one text argument is the user's words, whatever its name."""
    texts = [value for value in as_object(unwrap(arguments)).values() if type(value) is str]
    return texts[0] if len(texts) == 1 and not input_messages(arguments, []) else arguments


def _pairs(value: Any) -> Json:
    return read_attributes(unwrap(value))


FORMAT = Format("mlflow", _recognises, _read)
