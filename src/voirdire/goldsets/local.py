"""The files of a local gold set: a card that the team edits, and sorted JSONL that diffs well."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import BaseFileLock, FileLock

from voirdire.encoding import digest, encode
from voirdire.errors import InputError
from voirdire.goldsets.card import FORMAT_VERSION, Card, QuestionCard, read_card
from voirdire.goldsets.card_text import in_latest_version, new_card_text, with_questions
from voirdire.goldsets.model import DEFAULT_DEV_SHARE, Item, Recording, Vote
from voirdire.verdicts import Verdict
from voirdire.workspace import Workspace, WorkspaceLike
from voirdire.workspace.files import check_version, read_text
from voirdire.workspace.folders import latest, open_latest, write_together

Line = TypeVar("Line")

RECORDINGS_VERSION = 1

_NAME = re.compile(r"\w[\w.+ -]{0,99}(?<![. ])")


class Assignment(msgspec.Struct, frozen=True, omit_defaults=True):
    """An item that was drawn for labelling."""

    item: str
    drawn_from: str
    votes_wanted: int = 1
    raters: tuple[str, ...] = ()
    """Who is to label it. Anyone may, if this is empty."""
    question: str | None = None
    """Set where a judge's verdict on this question chose the item."""
    turn: int | None = None


class _Versioned(msgspec.Struct, frozen=True):
    version: int


class _Recorded(_Versioned, frozen=True, omit_defaults=True):
    """A line of `recordings.jsonl`. Each has the version, so that git can merge the file line by line."""

    judge: str
    question: str
    item: str
    verdicts: list[Verdict]
    threshold: float | None = None
    higher_is_better: bool = True


