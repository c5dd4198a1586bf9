"""MT-RAG: replies that draw on retrieved passages, rated from 1 to 4, with two LLM judges' scores."""

from collections.abc import Iterator
from typing import Any

import msgspec

from voirdire.conversations.model import Conversation, Message, ToolCall
from voirdire.goldsets.model import Item, Recording, Vote
from voirdire.goldsets.public import Contents, Files, file_named
from voirdire.verdicts import Verdict

_FAITHFUL = "faithfulness"
_LOWEST_FAITHFUL_RATING = 3  # "Mostly yes"
_RATED = {
    "faithfulness-rating": _FAITHFUL,
    **{name: name for name in ("appropriateness", "naturalness", "completeness")},
}


def load(files: Files) -> Contents:
    data = msgspec.json.decode(file_named(files, "human_evaluations.json"))
    tasks = {task["task_id"]: task for task in data["tasks"]}
    passages = {found["document_id"]: found for found in data["documents"]}
    items: list[Item] = []
    votes: list[Vote] = []
    scores: dict[str, dict[str, list[Verdict]]] = {"rl_f": {}, "rb_llm": {}}
    for reply in data["evaluations"]:
        chat, turn = reply["task_id"].split("<::>")
        name, notes = f"{chat}-{turn}-{reply['model_id']}", reply["annotations"]
        messages = (
            *_so_far(tasks[reply["task_id"]], passages),
            Message("assistant", reply["model_response"]),
        )
        items.append(Item(name, chat, Conversation(name, messages, {"bot": reply["model_id"]})))
        votes += _votes(name, notes)
        for judge, verdicts in scores.items():
            verdicts[name] = [Verdict("abstain", score=float(notes[judge]["composite"]["value"]))]
    return Contents(items, votes, [Recording(judge, _FAITHFUL, found) for judge, found in scores.items()])


def _so_far(task: dict[str, Any], passages: dict[str, dict[str, str]]) -> Iterator[Message]:
    """The chat up to the rated reply, and the passages that were retrieved for it as a tool's result."""
    for said in task["input"]:
        yield Message("user" if said["speaker"] == "user" else "assistant", said["text"])
    found = [passages[context["document_id"]]["text"] for context in task["contexts"]]
    yield Message("assistant", tool_calls=(ToolCall("retrieve"),))
    yield Message("tool", "\n\n".join(found), tool="retrieve")


def _votes(item: str, notes: dict[str, Any]) -> Iterator[Vote]:
    for question, criterion in _RATED.items():
        for rater, given in notes.get(criterion, {}).items():
            rating = int(given["value"])
            yield Vote(item, "value", rater, question=question, value=rating)
            if criterion == _FAITHFUL:
                faithful = rating >= _LOWEST_FAITHFUL_RATING
                yield Vote(item, "pass" if faithful else "fail", rater, question=_FAITHFUL, rating=rating)
