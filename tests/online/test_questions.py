"""The service gates each question by itself."""

import pytest

from support.serving import serving
from support.three_questions import talks, three_certified_questions
from voirdire.conversations.plain import to_record


@pytest.mark.slow
def test_results_keep_counting_for_the_questions_whose_scorers_did_not_change(workspace, write, monkeypatch):
    monkeypatch.delenv("VOIRDIRE_TOKEN", raising=False)

    def scorers(summary):
        return {name: result["scored_by"] for name, result in summary["questions"].items()}

    with three_certified_questions(write, "live") as endpoint, serving(workspace) as service:
        service.send([to_record(each) for each in talks(10)], path="/v1/conversations")
        both = {"resolved": {"both": 10}, "policy": {"both": 10}}
        assert scorers(service.settled()) == {**both, "polite": {"tone": 20}}
        assert len(endpoint.requests) == 10
        assert (
            b'voirdire_question_answers{outcome="fail",question="policy"} 3.0' in service.get("/metrics").body
        )

        write("judges/tone.yaml", (workspace.root / "judges/tone.yaml").read_text() + "\nrevision: two")
        closed = service.until(lambda summary: not summary["questions"]["polite"]["gate"][0]["admitted"])
        assert scorers(closed) == {**both, "polite": {"no-shouting": 20}}

        write("judges/no-shouting.yaml", "kind: check\nquestion: polite\npasses_when: {assistant_says: .}")
        assert scorers(service.until(lambda summary: summary["traffic"]["outdated"])) == {
            **both,
            "polite": {},
        }
