"""Sources, ids, metadata, bad input and the command."""

import gzip
import json

import pytest

from support.builders import chat
from support.exports import CONVERSATIONS, jsonl, otlp_current
from voirdire.conversations import records
from voirdire.conversations.logs import read
from voirdire.conversations.model import Conversation, Message, ToolCall
from voirdire.conversations.plain import from_record, to_record
from voirdire.errors import InputError

MESSAGES = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]


def line(name, **fields):
    return json.dumps({"id": name, "messages": MESSAGES} | fields) + "\n"


def ids(*sources, **options):
    return [conversation.id for conversation in read(*sources, **options)]


def test_folders_globs_and_files_are_each_read_once(write):
    write("logs/a.jsonl", line("a"))
    write("logs/deep/b.json.gz", gzip.compress(line("b").encode()))
    write("logs/.hidden/c.jsonl", line("c"))
    write("logs/README.md", "Not a log")
    assert ids("logs") == ids("logs/**/*.json*", "logs/a.jsonl") == ["a", "b"]
    with pytest.raises(InputError, match="no such file"):
        read("logs/*.csv")


def test_records_without_ids_get_the_same_ones_anywhere():
    assert ids([{"messages": MESSAGES}] * 2) == ["22611f845e5c5642", "22611f845e5c5642-2"]


def test_a_copy_is_read_once_and_another_conversation_with_its_id_is_an_error(write):
    lines = "".join(line(str(number)) for number in range(3000))
    assert len(list(logs := read(write("copy.jsonl", lines + line("7"))))) == 3000
    assert logs.summary.duplicates == 1
    with pytest.raises(InputError, match="line 3001: two different conversations have the id '7'"):
        ids(write("clash.jsonl", lines + line("7", messages=MESSAGES[:1])))


def test_a_records_other_fields_are_its_metadata():
    record = {"id": 1042.0, "messages": MESSAGES, "plan": "pro", "tools": [{}], "metadata": {"a": {"b": 1}}}
    assert [(c.id, c.metadata) for c in read(record)] == [("1042", {"plan": "pro", "a": {"b": 1}})]


def test_plain_records_keep_odd_messages():
    calls = (ToolCall("a", "{cut sho"), ToolCall("b", "12", "id"), ToolCall("c"), ToolCall("d", ""))
    messages = (
        Message("user", ""),
        Message("system", '[{"type": "text", "text": "x"}]'),
        Message("assistant", " ", calls),
        Message("tool", "", call_id="id", tool="b", is_error=True),
    )
    conversation = Conversation(
        "007", messages, {"id": 1, "long": "x" * 5000, "none": None}, reconstructed=True
    )
    assert from_record(to_record(conversation)) == conversation


def test_reasoning_is_not_text_and_a_refusal_is():
    entries = [
        {"role": "developer", "content": "Be brief"},
        {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "x"}}]},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm"}]},
        {"role": "assistant", "content": None, "refusal": "I cannot."},
    ]
    (conversation,) = read({"messages": entries})
    assert conversation.messages == (
        Message("system", "Be brief"),
        Message("user", attachments=("image",)),
        Message("assistant", "I cannot."),
    )


def test_tau_bench_keeps_the_reward_and_not_the_answer_or_the_users_tools():
    own_call = {"role": "user", "content": "Done", "tool_calls": [{"name": "restart", "requestor": "user"}]}
    traj = [*MESSAGES, own_call, {"role": "tool", "content": "ok", "requestor": "user"}]
    (conversation,) = read({"task_id": 3, "trial": 1, "reward": 1.0, "info": {"answer": "x"}, "traj": traj})
    assert conversation.messages == chat("Hi", "Hello", "Done").messages
    assert conversation.metadata == {"task_id": 3, "trial": 1, "reward": 1.0}


def test_where_keeps_matches_and_lists_what_there_is(write):
    path = write(
        "logs.jsonl", line("a", v="1.10", tags=["x", "y"]) + line("b", v="1.1", metadata={"s": {"ok": True}})
    )
    assert ids(path, where={"v": "1.1"}) == ids(path, where={"s.ok": "TRUE"}) == ["b"]
    assert ids(path, where={"tags": "y", "v": ["1.1", "1.10"]}) == ["a"]
    with pytest.raises(InputError, match=r"The values of v are: 1\.1, 1\.10\."):
        ids(path, where={"v": "2"})
    with pytest.raises(InputError, match="Did you mean 'tags'"):
        ids(path, where={"tag": "x"})


BAD_LINES = {
    '{"id": "x", "messages": [{"role": "user", "cont': "is not valid JSON",
    '{"id": "x", "messages": []}': "no messages",
    '{"id": "x", "messages": "Hi"}': "does not start with a speaker",
    '{"id": "x", "messages": ["Hi"]}': "where a message should be",
    '{"id": "x", "messages": [{"content": "Hi"}]}': "no role",
    '{"id": "x", "messages": [{"role": "wizard", "content": "Hi"}]}': "'wizard'",
    '{"id": "x", "colour": "red"}': "no messages under a usual name",
    '{"resourceSpans": 3}': "not valid OTLP",
    "42": "where a record should be",
    '{"a": ' + "[" * 200 + "]" * 200 + "}": "nested deeper",
    '{"a": ' + "[" * 100_000: "nested deeper",
    '{"a": ' + "9" * 5000 + "}": "out of range",
}


