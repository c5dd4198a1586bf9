"""Count one question's answers in memory that does not grow with the run."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from voirdire.calibrate.requests import RequestSample
from voirdire.conversations.model import Conversation
from voirdire.evaluate.question.answer import Answer
from voirdire.evaluate.question.gate import QuestionGate
from voirdire.evaluate.question.own_labels import Drawn, OwnLabel, OwnLabels
from voirdire.scales.yes_no import YES_NO
from voirdire.stats.bounds import Proportion
from voirdire.verdicts import Outcome, Value


class Profile(NamedTuple):
    """Answers that are alike in all of these are counted together."""

    outcome: Outcome | None
    """Of the verdict that counts."""
    by_judge: bool
    judge: Outcome | None
    check: Outcome | None
    checked_by: str | None
    label: Outcome | None
    """Where it is in a random sample that was labelled."""
    reached_at: int | None
    value: Value | None = None
    """The judge's rating or class."""
    votes: tuple[Value, ...] = ()
    """In place of `label`, on those scales."""
    drawn: Drawn | None = None
    """Whose sample that is."""

    @property
    def passes(self) -> bool:
        return self.outcome == "pass"

    @property
    def scored(self) -> bool:
        return self.outcome is not None


class Traits(NamedTuple):
    """What else is known of a conversation, for the figures that set its answer beside that."""

    scenario: str | None
    turn_count: int
    high_turn_score: bool | None
    failing_turn: int | None


Key = TypeVar("Key")
Test = Callable[[Profile], bool]
Profiles = tuple[tuple[Profile, int], ...]
"""How many of a conversation's answers have each profile."""


@dataclass
class QuestionTally:
    conversations: Counter[tuple[Traits, Profiles]] = field(default_factory=Counter)
    model_changes: set[str] = field(default_factory=set)
    labelled_requests: dict[Drawn, RequestSample] = field(default_factory=lambda: defaultdict(RequestSample))
    own_scores: dict[Drawn, list[float]] = field(default_factory=lambda: defaultdict(list))
    """Of the judge's labelled verdicts, where they are of the kind that its certificate vouches for."""

    def __iter__(self) -> Iterator[tuple[Traits, Profile, int]]:
        """Each kind of answer, and how often it was given."""
        for (traits, profiles), times in self.conversations.items():
            for profile, repeats in profiles:
                yield traits, profile, times * repeats

    def count(self, holds: Test = lambda profile: True) -> int:
        return sum(times for _, profile, times in self if holds(profile))

    def histogram(self, key: Callable[[Traits, Profile], Key | None]) -> dict[Key, int]:
        """How many answers have each key, in its order. None is left out."""
        counts: Counter[Any] = Counter()
        for traits, profile, times in self:
            if (value := key(traits, profile)) is not None:
                counts[value] += times
        return dict(sorted(counts.items()))

    def share(self, holds: Test, among: Test = lambda profile: True) -> Proportion:
        """The repeats of one scenario are not independent, and nor are the turns of one conversation."""
        if scenarios := self.by_scenario(holds, among):
            return Proportion.over_groups(*zip(*scenarios.values(), strict=True))
        kinds: Counter[tuple[int, int]] = Counter()
        for (_, profiles), times in self.conversations.items():
            kinds[_hits_and_size(profiles, holds, among)] += times
        if all(size <= 1 for _, size in kinds):
            return Proportion.of(kinds[1, 1], kinds[1, 1] + kinds[0, 1])
        return Proportion.over_groups(*np.repeat(list(kinds), list(kinds.values()), axis=0).T)

    def by_scenario(self, holds: Test, among: Test = lambda profile: True) -> dict[str, tuple[int, int]]:
        """For a simulation: how many answers hold, and of how many."""
        groups: dict[str, tuple[int, int]] = {}
        for traits, profile, times in self:
            if traits.scenario is not None and among(profile):
                hits, size = groups.get(traits.scenario, (0, 0))
                groups[traits.scenario] = (hits + times * holds(profile), size + times)
        return dict(sorted(groups.items()))

    def repeats(self, holds: Test) -> dict[str, tuple[int, int]]:
        """For each scenario: in how many repeats every answer holds, and of how many."""
        groups: dict[str, tuple[int, int]] = {}
        for (traits, profiles), times in self.conversations.items():
            if traits.scenario is not None and profiles:
                hits, size = groups.get(traits.scenario, (0, 0))
                groups[traits.scenario] = (hits + times * all(holds(p) for p, _ in profiles), size + times)
        return dict(sorted(groups.items()))

    def has_several_labels_in_a_conversation(self) -> bool:
        """An audit draws each turn by itself, so its labels are independent wherever they fall."""
        counts = (sum(n for p, n in each if p.label and p.drawn == "gold") for _, each in self.conversations)
        return any(count > 1 for count in counts)

    def without_labels(self, drawn: Drawn) -> "QuestionTally":
        changed = self._changed(lambda p: p._replace(label=None, votes=()) if p.drawn == drawn else p)
        changed.own_scores = {key: scores for key, scores in self.own_scores.items() if key != drawn}
        return changed

    def checks_alone(self) -> "QuestionTally":
        return self._changed(lambda profile: profile._replace(outcome=profile.check, by_judge=False))

    def judge_alone(self) -> "QuestionTally":
        return self._changed(lambda profile: profile if profile.by_judge else profile._replace(outcome=None))

    def where_the_judge_worked(self) -> "QuestionTally":
        """A failed call says nothing of the conversation, and the checks' answer has other error rates."""
        return self._changed(lambda profile: None if profile.judge in (None, "error") else profile)

    def _changed(self, change: Callable[[Profile], Profile | None]) -> "QuestionTally":
        changed = QuestionTally()
        for (traits, profiles), times in self.conversations.items():
            kept = tuple((new, repeats) for profile, repeats in profiles if (new := change(profile)))
            changed.conversations[traits, kept] += times
        return changed


