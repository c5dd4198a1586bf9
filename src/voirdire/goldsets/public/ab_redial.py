"""AB-ReDial: film recommendations, with a row for each rater's ratings of a dialogue or of three turns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from voirdire.conversations.model import Conversation, Message
from voirdire.goldsets.model import Item, Vote
from voirdire.goldsets.public import Contents, Files, file_named
from voirdire.tables.reading import Row, parse_table

_COMPLETE = 3
_OF_DIALOGUES = ("task-completion", "understanding", "interest-arousal", "dialogue-overall")
_OF_TURNS = {"relevance": "relevance", "interestingness": "interestingness", "overall": "turn-overall"}
_EXCERPT = 4
"""Messages shown for each turn: two before the rated reply, and one after."""


def load(files: Files) -> Contents:
    table = parse_table(file_named(files, "annotated_dialogues.csv"), file="AB-ReDial", expected=["ConvId"])
    items: dict[tuple[Message, ...], Item] = {}
    named: dict[str, list[Conversation]] = defaultdict(list)
    votes: list[Vote] = []
    for row in table:
        messages = tuple(_messages(row))
        if messages not in items:  # five ids are each used for two dialogues
            earlier = named[name := row["ConvId"]]
            name = f"{name}-{len(earlier) + 1}" if earlier else name
            earlier.append(Conversation(name, messages, {"domain": "films"}))
            items[messages] = Item(name, name, earlier[-1])
        votes += _dialogue_votes(items[messages].id, row)
    for path, content in files.items():
        if path.endswith("annotated_turns.csv"):
            for row in parse_table(content, file="AB-ReDial", expected=["ConvId"]):
                votes += _turn_votes(named[row["ConvId"]], row)
    return Contents(list(items.values()), votes)


def _dialogue_votes(item: str, row: Row) -> Iterator[Vote]:
    ratings = {
        column: float(cell) for column in (*_OF_DIALOGUES, "efficiency") if (cell := row.cells.get(column))
    }
    if (rating := ratings.get("task-completion")) is not None:
        yield Vote(item, "pass" if rating >= _COMPLETE else "fail", rating=rating)
    if (rating := ratings.pop("efficiency", None)) is not None:
        yield Vote(item, "pass" if rating else "fail", question="efficiency")
    for question, rating in ratings.items():
        yield Vote(item, "value", question=question, value=int(rating))


def _turn_votes(dialogues: Sequence[Conversation], row: Row) -> Iterator[Vote]:
    shown = list(_messages(row))
    for number, start in enumerate(range(0, len(shown), _EXCERPT), 1):
        if found := _place(shown[start + 1 : start + 3], dialogues):
            for column, question in _OF_TURNS.items():
                if cell := row[f"{column}{number}"]:
                    yield Vote(found[0], "value", question=question, turn=found[1], value=int(float(cell)))


def _place(exchange: Sequence[Message], dialogues: Sequence[Conversation]) -> tuple[str, int] | None:
    """The item and turn of a user's message and the reply to it, if there is exactly one."""
    if [message.role for message in exchange] != ["user", "assistant"]:
        return None
    wanted = [message.text.split() for message in exchange]
    found = [
        (dialogue.id, turn.number)
        for dialogue in dialogues
        for turn in dialogue.turns()
        if [message.text.split() for message in turn.messages[:2]] == wanted
    ]
    return found[0] if len(found) == 1 else None


def _messages(row: Row) -> Iterator[Message]:
    for column in row.cells:
        if column.startswith("utterance") and len(parts := row[column].split(maxsplit=1)) == 2:
            yield Message("user" if parts[0] == "USER" else "assistant", parts[1])