@pytest.mark.parametrize(("bad", "cause"), BAD_LINES.items(), ids=range(len(BAD_LINES)))
def test_a_bad_line_is_named_or_skipped_and_counted(bad, cause, write):
    path = write("logs.jsonl", f"{line('a')}\n{bad}\n{line('b')}")
    with pytest.raises(InputError, match=rf"logs\.jsonl, line 3: .*{cause}"):
        ids(path)
    logs = read(path, skip_bad=True)
    assert [c.id for c in logs] == ["a", "b"]
    assert logs.summary.skipped == 1
    assert "line 3" in logs.summary.warnings[0]


@pytest.mark.parametrize("bad", ["garbage", '{"id": "x", "messages": [', "[2025-01-01] started"])
def test_a_bad_first_line_does_not_take_the_file_with_it(bad, write):
    assert ids(write("logs.jsonl", f"{bad}\n{line('a')}{line('b')}"), skip_bad=True) == ["a", "b"]


def test_a_fault_in_a_document_has_its_line(write):
    with pytest.raises(InputError, match=r"line 4: .*no messages"):
        ids(write("a.json", f'\n[\n{line("a").strip()},\n{{"id": "b", "messages": []}}\n]'))
    with pytest.raises(InputError, match="line 3: is not valid JSON"):
        ids(write("b.json", f"[\n{line('a')}{line('b')}]"))


def test_what_python_and_javascript_write_beyond_json_is_read(write):
    path = write("logs.jsonl", '{"messages": [{"role": "user", "content": "cut \\ud83d"}], "score": NaN}')
    assert [c.messages[0].text for c in read(path)] == ["cut ?"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", line("é").replace("\\u00e9", "é").encode("latin-1"), "not UTF-8"),
        ("a.jsonl", line("a").encode("utf-16"), "not UTF-8"),
        ("a.jsonl.gz", gzip.compress(line("a").encode(), mtime=0)[:-12], "damaged gzip"),
        ("a.pb", b"\n\xff\xff\xff", "not a valid OTLP"),
        ("a.jsonl", b"", "no conversations"),
    ],
)
def test_a_bad_file_is_named(name, content, cause, write):
    with pytest.raises(InputError, match=cause):
        ids(write(name, content))


def test_size_limits(write, monkeypatch):
    monkeypatch.setattr(records, "MAX_LINE_BYTES", 2**20)
    monkeypatch.setattr(records, "MAX_DOCUMENT_BYTES", 2**21)
    long = line("long", note="x" * 2**21)
    with pytest.raises(InputError, match="line 2: is longer than the limit"):
        ids(path := write("long.jsonl", line("a") + long + line("b") + "{"))
    logs = read(path, skip_bad=True)
    assert [c.id for c in logs] == ["a", "b"]
    assert "line 4" in logs.summary.warnings[1]
    with pytest.raises(InputError, match="larger than the limit"):
        ids(write("large.json", f"[{long}]"))
    with pytest.raises(InputError, match="unpacks to more than"):
        ids(write("bomb.jsonl.gz", gzip.compress((b" " * 2**16 + b"\n") * 2**8)))


def test_the_command_counts_shows_and_writes(cli, write):
    spans = jsonl(otlp_current(CONVERSATIONS))
    found = cli(
        "read", "-", "--json", "--where", "service.version=1.4", "--out", "out.jsonl", stdin=spans
    ).json
    counts = {"conversations": 2, "user_messages": 5, "assistant_messages": 5, "tool_calls": 2}
    assert found.items() >= counts.items()
    assert list(read("out.jsonl")) == list(read(write("spans.jsonl", spans)))
    assert "assistant [calls find_order]" in cli("read", "out.jsonl").text
    assert "Did you mean 'langfuse'" in cli("read", "out.jsonl", "--log-format", "langfus", status=2).text


def test_the_command_warns_of_fragments_and_keeps_the_old_output_on_an_error(cli, write):
    write("spans.jsonl", jsonl(otlp_current(CONVERSATIONS, id_key=None)))
    assert "--reconstruct" in cli("read", "spans.jsonl").stderr
    out = write("out.jsonl", "as it was")
    cli("read", write("bad.jsonl", line("a") + "{"), "--out", out, status=2)
    assert out.read_text() == "as it was"


def test_equal_records_without_ids_are_each_counted():
    call = {"request": {"messages": MESSAGES[:1]}, "response": {"choices": [{"message": MESSAGES[1]}]}}
    for record in ({"messages": MESSAGES}, call):
        for options in ({"single_turn": True}, {"reconstruct": True}):
            assert [len(c.messages) for c in read([record] * 3, **options)] == [2, 2, 2]