def _hits_and_size(profiles: Profiles, holds: Test, among: Test) -> tuple[int, int]:
    counted = [(holds(profile), repeats) for profile, repeats in profiles if among(profile)]
    return sum(repeats for hit, repeats in counted if hit), sum(repeats for _, repeats in counted)


class QuestionTallier:
    def __init__(self, gate: QuestionGate, labels: OwnLabels) -> None:
        self.tally = QuestionTally()
        self.labels = labels
        self._question = gate.question

    def add(self, conversation: Conversation, answers: Sequence[Answer], traits: Traits) -> None:
        labels = self.labels.on(conversation) if conversation.id in self.labels else None
        if labels:
            self._note_labels(conversation, answers, labels)
        if len(answers) == 1:
            profiles: Profiles = ((self._profile(answers[0], labels), 1),)
        else:
            alike = Counter(self._profile(answer, labels) for answer in answers)
            profiles = tuple(sorted(alike.items(), key=hash))
        self.tally.conversations[traits, profiles] += 1

    def _profile(self, answer: Answer, labels: Mapping[int | None, OwnLabel] | None) -> Profile:
        own = labels.get(answer.turn) if labels else None
        label, drawn = own if own and own.drawn != "verdict" else (None, None)
        said, judge, check = answer.said, answer.judge, answer.check
        if answer.model_change:
            self.tally.model_changes.add(answer.model_change)
        return Profile(
            said.verdict.outcome if said else None,
            said is not None and said is judge,
            judge.verdict.outcome if judge else None,
            check.verdict.outcome if check else None,
            check.by if check else None,
            label.answer if label else None,
            judge.verdict.at_turn if judge and judge.verdict.outcome == "pass" else None,
            judge.verdict.value if judge else None,
            tuple(sorted(label.deciding)) if label and self._question.scale != YES_NO else (),
            drawn,
        )

    def _note_labels(
        self, conversation: Conversation, answers: Sequence[Answer], labels: Mapping[int | None, OwnLabel]
    ) -> None:
        for drawn in {each.drawn for each in labels.values()}:
            self.tally.labelled_requests[drawn].add(conversation)
        for answer in answers:
            said, own = answer.judge.verdict.given if answer.judge else None, labels.get(answer.turn)
            if own and said is not None and self._question.vouches_for(said):
                self.tally.own_scores[own.drawn].append(self._question.scale.score(said, own.label.deciding))
