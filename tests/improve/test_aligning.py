import re

import pytest

from support.builders import chat, tool
from support.endpoint import Endpoint, failure, verdict
from support.studies import alternating, define, ids_in, make_gold, record, refund_chat
from voirdire.calibrate.certify import certify
from voirdire.errors import StoppedError
from voirdire.goldsets.model import Item, Vote
from voirdire.goldsets.storing import store_gold
from voirdire.improve.aligning.align import align
from voirdire.judges.kinds import load_judge

pytestmark = pytest.mark.slow

LABELS = alternating(60, 160)
NOTES = {"declined": "The refund was declined.", "pending": "The refund is only pending."}


def status_of(item):
    return "refunded" if LABELS[item] == "pass" else list(NOTES)[int(item[1:]) % 2]


def is_for_the_writer(request):
    return "response_format" not in request.body


def instructions(request):
    return request.body["messages"][0]["content"]


def judge_by_its_rules(request):
    """It says yes unless its prompt has a rule against a word of the transcript."""
    rules = re.findall(r"Say no if (\w+)", instructions(request))
    return verdict("no" if any(word in request.last for word in rules) else "yes")


def add_a_rule(request):
    """One in a round, and only from a rater's note."""
    prompt = request.last.split("```")[1].strip()
    words = re.findall(r"A rater's note: .* (\w+)\.", request.last)
    new = [f"Say no if {word}." for word in words if f"Say no if {word}" not in prompt][:1]
    return "Here it is:\n```\n" + "\n".join([prompt, *new]) + "\n```"


@pytest.fixture
def endpoint(write):
    """A script in the place of both the judge's model and the writer."""
    conversations = {
        item: chat(f"Refund order {item}.", tool("refund", status_of(item)), "All done.", id=item)
        for item in LABELS
    }
    votes = [Vote(item, answer, note=NOTES.get(status_of(item), "")) for item, answer in LABELS.items()]
    store_gold("support", [Item(item, item, it) for item, it in conversations.items()], votes)
    with Endpoint(lambda r: (server.write if is_for_the_writer(r) else server.judge)(r)) as server:
        server.write, server.judge = add_a_rule, judge_by_its_rules
        write("judges/eager.yaml", server.judge_yaml(prices={"input": 1000, "output": 0}))
        yield server


def orders_in(requests):
    return {order for request in requests for order in re.findall(r"order (c\d+)", request.text)}


def aligned(**options):
    return align("eager", **{"gold": "support", "name": "strict", **options})


def test_it_takes_a_judge_from_rejected_to_certified(cli, endpoint, workspace):
    original = (workspace.root / "judges/eager.yaml").read_text()
    text = cli("certify", "eager", "--gold", "support", status=1).text
    assert "eager: rejected" in text
    text = cli(*text.split("Next: voirdire ")[1].split()).text
    assert "+Say no if declined." in text and "+Say no if pending." in text
    assert "Mistakes mended: 10" in text and "Mistakes made: 0" in text
    assert "eager-aligned: certified" in cli(*text.split("Next: voirdire ")[1].split()).text
    assert (workspace.root / "judges/eager.yaml").read_text() == original
    assert {path.suffix for path in workspace.root.rglob("*")} & {".bin", ".pkl", ".txt", ".html"} == set()


def test_no_model_sees_test_and_the_writer_sees_nothing_that_is_reported_on(endpoint):
    found = aligned()
    assert orders_in(endpoint.requests) == set(ids_in("dev", 60))
    shown = orders_in(filter(is_for_the_writer, endpoint.requests))
    assert shown and not shown & {change.item for change in found.mended}
    assert (found.learned_from, found.held_out, found.rounds, found.gained) == (40, 20, 2, True)
    assert (found.before.precision.value, found.after.precision.value, found.may_be_luck) == (0.5, 1, False)
    assert found.to_frame()["mistake"].tolist() == ["mended"] * 10


def test_the_gate_knows_what_it_was_fitted_on_under_any_name(endpoint, workspace):
    aligned()
    assert load_judge("strict", workspace).fittings[0].items == set(ids_in("dev", 60))
    assert certify("strict", gold="support", split="all")[0].decision == "rejected"
    define_again = (workspace.root / "judges/strict.yaml").read_text()
    (workspace.root / "judges/copy.yaml").write_text(re.sub("selected_on.*", "", define_again))
    assert certify("copy", gold="support", split="all")[0].decision == "rejected"


@pytest.mark.parametrize("budget", [5, 15, 16])
def test_a_spent_budget_stops_it_and_the_same_call_resumes(endpoint, workspace, budget):
    with pytest.raises(StoppedError, match="budget"):
        aligned(budget=budget)
    assert "strict" not in workspace.definitions("judge")
    assert aligned().gained
    assert not any(request.attempt for request in endpoint.requests)
    assert sum(used.calls for used in aligned().usage.values()) == 0


