"""AgentProcessBench: people and 20 LLM judges mark an agent's outcome, and each step, as 1, 0 or -1.

A step is one assistant message. Here step k is turn k, so that a first failure is as fine as theirs.
"""

from pathlib import PurePosixPath
from typing import Any

import msgspec

from voirdire.conversations.model import Conversation
from voirdire.conversations.plain import from_record
from voirdire.goldsets.model import Answer, Item, Recording, Vote
from voirdire.goldsets.public import Contents, Files, file_named
from voirdire.verdicts import FIRST_FAILURE, RESOLVED, Outcome, Verdict

_STEP_CORRECT = "step-correct"
_NEXT_STEP = {"role": "user", "content": "[next step]"}
_ANSWERS: dict[int, Answer] = {1: "pass", 0: "unsure", -1: "fail"}
_OUTCOMES: dict[int | None, Outcome] = {1: "pass", 0: "abstain", -1: "fail", None: "error"}


class _Record(msgspec.Struct):
    data_source: str
    query_index: int
    sample_index: int
    final_label: int
    step_labels: dict[int, int | None]
    messages: list[dict[str, Any]] = []
    comment: str | None = None
    explanations: dict[str, Any] | None = None

    @property
    def group(self) -> str:
        return f"{self.data_source}:{self.query_index}"

    @property
    def id(self) -> str:
        return f"{self.group}:{self.sample_index}"

    def steps(self) -> list[tuple[int, int | None]]:
        return list(enumerate((self.step_labels[index] for index in sorted(self.step_labels)), 1))

    def first_failure(self) -> int | None:
        return next((turn for turn, mark in self.steps() if mark == -1), None)


def load(files: Files) -> Contents:
    read = msgspec.json.Decoder(_Record).decode_lines
    conversations, recordings = {}, []
    for path, content in files.items():
        if path.startswith("data/AgentProcessBench/"):
            conversations = {record.id: _conversation(record) for record in read(content)}
        elif path.startswith("eval/results/"):
            recordings += _recordings(PurePosixPath(path).parent.name.strip(), read(content))
    labelled = read(file_named(files, "_final.jsonl"))
    items = [Item(record.id, record.group, conversations.get(record.id)) for record in labelled]
    return Contents(items, [vote for record in labelled for vote in _votes(record)], recordings)


def _conversation(record: _Record) -> Conversation:
    messages: list[dict[str, Any]] = []
    for message in record.messages:
        if message["role"] == "assistant" and messages[-1]["role"] != "user":
            messages.append(_NEXT_STEP)
        messages.append(message)
    domain = record.data_source.rpartition("_")[2]
    read = from_record({"id": record.id, "messages": messages, "metadata": {"domain": domain}})
    # The steps were labelled as published, with the agents' reasoning, which a reader of logs leaves out.
    steps = (message.get("content") or "" for message in messages if message["role"] == "assistant")
    published = (
        msgspec.structs.replace(m, text=next(steps)) if m.role == "assistant" else m for m in read.messages
    )
    return Conversation(read.id, tuple(published), read.metadata)


def _votes(record: _Record) -> list[Vote]:
    first = record.first_failure()
    return [
        Vote(record.id, _ANSWERS[record.final_label]),
        Vote(record.id, "fail" if first else "pass", question=FIRST_FAILURE, at_turn=first),
        *(
            Vote(record.id, _ANSWERS[mark], question=_STEP_CORRECT, turn=turn)
            for turn, mark in record.steps()
            if mark is not None
        ),
    ]


def _recordings(judge: str, records: list[_Record]) -> list[Recording]:
    outcomes, firsts, steps = {}, {}, {}
    for record in records:
        steps[record.id] = [Verdict(_OUTCOMES[mark], turn=turn) for turn, mark in record.steps()]
        if (record.comment or "").startswith("llm_annotate_failed"):
            outcomes[record.id] = firsts[record.id] = [Verdict("error", "The recorded call failed.")]
            continue
        reason = str((record.explanations or {}).get("final") or "")
        outcomes[record.id] = [Verdict(_OUTCOMES[record.final_label], reason)]
        first = record.first_failure()
        firsts[record.id] = [Verdict("fail" if first else "pass", at_turn=first)]
    return [
        Recording(judge, RESOLVED, outcomes),
        Recording(judge, FIRST_FAILURE, firsts),
        Recording(judge, _STEP_CORRECT, steps),
    ]
