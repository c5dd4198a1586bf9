"""Logs that hold a conversation in an unusual shape, order or place."""

import gzip
import json
import tracemalloc

import openpyxl
import pytest

from support.exports import START, otlp_span
from support.outlines import reading
from voirdire.conversations import records
from voirdire.conversations.logs import read
from voirdire.errors import InputError
from voirdire.tables import reading as tables

ONE = "user Q1 > assistant A1"
TWO = f"{ONE} > user Q2 > assistant A2"


def exchanges(user, bot, **more):
    return [
        {user: f"Q{n}", bot: f"A{n}", **{key: values[n - 1] for key, values in more.items()}} for n in (1, 2)
    ]


def cell(value):
    return '"' + json.dumps(value).replace('"', '""') + '"'


@pytest.mark.parametrize(
    "record",
    [
        {"dialog_id": 0, "turns": exchanges("user", "chatbot")},
        {"id": 0, "messages": exchanges("Human", "Assistant")},
        {"id": 0, "conversations": exchanges("input", "output")},
        {"session_id": 0, "data": exchanges("query", "response")},
        {"id": 0, "qa_pairs": exchanges("question", "answer", turn=[1, 2])[::-1]},
        {"id": 0, "log": exchanges("user", "system", timestamp=[START, START + 1])[::-1]},
        {"id": 0, "dialogue": [{"user": "Q1"}, {"bot": "A1"}, {"user": "Q2"}, {"bot": "A2"}]},
        {"id": 0, "turns": [{"user": {"text": f"Q{n}"}, "bot": {"text": f"A{n}"}} for n in (1, 2)]},
        {"id": 0, "history": [["Q1", "A1"], ["Q2", "A2"]]},
        {"id": 0, "history": [["Q1", "A1"]], "instruction": "Q2", "output": "A2"},
        {"id": 0, "history": exchanges("user", "bot")[:1], "question": "Q2", "answer": "A2"},
        {"id": 0, "turns": json.dumps(exchanges("user", "bot"))},
    ],
)
def test_a_record_that_holds_exchanges(record):
    assert reading(record)[0] == TWO
    assert [conversation.id for conversation in read(record)] == ["0"]


def test_the_sides_of_inner_exchanges_can_be_named():
    record = {"id": 0, "steps": exchanges("frage", "antwort")}
    assert reading(record, columns={"user": "frage", "assistant": "antwort"})[0] == TWO


def test_a_page_of_separate_exchanges_stays_separate():
    assert reading({"id": "page", "results": exchanges("input", "output")})[0] == TWO.replace("A1 >", "A1 |")


def activity(text, sender, **more):
    return {"type": "message", "text": text, "from": sender, "conversation": {"id": "c"}, **more}


USER, BOT = {"id": "u", "role": "user"}, {"id": "b", "role": "bot"}
CARD = {
    "contentType": "application/vnd.microsoft.card.adaptive",
    "content": {"body": [{"type": "TextBlock", "text": "A1"}]},
}
STUDIO = [
    {"type": "trace", "from": {"role": 0}, "timestamp": START},
    *(
        {"type": "message", "text": text, "from": {"role": role}, "timestamp": START}
        for text, role in (("Q1", 1), ("A1", 0))
    ),
]


@pytest.mark.parametrize(
    "content",
    [
        [
            {"type": "conversationUpdate", "conversation": {"id": "c"}},
            activity("Q1", USER),
            activity("A1", BOT),
        ],
        [activity("A1", BOT, timestamp=START + 1), activity("Q1", USER, timestamp=START)],
        {"activities": [activity("Q1", USER), activity("A1", BOT)], "watermark": "1"},
        {"transcript": [activity("Q1", USER), activity("A1", BOT)]},
        [activity("Q1", {"id": "7f"}, recipient=BOT), activity("A1", {"id": "shop"}, replyToId="1")],
        [
            activity("Q1", USER),
            activity("A1", BOT),
            {"type": "typing", "conversation": {"id": "only opened"}},
        ],
        {"conversationtranscriptid": "c", "content": json.dumps({"activities": STUDIO})},
        STUDIO,
    ],
)
def test_bot_framework(content, write):
    said, summary = reading(write("a.json", json.dumps(content, indent=1)))
    assert (said, summary.warnings) == (ONE, [])


def test_a_cards_words_are_said_and_a_stranger_is_asked_about():
    assert (
        reading([activity("Q1", USER), activity("", BOT, attachments=[CARD])])[0]
        == f"{ONE} [attachment: card]"
    )
    stranger = [activity("Q1", {"id": "7f", "name": "Ann"}), activity("A1", BOT)]
    with pytest.raises(InputError, match="--speaker 'Ann="):
        reading(stranger)
    assert reading(stranger, speakers={"*": "user"})[0] == ONE


