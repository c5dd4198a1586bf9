import pytest

from support.batch_endpoint import BatchEndpoint
from support.builders import chat
from support.endpoint import DROP, Response, completion, failure, verdict
from voirdire.errors import InputError, StoppedError
from voirdire.llm import batches, transport

USAGE = {"prompt_tokens": 300, "completion_tokens": 50}


def odd_orders_fail(request):
    return completion(verdict("no" if any(f"{n}." in request.last for n in "13579") else "yes"), usage=USAGE)


@pytest.fixture
def server(write):
    with BatchEndpoint(odd_orders_fail) as endpoint:
        write("judges/mini.yaml", endpoint.judge_yaml(prices={"input": 10, "output": 20}))
        yield endpoint


@pytest.fixture
def stopped(judged):
    def run(conversations, **options):
        with pytest.raises(StoppedError) as stop:
            judged(conversations, batch=True, **options)
        return str(stop.value)

    return run


def test_submit_wait_and_collect_at_half_price(server, judged, stopped):
    assert "6 requests are waiting in batch_1" in stopped(6)
    assert "6 requests are waiting in batch_1" in stopped(6)
    assert [request.path for request in server.requests] == [
        "/v1/files",
        "/v1/files/file-0",
        "/v1/batches",
        "/v1/batches/batch_1",
    ]
    server.finish()
    result = judged(6, batch=True)
    assert result.outcomes == ["pass", "fail"] * 3
    assert (result.usage.calls, result.usage.cost) == (6, pytest.approx(6 * 0.002))
    server.requests.clear()
    assert judged(6).verdicts == judged(6, batch=True).verdicts == result.verdicts
    assert not server.requests


def test_only_what_is_neither_cached_nor_submitted_nor_a_twin_is_sent(server, judged, stopped):
    judged(2)
    stopped(5)
    stopped(6)
    stopped([chat("Hi", "Hello")] * 3, at_once=1)
    assert server.sizes == [3, 1, 1]


def test_expired_failed_and_invalid_lines_are_asked_again(server, judged, stopped):
    stopped(8)
    faults = {"7.": failure(500), "6.": "{}"}
    server.decide = lambda r: next((f for mark, f in faults.items() if mark in r.last), odd_orders_fail(r))
    server.finish(expire_after=5)
    stopped(8)
    server.decide = odd_orders_fail
    server.finish()
    assert judged(8, batch=True).outcomes == ["pass", "fail"] * 4
    assert server.sizes == [8, 5]


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "sizes"), [("{}", [2, 1, 1]), (failure(400, "prompt is too long"), [2])])
def test_a_line_that_keeps_failing_ends_as_an_error_and_the_next_run_tries_again(
    server, judged, stopped, fault, sizes
):
    server.decide = lambda request: fault if "1." in request.last else verdict("yes")
    for _ in sizes:
        stopped(2)
        server.finish()
    assert judged(2, batch=True).outcomes == ["pass", "error"]
    stopped(2)
    assert server.sizes == [*sizes, 1]


def test_refused_parameters_are_dropped_round_by_round(server, judged, stopped):
    def decide(request):
        refused = [name for name in ("temperature", "response_format") if name in request.body]
        return failure(400, param=refused[0]) if refused else verdict("yes")

    server.decide = decide
    for _ in range(3):
        stopped(3)
        server.finish()
    result = judged(3, batch=True)
    assert (result.outcomes, result.usage.dropped) == (["pass"] * 3, ("response_format", "temperature"))


def test_a_fault_of_the_whole_run_is_reported_once(server, stopped):
    stopped(40)
    server.decide = lambda request: failure(429, "No credit.", type="insufficient_quota")
    server.finish()
    assert "Add credit" in stopped(40)
    assert "40 requests are waiting" in stopped(40)


def test_a_large_job_is_split(server, judged, stopped, monkeypatch):
    monkeypatch.setattr(batches, "MAX_LINES", 4)
    stopped(10)
    server.finish()
    assert (judged(10, batch=True).outcomes, server.sizes) == (["pass", "fail"] * 5, [4, 4, 2])


def test_a_refused_batch_says_why_and_can_be_sent_again(server, judged, stopped):
    stopped(3)
    server.refuse("model_not_found", "The Batch API does not have this model.")
    with pytest.raises(InputError, match="does not have this model"):
        judged(3, batch=True)
    stopped(3)
    assert server.sizes == [3, 3]


def test_a_batch_too_large_for_the_providers_queue_is_halved(server, stopped):
    stopped(8)
    server.refuse("token_limit_exceeded", "Enqueued token limit reached.")
    assert "Another 4 did not fit" in stopped(8)
    assert server.sizes == [8, 4]


def test_a_batch_that_the_provider_no_longer_has_is_sent_again(server, stopped):
    stopped(3)
    server.batches.clear()
    stopped(3)
    assert server.sizes == [3]


def test_a_budget_limits_what_is_submitted(server, stopped):
    assert "no request was submitted" in stopped(50, budget=0)
    assert "did not fit the budget" in stopped(50, budget=0.05)
    assert 0 < sum(server.sizes) * 0.002 <= 0.05


def test_a_dry_run_halves_the_price_and_submits_nothing(server, judged, stopped):
    full, half = (judged(4, dry_run=True, batch=batch).usage.cost for batch in (False, True))
    assert (half, server.requests) == (pytest.approx(full / 2), [])
    stopped(3)
    assert judged(4, dry_run=True, batch=True).usage.calls == 1


def test_a_server_without_the_batch_api_is_named(endpoint, judged):
    endpoint.decide = lambda request: failure(404, "No such route.")
    with pytest.raises(InputError, match="without --batch"):
        judged(batch=True)


def test_a_file_that_is_pending_is_waited_for(server, stopped, monkeypatch):
    """Azure: issue 312 of openai/openai-dotnet."""
    monkeypatch.setattr(transport, "SECONDS_BETWEEN_FILE_CHECKS", 0.001)
    server.checks_while_pending = 3
    assert "3 requests are waiting" in stopped(3)
    assert (len(server.files), server.sizes) == (1, [3])


@pytest.mark.parametrize("was_created", [True, False])
def test_a_command_that_ends_while_it_creates_a_batch_pays_once(server, judged, stopped, was_created):
    respond = server.respond

    def lose_the_answer(request):
        if request.path != "/v1/batches":
            return respond(request)
        if was_created:
            respond(request)
        return DROP

    server.respond = lose_the_answer
    assert "the Batch API failed" in stopped(4)
    server.respond = respond
    assert "4 requests are waiting in batch_1" in stopped(4)
    assert (len(server.files), server.sizes) == (1, [4])
    server.finish()
    assert judged(4, batch=True).outcomes == ["pass", "fail"] * 2


def test_a_file_that_is_refused_is_not_tried_for_ever(server, stopped):
    respond = server.respond
    server.respond = lambda request: failure(400) if request.path == "/v1/batches" else respond(request)
    stopped(2)
    server.respond = respond
    stopped(2)
    assert (len(server.files), server.sizes) == (2, [2])


def test_an_error_inside_one_200_does_not_lose_the_other_lines(server, judged, stopped):
    stopped(3)
    no_credit = Response(200, {"error": {"code": 402, "message": "No credit."}})
    server.decide = lambda request: no_credit if "0." in request.last else verdict("yes")
    server.finish()
    assert "Add credit" in stopped(3, at_once=1)
    stopped(3)
    assert server.sizes == [3, 1]
