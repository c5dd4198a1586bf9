"""Labels that prefer one of two conversations: a row names both by their ids, or holds both."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from voirdire.conversations.logs import Logs
from voirdire.conversations.model import Conversation
from voirdire.conversations.options import ReadOptions
from voirdire.conversations.values import Json, as_list, objects, unwrap
from voirdire.encoding import digest
from voirdire.errors import InputError
from voirdire.goldsets.labels.columns import ID_NAMES
from voirdire.goldsets.labels.options import LabelOptions
from voirdire.masking.masker import Masker, ids_by_spelling
from voirdire.masking.screen import Screen
from voirdire.scales.pairwise import pair
from voirdire.tables.cells import id_key, label_word, name_key
from voirdire.tables.reading import Row, Table
from voirdire.workspace import WorkspaceLike

_WHOLES = (
    *("id_{}", "{}_id", "conversation_id_{}", "conversation_{}_id", "conversation_{}", "messages_{}"),
    "transcript_{}",
)
_REPLY_WORDS = (
    *("response", "reply", "answer", "output", "completion", "generation", "candidate", "text", "option"),
    *("summary", "assistant"),
)
_REPLIES = tuple(
    form.replace("WORD", word)
    for word in _REPLY_WORDS
    for form in ("WORD_{}", "{}_WORD", "model_{}_WORD", "WORD_model_{}", "model_WORD_{}", "assistant_{}_WORD")
)
_NAMES_OF_SIDES = (("a", "b", "c"), ("0", "1", "2"), ("1", "2", "3"), ("left", "right", "middle"))
"""With that of a third, which a pair must not have."""
_SIDES = [
    *((form, *map(form.format, sides)) for form in (*_WHOLES, *_REPLIES) for sides in _NAMES_OF_SIDES),
    ("{}", "a", "b", "c"),
]
_ONE_FOR_EACH_ANSWER = {"winner_model_a": "a", "winner_model_b": "b", "winner_tie": "tie"}
_PROMPT_NAMES = (
    *("prompt", "question", "query", "instruction", "input", "user", "user_message", "user_input"),
    *("messages", "context", "history"),
)
_KEYS_OF_A_PAIR = {name_key(name) for names in (_PROMPT_NAMES, *(it[1:] for it in _SIDES)) for name in names}
_ID = "conversation_id"


@dataclass
class Pairs:
    table: Table
    """With an id for each row's pair, and without the columns of its two sides."""
    sides: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For each pair's id, the ids of its conversations in the logs."""
    held: list[Conversation] = field(default_factory=list)
    """The pairs whose conversations were in the table."""

    def among(self, conversations: Iterable[Conversation]) -> Iterator[Conversation]:
        """The conversations, and then the pairs that are made of them."""
        wanted = ids_by_spelling({side for both in self.sides.values() for side in both})
        found = {}
        for conversation in conversations:
            if id_key(conversation.id) in wanted:
                found[wanted[id_key(conversation.id)]] = conversation
            if id_key(conversation.id) not in self.sides:
                yield conversation
        yield from self.held
        for name, (a, b) in self.sides.items():
            if a in found and b in found:
                yield pair(found[a], found[b], id=Masker().masked_id(name))


def pair_fields(record: Json) -> Json:
    """Those of a record's fields that hold a pair's prompt and its sides."""
    return {key: value for key, value in record.items() if name_key(key) in _KEYS_OF_A_PAIR}


