"""The labels that there are today on a run's own conversations, in its gold sets and their audits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import chain
from statistics import fmean

from msgspec.structs import replace

from voirdire.calibrate.audits import audit_set_name
from voirdire.calibrate.policy import Policy, load_policy
from voirdire.evaluate.question.lineup import Case, labelled_digest
from voirdire.evaluate.question.rate import Entry, Figure, Labelled, Order, estimate_rate
from voirdire.evaluate.question.result import QuestionResult
from voirdire.goldsets.history import Votes, labels_set_aside, labels_with_versions, note_evidence_shown
from voirdire.goldsets.loading import load_gold
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.model import GoldSet, Item, Label
from voirdire.questions import Question
from voirdire.scales.base import Scale
from voirdire.scales.kinds import read_scale
from voirdire.stats.bounds import Proportion
from voirdire.workspace import Workspace


class _Set:
    """One gold set's labels on one question. Each has its deciding votes, and then any that they replaced."""

    def __init__(self) -> None:
        self.scale: Scale | None = None
        self.by_id: dict[str, list[tuple[Label, list[Votes]]]] = defaultdict(list)
        self._by_digest: dict[tuple[str, int | None], list[Votes]] = defaultdict(list)

    def add(self, label: Label, versions: list[Votes]) -> None:
        self.by_id[id_ := _conversation_id(label.item)].append((label, versions))
        for transcript in label.item.transcript_digests():
            self._by_digest[labelled_digest(id_, transcript), label.turn] += versions

    def on(self, entry: Entry) -> list[Votes]:
        if found := self._by_digest.get((entry.digest, entry.turn)):
            return found
        # An earlier release stored it unmasked.
        for label, versions in self.by_id.get(entry.id, ()):
            held = label.item.conversation
            if held and label.turn == entry.turn and Case(held.masked()).digest == entry.digest:
                return versions
        return []


class Labels:
    """It reads each set once. `as_first_given` is as if no vote had been changed or set aside."""

    def __init__(
        self, workspace: Workspace, loaded: Iterable[GoldSet] = (), *, as_first_given: bool = False
    ) -> None:
        self._workspace, self._as_first_given = workspace, as_first_given
        self.were_revised = False
        """Some vote of the sets that it has read was changed or set aside."""
        self._loaded = {gold.name: gold for gold in loaded}
        self._set = cache(self._read)

    @cached_property
    def _policy(self) -> Policy:
        return load_policy(self._workspace)

    def has(self, conversation_id: str, gold: str | None, question: str) -> bool:
        return any(conversation_id in self._set(name, question).by_id for name in _sets([gold], question))

    def on_result(self, result: QuestionResult, *other_golds: str | None) -> QuestionResult:
        """With today's labels in its order, and all that follows from them."""
        asked = Question(result.question, result.level, result.certified_class, read_scale(result.scale))
        order = self.on_order(result.order, asked, result.figure, [result.gold, *other_golds])
        vouched = [each for each in order.entries if each.said is not None and asked.vouches_for(each.said)]
        scores = [
            asked.scale.score(each.said, label.votes)
            for each, label in order.labelled(vouched)
            if each.said is not None
        ]
        precision = Proportion.of(sum(scores), len(scores)) if scores else None
        return replace(result, order=order, precision=precision, **estimate_rate(result, order)._asdict())

    def on_order(
        self, order: Order, question: Question, figure: Figure, golds: Sequence[str | None]
    ) -> Order:
        sets = [self._set(name, question.name) for name in _sets(golds, question.name)]
        if figure.ends:  # A 5 of 5 is no 5 of 10.
            sets = [each for each in sets if each.scale == question.scale]
        allowed = set(question.scale.values)

        def labelled(entry: Entry) -> Entry:
            found = [versions for each in sets if (versions := each.on(entry))]
            found = [versions for versions in found if allowed.issuperset(versions[0])]
            # What one set's raters were unsure of, another's may have settled.
            found = [versions for versions in found if versions[0]] or found
            label = _labelled([*chain(*found)], figure) if found else None
            if label is None and entry.forgotten:
                label = _labelled([()], figure)
            return entry if label == entry.label else replace(entry, label=label)

        return replace(order, entries=list(map(labelled, order.entries)))

    def _read(self, name: str, question: str) -> _Set:
        found = _Set()
        if not (card := self._workspace.definitions("gold set").get(name)):
            return found
        if name not in self._loaded:
            self._loaded[name] = load_gold(name, workspace=self._workspace)
        gold, accepted = self._loaded[name], self._policy.for_question(question).label_sources
        found.scale = gold.questions[question].scale if question in gold.questions else None
        if (local := LocalSet(card, self._workspace)).is_audit:
            note_evidence_shown(local)
        labels = list(labels_with_versions(gold, local, question))
        set_aside = labels_set_aside(gold, local, question)
        self.were_revised |= bool(set_aside) or any(len(set(versions)) > 1 for _, versions in labels)
        if self._as_first_given:
            labels = [(label, versions[-1:]) for label, versions in (*labels, *set_aside)]
        for label, versions in labels:
            if label.sources.issubset(accepted):
                found.add(label, versions)
        return found


def _sets(golds: Sequence[str | None], question: str) -> Iterator[str]:
    for gold in filter(None, dict.fromkeys(golds)):
        yield from (gold, audit_set_name(gold, question))


def _conversation_id(item: Item) -> str:
    """An audit lengthens an id that two releases share, and a forgotten item has only that one left."""
    return item.conversation.id if item.conversation else re.sub(r"~[0-9a-f]{8}$", "", item.id)


def _labelled(versions: Sequence[Votes], figure: Figure) -> Labelled:
    if not all(versions):
        return Labelled((0, 1), versions[0])
    worths = [fmean(map(figure.worth_of, votes)) for votes in versions]
    return Labelled((min(worths), max(worths)), versions[0])
