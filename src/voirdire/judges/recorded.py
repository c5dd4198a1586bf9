"""Verdicts that were given elsewhere, so that any other tool's judge can be certified."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from voirdire.conversations.model import Conversation
from voirdire.errors import InputError
from voirdire.judges.base import Context, Judge, JudgeDefinition, Origin
from voirdire.tables.cells import id_key, refuse_rounded_id, without_zeros
from voirdire.tables.reading import Row, Table, read_table
from voirdire.tables.words import KNOWN_WORDS, label_word
from voirdire.verdicts import FIRST_FAILURE, RESOLVED, Level, Outcome, Verdict

_ID = ("id", "conversation_id", "item", "item_id")
# Never "label": an export that holds the labels beside the verdicts would be measured against itself.
_VERDICT = "verdict"
_OUTCOMES: dict[str, Outcome] = {"pass": "pass", "fail": "fail", "unsure": "abstain", "blank": "error"}
_MISSING = (Verdict("error", "No verdict was recorded for this conversation."),)


class RecordedDefinition(JudgeDefinition):
    question: str = RESOLVED
    verdicts: str
    """A table, relative to this file, of `id`, `verdict` and optionally `confidence`, `reason`, `turn`."""

    def build(self, origin: Origin) -> Judge:
        verdicts = _read_verdicts(origin.path.parent / self.verdicts)
        per_turn = any(verdict.turn is not None for recorded in verdicts.values() for verdict in recorded)
        level: Level = (
            "location" if self.question == FIRST_FAILURE else "turn" if per_turn else "conversation"
        )
        return Recorded(origin.name, self.question, verdicts, level=level)


class Recorded(Judge):
    reads_transcript = False

    def __init__(
        self, name: str, question: str, verdicts: Mapping[str, Sequence[Verdict]], *, level: Level
    ) -> None:
        self.name = name
        self.question = question
        self.level = level
        self._verdicts = {id_key(item): recorded for item, recorded in verdicts.items()}
        self._spellings = {without_zeros(item): item for item in self._verdicts}

    def describe(self) -> Mapping[str, object]:
        return {
            "verdicts": {
                item: [(v.turn, v.outcome, v.confidence, v.at_turn) for v in recorded]
                for item, recorded in self._verdicts.items()
            }
        }

    async def __call__(self, conversation: Conversation, context: Context) -> Sequence[Verdict]:
        item = id_key(conversation.id)
        if item not in self._verdicts and (alike := self._spellings.get(without_zeros(item))):
            reason = f"No verdict has the id '{item}', and one has '{alike}'. Were leading zeros dropped?"
            return (Verdict("error", reason),)
        return self._verdicts.get(item, _MISSING)


def _read_verdicts(path: Path) -> dict[str, list[Verdict]]:
    table = read_table(path, expected=(*_ID, _VERDICT, "confidence"))
    id_column = table.require(*_ID)
    reader = _RowReader(table)
    found: dict[str, dict[int | None, tuple[Verdict, int]]] = {}
    for row in table:
        if not (item := id_key(row[id_column])):
            raise table.error("this row has no id.", "Fill it in, or delete the row.", row=row)
        try:
            refuse_rounded_id(item)
        except InputError as error:
            raise table.error(error.cause, error.remedy, row=row) from None
        verdict = reader.verdict(row)
        first, line = found.setdefault(item, {}).setdefault(verdict.turn, (verdict, row.line))
        if replace(first, reason=verdict.reason) != verdict:
            raise table.error(f"'{item}' has another verdict on line {line}.", "Keep one.", row=row)
    return {
        item: sorted((verdict for verdict, _ in turns.values()), key=lambda verdict: verdict.turn or 0)
        for item, turns in found.items()
    }


class _RowReader:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._verdict = table.require(_VERDICT, remedy="Give that name to the column of the judge's answers.")
        self._reason, self._confidence = table.find("reason"), table.find("confidence")
        self._turn, self._at_turn = table.find("turn"), table.find("at_turn")

    def verdict(self, row: Row) -> Verdict:
        cell = row[self._verdict]
        word = "blank" if cell.casefold() == "error" else label_word(cell)
        if word is None:
            raise self._table.error(f"'{cell}' is not a verdict.", f"Write {KNOWN_WORDS}.", row=row)
        return Verdict(
            _OUTCOMES[word],
            row[self._reason] or ("No verdict was recorded." if word == "blank" else ""),
            confidence=self._probability(row),
            turn=self._turn_number(row, self._turn),
            at_turn=self._turn_number(row, self._at_turn),
        )

    def _probability(self, row: Row) -> float | None:
        if label_word(cell := row[self._confidence]) == "blank":
            return None
        try:
            value = float(cell.removesuffix("%").replace(",", ".")) / (100 if cell.endswith("%") else 1)
        except ValueError:
            value = -1
        if not 0 <= value <= 1:
            remedy = "Write the chance that the verdict is right, as 0.85 or 85%."
            raise self._table.error(f"'{cell}' is not a confidence.", remedy, row=row)
        return value

    def _turn_number(self, row: Row, column: str | None) -> int | None:
        if label_word(cell := id_key(row[column])) == "blank":
            return None
        if not cell.isdecimal() or len(cell) > 9 or not int(cell):
            raise self._table.error(f"'{cell}' is not a turn.", "Turns are numbered from 1.", row=row)
        return int(cell)