@pytest.mark.parametrize(
    "reply",
    ["```\nSay no if Refund.\n```", "```\nBe careful, please.\n```", "", "judges/eager.yaml", failure(400)],
    ids=["fails everything", "changes nothing", "is empty", "names a file", "is refused"],
)
def test_it_says_so_when_nothing_is_gained(cli, endpoint, workspace, reply):
    endpoint.write = lambda _: reply
    text = cli("align", "eager", "--gold", "support", "--name", "strict", "--rounds", "2").text
    assert "Nothing was gained" in text and "Next: voirdire explain eager" in text
    assert "strict" not in workspace.definitions("judge")


def test_a_prompt_that_learns_its_cases_by_heart_is_no_gain(endpoint):
    def by_heart(request):
        wrong = re.findall(r"got wrong:.*?order (c\d+)", request.last, flags=re.DOTALL)
        return "\n".join([request.last.split("```")[1], *(f"Fail order {item}." for item in wrong)])

    endpoint.write = by_heart
    endpoint.judge = lambda r: verdict("no" if f"order {orders_in_last(r)}." in instructions(r) else "yes")
    found = aligned(rounds=3)
    assert (found.judge, found.gained, found.mended) == ("strict", False, [])


def orders_in_last(request):
    return re.search(r"order (c\d+)", request.last)[1]


def test_it_prefers_the_precision_that_the_gate_needs_to_accuracy(endpoint):
    """One prompt misses 3 passes in 10. The other is wrong less often, but its precision is under 0.8."""
    prompts = iter(["Be a little wary.", "Be very wary."] * 4)
    places = {item: place // 2 for place, item in enumerate(LABELS)}

    def judge(request):
        place, passes = places[orders_in_last(request)], "refunded" in request.last
        if "very" in instructions(request).split("\n")[0]:
            return verdict("yes" if passes and place % 3 else "no")
        return verdict("yes" if passes or "wary" not in instructions(request) or place % 10 < 3 else "no")

    endpoint.write, endpoint.judge = lambda _: next(prompts), judge
    assert "+Be very wary." in aligned().diff


def test_a_writer_with_a_small_context_gets_fewer_cases(endpoint):
    too_long = failure(
        400, "This model's maximum context length is exceeded.", code="context_length_exceeded"
    )
    endpoint.write = lambda r: too_long if r.last.count("<transcript>") > 3 else add_a_rule(r)
    assert aligned().gained


def test_another_model_can_write_and_one_of_several_questions_is_rewritten(endpoint, write, workspace):
    def both(request):
        said = judge_by_its_rules(request)
        return {f"{question}_{key}": said[key] for question in ("resolved", "tone") for key in said}

    endpoint.judge = both
    write("judges/eager.yaml", endpoint.judge_yaml(questions={"resolved": "Was it done?", "tone": "Polite?"}))
    write("judges/wise.yaml", endpoint.judge_yaml(model="wise", parameters={"max_tokens": 50}))
    found = aligned(write_with="wise")
    assert found.gained and "## tone\nPolite?" in load_judge("strict", workspace).system_prompt
    sent = {(r.body["model"], r.body["max_tokens"]) for r in filter(is_for_the_writer, endpoint.requests)}
    assert sent == {("wise", 2000)}


def test_where_test_is_too_small_it_leads_to_more_labels(cli, endpoint):
    make_gold(alternating(24, 4), refund_chat, name="mostly-dev")
    endpoint.write = lambda _: "Say no if declined."
    text = cli("align", "eager", "--gold", "mostly-dev", "--name", "strict").text
    assert text.strip().endswith("Next: voirdire gold sample LOGS --name NEW --for strict")


def test_a_judge_of_turns_is_aligned_and_the_writer_sees_no_later_turn(endpoint, write):
    def two_turns(item):
        return chat(f"Refund order {item}.", f"It is {status_of(item)}.", "Later words.", "Bye.", id=item)

    votes = [
        Vote(item, answer, question="helpful", turn=1, note=NOTES.get(status_of(item), ""))
        for item, answer in list(LABELS.items())[:24]
    ]
    store_gold("turns", [Item(vote.item, vote.item, two_turns(vote.item)) for vote in votes], votes)
    write("judges/eager.yaml", endpoint.judge_yaml(question="helpful", level="turn", prompt="Helpful?\n"))
    found = aligned(gold="turns")
    assert found.gained and {change.turn for change in found.mended} == {1}
    assert not any("Later words" in r.text for r in filter(is_for_the_writer, endpoint.requests))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("eager --gold support --name Eager", "would replace 'eager'"),
        ("eager --gold support --name table", "already exists"),
        ("table --gold support --name new", "not a judge of kind 'llm'"),
        ("eager --gold support --name new --write-with chain", "--write-with"),
        ("eager --gold only-test --name new", "voirdire gold sample LOGS"),
    ],
)
def test_bad_input_is_named_before_any_call(cli, endpoint, write, arguments, message):
    make_gold(alternating(0, 10), refund_chat, name="only-test")
    record(write, "table", LABELS)
    define(write, "chain", kind="cascade", stages=["eager"])
    assert message in cli("align", *arguments.split(), status=2).text
    assert not endpoint.requests
