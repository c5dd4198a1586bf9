"""Draw conversations for people to label, and record how they were drawn."""

import dataclasses
import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Literal

from msgspec import structs

from voirdire.concurrency import DEFAULT_CONCURRENCY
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
from voirdire.goldsets.pool import has_pool, place_of
from voirdire.goldsets.storing import Changes, merge_items
from voirdire.labelling.asked import check_pairs, on_card, question_on
from voirdire.labelling.pooling import DEFAULT_POOL_SIZE, PoolRequest
from voirdire.labelling.sampled import Drawn, Sampled
from voirdire.labelling.sheets import sheet_paths, write_sheets
from voirdire.llm.client import ModelClient
from voirdire.progress import progress_bar
from voirdire.questions import Question, default_question
from voirdire.scales.kinds import chosen_scale
from voirdire.scales.yes_no import YES_NO, Class
from voirdire.verdicts import RESOLVED
from voirdire.workspace import WorkspaceLike

Pick = Literal["random", "disagreements", "unscored", "flagged"]

DEFAULT_SIZE = 200
DEFAULT_OVERLAP = 0.2


def _scorers_disagree(scored: Scored) -> bool:
    verdicts = [said.verdict for said in (scored.judge, scored.check) if said]
    return len({v.outcome for v in (*verdicts, *(scored.advisory or {}).values()) if v.answered}) > 1


_PICKS: dict[Pick, Callable[[Scored], bool]] = {
    "disagreements": _scorers_disagree,
    "unscored": lambda scored: scored.said is None,
    "flagged": lambda scored: any(found.outcome == "fail" for found in (scored.findings or {}).values()),
}


def sample_gold(
    logs: Sources = None,
    *,
    name: str,
    release: str | None = None,
    served: str | None = None,
    since: str | None = None,
    size: int | None = None,
    overlap: float | None = None,
    raters: Sequence[str] = (),
    pick: Pick = "random",
    ids: Sequence[str] = (),
    seed: int = 0,
    question: str | None = None,
    dev_share: float | None = None,
    out: str | PathLike[str] | None = None,
    reading: ReadOptions | None = None,
    judges: Sequence[str] = (),
    certify_class: Class | None = None,
    scale: str | None = None,
    classes: str | Sequence[str] | None = None,
    pairwise: bool = False,
    pool_size: int | None = None,
    concurrency: int = DEFAULT_CONCURRENCY,
    budget: float | None = None,
    batch: bool = False,
    dry_run: bool = False,
    workspace: WorkspaceLike = None,
) -> Sampled:
    """Draw conversations into a gold set, and queue them for labelling. The same call draws the same ones.

    Args:
        logs: Files, folders, globs or conversations to draw from.
        name: The gold set to make or add to.
        release: Draw from this release's run instead.
        served: Draw from the traffic that this suite served instead.
        since: With `served`, a time such as `7d` or `2025-01-31`.
        size: The labels asked for so far, in all. By default 200, or with `judges` the next batch.
        overlap: The share that two raters label. By default 0.2, or with `judges` and no `raters` none.
        raters: Share the work out among these.
        pick: Any but `random` picks from a run on purpose, so that no estimate counts the items.
        ids: Pick these on purpose.
        seed: Another seed gives another draw.
        question: What is to be labelled. By default `resolved`, or with `judges` each that they all answer.
        dev_share: For a new set, the share that is for tuning. By default 0.3, or with `judges` 0.
        out: Write a spreadsheet for each rater, named after this `.xlsx` or `.csv`.
        reading: How to read the logs.
        judges: Freeze a pool of the traffic, have these judges read it, and ask only for the labels that
            certifying them needs.
        certify_class: For a new question, the verdict whose precision is certified.
        scale: For a new question that is rated, its range, such as `1-5`.
        classes: For a new question with classes, their names.
        pairwise: The logs hold pairs of conversations, and raters say which is better.
        pool_size: The most conversations that a new pool keeps. By default 10,000.
        concurrency: Model calls at once.
        budget: Stop once this many US dollars are spent.
        batch: Use the Batch API. The call stops once it has submitted, and the same call collects.
        dry_run: Only estimate the judges' calls, in `usage`.
        workspace: Its folder. By default, the one that holds the current folder.

    Example:
        >>> voirdire.sample_gold("logs/1.4.jsonl", name="next", size=20).drawn
        20
    """
    local, reading = LocalSet.named(name, workspace), reading or ReadOptions()
    logs, reading, origin = _source(logs, reading, served, since, local)
    judges = [judges] if isinstance(judges, str) else judges
    raters = list({rater.strip().casefold(): rater.strip() for rater in raters if rater.strip()}.values())
    shared = _checked_overlap(overlap, raters, to_sheets=out is not None)
    sheets = {} if out is None else sheet_paths(Path(out), raters)
    selection: Selection = "random" if pick == "random" and not ids else "purposive"
    if (least := min(1 if each is None else each for each in (size, pool_size))) < 1:
        raise InputError(f"the size is {least}.", "Give 1 or more.")

    stated = question_on(chosen_scale(scale, classes, pairwise), question or RESOLVED, local)
    is_named, question = (
        bool(question or stated or certify_class),
        stated.name if stated else question or RESOLVED,
    )

    def draw(most: int, place: Callable[[str], float], whole: bool) -> Drawn:
        source = Logs(_conversations(logs, release, pick, local), reading, whole=whole and not release)
        how, where = "ids" if ids else pick, f"release {release}" if release else origin
        return _described(_draw(source, most, place, set(ids)), source, reading, how, where)

    if judges:
        if selection != "random":
            raise InputError("a pool for a judge is drawn at random.", "Leave out --pick and --id.")
        request = PoolRequest.checked(local, judges, question, dev_share, certify_class, stated)
        pool, warnings = request.pool(
            lambda: draw(
                pool_size or DEFAULT_POOL_SIZE,
                lambda id: place_of((id, None), seed),
                request.question == RESOLVED,
            ),
            seed=seed,
            more_logs=bool(logs is not None or release),
        )
        check_pairs(request.gold.questions[request.question], pool.items.values())
        if raters or overlap is not None:
            pool = pool.shared_among(raters, shared)

        def ask_for(request: PoolRequest, sheets: Mapping[str | None, Path]) -> Sampled:
            models = ModelClient(
                local.workspace, concurrency=concurrency, budget=budget, batch=batch, dry_run=dry_run
            )
            judging = request.judging(pool, concurrency=concurrency, stop_on_outage=not (batch or dry_run))
            return (
                request.estimate(judging, models)
                if dry_run
                else request.sample(judging, size, models, sheets)
            )

        # One call answers all of a judge's questions, so the others add no cost to an estimate.
        others = {
            other: sheet_paths(Path(out), raters, other) if out else {}
            for other in ([] if is_named or dry_run else request.other_questions())
        }
        sampled = ask_for(request, sheets)
        for other, its_sheets in others.items():
            sampled += ask_for(PoolRequest.checked(local, judges, other, dev_share, None), its_sheets)
        return structs.replace(sampled, warnings=[*warnings, *sampled.warnings])

    if has_pool(local):
        raise InputError(f"'{name}' was drawn for a judge.", "Name it with --for, or choose another --name.")
    if dry_run or batch or pool_size or budget is not None:
        raise InputError("--dry-run, --budget, --batch and --pool-size go with --for.")
    card = local.new_card(dev_share=dev_share)
    drawn = draw(
        size or DEFAULT_SIZE, lambda id: hash_fraction(id, purpose=f"sample {seed}"), question == RESOLVED
    )
    items = [Item(found.id, natural_group(found), found, selection) for found in drawn.conversations]
    asked = stated or on_card(local).get(question) or default_question(question)
    check_pairs(asked, items)
    asked = structs.replace(asked, certified_class=certify_class or asked.certified_class)
    added = _store(local, card, asked, items, _assigned(items, shared, raters, drawn.drawn_from))
    write_sheets(sheets, local, question)
    return Sampled(
        name,
        drawn.drawn_from,
        selection,
        drawn.population,
        len(items),
        len(added),
        sum(entry.votes_wanted > 1 for entry in added),
        list(sheets.values()),
        drawn.warnings,
        question,
    )


