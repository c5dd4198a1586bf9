"""Choose the transcripts that a page holds, so that every count it shows has examples."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat, zip_longest
from typing import NamedTuple

from markupsafe import Markup

from voirdire.conversations.model import Conversation
from voirdire.encoding import hash_fraction
from voirdire.evaluate.question.words import outcome_name
from voirdire.evaluate.scored import Scored
from voirdire.evaluate.simulation_summary import CLEAN, ScenarioResult, SimulationSummary
from voirdire.evaluate.store import Run
from voirdire.reports.excerpts import excerpt, page_json
from voirdire.reports.wording import LAST_TURN_SHOWN, run_id, run_title, turn_name
from voirdire.verdicts import RESOLVED

MOST_TRANSCRIPTS = 2000
MOST_BYTES = 7_000_000
"""For the transcripts of all runs together. The rest of 10 MB is for charts and tables."""

_MOST_BYTES_EACH = 100_000
_MOST_SCENARIOS = 100

_LABELS = {
    "all": "All conversations",
    "outcome": "Counted as {}",
    "answer": "{}",
    "scored-by": "Scored by {}",
    "cell": "Turn score {}",
    "criterion": "A turn fails {}",
    "finding": "Flagged by {}",
    "failing-turn": "First failing turn: {}",
    "error": "An error of {}",
    "reconstructed": "Reconstructed from fragments",
    "stop": "Stopped by: {}",
    "scenario": "Scenario {}",
}


class Count(NamedTuple):
    """One of the counts of a run that lead to transcripts."""

    run: str
    """Its id in the page."""
    what: str
    name: str = ""

    @property
    def key(self) -> str:
        return "/".join(self)


@dataclass(frozen=True)
class Sample:
    totals: dict[Count, int]
    """The conversations in each count that has an example."""
    excerpts: list[bytes]
    titles: dict[str, str]

    @property
    def conversations(self) -> int:
        """How many it was drawn from."""
        return sum(total for count, total in self.totals.items() if count.what == "all")

    def key(self, run: str, what: str, name: str = "") -> str | None:
        count = Count(run, what, name)
        return count.key if count in self.totals else None

    def as_json(self) -> Markup:
        counts = [
            {"key": count.key, "run": self.titles[count.run], "label": _label(count), "total": total}
            for count, total in self.totals.items()
        ]
        return Markup(
            (b'{"counts":%b,"transcripts":[%b]}' % (page_json(counts), b",\n".join(self.excerpts))).decode()
        )


def sample_transcripts(runs: Sequence[Run]) -> Sample:
    """The same runs always give the same sample. Memory does not grow with their size."""
    summaries = [run.summary for run in runs]
    samples = [_Sampler(run, run_id(run.summary, summaries)).sample(MOST_BYTES // len(runs)) for run in runs]
    return Sample(
        {count: total for each in samples for count, total in each.totals.items()},
        [content for each in samples for content in each.excerpts],
        {run_id(run, summaries): run_title(run, summaries) for run in summaries},
    )


def listed_scenarios(simulation: SimulationSummary) -> list[ScenarioResult]:
    """The least successful first."""
    return sorted(simulation.scenarios, key=lambda each: each.success_rate.value or 0)[:_MOST_SCENARIOS]


def _label(count: Count) -> str:
    name = {
        "cell": count.name.replace("-", ", "),
        "stop": count.name.replace("_", " "),
        "answer": count.name.replace("/", ": "),
        "scored-by": count.name.rpartition("/")[2]
        + (f" on {count.name.rpartition('/')[0]}" if "/" in count.name else ""),
        "criterion": count.name.rpartition("/")[2],
    }.get(count.what, count.name)
    return _LABELS[count.what].format(name)


class _Sampler:
    def __init__(self, run: Run, id_: str) -> None:
        self._id = id_
        self._run = run
        self._summary = summary = run.summary
        listed = listed_scenarios(summary.simulation) if summary.simulation else []
        self._scenarios = {(each.scenario, each.variant): each.name for each in listed}
        # A suite counts first failing turns in every conversation, or in the unresolved ones only.
        counted = sum(summary.first_failing_turns.values())
        self._failing_turns_everywhere = counted > 0 and counted == sum(
            scored.first_failure is not None for _, _, scored in run.results()
        )

    def sample(self, most_bytes: int) -> Sample:
        totals, positions = self._draw()
        most_each = min(_MOST_BYTES_EACH, most_bytes // (len(totals) or 1))
        excerpts, shown = {}, set()
        for position, (conversation, scored) in zip(positions, self._run.at(positions), strict=True):
            counts = self._counts(scored, conversation)
            keys = sorted(count.key for count in counts)
            content = excerpt(conversation, scored, self._summary, keys, most_bytes=most_each)
            if (most_bytes := most_bytes - len(content)) < 0:
                break
            excerpts[position] = content
            shown |= counts
        return Sample(
            {count: total for count, total in totals.items() if count in shown},
            [excerpts[position] for position in sorted(excerpts)],
            {},
        )

    def _draw(self) -> tuple[dict[Count, int], list[int]]:
        """The size of each count, and positions that take one from each count in turn."""
        totals: Counter[Count] = Counter()
        drawn: dict[Count, list[tuple[float, int]]] = defaultdict(list)
        conversations = self._run.conversations() if self._scenarios else repeat(None)
        for (position, id_, scored), conversation in zip(self._run.results(), conversations, strict=False):
            ticket = (hash_fraction(id_, purpose="report"), position)
            for count in self._counts(scored, conversation):
                totals[count] += 1
                keep = heapq.heappush if totals[count] <= MOST_TRANSCRIPTS else heapq.heappushpop
                keep(drawn[count], ticket)
        order = sorted(totals, key=lambda each: (list(_LABELS).index(each.what), each.name.zfill(2)))
        rounds = zip_longest(*(sorted(drawn[count], reverse=True) for count in order))
        positions = dict.fromkeys(ticket[1] for tickets in rounds for ticket in tickets if ticket)
        return {count: totals[count] for count in order}, list(positions)[:MOST_TRANSCRIPTS]

    def _counts(self, scored: Scored, conversation: Conversation | None) -> set[Count]:
        found = [("all", ""), *self._resolution_counts(scored), *_judge_counts(scored)]
        if conversation and self._scenarios:
            metadata = conversation.metadata
            found.append(("stop", str(metadata.get("stop_reason"))))
            if name := self._scenarios.get((metadata.get("scenario", ""), metadata.get("variant", CLEAN))):
                found.append(("scenario", name))
        return {Count(self._id, *each) for each in found}

    def _resolution_counts(self, scored: Scored) -> Iterator[tuple[str, str]]:
        turns = self._summary.turns
        for question, answer in scored.all_answers():
            yield outcome_count(question, answer.outcome)
            if answer.said:
                yield scorer_count(question, answer.said.by)
        if turns and (cell := scored.cell(turns.good_turn_score)):
            yield "cell", cell
        turn = scored.first_failure.verdict.at_turn if scored.first_failure else None
        if turn is not None and (self._failing_turns_everywhere or scored.outcome == "fail"):
            yield "failing-turn", turn_name(min(turn, LAST_TURN_SHOWN))
        if scored.reconstructed:
            yield "reconstructed", ""


def outcome_count(question: str, outcome: str) -> tuple[str, str]:
    if question == RESOLVED:
        return "outcome", outcome_name(question, outcome)
    return "answer", f"{question}/{outcome}"


def scorer_count(question: str, scorer: str) -> tuple[str, str]:
    return "scored-by", scorer if question == RESOLVED else f"{question}/{scorer}"


def _judge_counts(scored: Scored) -> Iterator[tuple[str, str]]:
    yield from (("error", failed.by) for failed in scored.errors())
    yield from (("finding", name) for name in scored.flagged_by())
    for name, verdicts in (scored.turns or {}).items():
        for verdict in verdicts:
            if verdict.outcome == "fail":
                yield "criterion", f"{name}/{verdict.question}" if verdict.question else name
