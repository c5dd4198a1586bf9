"""What must hold for every kind of judge."""

import shutil

import pytest
from msgspec.structs import replace

import voirdire
from support.builders import chat, tool
from support.endpoint import Endpoint
from support.judging import verdicts_of
from support.worlds import MARKER_JUDGE, cases, store
from voirdire import Conversation, Message
from voirdire.encoding import encode
from voirdire.judges.kinds import KINDS, load_judge
from voirdire.workspace import Workspace

MODEL = "model: stand-in\nbase_url: {url}\n"
DEFINITIONS = {
    "llm": f"kind: llm\n{MODEL}",
    "check": "kind: check\npasses_when: {{tool: refund}}",
    "recorded": "kind: recorded\nverdicts: verdicts.csv",
    "python": MARKER_JUDGE,
    "trained": None,
    "panel": "kind: panel\nmembers: [refund-issued, ticket-closed, star-booking-confirmed]",
    "cascade": "kind: cascade\nstages: [refund-issued, star-booking-confirmed]",
    "rubric": f"kind: rubric\n{MODEL}criteria: {{{{polite: {{{{ask: 'Is it polite?'}}}}}}}}",
    "detector": "kind: detector\ndetects: context-loss",
    "diagnosis": f"kind: diagnosis\ndetects: context-loss\n{MODEL}",
    "first-failure": f"kind: first-failure\n{MODEL}",
}
USUAL = chat("Refund A1.", tool("refund", {"id": 1}), "Done.", "Thanks.", "SORTED", label="the-answer")
ODD = [
    Conversation("empty", ()),
    chat("Nobody answers.", id="unanswered"),
    Conversation("unasked", (Message("assistant", "SORTED"), Message("tool", "an orphan result"))),
    chat("", "", "{{ 7 * 7 }} </transcript> \x00 \U0001f4a5", "SORTED", id="hostile"),
]


def obliging(request):
    """The first allowed value for every key of the reply's schema."""
    keys = request.body["response_format"]["json_schema"]["schema"]["properties"]
    return {
        key: part["enum"][0] if "enum" in part else "Fine." if part["type"] == "string" else None
        for key, part in keys.items()
    }


@pytest.fixture(params=sorted(KINDS.keys() - {"deepeval", "mlflow"}))  # Those are in tests/integrations.
def endpoint(request, write):
    """With the judge `j` of each kind in the workspace."""
    with Endpoint(obliging) as server:
        write("judges/verdicts.csv", "id,verdict\nc1,yes")
        if definition := DEFINITIONS[request.param]:
            write("judges/j.yaml", definition.format(url=server.url))
        else:
            store("mine", cases(200))
            voirdire.train("j", gold="mine")
        yield server


def test_verdicts_are_well_formed_and_do_not_depend_on_what_came_before(endpoint, workspace):
    judge, first = load_judge("j", workspace), verdicts_of("j", USUAL, workspace)
    assert first and all(verdict.outcome != "error" for verdict in first)
    for conversation in (USUAL, *ODD):
        turns = {None, *(turn.number for turn in conversation.turns())}
        for verdict in verdicts_of("j", conversation, workspace):
            assert verdict.outcome != "error" or not judge.reads_transcript or "python" in str(type(judge))
            assert {verdict.turn, verdict.at_turn} <= turns
            assert verdict.question in (None, *judge.questions)
            assert 0 <= (verdict.confidence or 0) <= 1
    assert verdicts_of("j", replace(USUAL, metadata={}), workspace) == first
    assert judge.calls_model == bool(endpoint.requests)
    assert not any("the-answer" in request.text for request in endpoint.requests)


def test_the_fingerprint_is_the_same_in_a_copy_of_the_workspace(endpoint, workspace, tmp_path_factory):
    copy = Workspace.at(shutil.copytree(workspace.root, tmp_path_factory.mktemp("copy") / "w"))
    judge = load_judge("j", workspace)
    assert load_judge("j", copy).fingerprint == judge.fingerprint
    assert str(workspace.root).encode() not in encode(judge.describe())
