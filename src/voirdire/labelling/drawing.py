"""Choose conversations from logs, a run or served traffic, and share them out among raters."""

import dataclasses
import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct, structs
from msgspec.structs import replace

from voirdire.calibrate.sequential.labelling import Progress
from voirdire.conversations.logs import Logs, Sources
from voirdire.conversations.model import Conversation
from voirdire.conversations.options import ReadOptions
from voirdire.errors import InputError
from voirdire.evaluate.scored import Scored
from voirdire.evaluate.store import load_run
from voirdire.goldsets.card import Card, QuestionCard
from voirdire.goldsets.loading import questions_of
from voirdire.goldsets.local import Assignment, LocalSet
from voirdire.goldsets.model import Item, Selection, natural_group
from voirdire.goldsets.storing import Changes, merge_items
from voirdire.llm.usage import Usage
from voirdire.masking.masker import ids_by_spelling
from voirdire.progress import progress_bar
from voirdire.verdicts import RESOLVED
from voirdire.viewable import Viewable
from voirdire.workspace import Workspace

Pick = Literal["random", "disagreements", "unscored", "flagged"]
DEFAULT_OVERLAP = 0.2


class Sample(NamedTuple):
    """Items in one order, of which any first part is a sample too. A fixed set or a pool is made of it."""

    items: list[Item]
    population: int
    """The conversations that could have been drawn."""
    drawn_from: str
    """Where they came from, and how they were drawn."""
    warnings: list[str]
    masked: dict[str, int]


class Sampled(Viewable, Struct, frozen=True):
    name: str
    drawn_from: str
    selection: Selection
    population: int
    """The conversations that could have been drawn."""
    drawn: int
    """For judges, the labels that have been asked for so far."""
    new: int
    """Those that were not waiting for labels already."""
    overlap: int
    """Of the new ones, those that two raters are to label."""
    sheets: list[Path]
    warnings: list[str]
    question: str = RESOLVED
    pool: int | None = None
    """The conversations in the pool, for a set that is drawn for judges."""
    judges: list[Progress] = []
    usage: dict[str, Usage] = {}
    """What those judges' calls took, or in a dry run would take."""
    asked: dict[str, str] = {}
    """How each question is put to raters."""
    masked: dict[str, int] = {}
    """The details that were masked in the logs, by kind."""

    def __add__(self, other: "Sampled") -> "Sampled":
        """With the draw for a further question on the same pool."""
        return replace(
            self,
            drawn=self.drawn + other.drawn,
            new=self.new + other.new,
            overlap=self.overlap + other.overlap,
            sheets=[*self.sheets, *other.sheets],
            warnings=[*self.warnings, *other.warnings],
            asked=self.asked | other.asked,
            judges=[*self.judges, *other.judges],
            usage={
                name: self.usage.get(name, Usage()) + other.usage.get(name, Usage())
                for name in self.usage | other.usage
            },
        )


def _scorers_disagree(scored: Scored) -> bool:
    verdicts = [said.verdict for said in (scored.judge, scored.check) if said]
    return len({v.outcome for v in (*verdicts, *(scored.advisory or {}).values()) if v.answered}) > 1


_PICKS: dict[Pick, Callable[[Scored], bool]] = {
    "disagreements": _scorers_disagree,
    "unscored": lambda scored: scored.said is None,
    "flagged": lambda scored: any(found.outcome == "fail" for found in (scored.findings or {}).values()),
}