@dataclass(frozen=True)
class LocalSet:
    card_file: Path
    workspace: Workspace

    @classmethod
    def named(cls, name: str, workspace: WorkspaceLike) -> "LocalSet":
        """The local set of that name, which need not exist yet."""
        workspace = Workspace.at(workspace)
        if not _NAME.fullmatch(name):
            raise InputError(f"'{name}' cannot name a gold set.", "Use letters, digits and hyphens.")
        known = workspace.definitions("gold set").get(name)
        if known and read_card(known).download:
            raise InputError(f"'{name}' is a public gold set, and is not changed.", "Choose another name.")
        return cls(known or workspace.path_for("gold set", name), workspace)

    def lock(self) -> BaseFileLock:
        """Held from reading to writing, so that two writers never lose each other's changes."""
        return FileLock(self.workspace.state_folder() / f"gold-{digest(self.card_file.parent.name)}.lock")

    def card(self) -> Card | None:
        return read_card(path) if (path := latest(self.card_file)).is_file() else None

    def new_card(self, *, dev_share: float | None, labelled_by: str = "") -> Card:
        """The card for this set if it is new. What is given must not contradict one that it has."""
        if dev_share is not None and not 0 <= dev_share <= 1:
            raise InputError(f"the dev share is {dev_share}.", "Give a share from 0 to 1, such as 0.3.")
        stored = self.card()
        for key, given in (("dev_share", dev_share), ("labelled_by", labelled_by or None)):
            if stored and given not in (None, getattr(stored, key)):
                cause = f"already has {key}: {getattr(stored, key)!r}."
                raise InputError(cause, "Leave the option out, or edit the card.", file=self.card_file)
        share = DEFAULT_DEV_SHARE if dev_share is None else dev_share
        return Card(labelled_by=labelled_by, label_means="", dev_share=share)

    def items(self) -> dict[str, Item]:
        items: dict[str, Item] = {}
        for item in self._read("items.jsonl", Item):
            if items.setdefault(item.id, item) != item:
                cause = f"has two different items with the id '{item.id}'."
                raise InputError(cause, "Keep one.", file=self.card_file.with_name("items.jsonl"))
        return items

    def votes(self) -> list[Vote]:
        return self._read("votes.jsonl", Vote)

    def queue(self) -> list[Assignment]:
        return self._read("queue.jsonl", Assignment)

    def recordings(self) -> list[Recording]:
        """The verdicts that other tools' judges gave on the items."""
        name = "recordings.jsonl"
        for version in {line.version for line in self._read(name, _Versioned)}:
            check_version(version, RECORDINGS_VERSION, file=self.card_file.with_name(name))
        found: dict[tuple[str, str], Recording] = {}
        for line in self._read(name, _Recorded):
            cut = (line.threshold, line.higher_is_better)
            it = found.setdefault((line.judge, line.question), Recording(line.judge, line.question, {}, *cut))
            if (it.verdicts.setdefault(line.item, line.verdicts), it.threshold, it.higher_is_better) != (
                line.verdicts,
                *cut,
            ):
                cause = f"has two different verdicts or thresholds for '{line.judge}' on '{line.item}'."
                raise InputError(cause, "Keep one.", file=self.card_file.with_name(name))
        return list(found.values())

    def write(
        self,
        *,
        items: Iterable[Item] | None = None,
        votes: Iterable[Vote] | None = None,
        queue: Iterable[Assignment] | None = None,
        recordings: Iterable[Recording] | None = None,
        card: Card | None = None,
        questions: Mapping[str, QuestionCard] | None = None,
    ) -> None:
        """Replace the parts that are given, all or none. Hold the lock. They are on disk when this returns.

        `card` is for a set that has none yet. Those of `questions` that the card lacks are added to it.
        """
        items = None if items is None else sorted(items, key=lambda item: item.id)
        lines: dict[str, Iterable[object] | None] = {
            "items.jsonl": items,
            "votes.jsonl": None if votes is None else sorted(votes, key=_place_in_file),
            "queue.jsonl": queue,
            "recordings.jsonl": None if recordings is None else _recorded_lines(recordings),
        }
        files = {
            name: b"".join(encode(line) + b"\n" for line in content)
            for name, content in lines.items()
            if content is not None
        }
        text = None if questions is None else self._card_text(card or Card(), questions)
        # Version 1 has no attachments, and would drop them when it next wrote the items.
        if any(map(_has_attachments, items or ())):
            stored = self.card()
            if text or (stored and stored.version < FORMAT_VERSION):
                text = in_latest_version(text or read_text(latest(self.card_file)))
        if text:
            files[self.card_file.name] = text.encode()
        write_together(self.card_file.parent, files)

    def write_vote_lines(self, by_item: Mapping[str, bytes], *, marks_steps: bool) -> None:
        """As `write(votes=...)`, for a caller that keeps each item's `vote_lines` so as to write quickly."""
        files = {"votes.jsonl": b"".join(by_item[item] for item in sorted(by_item))}
        # Version 1 has no steps, and would drop them when it next wrote the votes.
        if marks_steps and (card := self.card()) and card.version < FORMAT_VERSION:
            files[self.card_file.name] = in_latest_version(read_text(latest(self.card_file))).encode()
        write_together(self.card_file.parent, files)

    def write_card(self, card: Card, questions: Mapping[str, QuestionCard]) -> None:
        self.write(card=card, questions=questions)

    def write_items(self, items: Iterable[Item]) -> None:
        self.write(items=items)

    def write_queue(self, queue: Iterable[Assignment]) -> None:
        self.write(queue=queue)

    def _card_text(self, card: Card, questions: Mapping[str, QuestionCard]) -> str | None:
        if (stored := self.card()) is None:
            return new_card_text(card, questions)
        added = {name: entry for name, entry in questions.items() if name not in stored.questions}
        return with_questions(read_text(latest(self.card_file)), added) if added else None

    def _read(self, name: str, kind: type[Line]) -> list[Line]:
        path = self.card_file.with_name(name)
        if not latest(path).exists() and not path.exists():
            return []
        decode, lines = msgspec.json.Decoder(kind).decode, []
        with open_latest(path) as file:
            for number, line in enumerate(file, 1):
                try:
                    lines += [decode(line)] if line.strip() else []
                except (msgspec.DecodeError, UnicodeDecodeError) as error:
                    remedy = "Mend the line (is it left from a merge?), or restore the file."
                    raise InputError(f"is damaged: {error}.", remedy, file=path, line=number) from error
        return lines


def _recorded_lines(recordings: Iterable[Recording]) -> list[_Recorded]:
    return [
        _Recorded(
            RECORDINGS_VERSION,
            it.judge,
            it.question,
            item,
            it.verdicts[item],
            it.threshold,
            it.higher_is_better,
        )
        for it in sorted(recordings, key=lambda recording: (recording.judge, recording.question))
        for item in sorted(it.verdicts)
    ]


def vote_lines(votes: Iterable[Vote]) -> bytes:
    return b"".join(encode(vote) + b"\n" for vote in sorted(votes, key=_place_in_file))


def _place_in_file(vote: Vote) -> tuple[object, ...]:
    """Adjudications keep their order, since the last one counts."""
    rater = "" if vote.adjudication else vote.rater or ""
    return (vote.item, vote.question, vote.turn or 0, vote.adjudication, rater)


def _has_attachments(item: Item) -> bool:
    return any(message.attachments for message in item.conversation.messages) if item.conversation else False
