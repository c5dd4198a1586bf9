"""Count a run's results in memory that does not grow with the run."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from voirdire.calibrate.requests import RequestSample
from voirdire.conversations.model import Conversation
from voirdire.evaluate.gated_suite import GatedSuite
from voirdire.evaluate.question.answer import Answer
from voirdire.evaluate.question.own_labels import OwnLabels
from voirdire.evaluate.question.tally import QuestionTallier, QuestionTally, Traits
from voirdire.evaluate.scored import Scored, is_high
from voirdire.verdicts import Outcome, Value, Verdict

_MOST_ERROR_KINDS = 100


class _Given(NamedTuple):
    part: str
    """Of the suite: judge, check, advisory, diagnose or turns."""
    judge: str
    question: str | None
    """None for a verdict that is on all of the judge's questions."""
    stage: str | None
    outcome: Outcome
    value: Value | None


@dataclass
class Tally:
    questions: dict[str, QuestionTally]
    conversations: int = 0
    verdicts: Counter[_Given] = field(default_factory=Counter)
    """Of checks only the errors, since the questions' tallies have their answers."""
    turn_scores: Counter[float] = field(default_factory=Counter)
    errors: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By judge and reason."""
    flags: Counter[str] = field(default_factory=Counter)
    requests: RequestSample = field(default_factory=RequestSample)

    def said(self, part: str, judge: str, question: str | None = None) -> Counter[Outcome]:
        """A judge's verdicts on one question, or on any."""
        said: Counter[Outcome] = Counter()
        for given, times in self.verdicts.items():
            if (given.part, given.judge) == (part, judge) and (
                not question or given.question in (None, question)
            ):
                said[given.outcome] += times
        return said

    def values(self, part: str, judge: str, question: str) -> dict[str, int]:
        """How often a judge gave each rating or class."""
        counts: Counter[Value] = Counter()
        for given, times in self.verdicts.items():
            if (given.part, given.judge, given.question) == (
                part,
                judge,
                question,
            ) and given.value is not None:
                counts[given.value] += times
        return {str(value): counts[value] for value in sorted(counts)}

    def stages(self, question: str) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for given, times in self.verdicts.items():
            if (given.part, given.question) == ("judge", question) and given.stage:
                counts[given.stage] += times
        return dict(sorted(counts.items()))


class Tallier:
    """Adds scored conversations to a tally."""

    def __init__(self, suite: GatedSuite, *, simulated: bool = False) -> None:
        self._questions = {
            name: QuestionTallier(gate, OwnLabels(gate, suite.workspace, simulated=simulated))
            for name, gate in suite.questions.items()
        }
        self.tally = Tally({name: each.tally for name, each in self._questions.items()})
        self._good_turn_score = suite.definition.good_turn_score
        self._simulated = simulated

    def reads(self, conversation_id: str) -> bool:
        """Whether `add` needs this conversation's messages."""
        is_labelled = any(conversation_id in each.labels for each in self._questions.values())
        return is_labelled or self.tally.requests.wants(conversation_id)

    def add(self, conversation: Conversation, scored: Scored, *, leave_out: Container[str] = ()) -> None:
        """`leave_out` names the questions in whose rates this conversation is not."""
        tally, turn_score, failure = self.tally, scored.turn_score(), scored.first_failure
        traits = Traits(
            str(conversation.metadata.get("scenario")) if self._simulated else None,
            scored.turn_count,
            is_high(turn_score, self._good_turn_score),
            failure.verdict.at_turn if failure else None,
        )
        tally.conversations += 1
        tally.requests.add(conversation)
        for question, tallier in self._questions.items():
            if question not in leave_out:
                answers = scored.answers(question)
                tallier.add(conversation, answers, traits)
                self._count_answers(question, answers)
        if turn_score is not None:
            tally.turn_scores[round(turn_score, 6)] += 1
        if scored.reconstructed:
            tally.flags["reconstructed"] += 1
        if scored.findings or scored.turns:
            self._count_ungated(scored)

    def _count_answers(self, question: str, answers: Sequence[Answer]) -> None:
        for answer in answers:
            if answer.judge:
                self._count("judge", answer.judge.by, question, answer.judge.verdict)
            for failed in answer.check_errors:
                self._count("check", failed.by, question, failed.verdict)
            for name, verdict in answer.advisory.items() if answer.advisory else ():
                self._count("advisory", name, question, verdict)

    def _count_ungated(self, scored: Scored) -> None:
        for name, verdict in (scored.findings or {}).items():
            self._count("diagnose", name, None, verdict)
        for name, verdicts in (scored.turns or {}).items():
            for verdict in verdicts:
                self._count("turns", name, verdict.question, verdict)

    def _count(self, part: str, judge: str, question: str | None, verdict: Verdict) -> None:
        self.tally.verdicts[_Given(part, judge, question, verdict.stage, verdict.outcome, verdict.value)] += 1
        if verdict.shortened:
            self.tally.flags["shortened"] += 1
        if verdict.outcome == "error":
            errors, reason = self.tally.errors, verdict.reason[:200]
            known = (judge, reason) in errors or len(errors) < _MOST_ERROR_KINDS
            errors[judge, reason if known else "Other errors."] += 1