def find_pairs(table: Table, options: LabelOptions, workspace: WorkspaceLike = None) -> Pairs:
    """A table that names no two sides is left as it is: its ids may be those of stored pairs."""
    forms = _SIDES if options.scale_of(None).paired else ()
    if not (found := next((it for it in forms if table.find(it[1]) and table.find(it[2])), None)):
        return Pairs(table)
    table, form, a, b = _with_winner(table), found[0], table.require(found[1]), table.require(found[2])
    if third := table.find(found[3]):
        raise table.error(f"has '{third}' beside '{a}' and '{b}', and a pair has two sides.", "Keep two.")
    own = table.require(options.id_column) if options.id_column else table.find("pair_id", *ID_NAMES, "idx")
    prompts: list[str] = []
    if form in _REPLIES:
        prompts = [
            table.require(*_PROMPT_NAMES, remedy="Give that name to the column of what the user said.")
        ]
        if name_key(prompts[0]) == "instruction":  # Alpaca's `input` is what the instruction is about
            prompts += filter(None, [table.find("input")])
    pairs, rows, screen = Pairs(table), [], Screen(workspace)
    for row in table:
        name = id_key(row[own])
        if not (prompts or (row[a] and row[b])):  # an empty reply is a reply
            raise table.error("this row lacks one side of its pair.", f"Fill in '{a}' and '{b}'.", row=row)
        if prompts or form.startswith("transcript") or objects(unwrap(row[a])) or "\n" in row[a]:
            both = [_conversation(table, row, side, prompts, workspace) for side in (a, b)]
            name = name or digest([it.messages for it in both])[:16]
            pairs.held += filter(None, [screen.admit(pair(*both, id=name))])
        else:
            sides = (id_key(row[a]), id_key(row[b]))
            name = name or " vs ".join(sides)
            if pairs.sides.setdefault(name, sides) != sides:
                raise table.error(
                    f"the pair '{name}' has other sides above.", "Give each pair its own id.", row=row
                )
        rows.append(Row(row.line, row.cells | {own or _ID: name}))
    columns = [column for column in table.columns if column not in (a, b, *prompts, own)]
    rows = (
        rows
        if own == _ID or options.id_column
        else [Row(it.line, it.cells | {_ID: it[own or _ID]}) for it in rows]
    )
    pairs.table = replace(table, columns=(own if options.id_column and own else _ID, *columns), rows=rows)
    _refuse_shared_ids(table, pairs.held)
    return pairs


def _with_winner(table: Table) -> Table:
    """As Chatbot Arena has it, each answer may have a column of ones and zeros."""
    columns = {column: side for name, side in _ONE_FOR_EACH_ANSWER.items() if (column := table.find(name))}
    if len(columns) < 2 or table.find("winner"):
        return table
    winners = (
        " | ".join(side for it, side in columns.items() if label_word(row[it]) == "pass") for row in table
    )
    rows = [Row(row.line, row.cells | {"winner": it}) for row, it in zip(table, winners, strict=True)]
    return replace(table, columns=(*(it for it in table.columns if it not in columns), "winner"), rows=rows)


def _conversation(
    table: Table, row: Row, side: str, prompts: list[str], workspace: WorkspaceLike
) -> Conversation:
    asked = "\n\n".join(filter(None, (row[prompt] for prompt in prompts)))
    questions, replies = as_list(unwrap(asked)), as_list(unwrap(row[side]))
    record: Json = {"user": asked, "assistant": row[side]} if prompts else {"transcript": row[side]}
    if prompts and not row[side]:
        record = {"transcript": [{"role": "user", "content": asked}, {"role": "assistant", "content": ""}]}
    if objects(questions):  # the conversation so far
        record = {
            "transcript": [*questions, *(objects(replies) or [{"role": "assistant", "content": row[side]}])]
        }
    elif questions and len(questions) == len(replies):  # a text for each turn
        record = {
            "transcript": [{"user": q, "assistant": r or ""} for q, r in zip(questions, replies, strict=True)]
        }
    try:
        options = ReadOptions(columns={key: key for key in record})
        return next(iter(Logs([[record]], options, keep_all=True, workspace=workspace)))
    except InputError as error:
        raise table.error(f"'{side}' {error.cause}", row=row) from None


def _refuse_shared_ids(table: Table, held: list[Conversation]) -> None:
    first: dict[str, Conversation] = {}
    for both in held:
        if first.setdefault(both.id, both) != both:
            raise table.error(
                f"two different pairs have the id '{both.id}'.", "Give each pair its own id, or none."
            )
