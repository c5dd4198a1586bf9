"""MLflow traces, from `Trace.to_json()` and from the data frame of `search_traces()`."""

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

_METADATA_KEYS = ("trace_metadata", "request_metadata")
_ID_KEYS = ("trace_id", "request_id")
_TIME_KEYS = ("request_time", "timestamp_ms")


def _recognises(record: Json) -> bool:
    if "info" in record:
        return "data" in record and first(as_object(record["info"]), *_ID_KEYS) is not None
    if first(record, *_ID_KEYS) is None:
        return False
    return not record.keys().isdisjoint(_METADATA_KEYS) or "info" in as_object(unwrap(record.get("trace")))


def _read(record: Json, options: ReadOptions) -> list[Span]:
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
