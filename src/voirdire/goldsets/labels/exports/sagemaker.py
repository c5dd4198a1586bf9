"""SageMaker Ground Truth's manifests. A label is its class's place in a list, so 0 may well be yes."""

from voirdire.conversations.values import Json, as_text
from voirdire.goldsets.labels.exports.score import Score, nested, own_id

FIELDS = frozenset({"metadata"})
_ENDING = "-metadata"


def scores(record: Json) -> list[Score]:
    jobs = {key.removesuffix(_ENDING): nested(record, key) for key in record if key.endswith(_ENDING)}
    return [
        Score(
            name=name,
            source="human" if as_text(job["human-annotated"]) == "yes" else "model",
            label=job["class-name"],
            conversation=own_id(record),
            fields=record,
        )
        for name, job in jobs.items()
        if job.keys() >= {"class-name", "human-annotated"}
    ]
