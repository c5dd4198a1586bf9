"""When each answer was saved on the labelling page, and which votes it replaced."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from voirdire.encoding import digest, encode
from voirdire.errors import InputError
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.model import Label, Vote
from voirdire.workspace.files import decode_stored, file_name

FORMAT_VERSION = 1


class Event(Struct, frozen=True, omit_defaults=True):
    """One person saved their answers on one item."""

    version: int
    at: datetime
    item: str
    adjudication: bool = False
    replaced: tuple[Vote, ...] = ()
    after_evidence: bool = False
    """Someone may have seen how the replaced votes moved a judge's evidence."""


def history_of(local: LocalSet, rater: str) -> list[Event]:
    return _read(_file(local, rater))


class Changes:
    """The votes on one question that were changed after a judge's evidence may have been seen.

    People look again at the votes that hurt a judge, so a sequential test must not gain by such a change.
    """

    def __init__(self, local: LocalSet, question: str) -> None:
        files = sorted(local.card_file.with_name("history").glob("*.jsonl"))
        events = (event for file in files for event in _read(file) if event.after_evidence)
        self._earliest: dict[tuple[str, int | None], dict[object, Vote]] = defaultdict(dict)
        for event in sorted(events, key=lambda event: event.at):
            for vote in (vote for vote in event.replaced if vote.question == question):
                self._earliest[vote.item, vote.turn].setdefault(vote.ballot, vote)

    def versions(self, label: Label) -> list[Label]:
        """`label`, and if it was changed, also with the deciding votes that it had before."""
        if not (earlier := self._earliest.get((label.item.id, label.turn))):
            return [label]
        rated = [earlier.get(vote.ballot, vote) if vote.rater else vote for vote in label.votes]
        deciding = [vote for vote in earlier.values() if vote.adjudication][:1] or rated
        return [label, replace(label, deciding=tuple(v.given for v in deciding if v.given is not None))]


@contextmanager
def recording(local: LocalSet, rater: str, event: Event) -> Iterator[None]:
    """Write `event` before the block changes the votes, and take it back if the block fails."""
    path = _file(local, rater)
    path.parent.mkdir(exist_ok=True)
    with path.open("a+b", buffering=0) as file:
        file.seek(0)
        whole_lines = file.read().rfind(b"\n") + 1
        try:
            file.truncate(whole_lines)
            line = encode(event) + b"\n"
            while line:
                line = line[file.write(line) :]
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
