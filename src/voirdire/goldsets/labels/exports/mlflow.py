"""MLflow's assessments: on a trace, in a row of `search_traces`, or listed apart."""

from voirdire.conversations.values import Json, as_id, as_object, as_text, first, objects, unwrap
from voirdire.goldsets.labels.exports.score import FAILED, UNKNOWN, Score, nested

_SESSION = "mlflow.trace.session"

FIELDS = frozenset({"assessment_name", "assessments", "info"})


def scores(record: Json) -> list[Score] | None:
    if "assessment_name" in record and any(key.startswith(("feedback", "expectation")) for key in record):
        return [_score(record, {})]
    info = as_object(record.get("info")) or record
    listed = objects(unwrap(info.get("assessments")))
    if not listed and "assessments" in record:  # the column may hold objects as Python prints them
        info = as_object(as_object(unwrap(record.get("trace"))).get("info"))
        listed = objects(info.get("assessments"))
    return [_score(assessment, info) for assessment in listed] or None


def _score(record: Json, info: Json) -> Score:
    source = nested(record, "source")
    kind = as_text(source.get("source_type")) or UNKNOWN
    answer = nested(record, "feedback") or nested(record, "expectation")
    session = as_id(nested(record, "metadata").get(_SESSION))
    is_human, value = kind == "HUMAN", answer.get("value")
    # An overridden verdict is still what the judge said. A person's is withdrawn.
    is_withdrawn = is_human and as_text(record.get("valid")).lower() == "false"
    rater = as_id(source.get("source_id"))
    return Score(
        name=as_text(first(record, "assessment_name", "name")),
        source=kind,
        label=FAILED if nested(answer, "error") and not is_human else None,
        value=value,
        conversation=session or as_id(as_object(unwrap(info.get("trace_metadata"))).get(_SESSION)),
        trace="" if session else as_id(first(record, "trace_id") or first(info, "trace_id", "request_id")),
        rater="" if rater == "default" else rater,
        comment=as_text(record.get("rationale")),
        saw_verdict=is_human and bool(record.get("overrides")),
        left_as="overridden assessments" if is_withdrawn else "",
    )
