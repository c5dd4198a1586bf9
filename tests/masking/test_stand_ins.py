import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import iban, luhn

import voirdire
from voirdire.conversations.model import Conversation, Document, Message, ToolCall
from voirdire.errors import InputError
from voirdire.masking.masker import Masker, id_stand_in

mask = Masker().mask


def chat(*texts, id="c", **metadata):
    roles = ("user", "assistant") * len(texts)
    return Conversation(id, tuple(map(Message, roles, texts)), metadata)


def read(tmp_path, settings, *conversations, **options):
    (tmp_path / "privacy.yaml").write_text(settings)
    return list(voirdire.read(list(conversations), workspace=tmp_path, **options))


def test_stand_ins_never_change_since_gold_sets_and_pools_hold_them():
    text = (
        "jane@example.com, +44 20 7946 0958, 4111 1111 1111 1111, DE89 3704 0044 0532 0130 00, token=abcd1234"
    )
    assert mask(text) == (
        "user.jzyiwcagcp@sfjjdt.example, +44 00 0701 5040, 4190 9914 8005 1111, "
        "DE69 0000 0000 0004 9020 77, token=MASKEDZ29V00"
    )


def test_a_stand_in_has_the_form_of_what_it_replaces():
    card, account, phone = mask(["3782 822463 10005", "GB82WEST12345698765432", "(415) 555-2671"])
    assert re.fullmatch(r"37\d\d \d{6} \d0005", card)
    assert luhn.is_valid(card.replace(" ", ""))
    assert iban.is_valid(account, check_country=False)
    assert re.fullmatch(r"\(\d{3}\) \d{3}-\d{4}", phone)


def test_one_number_has_one_stand_in_however_it_is_written_and_wherever_it_comes():
    call = Message("assistant", tool_calls=(ToolCall("find", {"q": 4155552671}),))
    said = chat("It's +1 (415) 555-2671", "So 4155552671, ending in 2671? Or 4155559999?")
    masked = mask(Conversation("c", (*said.messages, call)))
    digits = masked.messages[2].tool_calls[0].arguments["q"]
    assert re.sub(r"\D", "", masked.messages[0].text) == f"1{digits}" != "14155552671"
    assert masked.messages[1].text == f"So {digits}, ending in {digits[-4:]}? Or 4155559999?"
    assert mask(masked) == masked


def test_the_question_says_what_a_bare_number_is():
    texts = [
        it.text
        for it in mask(chat("Hi", "Your phone?", "4155552671", "And the order?", "4155559999")).messages
    ]
    assert texts[2] != "4155552671"
    assert texts[4] == "4155559999"


def test_every_text_of_a_conversation_is_masked():
    detail = "ann@example.com"
    reply = Message(
        "assistant",
        detail,
        (ToolCall("send", {detail: [detail]}),),
        attachments=(detail,),
        documents=(Document(detail, detail),),
    )
    both = Conversation(detail, (reply,), {"a": {"b": detail}}, other=chat(detail))
    assert detail not in repr(mask(both))


def test_conversations_that_differ_only_in_a_detail_stay_apart(tmp_path):
    texts = [form.format(n) for n in range(100, 300) for form in ("a{}@example.com", "call 415-555-0{}")]
    found = read(tmp_path, "", *(chat(text, "Noted.", id="") for text in texts))
    assert len({it.transcript_digest() for it in found}) == len({it.id for it in found}) == 400


def test_selection_and_grouping_see_the_real_values(tmp_path):
    rows = [
        {"phone": phone, "email": f"{phone[-1]}@example.com", "user": f"Part {n}", "assistant": "Yes?"}
        for phone in ("4155552671", "4155552672")
        for n in range(2)
    ]
    [found] = read(tmp_path, "", *rows, group_by="phone", where={"email": "1@example.com"})
    assert len(found.turns()) == 2
    assert "4155552671" not in repr(found)
    assert found.id == id_stand_in("4155552671")
    assert read(tmp_path, "", found, where={"email": "1@example.com"}) == [found]


def test_settings_add_patterns_keep_kinds_and_drop_fields(tmp_path):
    text = r"""
        keep: [phone]
        allow: ['.*@shop\.example']
        patterns: {customer: 'CU-\d{6}', birthday: '(?<=born )(\S+)'}
        drop: [who.name, '*_ip']
    """
    said = "CU-482910, born 1.2.1990: 415-555-2671, ann@shop.example, bo@example.com"
    [found] = read(tmp_path, text, chat(said, "Ok", who={"name": "Bo", "plan": "pro"}, client_ip="10.0.0.1"))
    form = r"CU-\d{6}†, born \d\.\d\.\d{4}:† 415-555-2671, ann@shop\.example, \S+\.example"
    assert re.fullmatch(form, found.messages[0].text)
    assert not re.search("482910|1990|bo@", found.messages[0].text)
    assert found.metadata == {"who": {"plan": "pro"}}
    assert read(tmp_path, text, found) == [found]


@pytest.mark.parametrize("text", ["keep: [emails]", "patterns: {a: '('}", "mask: no"])
def test_a_mistake_in_the_settings_stops_the_reading(tmp_path, text):
    with pytest.raises(InputError, match=r"privacy\.yaml, line 1"):
        read(tmp_path, text, chat("Hi", "Hello"))


PIECES = [
    "phone",
    "card",
    "order",
    "account number",
    "password is",
    "+1",
    "+44",
    "415",
    "555",
    "2671",
    "0",
    "00",
]
PIECES += [
    "4111 1111 1111 1111",
    "4155552671",
    "020 7946 0958",
    "a@b.example",
    "hunter22",
    "DE89370400440532013000",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", ", ", "-", "\n"])), max_size=8))
def test_masking_twice_changes_nothing_and_json_stays_json(pieces):
    text = "".join(piece + gap for piece, gap in pieces)
    masked = mask(chat(text, json.dumps({"said": text})))
    assert mask(masked) == masked
    assert json.loads(masked.messages[1].text).keys() == {"said"}


def test_a_number_beside_a_repeated_password_is_masked_the_first_time():
    masked = mask(chat("password is 4111 and my phone\nis x-4111 1111 1111 1111", "Noted."))
    assert mask(masked) == masked


@pytest.mark.slow
def test_presidio_masks_names_and_places(tmp_path):
    pytest.importorskip("presidio_analyzer", reason="needs the names extra")
    pytest.importorskip("en_core_web_sm", reason="needs spaCy's small English model")
    said = chat(
        "I'm Jane Doe, at 12 Baker Street in London. Order 48213.", "Jane Doe's refund is on its way."
    )
    [found] = read(tmp_path, "names: en_core_web_sm", said)
    assert not re.search("Jane|Baker|London", repr(found))
    assert "Order 48213" in found.messages[0].text
    assert found.messages[1].text.partition("'s refund")[0] in found.messages[0].text
    assert read(tmp_path, "names: en_core_web_sm", found) == [found]
