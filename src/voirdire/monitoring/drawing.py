"""Draw conversations for an audit, and queue them for labelling apart from the gold set."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from voirdire.calibrate.draws import (
    Draw,
    Drawn,
    audit_set_name,
    draws_folder,
    save_draw,
    some_marks,
    stored_draws,
)
from voirdire.conversations.model import Conversation
from voirdire.encoding import hash_fraction
from voirdire.errors import InputError
from voirdire.goldsets.card import Card, QuestionCard, read_card
from voirdire.goldsets.local import Assignment, LocalSet
from voirdire.goldsets.model import GoldSet, Item, natural_group
from voirdire.verdicts import Value
from voirdire.workspace import Workspace


class Candidate(NamedTuple):
    conversation: str
    turn: int | None
    said: Value | None
    """The judge's answer, where it is of the kind that the certificate vouches for."""


class Traffic(NamedTuple):
    """What an audit is drawn from."""

    origin: str
    judge: str | None
    fingerprint: str | None
    candidates: Iterable[Candidate]
    fetch: Callable[[Sequence[str]], Iterable[Conversation]]


def draw_audit(
    traffic: Traffic, gold: GoldSet, question: str, workspace: Workspace, *, size: int, uniform: bool
) -> Draw:
    """The same traffic gives the same draw, and a larger `size` adds to it."""
    eligible = (each for each in traffic.candidates if uniform or each.said is not None)
    chosen = heapq.nsmallest(
        size, eligible, key=lambda each: hash_fraction(f"{each.conversation}\t{each.turn}", purpose="audit")
    )
    conversations = {each.id: each for each in traffic.fetch([each.conversation for each in chosen])}
    name = audit_set_name(gold.name, question)
    local = LocalSet.named(name, workspace)
    with local.lock():
        if local.votes() and not draws_folder(workspace, name).is_dir():
            cause = f"audit labels go in the gold set '{name}', and you have one of that name."
            raise InputError(cause, "Rename its folder.", file=local.card_file.parent)
        items = local.items()
        entries = [
            Drawn(_add_item(items, conversations[each.conversation]), each.turn, each.said) for each in chosen
        ]
        draw = Draw(
            question=question,
            judge=traffic.judge,
            fingerprint=traffic.fingerprint,
            gold=gold.name,
            gold_marks=some_marks(gold, question),
            drawn_at=datetime.now(UTC),
            drawn_from=traffic.origin,
            uniform=uniform,
            entries=entries,
        )
        earlier = (each for _, each in stored_draws(workspace, question))
        if entries and not any(_repeats(draw, each) for each in earlier):
            queue = local.queue()
            queued = {(each.item, each.turn) for each in queue}
            new = [
                Assignment(item, f"audit of {traffic.origin}", question=question if turn else None, turn=turn)
                for item, turn in dict.fromkeys((entry.item, entry.turn) for entry in entries)
                if (item, turn) not in queued
            ]
            local.write(
                items=items.values(),
                queue=[*queue, *new],
                card=Card(description=f"Audit labels for the judges of '{gold.name}'", dev_share=0),
                questions={question: _question_card(gold, question, workspace)},
            )
            save_draw(draw, name, workspace)
    return draw


def _add_item(items: dict[str, Item], conversation: Conversation) -> str:
    """Returns its id in the set. A later release may use an id again for another conversation."""
    name, stored = conversation.id, items.get(conversation.id)
    if stored and not (stored.conversation and stored.conversation.has_transcript_of(conversation)):
        name = f"{conversation.id}~{conversation.transcript_digest()[:8]}"
    # Most are drawn for their verdict, so only the record of a draw can say what they are a sample of.
    items.setdefault(name, Item(name, natural_group(conversation), conversation, "purposive"))
    return name


def _repeats(draw: Draw, earlier: Draw) -> bool:
    same = all(
        getattr(draw, key) == getattr(earlier, key) for key in ("fingerprint", "gold_marks", "uniform")
    )
    return same and earlier.entries[: len(draw.entries)] == draw.entries


def _question_card(gold: GoldSet, question: str, workspace: Workspace) -> QuestionCard:
    """Raters get the guideline by which the gold set was labelled."""
    written = read_card(workspace.find("gold set", gold.name)).questions
    return written.get(question) or QuestionCard.of(gold.questions[question])