@pytest.mark.parametrize(
    "table",
    [
        "trace_id,user_query,conversation_messages\na,Q1,USER: Q1 | AGENT: A1 | USER: Q2 | AGENT: A2",
        'id,question,answer,Full Transcript\na,Q1,A2,"User: Q1\nBot: A1\nUser: Q2\nBot: A2"',
        'id,notes,raw\na,Fine,"Customer: Q1\nAgent: A1\nCustomer: Q2\nAgent: A2"',
        f"id,prompt,turns\na,Q1,{cell(exchanges('user', 'bot'))}",
        "trace_id,request_time,request,response,trace_metadata\n"
        + "\n".join(
            f"t{n},{START + n}000,{{'words': 'Q{n}'}},A{n},{{'mlflow.trace.session': 's'}}" for n in (2, 1)
        ),
        "request_id,timestamp_ms,request,response,request_metadata\n"
        + "\n".join(f"t{n},{START + n}000,Q{n},A{n},{{'mlflow.trace.session': 's'}}" for n in (2, 1)),
        "id,input,output,metadata\n"
        + "\n".join(f"{n},Q{n},A{n},{cell({'session_id': 's'})}" for n in (1, 2)),
    ],
)
def test_tables(table, write):
    assert reading(write("a.csv", table))[0] == TWO


def test_an_mlflow_2_trace():
    attributes = {
        "mlflow.spanType": '"AGENT"',
        "mlflow.spanInputs": '{"question": "Q1"}',
        "mlflow.spanOutputs": '"A1"',
    }
    span = {"context": {"span_id": "0x01", "trace_id": "0x02"}, "start_time": 1, "attributes": attributes}
    assert reading({"info": {"request_id": "r", "request_metadata": {}}, "data": {"spans": [span]}})[0] == ONE


def test_a_cells_messages_are_read_as_strictly_as_a_files(write):
    asked, reply = {"role": "user", "content": "Q1"}, {"role": "assistant", "content": "A1"}
    assert reading(write("a.csv", f"id,input,output\na,{cell([asked, [reply]])},"))[0] == ONE
    path = write("b.csv", f"id,input,output\na,{cell([asked, reply | {'role': 'asistant'}])},")
    with pytest.raises(InputError, match="line 2: has a message from 'asistant'"):
        reading(path)
    assert reading(path, speakers={"asistant": "assistant"})[0] == ONE


def test_a_label_is_not_taken_for_the_reply():
    prodigy = {"text": "Q1", "_input_hash": 1, "_task_hash": 2, "answer": "reject"}
    said, summary = reading(prodigy)
    assert (said, "assistant says nothing" in summary.warnings[0]) == ("user Q1", True)
    assert reading(prodigy | {"output": "A1"})[0] == ONE
    assert "If they are labels" in reading({"text": "Q1", "answer": "accept"})[1].warnings[0]


def test_a_trace_id_names_a_record_that_has_no_other(write):
    table = write("a.csv", "Trace ID,query,response,user_id\nt1,Q1,A1,ann\nt2,Q2,A2,ann\nt2,Q3,A3,ann")
    logs = read(table)
    ids = [conversation.id for conversation in logs]
    assert (ids[:2], len(set(ids))) == (["t1", "t2"], 3)
    assert "one turn with no conversation id" in logs.summary.fragments
    assert [c.id for c in read({"item_id": 7, "messages": [{"role": "user", "content": "Q"}]})] == ["7"]


def newest_first(times, write):
    rows = zip(times, ("user,Q1", "bot,A1", "user,Q2", "bot,A2"), strict=True)
    lines = [f'c,"{time}",{said}' for time, said in rows][::-1]
    return reading(write("a.csv", "\n".join(["conversation_id,timestamp,role,text", *lines])))


@pytest.mark.parametrize(
    "written",
    [
        "Mar 1, 2026 @ 10:00:0{}.000",
        "46082,4166{}",
        "March 1, 2026 at 10:0{} AM",
        "Sun Mar 01 2026 10:00:0{} GMT+0100 (Central European Standard Time)",
        "01.03.2026 10:00:0{}",
        "1772359200,{}",
        "10:00:0{}",
    ],
)
@pytest.mark.parametrize("blank", [None, 0, 1, 3])
def test_times_as_tools_write_them(written, blank, write):
    said, summary = newest_first(["" if n == blank else written.format(n) for n in range(4)], write)
    assert (said, summary.warnings) == (TWO, [])


@pytest.mark.parametrize(
    "written", ["1. März 2026, 10 Uhr {}", "{} minutes ago", "########", "1,77236E+12", "1.77236E+12"]
)
def test_times_that_cannot_be_read_are_reported(written, write):
    said, summary = newest_first([written.format(n) for n in range(4)], write)
    assert said == TWO or "wrong order" in summary.warnings[0]


@pytest.mark.parametrize(
    "header",
    ["Trace ID,Request Time,Request,Response,Trace Metadata", "id,timestamp,input,output,sessionId,userId"],
)
def test_a_table_of_traces_whose_times_cannot_be_read(header, write):
    def table(*times):
        session = "s,ann" if "sessionId" in header else "{'mlflow.trace.session': 's'}"
        return write(
            "a.csv", "\n".join([header, *(f"t{n},{times[n - 1]},Q{n},A{n},{session}" for n in (2, 1))])
        )

    said, summary = reading(table(START, START + 1))
    assert (said, summary.warnings) == (TWO, [])
    assert "wrong order" in reading(table("1.75E+12", "1.75E+12"))[1].warnings[0]


