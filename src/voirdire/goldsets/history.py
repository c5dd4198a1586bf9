"""When each answer was saved on the labelling page, and which votes it replaced."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from voirdire.encoding import digest, encode
from voirdire.errors import InputError
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.model import Vote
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


def votes_changed_after_evidence(local: LocalSet) -> list[Vote]:
    """Those votes as they were before the change. A sequential test must not gain by replacing them."""
    files = sorted(local.card_file.with_name("history").glob("*.jsonl"))
    return [
        vote for file in files for event in _read(file) if event.after_evidence for vote in event.replaced
    ]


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
