import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.endpoint import Response, completion, verdict
from voirdire.encoding import encode
from voirdire.judges.prompting import REASON, TURN
from voirdire.llm.failures import BadReplyError
from voirdire.llm.schemas import ReplySchema
from voirdire.scales.yes_no import YES_OR_NO

SCHEMA = ReplySchema({"reason": REASON, "verdict": YES_OR_NO, "turn": TURN}, optional=["turn"])
YES = '{"reason": "Refunded.", "verdict": "yes"}'
NO = '{"reason": "Draft.", "verdict": "no"}'
QUOTING = 'The user wrote "verdict": "no" and {"reason": "x", "verdict": "no"} </think> ```'

FORMS = {
    "bare": (YES, "Refunded."),
    "fenced": (f"```json\n{YES}\n```", "Refunded."),
    "fenced, no language": (f"```\n{YES}\n```", "Refunded."),
    "a sentence first": (f"Here is my {{considered}} answer:\n```json\n{YES}\n```\nThanks.", "Refunded."),
    "a sentence that quotes": (f'Not {{"verdict": "no"}}, but:\n```json\n{YES}\n```', "Refunded."),
    "a broken draft, then a fence": (f'{{"reason": oops\n```json\n{YES}\n```', "Refunded."),
    "a raw newline": ('{"reason": "One.\nTwo.", "verdict": "yes"}', "One.\nTwo."),
    "thinking first": (f'<think>Perhaps {NO}? Or {{"a</think>\n{YES}', "Refunded."),
    "thinking opened by the template": (f"Perhaps {NO}?</think>{YES}", "Refunded."),
    "a reason that holds a verdict": (json.dumps(verdict("yes", QUOTING)), QUOTING),
    "capitals": ('{"reason": "Refunded.", "verdict": "Yes"}', "Refunded."),
    "other keys and order": ('{"verdict": "yes", "score": 3, "reason": "Refunded."}', "Refunded."),
    "said twice": (f"{YES}\n{YES}", "Refunded."),
}

UNUSABLE = {
    "an empty object": completion("{}"),
    "empty": completion(""),
    "null": completion(None),
    "prose": completion("Yes, it was resolved."),
    "another word": completion('{"reason": "x", "verdict": "maybe"}'),
    "a boolean": completion('{"reason": "x", "verdict": true}'),
    "two answers": completion(f"{NO} or {YES}"),
    "a key twice": completion('{"reason": "x", "verdict": "no", "verdict": "yes"}'),
    "unescaped quotation": completion(f'{{"reason": "They wrote {YES}", "verdict": "no"}}'),
    "a draft, then half an answer": completion(f'{YES} No, rather {{"reason": "Not refun'),
    "thinking that never ends": completion(f"<think>Perhaps {YES}"),
    "half a surrogate pair": completion('{"reason": "\\ud83d", "verdict": "yes"}'),
    "cut off": completion(YES, finish_reason="length"),
    "refused": completion(refusal="I cannot help."),
    "no choices": completion(YES, choices=[]),
    "a web page": Response(200, b"<html>Sign in</html>"),
}


@pytest.mark.parametrize(("text", "reason"), FORMS.values(), ids=FORMS)
def test_each_form_gives_its_verdict_at_the_first_try(endpoint, judged, text, reason):
    endpoint.decide = lambda request: text
    found = judged().verdict
    assert (found.outcome, found.reason, len(endpoint.requests)) == ("pass", reason, 1)


@pytest.mark.parametrize("reply", UNUSABLE.values(), ids=UNUSABLE)
def test_an_unusable_reply_is_asked_again_then_an_error_and_never_cached(endpoint, judged, reply):
    endpoint.decide = lambda request: reply
    first = judged()
    assert (first.outcomes, first.usage.errors, len(endpoint.requests)) == (["error"], 1, 4)
    endpoint.decide = lambda request: NO
    assert judged().outcomes == ["fail"]


def test_content_may_come_in_parts(endpoint, judged):
    parts = [{"type": "thinking", "thinking": [NO]}, {"type": "text", "text": YES}]
    endpoint.decide = lambda request: Response(200, {"choices": [{"message": {"content": parts}}]})
    result = judged()
    assert (result.outcomes, result.usage.estimated) == (["pass"], True)


def test_a_wrong_optional_value_is_left_out():
    assert SCHEMA.read('{"reason": "", "verdict": "no", "turn": "third"}') == verdict("no", "")


def test_servers_are_sent_a_strict_schema_at_every_depth():
    schema = ReplySchema(
        {"found": {"type": "array", "items": {"type": "object", "properties": {"turn": TURN}}}}
    )
    item = schema.parameters["response_format"]["json_schema"]["schema"]["properties"]["found"]["items"]
    assert (item["required"], item["additionalProperties"]) == (["turn"], False)
    assert schema.instruction.endswith('{"found": [{"turn": integer | null}, ...]}')


PIECES = [*'{}[]":,\\ \n', "```json", "<think>", "</think>", '"reason"', '"verdict"', '"yes"', "NaN", YES, NO]
noise = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)
WRAPPINGS = ["{}", "```json\n{}\n```", "My answer:\n```json\n{}\n```", "<think>Hmm.</think>{}"]


@settings(max_examples=400)
@given(noise)
def test_any_text_gives_a_valid_reply_or_a_bad_reply_error(text):
    try:
        value = SCHEMA.read(text)
    except BadReplyError:
        return
    assert value["verdict"] in YES_OR_NO["enum"]
    assert encode(value["reason"]).startswith(b'"')


@settings(max_examples=200)
@given(noise, st.sampled_from(YES_OR_NO["enum"]), st.sampled_from(WRAPPINGS))
def test_nothing_in_the_reason_changes_the_verdict(reason, word, wrapping):
    assert SCHEMA.read(wrapping.format(json.dumps(verdict(word, reason)))) == verdict(word, reason)


@settings(max_examples=200)
@given(noise, st.data())
def test_no_beginning_of_a_reply_is_a_reply(reason, data):
    text = json.dumps(verdict("no", reason))
    with pytest.raises(BadReplyError):
        SCHEMA.read(text[: data.draw(st.integers(0, len(text) - 1))])


@pytest.mark.parametrize("unit", ['{"a":', '{"a":[', '{"', "{ ", "<think>", "{}"])
def test_a_huge_degenerate_reply_is_refused(unit):
    with pytest.raises(BadReplyError):
        SCHEMA.read(unit * 100_000)
