"""Message lists as less common frameworks, and people's own logging, write them."""

import json

import pytest

from support.outlines import reading
from voirdire.conversations.logs import read
from voirdire.errors import InputError

ARGUMENTS = {"order": "K7"}
ASKED, ANSWER = {"role": "user", "content": "Refund K7."}, {"role": "assistant", "content": "Done."}
WHOLE = "user Refund K7. > calls refund > tool 41 > assistant Done."
CALLING = {"role": "assistant", "tool_calls": [{"name": "refund", "parameters": ARGUMENTS}]}
TOOL_USES = {
    "Cohere": [CALLING, {"role": "TOOL", "tool_results": [{"call": {"name": "refund"}, "outputs": 41}]}],
    "ElevenLabs": [
        {"role": "agent", "tool_calls": [{"tool_name": "refund", "params_as_json": json.dumps(ARGUMENTS)}]},
        {"role": "agent", "tool_results": [{"tool_name": "refund", "result_value": "41", "is_error": False}]},
    ],
    "Genkit": [
        {"role": "model", "content": [{"toolRequest": {"name": "refund", "input": ARGUMENTS}}]},
        {"role": "tool", "content": [{"toolResponse": {"name": "refund", "output": 41}}]},
    ],
    "Haystack": [
        {"role": "assistant", "content": [{"tool_call": {"tool_name": "refund", "arguments": ARGUMENTS}}]},
        {"role": "tool", "content": [{"tool_call_result": {"result": "41", "error": False}}]},
    ],
    "LlamaIndex": [CALLING, {"role": "tool", "blocks": [{"block_type": "text", "text": "41"}]}],
    "Retell": [
        {"role": "tool_call_invocation", "tool_call_id": "1", "name": "refund", "arguments": ARGUMENTS},
        {"role": "tool_call_result", "tool_call_id": "1", "content": "41"},
    ],
    "a result with its call": [{"role": "tool", "name": "refund", "args": ARGUMENTS, "content": "41"}],
    "a result that repeats its call": [
        CALLING,
        {"role": "tool", "tool_name": "refund", "tool_args": ARGUMENTS, "content": "41"},
    ],
}


@pytest.fixture
def saved(write):
    return lambda *entries: write("in.json", json.dumps({"id": "c", "messages": entries}))


@pytest.mark.parametrize("entries", TOOL_USES.values(), ids=TOOL_USES)
def test_a_call_keeps_its_arguments_and_its_result(saved, entries):
    path = saved(ASKED, *entries, ANSWER)
    assert reading(path)[0] == WHOLE
    [[use]] = (conversation.tool_uses() for conversation in read(path))
    assert (use.call.arguments, use.result.text) == (ARGUMENTS, "41")


@pytest.mark.parametrize("calling", ["", "c,assistant,,refund,{}\n"])
@pytest.mark.parametrize("copies", [1, 2])
def test_a_table_with_a_tools_name_and_arguments(write, calling, copies):
    used = f"{calling}c,tool,41,refund,{{}}\n" * copies
    text = f"chat_id,role,text,tool_name,tool_args\nc,user,Refund K7.,,\n{used}c,assistant,Done.,,\n"
    whole = WHOLE.replace("calls refund > tool 41 > ", "calls refund > tool 41 > " * copies)
    assert reading(write("in.csv", text))[0] == whole


@pytest.mark.parametrize("key", ["invalid_tool_calls", "toolExecutions"])
def test_calls_under_an_unknown_key_are_reported(saved, key):
    _, summary = reading(saved(ASKED, ANSWER | {key: [{"name": "refund"}]}))
    assert key in summary.warnings[0]


def test_autogen(saved, write):
    entries = [
        {"type": "TextMessage", "source": "user", "content": "Refund K7.", "models_usage": None},
        {"type": "ThoughtEvent", "source": "clerk", "content": "Hm."},
        {"type": "ToolCallRequestEvent", "source": "clerk", "content": [{"id": "1", "name": "refund"}]},
        {"type": "ToolCallExecutionEvent", "source": "clerk", "content": [{"call_id": "1", "content": "41"}]},
        {"type": "TextMessage", "source": "clerk", "content": "Done.", "models_usage": {"prompt_tokens": 9}},
    ]
    assert reading(saved(*entries))[0] == reading(write("list.json", json.dumps(entries)))[0] == WHOLE
    with pytest.raises(InputError, match="--speaker 'Alice="):
        reading(saved(entries[0] | {"source": "Alice"}))


@pytest.mark.parametrize(("kind", "role"), [("tool-return", "tool"), ("retry-prompt", "error")])
def test_pydantic_ai(write, kind, role):
    def message(kind, *parts):
        return {"kind": kind, "parts": [{"part_kind": name} | fields for name, fields in parts]}

    tool = {"tool_name": "refund", "tool_call_id": "1"}
    entries = [
        message(
            "request", ("system-prompt", {"content": "Help."}), ("user-prompt", {"content": "Refund K7."})
        ),
        message("response", ("thinking", {"content": "Hm."}), ("tool-call", tool | {"args": ARGUMENTS})),
        message("request", (kind, tool | {"content": 41})),
        message("response", ("text", {"content": "Done."})),
    ]
    assert (
        reading(write("in.json", json.dumps(entries)))[0] == f"system Help. > {WHOLE.replace('tool', role)}"
    )


@pytest.mark.parametrize(
    "replies",
    [
        [ANSWER | {"content": '<details type="reasoning" done="true">\nI might refund.\n</details>\nDone.'}],
        [ANSWER | {"channel": "analysis", "content": "I might refund."}, ANSWER | {"channel": "final"}],
    ],
)
def test_reasoning_in_a_fold_or_a_channel_is_not_said(saved, replies):
    assert reading(saved(ASKED, *replies))[0] == "user Refund K7. > assistant Done."


@pytest.mark.parametrize(
    "record",
    [
        {"instruction": "Bye", "input": "", "output": "Bye", "history": [["Hi", "Hello"]]},
        {"query": "Hi", "response": "Hello", "full_log": "User: Hi\nBot: Hello\nUser: Bye\nBot: Bye"},
    ],
)
def test_no_turn_is_left_in_the_metadata(write, record):
    assert (
        reading(write("in.json", json.dumps(record)))[0]
        == "user Hi > assistant Hello > user Bye > assistant Bye"
    )


@pytest.mark.parametrize("form", ["```json\n%s\n```", "[TOOL_CALLS][%s]", "<|python_tag|>%s<|eom_id|>"])
def test_a_call_in_a_models_own_markup(saved, form):
    calling = ANSWER | {"content": form % json.dumps({"name": "refund", "arguments": ARGUMENTS})}
    assert reading(saved(ASKED, calling, {"role": "tool", "content": "41"}, ANSWER))[0] == WHOLE


def test_a_result_whose_call_was_not_logged_is_reported(saved):
    _, summary = reading(saved(ASKED, {"role": "function", "name": "refund", "content": "41"}, ANSWER))
    assert "before any tool call" in summary.warnings[0]
