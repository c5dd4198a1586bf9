import pytest

from support.endpoint import Endpoint, verdict
from support.studies import alternating, ids_in, make_gold, record, refund_chat, wrong_on
from voirdire.calibrate.certify import certify
from voirdire.improve.comparison import compare_judges
from voirdire.improve.training import train


@pytest.fixture
def labels(write):
    labels = alternating(20, 400)
    make_gold(labels, refund_chat)
    record(write, "a", wrong_on(labels, "fail", 10))
    return labels


@pytest.mark.slow
def test_a_judge_that_is_as_good_replaces_the_one_in_use(cli, write, labels):
    record(write, "b", wrong_on(labels, "fail", 20))
    found = cli("compare", "judges", "a", "b", "--gold", "support", "--json").json
    assert (found["decision"], found["labels"], found["labels_needed"]) == ("replace", 400, None)
    assert found["precision_change"]["value"] == pytest.approx(200 / 210 - 200 / 220)
    assert "Replace a with b" in cli("compare", "judges", "a", "b", "--gold", "support").text


@pytest.mark.parametrize(("answer", "loses"), [("fail", "precision"), ("pass", "recall")])
def test_a_loss_in_either_measure_keeps_the_one_in_use(write, labels, answer, loses):
    record(write, "b", wrong_on(labels, answer, 3))
    found = compare_judges("a", "b", gold="support")
    assert found.decision == "keep"
    assert any(f"{loses} is lower" in reason for reason in found.reasons)
    assert compare_judges("a", "b", gold="support", margin=0.45).decision == "replace"


@pytest.mark.slow
def test_the_labels_that_it_asks_for_settle_it(write):
    def compare_on(size):
        labels = alternating(0, size)
        make_gold(labels)
        record(write, "a", wrong_on(labels, "fail", 10))
        record(write, "b", wrong_on(labels, "fail", 10, start=1))
        return compare_judges("a", "b", gold="support")

    few = compare_on(100)
    assert few.decision == "more labels"
    assert compare_on(100 + few.labels_needed // 2).decision == "more labels"
    assert compare_on(120 + few.labels_needed).decision == "replace"


def test_runs_of_one_task_count_as_one(write):
    tasks = alternating(0, 20)
    labels = {f"{task}-{run}": answer for task, answer in tasks.items() for run in range(20)}
    make_gold(labels, group=lambda item: item.split("-")[0])
    record(write, "a", labels)
    record(write, "b", labels)
    found = compare_judges("a", "b", gold="support")
    assert (found.decision, found.labels, found.groups) == ("more labels", 400, 20)


def test_an_outage_of_the_judge_in_use_does_not_flatter_the_candidate(write, labels):
    record(write, "a", {**labels, **dict.fromkeys(ids_in("test", 200), "error")})
    record(write, "b", wrong_on(labels, "pass", 3))
    found = compare_judges("a", "b", gold="support")
    assert (found.decision, found.labels) == ("keep", 200)
    assert "failed on 200 of 400" in found.warnings[0]


def test_a_candidate_that_fails_too_often_is_not_taken(write, labels):
    record(write, "b", {**labels, **dict.fromkeys(ids_in("test", 80)[1::2], "error")})
    assert compare_judges("a", "b", gold="support").decision == "keep"


@pytest.mark.slow
def test_costs_are_per_1000_and_the_same_from_the_cache(write, labels):
    train("words", gold="support")
    with Endpoint(lambda request: verdict("yes" if "refunded" in request.last else "no")) as endpoint:
        write("judges/stand-in.yaml", endpoint.judge_yaml(prices={"input": 0, "output": 100}))
        first, again = (compare_judges("stand-in", "words", gold="support", split="all") for _ in range(2))
    assert len(endpoint.requests) == first.labels == 400
    assert "20 items are left out" in first.warnings[0]
    assert (first.current.cost_per_1000, first.candidate.cost_per_1000) == pytest.approx((1.25, 0), abs=0.06)
    assert again.current.cost_per_1000 == pytest.approx(first.current.cost_per_1000)
    assert compare_judges("a", "words", gold="support").current.cost_per_1000 is None
    assert first.to_frame()["judge"].tolist() == ["stand-in", "words"]


@pytest.mark.slow
def test_comparing_on_test_is_one_look_however_often_it_is_repeated(write, labels):
    record(write, "b", labels)
    for pair in ("ab", "ab", "ba"):
        compare_judges(*pair, gold="support")
    assert certify("b", gold="support")[0].evidence.looks == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["a", "a"], "named twice"), (["a", "b", "--margin", "5"], "write 0.05"), (["a", "b"], "400 of 400")],
)
def test_bad_input_is_named(cli, write, labels, arguments, message):
    record(write, "b", {"elsewhere": "pass"})
    assert message in cli("compare", "judges", *arguments, "--gold", "support", status=2).text
