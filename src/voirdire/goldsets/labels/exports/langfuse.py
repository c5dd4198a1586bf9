"""Langfuse's scores: from its API, its exports of the scores table, and inside traces."""

from voirdire.conversations.values import Json, as_id, as_object, as_text, first, objects, unwrap
from voirdire.goldsets.labels.exports.score import Score, by_key

_SOURCES = ("ANNOTATION", "EVAL", "API")

FIELDS = frozenset({"source", "scores", "trace"})


def scores(record: Json) -> list[Score] | None:
    if _is_score(record):
        return [_score(record, "")]
    trace = as_object(record.get("trace")) or record
    listed = objects(unwrap(record.get("scores"))) or objects(trace.get("scores"))
    return [_score(score, as_id(trace.get("id"))) for score in listed if _is_score(score)] or None


def _is_score(record: Json) -> bool:
    has_type = "dataType" in record or "data_type" in record
    is_placed = any(key in record for key in ("traceId", "trace_id", "sessionId", "session_id"))
    return (
        "name" in record
        and (has_type or is_placed)
        and as_text(record.get("source")).upper() in _SOURCES
        and ("value" in record or has_type)
    )


def _score(record: Json, trace: str) -> Score:
    fields = by_key(record)
    # A category that no config gives a number is stored as 0.
    is_category = as_text(fields.get("datatype")).upper() in ("CATEGORICAL", "TEXT")
    has_number = not is_category or fields.get("configid") or not fields.get("stringvalue")
    return Score(
        name=as_text(fields["name"]),
        source=as_text(fields["source"]),
        label=first(fields, "stringvalue"),
        value=fields.get("value") if has_number else None,
        conversation=as_id(first(fields, "conversationid", "sessionid")),
        trace=as_id(fields.get("traceid")) or trace,
        rater=as_id(first(fields, "authoruserid", "authorusername")),
        comment=as_text(record.get("comment")),
        fields=record,
    )
