import json

import pytest

from voirdire.goldsets.importing import import_gold
from voirdire.goldsets.loading import load_gold


@pytest.fixture
def read(write):
    """Import a table's text, or records, into the set `own`. Gives what was stored, and the result."""

    def read_labels(content, **options):
        is_table = isinstance(content, str)
        text = content if is_table else "\n".join(map(json.dumps, content))
        result = import_gold(write("in.csv" if is_table else "in.jsonl", text), name="own", **options)
        gold = load_gold("own")
        votes = [
            " ".join(str(part) for part in (v.question, v.item, v.turn, v.given, v.rater) if part is not None)
            for v in gold.votes
        ]
        verdicts = [
            " ".join(
                str(part) for part in (it.judge, it.question, item, v.turn, _said(v)) if part is not None
            )
            for it in gold.recordings
            for item, given in it.verdicts.items()
            for v in given
        ]
        return sorted(votes), sorted(verdicts), result

    return read_labels


def _said(verdict):
    return next(it for it in (verdict.score, verdict.given, verdict.outcome) if it is not None)
