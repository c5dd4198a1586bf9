import asyncio
import zlib

import pytest

from support.endpoint import Endpoint, verdict
from support.three_questions import answer_both, talks, three_certified_questions
from support.worlds import cases, store, suite
from voirdire import certify, load_gold, run
from voirdire.calibrate.canary import canary_alarm
from voirdire.calibrate.policy import Policy
from voirdire.judges.kinds import load_judge
from voirdire.llm.client import ModelClient

pytestmark = pytest.mark.slow


def by_marker(flipped=lambda request: False):
    return lambda request: verdict("yes" if ("SORTED" in request.last) != flipped(request) else "no")


@pytest.fixture
def endpoint(write):
    with Endpoint(by_marker()) as server:
        write("judges/prompts/mine.md", "Was the customer's issue resolved?")
        write("judges/llm.yaml", server.judge_yaml(prompt="prompts/mine.md"))
        yield server


@pytest.fixture
def canary(endpoint, workspace):
    """Certifies with the canary off, and gives a function that asks it."""

    def certified(**shares):
        store("mine", cases(200, **shares))
        (certificate,) = certify("llm", gold="mine")

        async def ask():
            async with ModelClient(workspace) as models:
                judge, policy = load_judge("llm", workspace), Policy(canary_items=20)
                return await canary_alarm(judge, certificate, load_gold("mine"), policy, models, workspace)

        endpoint.requests.clear()
        return lambda: asyncio.run(ask())

    return certified


def test_turned_on_later_it_catches_a_swap_of_a_fifth_of_the_verdicts(endpoint, canary):
    ask = canary()
    assert (ask(), len(endpoint.requests)) == (None, 20)
    for fifth in range(5):
        endpoint.decide = by_marker(lambda request: zlib.crc32(request.last.encode()) % 5 == fifth)  # noqa: B023
        assert ask().code == "model_changed"


def test_a_swap_that_touches_only_the_rare_class_is_caught(endpoint, canary):
    ask = canary(rate=0.9)
    endpoint.decide = lambda request: verdict("yes")
    assert ask().code == "model_changed"


def test_a_slip_that_does_not_last_is_no_swap(endpoint, canary):
    ask, slips = canary(), iter([True])
    endpoint.decide = by_marker(lambda request: next(slips, False))
    assert ask() is None
    assert len(endpoint.requests) == 41


def test_a_run_that_makes_no_new_call_skips_it(endpoint, canary, write):
    canary()
    write("calibrate/policy.yaml", "canary_items: 20")
    write("evaluate/s.yaml", suite("[llm]", "[]"))
    week = [each.conversation for each in cases(31, prefix="t")]
    for conversations, calls in ((week[:30], 20 + 30), (week[:30], 0), (week, 20 + 1)):
        endpoint.requests.clear()
        made = run(iter(conversations), suite="s")
        assert (list(made.conversations()), len(endpoint.requests)) == (conversations, calls)
        assert made.resolution.scored_by == {"llm": len(conversations)}


def test_a_judges_questions_share_its_calls_and_its_alarm(write):
    with three_certified_questions(write) as server:
        write("calibrate/policy.yaml", "canary_items: 20")
        server.requests.clear()
        run(talks(1, "a"), suite="s")
        assert len(server.requests) < 30
        server.decide = lambda request: answer_both(request) | {"policy_verdict": "yes"}
        found = run(talks(1, "b"), suite="s").questions
    assert [found[name].gate[0].objections for name in found] == [["model_changed"], ["model_changed"], []]
