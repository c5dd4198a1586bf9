import pytest

from support.builders import chat, tool
from support.endpoint import Endpoint, failure
from support.studies import alternating, ids_in, make_gold, record
from voirdire.calibrate.certify import certify
from voirdire.improve.explaining import explain
from voirdire.improve.training import train

DEV = ids_in("dev", 40)
BY_PHONE = DEV[:10]


def conversation(item, answer):
    if item in BY_PHONE:
        lines = ["Hello?", "Yes?", f"Refund {item}.", tool("refund", "ok"), "Done."]
        return chat(*lines, id=item, channel="phone", user=item, app={"version": 2})
    return chat(f"Where is {item}?", "On its way.", id=item, channel="web", user=item)


@pytest.fixture(autouse=True)
def judge_that_passes_every_call(write):
    labels = alternating(40, 40)
    make_gold(labels, conversation)
    by_phone = {item: ("pass", 0.5 + place / 20) for place, item in enumerate(BY_PHONE)}
    record(write, "eager", {**labels, **by_phone, DEV[10]: "fail", DEV[11]: "abstain"})


def test_it_lists_the_mistakes_with_reasons_the_most_confident_first():
    found = explain("eager", gold="support")
    assert [mistake.item for mistake in found.false_positives] == BY_PHONE[::-2]
    assert found.false_positives[0].reason == f"Because of {BY_PHONE[-1]}."
    assert ([mistake.item for mistake in found.false_negatives], found.abstained) == ([DEV[10]], 1)
    assert found.to_frame()["verdict"].tolist() == ["pass"] * 5 + ["fail"]


def test_it_shows_the_transcripts_of_the_first_mistakes(cli):
    first, *_, last = explain("eager", gold="support").false_positives
    assert first.transcript.startswith("[1] User: Hello?")
    text = cli("explain", "eager", "--gold", "support").text
    assert f"[2] User: Refund {first.item}." in text and f"Refund {last.item}." not in text


def test_it_groups_mistakes_whose_reasons_are_alike(write):
    reasons = [
        "The assistant said that the refund was issued.",
        "The user thanked the assistant and left happy.",
        "The assistant says a refund of $40 has been issued for order 1042.",
        "The conversation ends with the user thanking the assistant.",
        "The assistant told the user that their refund is issued.",
        "The assistant gave the opening hours.",
    ]
    wrong = DEV[1:12:2]
    rows = [f"{item},pass,{reason}" for item, reason in zip(wrong, reasons, strict=True)]
    write("judges/eager.csv", "\n".join(["id,verdict,reason", *rows]))
    groups = explain("eager", gold="support").like_reasons
    assert [set(group.items) for group in groups] == [set(wrong[:5:2]), {wrong[1], wrong[3]}]


def precisions(**options):
    return {(s.by, s.value): s.precision.value for s in explain("eager", gold="support", **options).slices}


def test_it_slices_by_length_tools_and_the_fields_that_have_few_values():
    assert precisions() == {
        ("turns", "1"): 1,
        ("turns", "2"): 0.5,
        ("tool", "refund"): 0.5,
        ("tool", "(none)"): 1,
        ("metadata.channel", "phone"): 0.5,
        ("metadata.channel", "web"): 1,
    }


def test_any_field_can_be_asked_for():
    found = precisions(by=["app.version", "user"])
    assert (found["metadata.app.version", "2"], found["metadata.app.version", "(missing)"]) == (0.5, 1)
    users = [part for part in explain("eager", gold="support", by="user").slices if "user" in part.by]
    assert (len(users), users[-1].value, sum(part.labels for part in users)) == (13, "(all others)", 40)


def test_only_reading_test_spends_a_look(cli):
    assert "False 'pass' verdicts: 5" in cli("explain", "eager", "--gold", "support").text
    assert certify("eager", gold="support")[0].evidence.looks == 1
    assert "use number 2" in cli("explain", "eager", "--gold", "support", "--split", "test").text


@pytest.mark.slow
def test_a_fitted_judge_is_explained_with_a_warning():
    train("words", gold="support")
    assert "fitted or selected on 40 of these" in explain("words", gold="support").warnings[0]


def test_a_model_sorts_the_mistakes_and_is_named_as_the_labeller(cli, write):
    def decide(request):
        if f"Because of {DEV[10]}." in request.last:
            return failure(400)
        return {"reason": "Decided by the test.", "kind": "misleading reasoning"}

    with Endpoint(decide) as endpoint:
        write("judges/sorter.yaml", endpoint.judge_yaml())
        found = explain("eager", gold="support", sort_with="sorter")
        printed = cli("explain", "eager", "--gold", "support", "--sort-with", "sorter").text
    assert found.error_kinds == {"misleading reasoning": 5}
    assert "1 mistakes could not be sorted" in found.warnings[0]
    assert "model-labelled by stand-in" in printed
    assert all("<transcript>" in request.last and "Label: " in request.last for request in endpoint.requests)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--by", "chanel"], "Did you mean 'channel'"), (["--sort-with", "eager"], "kind 'llm'")],
)
def test_bad_input_is_named(cli, arguments, message):
    assert message in cli("explain", "eager", "--gold", "support", *arguments, status=2).text
