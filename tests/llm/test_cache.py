import time

import pytest

from support.builders import chat, tool
from support.endpoint import Endpoint, failure, verdict
from voirdire.errors import InputError, StoppedError
from voirdire.llm import cache


def test_a_second_run_makes_no_call_and_knows_who_answered(endpoint, judged):
    endpoint.served_model = "stand-in-2026"
    first, second = judged(5), judged(5)
    assert second.verdicts == first.verdicts
    assert (len(endpoint.requests), second.usage.calls, second.usage.cached) == (5, 0, 5)
    assert second.usage.models == second.verdicts[0].models == ("stand-in-2026",)


@pytest.mark.parametrize(
    "change",
    [
        {"model": "other"},
        {"revision": "2"},
        {"parameters": {"seed": 1}},
        {"prompt": "Judge\nit."},
        {"logprobs": True},
    ],
)
def test_a_changed_judge_is_asked_afresh(endpoint, judged, write, change):
    judged()
    write("judges/mini.yaml", endpoint.judge_yaml(**change))
    assert judged().usage.calls == 1


def test_what_does_not_affect_the_answer_keeps_the_cache(endpoint, judged, write):
    judged([chat("Hi", "Hello", id="a", plan="free")])
    write(
        "judges/other.yaml",
        endpoint.judge_yaml(timeout=50, description="x", prices={"input": 1, "output": 1}),
    )
    assert judged([chat("Hi", "Hello", id="b", plan="paid")], name="other").usage.cached == 1


def test_another_server_with_the_same_model_name_is_asked(endpoint, judged, write):
    judged()
    with Endpoint(lambda request: verdict("no")) as other:
        write("judges/mini.yaml", other.judge_yaml())
        assert judged().outcomes == ["fail"]


def test_tool_calls_results_and_repeats_are_in_the_key(endpoint, judged):
    variants = [tool("refund", "ok", sum=1), tool("refund", "ok", sum=2), tool("refund", "no", sum=1)]
    conversations = [chat("Refund it.", used, "Done.") for used in variants]
    assert [judged(conversations, repeat=repeat).usage.calls for repeat in (0, 1, 0)] == [3, 3, 0]


def test_an_uncached_question_neither_reads_nor_writes(endpoint, judged):
    judged()
    endpoint.decide = lambda request: verdict("no")
    assert (judged(cached=False).outcomes, judged().outcomes) == (["fail"], ["pass"])


@pytest.mark.parametrize(("answer", "outcome"), [(verdict("yes"), "pass"), (failure(400), "error")])
def test_identical_requests_in_flight_are_sent_once(endpoint, judged, answer, outcome):
    endpoint.decide = lambda request: time.sleep(0.05) or answer
    assert judged([chat("Hi", "Hello")] * 10).outcomes == [outcome] * 10
    assert len(endpoint.requests) == 1


@pytest.mark.slow
def test_a_full_disk_stops_the_run_and_keeps_what_was_stored(endpoint, judged, monkeypatch):
    open_database = cache.open_database

    def nearly_full(*arguments, **options):
        connection = open_database(*arguments, **options)
        connection.execute("PRAGMA max_page_count = 12")
        return connection

    endpoint.decide = lambda request: verdict("yes", "Long. " * 300)
    with monkeypatch.context() as patch:
        patch.setattr(cache, "open_database", nearly_full)
        with pytest.raises(StoppedError, match=r"(?s)cache.sqlite: cannot be written.*free space"):
            judged(40, at_once=1)
    resumed = judged(40)
    assert resumed.outcomes == ["pass"] * 40
    assert resumed.usage.cached > 0
    assert len(endpoint.requests) == 41


def test_a_damaged_cache_is_named_before_anything_is_paid(endpoint, judged, write):
    write(".voirdire/cache.sqlite", "not a database, " * 100)
    with pytest.raises(InputError, match=r"cache\.sqlite: is damaged"):
        judged()
    assert not endpoint.requests


@pytest.mark.parametrize("damage", [bytes(7), b"verdic\xff", b"verdixt"])
def test_a_damaged_reply_is_bought_again_once(endpoint, judged, workspace, damage):
    judged(5)
    file = workspace.state_folder() / "cache.sqlite"
    file.write_bytes(file.read_bytes().replace(b"verdict", damage, 2))
    assert judged(5).outcomes == judged(5).outcomes == ["pass"] * 5
    assert len(endpoint.requests) == 7