def test_messages_listed_newest_first_with_such_times():
    said = [("assistant", "A1", "Mar 1, 2026 @ 10:00:01"), ("user", "Q1", "Mar 1, 2026 @ 10:00:00")]
    assert reading({"messages": [{"role": r, "content": c, "timestamp": t} for r, c, t in said]})[0] == ONE


def turn(second, history, made, name="chat", system=None):
    roles = ["user", "assistant"] * len(history)
    given = [{"role": "system", "content": system}] * bool(system)
    given += [{"role": role, "content": text} for role, text in zip(roles, history, strict=False)]
    attributes = {"gen_ai.input.messages": json.dumps(given), "gen_ai.completion": made, "session.id": "s"}
    return otlp_span(f"t{second}", "a", START + second, attributes, name=name)


ASKED, REPLIED = "Refund order K7 please.", "Your refund is on its way."
QUOTED = f"\nUSER: {ASKED}\nASSISTANT: {REPLIED}"
FIRST, SECOND = turn(1, [ASKED], REPLIED), turn(9, [ASKED, REPLIED, "When?"], "Soon.")
ASIDES = [
    turn(3, [f"Give two tags for this chat.{QUOTED}"], '{"tags": ["billing"]}'),
    turn(4, [f"Name this chat in three words: {ASKED}"], "Refund request", "generateTitle"),
    turn(6, [f"Name this chat briefly, please: {ASKED}"], '{"title": "Refund"}'),
    turn(5, [REPLIED], "Positive", "sentiment", system="Rate the mood."),
    turn(0, [f"Write a title for the chat: {ASKED}"], "Refund", "title_generation"),
]


@pytest.mark.parametrize("turns", [[FIRST], [FIRST, SECOND]], ids=["last", "between"])
@pytest.mark.parametrize("asides", [*([aside] for aside in ASIDES), ASIDES])
def test_the_apps_own_work_in_a_trace_of_its_own_is_no_turn(turns, asides):
    said, summary = reading([*turns, *asides])
    assert (said, summary.side_calls, summary.warnings) == (reading(turns)[0], len(asides), [])


def test_later_history_shows_that_a_trace_was_no_turn():
    assert reading([FIRST, turn(3, [f"Sum up: {REPLIED} Be brief."], "A refund"), SECOND])[1].side_calls == 1


def test_a_turn_whose_history_is_in_its_prompt_stays():
    said, summary = reading([FIRST, turn(3, [f"So far:{QUOTED}\nUSER: When?"], "Soon.")])
    assert (said.endswith("Soon."), "read as turns" in summary.warnings[0]) == (True, True)


def test_a_sheet_that_was_not_read_is_named(workspace):
    book = openpyxl.Workbook()
    for sheet, rows in (
        (book.active, [("user", "bot"), ("Q1", "A1")]),
        (book.create_sheet("May"), [("Q2", "A2")]),
    ):
        for row in rows:
            sheet.append(row)
    book.save("a.xlsx")
    said, summary = reading("a.xlsx")
    assert (said, "was read, and not 'May'" in summary.warnings[0]) == (ONE, True)


def test_a_gzip_file_over_the_limit_is_refused_before_its_records_are_read(write, monkeypatch):
    monkeypatch.setattr(records, "MAX_LINE_BYTES", 2**20)
    logs = read(write("a.jsonl.gz", gzip.compress(b"{}\n" * 2**21)), skip_bad=True)
    with pytest.raises(InputError, match="unpacks to more than"):
        list(logs)
    assert logs.summary.skipped == 1


def test_lines_are_counted_through_a_run_of_blank_ones(write):
    with pytest.raises(InputError, match="line 300002: is not valid JSON"):
        reading(write("a.jsonl", '{"user": "Q", "bot": "A"}\n' + "\n \r\n\t\n" * 100_000 + "  {"))


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.pb", "a.csv.gz"])
def test_an_oversized_file_is_refused_before_it_is_in_memory(name, write, monkeypatch):
    size = 2**24
    for module, limit in (
        (records, "MAX_DOCUMENT_BYTES"),
        (records, "MAX_TABLE_BYTES"),
        (tables, "MAX_TABLE_BYTES"),
    ):
        monkeypatch.setattr(module, limit, size - 9)
    content = b"[\n" * (size // 2)
    path = write(name, gzip.compress(content, 1) if name.endswith(".gz") else content)
    tracemalloc.start()
    for reader in (reading, tables.read_table):
        with pytest.raises(InputError, match="larger than the limit"):
            reader(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 2


@pytest.mark.parametrize("given", [ASKED, "When?"])
def test_side_work_on_the_users_own_words_is_no_turn(given):
    aside = turn(3, [given], "Billing", system="Name the topic.")
    assert reading([FIRST, aside, SECOND])[0] == reading([FIRST, SECOND])[0]
