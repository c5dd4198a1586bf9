"""The page on a set that was drawn for a judge."""

import json
import time

import pytest

import voirdire
from support import worlds
from support.builders import chat
from support.endpoint import Endpoint, verdict
from support.labelling import Script, add_questions, votes_of
from voirdire import Verdict
from voirdire.calibrate.sequential import judging, queues
from voirdire.encoding import to_builtins
from voirdire.errors import InputError
from voirdire.labelling.messages import Oversee
from voirdire.labelling.sampling import sample_gold
from voirdire.labelling.session import Session

GOOD = worlds.cases(400, sensitivity=0.97, false_positives=0.02)
POOR = worlds.cases(400, sensitivity=0.9, false_positives=0.8)

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def small_pools(monkeypatch, write):
    monkeypatch.setattr(queues, "HEAD", 200)
    write("judges/marker.yaml", worlds.MARKER_JUDGE)


def draw(workspace, traffic, judge="marker", **options):
    sample_gold(worlds.logs(workspace, traffic), name="mine", judges=[judge], **{"size": 1} | options)


def label(rater, traffic, most=1000):
    """Truthfully. Returns all that the rater was sent."""
    truth = {each.conversation.id: "y" if each.resolved else "n" for each in traffic}
    sent = [rater.ask("open")]
    while (reading := sent[-1]["reading"]) and len(sent) <= most:
        sent.append(rater.save(reading, truth[reading["item"]]))
    return sent


def evidence(session):
    [found] = to_builtins(session.answer(Oversee(), "adjudicator"))["evidence"]
    return found


@pytest.mark.parametrize(
    ("traffic", "state", "decision"),
    [(GOOD, "Enough labels", "certified"), (POOR, "Not worth more labels", "rejected")],
)
def test_it_goes_on_until_the_judge_is_decided_and_tells_raters_nothing(workspace, traffic, state, decision):
    draw(workspace, traffic)
    session = Session("mine")
    ann = Script(session, "ann")
    sent = label(ann, traffic, most=12)
    so_far = evidence(session)
    assert (so_far["state"], so_far["labels"], so_far["about_left"] > 0) == ("More labels needed", 12, True)
    sent += label(ann, traffic)
    assert (evidence(session)["state"], sent[-1]["more_later"]) == (state, False)
    assert len(votes_of("mine")) == evidence(session)["labels"] < 80
    assert voirdire.certify("marker", gold="mine")[0].decision == decision
    assert {each["left"] for each in sent} == {None}
    assert not any(word in json.dumps([sent, ann.ask("mine")]) for word in ("marker", "closed", "purposive"))


def test_a_change_after_the_evidence_was_shown_cannot_help_the_judge(workspace):
    draw(workspace, GOOD)
    session = Session("mine")
    ann = Script(session, "ann")
    items = [each["reading"]["item"] for each in label(ann, GOOD, most=20)[:-1]]
    right = {c.conversation.id for c in GOOD if c.resolved and "SORTED" in c.conversation.messages[-1].text}
    first, second = [item for item in items if item in right][:2]

    def bound_after(item, key):
        ann.save(ann.open(item), key)
        return voirdire.certify("marker", gold="mine")[0].precision_bound

    with_a_mistake = bound_after(first, "n")
    assert bound_after(first, "y") == with_a_mistake
    assert bound_after(second, "n") < with_a_mistake
    assert bound_after(second, "y") == with_a_mistake
    assert sum(vote["changed"] for vote in ann.ask("mine")) == 2


def test_one_rater_does_not_label_on_and_on_behind_anothers_gap(workspace):
    draw(workspace, GOOD, raters=["ann", "bo"], overlap=0.2)
    session = Session("mine")
    ann, bo = Script(session, "ann"), Script(session, "bo")
    alone = label(ann, GOOD)
    assert (len(alone) < 80, alone[-1]["more_later"]) == (True, True)
    for _ in range(5):
        last = [label(rater, GOOD)[-1] for rater in (bo, ann)]
    assert (evidence(session)["state"], last[1]["more_later"]) == ("Enough labels", False)
    with pytest.raises(InputError, match="number of votes is fixed"):
        Session("mine", votes=2)


@pytest.mark.parametrize("budget", [None, 5])
def test_a_model_reads_more_of_the_pool_only_within_a_budget(workspace, write, monkeypatch, budget):
    monkeypatch.setattr(queues, "HEAD", 20)
    monkeypatch.setattr(judging, "_UNITS_AT_A_TIME", 50)
    monkeypatch.setattr(judging, "_LABELS_AHEAD", 1)
    with Endpoint(lambda request: verdict("yes" if "SORTED" in request.last else "no")) as endpoint:
        write("judges/llm.yaml", endpoint.judge_yaml() + "\nprices: {input: 1, output: 1}")
        draw(workspace, GOOD, "llm")
        session, deadline = Session("mine", budget=budget), time.monotonic() + 60
        label(ann := Script(session, "ann"), GOOD)
        wanted = "To store the decision" if budget else "must read more of the pool"
        while wanted not in evidence(session)["remarks"][-1]:
            assert time.monotonic() < deadline
            label(ann, GOOD)
            time.sleep(0.05)
        assert (len(endpoint.requests) > 20) == bool(budget)


def rude_turns(conversation):
    return [
        Verdict("fail" if "RUDE" in it.reply_text else "pass", turn=it.number) for it in conversation.turns()
    ]


def test_a_turn_is_asked_in_its_context(workspace, write):
    write(
        "judges/rude.yaml",
        "kind: python\nfunction: labelling.test_until_decided:rude_turns\nlevel: turn\nquestion: polite",
    )
    talks = [
        chat(f"Hi {n}", "Hello", "Help", "RUDE" if n % 2 else "Yes", "Bye", "Bye", id=f"c{n}")
        for n in range(90)
    ]
    sample_gold(talks, name="mine", judges=["rude"], question="polite", size=1)
    add_questions("mine", resolved={})
    reading = Script(Session("mine"), "ann").open()
    asked = {(it["question"], it["turn"]) for it in reading["saved"]["answers"]}
    assert asked < {("polite", 1), ("polite", 2), ("polite", 3)}
    assert reading["conversations"][0]["turns"] == 3
