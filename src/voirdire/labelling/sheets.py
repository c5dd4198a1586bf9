"""Spreadsheets for raters to fill in, which `gold import` reads back as they are."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from voirdire.conversations.model import Conversation
from voirdire.errors import InputError
from voirdire.goldsets.card import Card
from voirdire.goldsets.loading import questions_of
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.pool import has_pool
from voirdire.judges.transcript import TranscriptSettings
from voirdire.questions import Question, default_question
from voirdire.scales.base import UNSURE, Scale
from voirdire.scales.pairs import sides
from voirdire.scales.yes_no import YES_NO
from voirdire.tables.writing import TABLE_SUFFIXES, Cell, write_table
from voirdire.workspace.files import file_name

_LONGEST_LIST = 255
"""What Excel allows for the choices of a drop-down list."""
_FITS_IN_A_CELL = TranscriptSettings(max_chars=30_000, system=False)


def sheet_paths(out: Path, raters: Sequence[str], question: str | None = None) -> dict[str | None, Path]:
    """A file for each rater, so that none sees another's labels, and for each further `question`."""
    out = out.with_stem(f"{out.stem}-{file_name(question)}") if question else out
    if out.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError("is not a spreadsheet's name.", "End it in .xlsx or .csv.", file=out)
    paths: dict[str | None, Path] = {who: out.with_stem(f"{out.stem}-{file_name(who)}") for who in raters}
    for path in paths.values() or [out]:
        if path.exists():
            raise InputError("already exists, and may hold labels.", "Choose another name.", file=path)
    return paths or {None: out}


def write_sheets(paths: Mapping[str | None, Path], local: LocalSet, question: str) -> None:
    """Each sheet has what its rater has yet to label."""
    items, queue, votes = local.items(), local.queue(), local.votes()
    listed = questions_of(local.card() or Card(), votes).get(question)
    asked = listed.question(question) if listed else default_question(question)
    voted = {(vote.item, vote.turn, vote.rater) for vote in votes if vote.question == question}
    labelled = {(item, turn) for item, turn, _ in voted}
    for rater, path in paths.items():
        rows = [
            {"id": entry.item}
            | shown
            | _blanks(asked)
            | {"rater": rater, "question": question, "selection": items[entry.item].selection}
            for entry in queue
            if (conversation := items[entry.item].conversation) and rater in (entry.raters or [rater])
            for turn, shown in _shown(conversation, asked)
            if entry.question is None or (entry.question, entry.turn) == (question, turn)
            if (
                (entry.item, turn, rater) not in voted if entry.raters else (entry.item, turn) not in labelled
            )
        ]
        columns = ["id", *_shown_columns(asked), *_blanks(asked), "rater", "question"]
        # So that these labels are not taken for a uniform sample if they are imported under another name.
        columns += ["selection"] if has_pool(local) else []
        write_table(
            path, columns, ([row[it] for it in columns] for row in rows), choices=_choices(asked.scale)
        )


def _shown_columns(question: Question) -> tuple[str, ...]:
    if question.scale.paired:
        return ("side A", "side B")
    return ("turn", "transcript") if question.level == "turn" else ("transcript",)


def _shown(conversation: Conversation, question: Question) -> Iterator[tuple[int | None, dict[str, Cell]]]:
    """Each row's turn, and the cells that a rater reads. A turn is shown with all that came before it."""
    columns = _shown_columns(question)
    if question.level == "turn":
        numbers = conversation.turn_numbers()
        for turn in conversation.turns():
            so_far = replace(
                conversation, messages=conversation.messages[: bisect_right(numbers, turn.number)]
            )
            yield turn.number, dict(zip(columns, (turn.number, _transcript(so_far)), strict=True))
    else:
        shown = sides(conversation) if question.scale.paired else [conversation]
        yield None, dict(zip(columns, map(_transcript, shown), strict=True))


def _blanks(question: Question) -> dict[str, Cell]:
    can_fail = question.scale == YES_NO and question.level != "turn"
    return dict.fromkeys(("label", "first_failing_turn", "note") if can_fail else ("label", "note"))


def _choices(scale: Scale) -> dict[str, list[str]]:
    words = [*(("yes", "no") if scale == YES_NO else map(str, scale.values)), UNSURE]
    fits = len(",".join(words)) <= _LONGEST_LIST and not any("," in word or '"' in word for word in words)
    return {"label": words} if fits else {}


def _transcript(conversation: Conversation) -> str:
    """What a judge is shown, without the marks that only a model needs."""
    lines = _FITS_IN_A_CELL.render(conversation).text.splitlines()[1:-1]
    return "\n".join(lines).replace("&lt;", "<").replace("&#91;", "[")
