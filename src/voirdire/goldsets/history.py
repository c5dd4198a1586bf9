"""When each answer was saved on the labelling page or imported to a pool, and which votes it replaced."""

import dataclasses
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from voirdire.encoding import digest, encode
from voirdire.errors import InputError
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.model import GoldSet, Label, Vote
from voirdire.verdicts import Value
from voirdire.workspace.files import decode_stored, file_name

FORMAT_VERSION = 1
_IMPORT = "gold-import-"

Votes = tuple[Value, ...]


class Event(Struct, frozen=True, omit_defaults=True):
    """One person saved their answers on one item."""

    version: int
    at: datetime
    item: str
    adjudication: bool = False
    replaced: tuple[Vote, ...] = ()
    after_evidence: bool = False
    """Someone may have seen how the replaced votes moved a judge's evidence."""
    joined: tuple[Vote, ...] = ()
    """The votes that the item had, where a second opinion was added to them after that."""


def history_of(local: LocalSet, rater: str) -> list[Event]:
    return _read(_file(local, rater))


class FreshStart(NamedTuple):
    """The lead set votes aside. What follows is a new attempt."""

    at: datetime
    items: frozenset[str]
    """Those that were left with no vote, and so are labelled again blind."""


def fresh_starts(local: LocalSet, question: str) -> list[FreshStart]:
    found = local.vote_file().fresh_starts(question) if local.decisions() else ()
    return [FreshStart(decision.at, items) for decision, items in found]


class Changes:
    """The votes on one question that were changed after a judge's evidence may have been seen.

    People look again at the votes that hurt a judge, so a sequential test must not gain by such a change.
    """

    def __init__(self, local: LocalSet, question: str) -> None:
        files = sorted(local.card_file.with_name("history").glob("*.jsonl"))
        events = (event for file in files for event in _read(file) if event.after_evidence or event.joined)
        self._joined: dict[tuple[str, int | None], list[Vote]] = {}
        self._earliest: dict[tuple[str, int | None], dict[object, list[Vote]]] = defaultdict(dict)
        started = {item: start.at for start in fresh_starts(local, question) for item in start.items}
        for event in sorted(events, key=lambda event: event.at):
            if event.at < started.get(event.item, event.at):
                continue
            asked = [vote for vote in event.joined if vote.question == question]
            for vote in asked:
                self._joined.setdefault((vote.item, vote.turn), [it for it in asked if it.turn == vote.turn])
            for vote in (vote for vote in event.replaced if vote.question == question):
                self._earliest[vote.item, vote.turn].setdefault(
                    vote.ballot, [each for each in event.replaced if each.ballot == vote.ballot]
                )

    def versions(self, label: Label) -> list[Label]:
        """`label`, and if it was changed, also with the deciding votes that it had before."""
        if not (earlier := self._earliest.get((label.item.id, label.turn))):
            return [label]
        cast = [vote for votes in earlier.values() for vote in votes]
        rated = [*cast, *(vote for vote in label.votes if vote.ballot not in earlier)]
        deciding = [vote for vote in cast if vote.adjudication][:1] or rated
        return [label, replace(label, deciding=tuple(v.given for v in deciding if v.given is not None))]

    def first_opinions(self, label: Label) -> list[Vote]:
        """The votes that it had before others were added to them, if any were."""
        return self._joined.get((label.item.id, label.turn), [])


def labels_with_versions(
    gold: GoldSet, local: LocalSet, question: str
) -> Iterator[tuple[Label, list[Votes]]]:
    """Each label with its deciding votes, and then any that it had when a result may have been seen.

    A lead can settle a doubt. To overrule raters who had none is to change their vote.
    """
    changes = Changes(local, question)
    settled = {(vote.item, vote.turn) for vote in gold.votes_on(question) if vote.adjudication}
    for label in gold.labels(question):
        versions = [each.deciding for each in changes.versions(label)]
        if first := tuple(vote.given for vote in changes.first_opinions(label) if vote.given is not None):
            versions.append(first)
        if (label.item.id, label.turn) in settled:
            given = {vote.given for vote in label.votes}
            had_no_doubt = len(versions) == len(given) == 1
            versions = [label.deciding, *((each,) for each in given if each is not None and had_no_doubt)]
        yield label, versions


