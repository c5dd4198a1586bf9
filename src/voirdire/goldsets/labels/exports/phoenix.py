"""Phoenix's annotations of spans, traces and sessions, from its API or its client's DataFrames."""

from voirdire.conversations.values import Json, as_id, as_text, first, objects, unwrap
from voirdire.goldsets.labels.exports.score import Score, nested

FIELDS = frozenset({"annotator_kind", "annotations", "span_annotations"})


def scores(record: Json) -> list[Score] | None:
    if "annotator_kind" in record:
        return [_score(record, record)] if "annotation_name" in record or "name" in record else None
    listed = objects(unwrap(first(record, "span_annotations", "annotations")))
    return [_score(annotation, record) for annotation in listed if "annotator_kind" in annotation] or None


def _score(record: Json, span: Json) -> Score:
    result = nested(record, "result") or record
    ids = nested(span, "context") | span | record
    return Score(
        name=as_text(first(record, "annotation_name", "name")),
        source=as_text(record["annotator_kind"]),
        label=first(result, "label"),
        value=first(result, "score"),
        conversation=as_id(first(ids, "conversation_id", "session_id", "attributes.session.id")),
        trace=as_id(first(ids, "trace_id", "span_id")),
        rater=as_id(first(record, "user_id", "identifier")),
        comment=as_text(result.get("explanation")),
        fields=record,
    )
