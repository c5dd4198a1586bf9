"""On a set that was drawn for judges, ask for labels until each of them is decided."""

import shlex
from collections.abc import Sequence
from itertools import chain, islice, zip_longest

from voirdire.calibrate.policy import load_policy
from voirdire.calibrate.sequential.labelling import PoolLabelling, Progress
from voirdire.calibrate.sequential.queues import finished_labels
from voirdire.goldsets.local import Assignment
from voirdire.goldsets.model import GoldSet
from voirdire.goldsets.pool import Pool
from voirdire.labelling.controls import Tone
from voirdire.labelling.live_set import LiveSet
from voirdire.labelling.questionnaire import Questionnaire
from voirdire.labelling.reading_on import ReadingOn
from voirdire.labelling.sources import Evidence, Wanted

_FEWEST_OFFERED, _MOST_OFFERED = 20, 100
_STORED_AHEAD = 20


class UntilDecided:
    has_an_end = False

    def __init__(
        self,
        live: LiveSet,
        questionnaire: Questionnaire,
        questions: Sequence[str],
        pool: Pool,
        reading_on: ReadingOn,
    ) -> None:
        policy = load_policy(live.local.workspace)
        self._live, self._questionnaire, self._pool, self._reading_on = live, questionnaire, pool, reading_on
        self._labellings = {
            name: PoolLabelling(live.local, live.gold, name, pool, policy) for name in questions
        }
        self._up_to: GoldSet | None = None
        self._progress: list[Progress] = []
        self._wanted: list[Wanted] = []

    def wanted(self) -> Sequence[Wanted]:
        self._catch_up()
        return self._wanted

    def wants_more_later(self) -> bool:
        self._catch_up()
        return any(each.labels_left for each in self._progress)

    def evidence(self) -> list[Evidence]:
        self._catch_up()
        return [self._evidence(each) for each in self._progress]

    def _catch_up(self) -> None:
        if self._up_to is self._live.gold:
            return
        gold, offered, self._progress = self._live.gold, [], []
        for labelling in self._labellings.values():
            progress = labelling.progress(gold)
            offered.append(self._offered(labelling, progress))
            self._progress += progress
            if short := [each.judge for each in progress if each.needs_verdicts]:
                self._reading_on.start(labelling, short)
        in_turn = chain.from_iterable(zip_longest(*offered))
        self._wanted, self._up_to = [self._as_wanted(entry) for entry in in_turn if entry], self._live.gold

    def _offered(self, labelling: PoolLabelling, progress: list[Progress]) -> list[Assignment]:
        """About as many as are needed, so that one rater does not label on and on behind another's gap."""
        gold = self._live.gold
        given = len(finished_labels(gold, labelling.question, labelling.asked))
        needed = max((each.labels + (each.labels_left or 0) for each in progress), default=0)
        count = min(max(needed - given, _FEWEST_OFFERED), _MOST_OFFERED)
        coming = list(islice(labelling.wanted(gold), count + _STORED_AHEAD))
        if not set(labelling.asked).issuperset(coming[:count]):
            labelling.ask(gold, coming)
            self._live.take_in_items()
        return coming[:count]

    def _as_wanted(self, entry: Assignment) -> Wanted:
        """Whoever reads a whole conversation answers every question, but those whose turns a judge picks."""
        targets = [(entry.question or "", entry.turn)]
        if entry.turn is None:
            every = self._questionnaire.targets(self._live.conversation(entry.item))
            targets = [(name, turn) for name, turn in every if turn is None or name not in self._labellings]
        return Wanted(entry.item, entry.votes_wanted, entry.raters, tuple(targets))

    def _evidence(self, found: Progress) -> Evidence:
        states: dict[str, tuple[str, Tone]] = {
            "certified": ("Enough labels", "pass"),
            "rejected": ("Not worth more labels", "fail"),
        }
        undecided: tuple[str, Tone] = (
            ("More labels needed", "plain") if found.labels_left else ("Inconclusive", "unsure")
        )
        certify = shlex.join(
            ["voirdire", "certify", found.judge, "--gold", self._live.gold.name, "--question", found.question]
        )
        remarks = list(found.reasons)
        if found.needs_verdicts:
            remarks.append(
                self._reading_on.remark(found.judge)
                or f"The judge must read more of the pool. Run: {certify}"
            )
        elif not found.labels_left:
            remarks.append(f"To store the decision, run: {certify}")
        state = states.get(found.state, undecided)
        return Evidence(
            found.judge, found.question, *state, found.progress, found.labels, found.labels_left, remarks
        )
