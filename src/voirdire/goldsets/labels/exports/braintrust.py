"""Braintrust's scores. A scorer and a reviewer each write a span. Other rows do not say who scored them."""

from voirdire.conversations.values import Json, as_id, as_text, first
from voirdire.goldsets.labels.exports.score import UNKNOWN, Score, nested

_SOURCES = {"review": "review", "score": "scorer"}

FIELDS = frozenset({"scores"})


def scores(record: Json) -> list[Score] | None:
    if "root_span_id" not in record and "span_attributes" not in record:
        return None
    attributes = nested(record, "span_attributes")
    kind = "score" if attributes.get("purpose") == "scorer" else as_text(attributes.get("type"))
    who = first(attributes, "created_by_user_id", "user_id") or first(record, "created_by_user_id", "user_id")
    return [
        Score(
            name=name,
            source=_SOURCES.get(kind, UNKNOWN),
            value=value,
            trace=as_id(first(record, "root_span_id", "span_id", "id")),
            rater=as_id(who) if kind == "review" else "",
        )
        for name, value in nested(record, "scores").items()
        if value not in (None, "")
    ] or None