@dataclasses.dataclass(frozen=True)
class Traffic:
    """What a sample is drawn from: logs, a release's run, or what a suite served."""

    logs: Sources
    release: str | None
    served: str | None
    since: str | None
    reading: ReadOptions
    pick: Pick
    ids: frozenset[str]
    workspace: Workspace

    def __post_init__(self) -> None:
        if (self.served and self.logs is not None) or (self.since and not self.served):
            raise InputError("--served takes the place of LOGS, and --since goes with it.")

    @property
    def is_given(self) -> bool:
        """A pool that is frozen needs none."""
        return self.logs is not None or bool(self.release or self.served)

    @property
    def selection(self) -> Selection:
        return "random" if self.pick == "random" and not self.ids else "purposive"

    def draw(self, most: int, place: Callable[[str], float], *, whole: bool) -> Sample:
        """Those whose ids have the smallest places, in that order. With `whole`, fragments are refused."""
        reading = dataclasses.replace(self.reading, single_turn=True) if self.served else self.reading
        source = Logs(self._sources(), reading, whole=whole and not self.release, workspace=self.workspace)
        typed = ids_by_spelling(self.ids)
        with progress_bar("Reading") as advance:

            def candidates() -> Iterator[Conversation]:
                for conversation in source:
                    advance()
                    if not typed or conversation.id in typed:
                        yield conversation

            drawn = heapq.nsmallest(len(self.ids) or most, candidates(), key=lambda found: place(found.id))
        if missing := self.ids - {typed.get(conversation.id) for conversation in drawn}:
            raise InputError(f"there is no conversation with the id {', '.join(map(repr, sorted(missing)))}.")
        return self._described([Item(it.id, natural_group(it), it, self.selection) for it in drawn], source)

    def _sources(self) -> Sources:
        if not self.is_given or (self.release and (self.served or self.logs is not None)):
            raise InputError("a sample is drawn from one place.", "Give one of LOGS, --release and --served.")
        if self.release:
            return self._picked_from(self.release)
        if self.pick != "random":
            cause = f"picking {self.pick} needs a run's verdicts."
            raise InputError(cause, "Give --release TAG instead of LOGS.")
        if not self.served:
            return self.logs
        from voirdire.online.served import served_conversations

        return served_conversations(self.served, since=self.since, workspace=self.workspace)

    def _picked_from(self, release: str) -> Iterator[Conversation]:
        run = load_run(release, workspace=self.workspace)
        if self.pick == "random":
            return run.conversations()
        positions = [position for position, _, scored in run.results() if _PICKS[self.pick](scored)]
        if not positions:
            raise InputError(f"the run of '{release}' has no conversation to pick as {self.pick}.")
        return (conversation for conversation, _ in run.at(positions))

    def _described(self, items: list[Item], source: Logs) -> Sample:
        population, warnings = source.summary.conversations, list(source.summary.warnings)
        origin = f"release {self.release}" if self.release else "logs"
        if self.served:
            origin = f"traffic served by {self.served}" + (f" since {self.since}" if self.since else "")
        where = " and ".join(
            f"{key}={' or '.join(map(str, value)) if isinstance(value, list) else value}"
            for key, value in self.reading.where.items()
        )
        if where := source.screen.masker.mask(where):  # It is committed with the set.
            origin += f" where {where}"
            if self.selection == "random":
                warnings.append(f"This is a random sample only of conversations where {where}.")
        drawn_from = f"{'ids' if self.ids else self.pick}, of {population:,} in {origin}"
        return Sample(items, population, drawn_from, warnings, source.summary.masked)


def checked_overlap(overlap: float | None, raters: Sequence[str], *, to_sheets: bool) -> float:
    alone = len(raters) == 1 or (to_sheets and not raters)
    if overlap is not None and not 0 <= overlap <= 1:
        raise InputError(f"the overlap is {overlap}.", "Give a share from 0 to 1, such as 0.2.")
    if overlap and alone:
        raise InputError("an overlap needs two raters or more.", "Name each with --rater.")
    if alone:
        return 0
    return DEFAULT_OVERLAP if overlap is None else overlap


def assignments(
    items: list[Item], overlap: float, raters: Sequence[str], drawn_from: str
) -> list[Assignment]:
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


def add_to_queue(
    local: LocalSet,
    card: Card,
    question: str,
    entry: QuestionCard,
    items: list[Item],
    assigned: list[Assignment],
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
        queued = {it.item for it in queue if it.question is None}
        added = [it for it in assigned if it.item not in queued]
        listed = questions_of(local.card() or card, local.votes()) if local.card() else {}
        local.write(
            items=merged.values(), queue=[*queue, *added], card=card, questions=listed | {question: entry}
        )
    return added