def _source(
    logs: Sources, reading: ReadOptions, served: str | None, since: str | None, local: LocalSet
) -> tuple[Sources, ReadOptions, str]:
    """What to draw from, how to read it, and what the queue records that it was."""
    if (served and logs is not None) or (since and not served):
        raise InputError("--served takes the place of LOGS, and --since goes with it.")
    if not served:
        return logs, reading, "logs"
    from voirdire.online.served import served_conversations

    traffic = served_conversations(served, since=since, workspace=local.workspace)
    grouped = dataclasses.replace(reading, single_turn=True)  # by the service
    return traffic, grouped, f"traffic served by {served}" + (f" since {since}" if since else "")


def _described(drawn: list[Conversation], source: Logs, reading: ReadOptions, how: str, origin: str) -> Drawn:
    population, warnings = source.summary.conversations, list(source.summary.warnings)
    where = " and ".join(
        f"{key}={' or '.join(map(str, value)) if isinstance(value, list) else value}"
        for key, value in reading.where.items()
    )
    if where and how == "random":
        warnings.append(f"This is a random sample only of conversations where {where}.")
    return Drawn(
        drawn,
        population,
        f"{how}, of {population:,} in {origin}" + (f" where {where}" if where else ""),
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


def _draw(source: Logs, size: int, place: Callable[[str], float], ids: set[str]) -> list[Conversation]:
    """Those with the smallest places, in that order, so that any first part is a random sample too."""
    with progress_bar("Reading") as advance:

        def candidates() -> Iterator[Conversation]:
            for conversation in source:
                advance()
                if not ids or conversation.id in ids:
                    yield conversation

        drawn = heapq.nsmallest(len(ids) or size, candidates(), key=lambda found: place(found.id))
    if missing := ids - {conversation.id for conversation in drawn}:
        raise InputError(f"there is no conversation with the id {', '.join(map(repr, sorted(missing)))}.")
    return drawn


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
    local: LocalSet, card: Card, question: Question, items: list[Item], assigned: list[Assignment]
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
        if not local.card_file.exists() or question.scale != YES_NO:
            local.write_card(card, {question.name: QuestionCard.of(question)})
    return added
