import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.builders import chat
from support.judging import verdicts_of
from voirdire.conversations.model import Conversation, Message, ToolCall
from voirdire.errors import InputError
from voirdire.judges.detectors.circular import CircularExchange
from voirdire.judges.detectors.context_loss import ContextLoss
from voirdire.judges.detectors.drift import IntentDrift
from voirdire.judges.kinds import load_judge

BUILT_IN = ["context-loss", "intent-drift", "circular-exchange"]

PHRASES = [
    "My order number is 48213.",
    "What is your **order number**?",
    "Please send:\n- your email\n\nThanks",
    "I already told you",
    "Order 48299 has been cancelled.",
    "By the way, do you like jazz concerts?",
    "One moment.",
    "İstanbul 注文はどこですか。",
    "\n",
    ":\n",
]
TEXTS = st.lists(st.sampled_from(PHRASES) | st.text(max_size=8), max_size=3).map(" ".join)
CALLS = st.builds(ToolCall, st.just("lookup"), st.sampled_from([None, "raw", [1], {"order_id": 48299}]))
MESSAGES = st.builds(Message, st.sampled_from(["system", "user", "assistant", "tool"]), TEXTS) | st.builds(
    Message, st.just("assistant"), TEXTS, st.tuples(CALLS)
)


@pytest.mark.slow
@pytest.mark.parametrize("detector", [ContextLoss(), IntentDrift(), CircularExchange(share=0, repeats=1)])
@given(messages=st.lists(MESSAGES, max_size=14))
def test_any_conversation_gets_verdicts_on_its_own_turns_with_its_own_words(detector, messages):
    conversation = Conversation("c", tuple(messages))
    turns = {turn.number: turn for turn in conversation.turns()}
    verdicts = detector(conversation)
    if detector.level == "turn":
        assert [verdict.turn for verdict in verdicts] == [n for n, turn in turns.items() if turn.has_reply]
    for verdict in (verdict for verdict in verdicts if verdict.outcome == "fail"):
        turn = turns[verdict.turn or verdict.at_turn]
        in_a_call = any(message.tool_calls for message in turn.messages)
        assert verdict.evidence
        assert verdict.evidence in f"{turn.user_text}\n{turn.reply_text}" or in_a_call


@pytest.mark.slow
def test_the_built_ins_load_no_heavy_library(workspace):
    script = f"""
import sys
from voirdire.judges.kinds import load_judge
from voirdire.workspace import Workspace
for name in {[*BUILT_IN, "reply-basics"]}:
    assert not load_judge(name, Workspace.at()).calls_model
print(*{{"sklearn", "onnxruntime", "openai", "pandas"}} & set(sys.modules))
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""
    )


def test_settings_change_the_verdicts_and_the_fingerprint(workspace, write):
    write("judges/strict.yaml", "kind: detector\ndetects: circular-exchange\nrepeats: 1")
    talk = chat("Book a table", "For how many guests?", "Is there a terrace?", "For how many guests?")
    assert [verdict.outcome for verdict in verdicts_of("circular-exchange", talk, workspace)] == [
        "pass",
        "pass",
    ]
    assert [verdict.outcome for verdict in verdicts_of("strict", talk, workspace)] == ["pass", "fail"]
    assert (
        load_judge("strict", workspace).fingerprint != load_judge("circular-exchange", workspace).fingerprint
    )


def test_a_new_version_of_the_rules_changes_the_fingerprint(workspace, monkeypatch):
    before = load_judge("context-loss", workspace).fingerprint
    monkeypatch.setattr(ContextLoss, "version", ContextLoss.version + 1)
    assert load_judge("context-loss", workspace).fingerprint != before


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("detects: loops", "line 2.*circular-exchange"),
        (
            "detects: intent-drift\nrepeats: 2",
            "no setting 'repeats'. It has: embeddings, patience",
        ),
        ("detects: intent-drift\nquestion: resolved", "line 3.*not 'resolved'"),
        ("detects: circular-exchange\nsimilarity: 2", "line 3.*similarity"),
    ],
)
def test_mistakes_in_the_definition(workspace, write, keys, message):
    write("judges/own.yaml", f"kind: detector\n{keys}")
    with pytest.raises(InputError, match=message):
        load_judge("own", workspace)


@pytest.mark.parametrize("detects", BUILT_IN)
def test_every_detector_takes_embeddings(workspace, write, monkeypatch, detects):
    monkeypatch.setattr("voirdire.judges.detector.minilm", lambda: None)
    write("judges/own.yaml", f"kind: detector\ndetects: {detects}\nembeddings: minilm")
    assert load_judge("own", workspace).fingerprint != load_judge(detects, workspace).fingerprint