def labels_set_aside(gold: GoldSet, local: LocalSet, question: str) -> list[tuple[Label, list[Votes]]]:
    """Those that lost their votes to a mending, and have no new one yet. Each has the one version it had."""
    if not gold.decisions:
        return []
    voted = {(vote.item, vote.turn) for vote in gold.votes_on(question)}
    votes = [it.vote for it in local.vote_file().set_aside() if (it.item, it.turn) not in voted]
    return [(it, [it.deciding]) for it in dataclasses.replace(gold, votes=votes).labels(question)]


def events_of_import(local: LocalSet, before: Sequence[Vote], after: Sequence[Vote]) -> list[Event]:
    """One for each item whose votes differ. A note or a rater's name is no change of the answer."""
    old, new = (_by_item(votes) for votes in (before, after))
    files = sorted(local.card_file.with_name("history").glob(f"{_IMPORT}*.jsonl"))
    imported_at = {event.item: event.at for file in files for event in _read(file)}
    # Another checkout may have shown the evidence, and then it has left a certificate or a draw.
    certificates = (local.workspace.certificates / file_name(local.card_file.parent.name)).glob("*/*.json")
    shown_elsewhere = not _evidence_file(local).exists() and (any(certificates) or local.is_audit)
    events = []
    for item in (item for item in new if _answers(new[item]) != _answers(old[item])):
        changed = {vote.ballot for vote in old[item] if vote not in new[item]}
        replaced = tuple(vote for vote in old[item] if vote.ballot in changed)
        shown = item not in imported_at or shown_elsewhere or evidence_shown_since(local, imported_at[item])
        had = {(vote.question, vote.turn) for vote in old[item]}
        ballots = {vote.ballot for vote in old[item]}
        added = (it for it in new[item] if it.ballot not in ballots and not it.adjudication)
        is_joined = shown and local.is_audit and any((it.question, it.turn) in had for it in added)
        joined = tuple(replace(vote, note="") for vote in old[item]) if is_joined else ()
        events.append(
            Event(FORMAT_VERSION, datetime.now(UTC), item, False, replaced, bool(replaced) and shown, joined)
        )
    return events


def name_of_import() -> str:
    """In place of a person's name. Each import has its own file, so that two branches merge in git."""
    return f"{_IMPORT}{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"


def _by_item(votes: Sequence[Vote]) -> defaultdict[str, list[Vote]]:
    found = defaultdict(list)
    for vote in votes:
        found[vote.item].append(vote)
    return found


def _answers(votes: Sequence[Vote]) -> Counter[object]:
    return Counter((vote.question, vote.turn, vote.adjudication, vote.given) for vote in votes)


@contextmanager
def recording(local: LocalSet, rater: str, *events: Event) -> Iterator[None]:
    """Write `events` before the block changes the votes, and take them back if the block fails."""
    path = _file(local, rater)
    path.parent.mkdir(exist_ok=True)
    with path.open("a+b", buffering=0) as file:
        file.seek(0)
        whole_lines = file.read().rfind(b"\n") + 1
        try:
            file.truncate(whole_lines)
            lines = b"".join(encode(event) + b"\n" for event in events)
            while lines:
                lines = lines[file.write(lines) :]
            os.fsync(file.fileno())
            yield
        except BaseException:
            file.truncate(whole_lines)
            raise


def note_evidence_shown(local: LocalSet) -> None:
    _evidence_file(local).touch()


def evidence_shown_since(local: LocalSet, time: datetime) -> bool:
    path = _evidence_file(local)
    return path.exists() and datetime.fromtimestamp(path.stat().st_mtime, UTC) >= time


def _evidence_file(local: LocalSet) -> Path:
    return local.workspace.state_folder() / f"gold-{digest(local.card_file.parent.name)}.shown"


def _file(local: LocalSet, rater: str) -> Path:
    """A file for each person, so that two people's work merges in git."""
    return local.card_file.with_name("history") / f"{file_name(rater)}.jsonl"


def _read(path: Path) -> list[Event]:
    # What follows the last line break was cut off by a crash, before its votes were written.
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    events = []
    for number, line in enumerate(lines, 1):
        try:
            events += [decode_stored(line, Event, version=FORMAT_VERSION, file=path)] if line.strip() else []
        except InputError as error:
            error.line = number
            raise
    return events
