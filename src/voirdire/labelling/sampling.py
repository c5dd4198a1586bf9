"""Draw conversations for people to label, and record how they were drawn."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Literal

from msgspec import Struct, structs

from voirdire.conversations.logs import Logs, Sources
from voirdire.conversations.model import Conversation
from voirdire.conversations.options import ReadOptions
from voirdire.encoding import hash_fraction
from voirdire.errors import InputError
from voirdire.evaluate.scored import Scored
from voirdire.evaluate.store import load_run
from voirdire.goldsets.card import Card, QuestionCard
from voirdire.goldsets.local import Assignment, LocalSet
from voirdire.goldsets.model import Item, Selection, natural_group
from voirdire.goldsets.storing import Changes, merge_items
from voirdire.labelling.sheets import sheet_paths, write_sheets
from voirdire.progress import progress_bar
from voirdire.questions import default_question
from voirdire.verdicts import RESOLVED
from voirdire.workspace import WorkspaceLike

Pick = Literal["random", "disagreements", "unscored", "flagged"]

DEFAULT_OVERLAP = 0.2


def _scorers_disagree(scored: Scored) -> bool:
    verdicts = [said.verdict for said in (scored.judge, scored.check) if said]
    return len({v.outcome for v in (*verdicts, *(scored.advisory or {}).values()) if v.answered}) > 1


_PICKS: dict[Pick, Callable[[Scored], bool]] = {
    "disagreements": _scorers_disagree,
    "unscored": lambda scored: scored.said is None,
    "flagged": lambda scored: any(found.outcome == "fail" for found in (scored.findings or {}).values()),
}


class Sampled(Struct, frozen=True):
    name: str
    drawn_from: str
    selection: Selection
    population: int
    """The conversations that could have been drawn."""
    drawn: int
    new: int
    """Those that were not waiting for labels already."""
    overlap: int
    """Of the new ones, those that two raters are to label."""
    sheets: list[Path]
    warnings: list[str]


def sample_gold(
    logs: Sources = None,
    *,
    name: str,
    release: str | None = None,
    origin: str = "logs",
    size: int = 200,
    overlap: float | None = None,
    raters: Sequence[str] = (),
    pick: Pick = "random",
    ids: Sequence[str] = (),
    seed: int = 0,
    question: str = RESOLVED,
    dev_share: float | None = None,
    out: str | PathLike[str] | None = None,
    reading: ReadOptions | None = None,
    workspace: WorkspaceLike = None,
) -> Sampled:
    """Add `size` conversations of `logs`, or of a release's run, to a gold set and queue them for labelling.

    The same call draws the same ones, and a larger `size` adds to them. With `ids`, or any `pick` but
    `random`, they are marked as picked on purpose. With `out`, each rater gets a spreadsheet.
    `origin` is what the queue records that `logs` were.
    """
    local, reading = LocalSet.named(name, workspace), reading or ReadOptions()
    card = local.new_card(dev_share=dev_share)
    raters = list({rater.strip().casefold(): rater.strip() for rater in raters if rater.strip()}.values())
    overlap = _checked_overlap(overlap, raters, to_sheets=out is not None)
    sheets = {} if out is None else sheet_paths(Path(out), raters)
    selection: Selection = "random" if pick == "random" and not ids else "purposive"

    source = Logs(
        _conversations(logs, release, pick, local), reading, whole=question == RESOLVED and not release
    )
    drawn, population = _draw(source, size, seed, set(ids))
    where = " and ".join(
        f"{key}={' or '.join(map(str, value)) if isinstance(value, list) else value}"
        for key, value in reading.where.items()
    )
    origin = f"release {release}" if release else origin
    drawn_from = f"{'ids' if ids else pick}, of {population:,} in {origin}" + (
        f" where {where}" if where else ""
    )
    items = [Item(found.id, natural_group(found), found, selection) for found in drawn]
    added = _store(local, card, question, items, _assigned(items, overlap, raters, drawn_from))
    warnings = list(source.summary.warnings)
    if where and selection == "random":
        warnings.append(f"This is a random sample only of conversations where {where}.")
    write_sheets(sheets, local, question)
    return Sampled(
        name,
        drawn_from,
        selection,
        population,
        len(items),
        len(added),
        sum(entry.votes_wanted > 1 for entry in added),
        list(sheets.values()),
        warnings,
    )


def _checked_overlap(overlap: float | None, raters: Sequence[str], *, to_sheets: bool) -> float:
    alone = len(raters) == 1 or (to_sheets and not raters)
    if overlap is not None and not 0 <= overlap <= 1:
        raise InputError(f"the overlap is {overlap}.", "Give a share from 0 to 1, such as 0.2.")
    if overlap and alone:
        raise InputError("an overlap needs two raters or more.", "Name each with --rater.")
    return 0 if alone else DEFAULT_OVERLAP if overlap is None else overlap


def _conversations(logs: Sources, release: str | None, pick: Pick, local: LocalSet) -> Sources:
    if (logs is None) == (release is None):
        raise InputError("a sample is drawn from one place.", "Give one of LOGS, --release and --served.")
    if release is None:
        if pick != "random":
            raise InputError(f"picking {pick} needs a run's verdicts.", "Give --release TAG instead of LOGS.")
        return logs
    run = load_run(release, workspace=local.workspace)
    if pick == "random":
        return run.conversations()
    positions = [position for position, _, scored in run.results() if _PICKS[pick](scored)]
    if not positions:
        raise InputError(f"the run of '{release}' has no conversation to pick as {pick}.")
    return (conversation for conversation, _ in run.at(positions))


def _draw(source: Logs, size: int, seed: int, ids: set[str]) -> tuple[list[Conversation], int]:
    """Those with the smallest hashes, in that order, so that any first part is a random sample too."""
    if size < 1:
        raise InputError(f"the size is {size}.", "Give 1 or more.")
    with progress_bar("Reading") as advance:

        def candidates() -> Iterator[Conversation]:
            for conversation in source:
                advance()
                if not ids or conversation.id in ids:
                    yield conversation

        drawn = heapq.nsmallest(
            len(ids) or size,
            candidates(),
            key=lambda found: hash_fraction(found.id, purpose=f"sample {seed}"),
        )
    if missing := ids - {conversation.id for conversation in drawn}:
        raise InputError(f"there is no conversation with the id {', '.join(map(repr, sorted(missing)))}.")
    return drawn, source.summary.conversations


def _assigned(items: list[Item], overlap: float, raters: Sequence[str], drawn_from: str) -> list[Assignment]:
    """The overlap is spread through the queue, and the work evenly over raters and their pairs."""
    teams = {votes: list(combinations(raters, votes)) for votes in (1, 2)}
    handed_out = {1: 0, 2: 0}
    queue = []
    for count, item in enumerate(items, 1):
        votes = 2 if round(count * overlap) > handed_out[2] else 1
        team = teams[votes][handed_out[votes] % len(teams[votes])] if raters else ()
        handed_out[votes] += 1
        queue.append(Assignment(item.id, drawn_from, votes, team))
    return queue


def _store(
    local: LocalSet, card: Card, question: str, items: list[Item], assigned: list[Assignment]
) -> list[Assignment]:
    """Returns the assignments that are new. Earlier ones stand."""
    with local.lock():
        stored = local.items()
        # An item that is there already keeps its group, and is not made purposive by a second look.
        known = [
            structs.replace(it, group=it.id, selection="unknown") if it.id in stored else it for it in items
        ]
        merged = merge_items(stored, known, Changes())
        for item in items:
            if item.selection == "random":  # a random draw that hits an earlier pick makes it random too
                merged[item.id] = structs.replace(merged[item.id], selection="random")
        queue = local.queue()
        queued = {entry.item for entry in queue}
        added = [entry for entry in assigned if entry.item not in queued]
        local.write_items(merged.values())
        local.write_queue([*queue, *added])
        if not local.card_file.exists():
            local.write_card(card, {question: QuestionCard.of(default_question(question))})
    return added
