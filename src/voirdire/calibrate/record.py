"""The stored looks at a gold set. Each has a file of its own, so that git merges them without conflict."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from filelock import FileLock
from msgspec import Struct
from msgspec.structs import replace

from voirdire.calibrate.attempts import Attempt, Look, Tally
from voirdire.encoding import digest, encode
from voirdire.errors import InputError
from voirdire.goldsets.model import Split
from voirdire.workspace import Workspace
from voirdire.workspace.files import decode_stored, file_name, read_text, write_atomically

FORMAT_VERSION = 2

_CONFLICT_MARKS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")


class Record:
    """The looks at one question. Those at other gold sets are read too, since transcripts move between sets.

    With no workspace, nothing is read or stored.
    """

    def __init__(self, workspace: Workspace | None = None, gold: str = "", question: str = "") -> None:
        self._workspace, self._gold, self._question = workspace, file_name(gold), file_name(question)
        self.looks: list[Look] = []
        self.elsewhere: list[list[Look]] = []
        """The looks at the same question on each other gold set."""
        self._read()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Lock the record while an attempt is counted and stored, so that two never get one number."""
        if self._workspace is None:
            yield
            return
        with FileLock(self._workspace.state_folder() / "looks.lock"):
            self._read()
            yield

    def new_look(
        self, split: Split, judges: Mapping[str, str], results: Mapping[str, str], **more: Any
    ) -> Look:
        """A look that is dated after every other, whatever this machine's clock says. `add` stores it."""
        latest = [look.at + timedelta(microseconds=1) for looks in self.every() for look in looks[-1:]]
        at = max([datetime.now(UTC), *latest])
        return Look(
            version=FORMAT_VERSION, at=at, split=split, judges=dict(judges), results=dict(results), **more
        )

    def every(self) -> list[list[Look]]:
        return [self.looks, *self.elsewhere]

    def tally(self, *coming: Look) -> Tally:
        return Tally([*self.looks, *coming])

    def attempt_in_version_1(self, fingerprint: str) -> Attempt | None:
        """Which attempt the judge's last look in format version 1 was. That version did not count them."""
        results = [
            look.results[name]
            for look in self.looks
            for name, judge in look.judges.items()
            if (look.version, judge) == (1, fingerprint) and look.split != "dev"
        ]
        return self.tally().attempt_of(results[-1]) if results else None

    def add(self, look: Look) -> None:
        """Store a look, unless it only repeats one that is stored."""
        alike = (
            [known for known in self.looks if known.split != "dev"][-1:] if look.unlabelled else self.looks
        )
        if any(replace(known, at=look.at) == look for known in alike):
            return
        self.looks.append(look)
        if self._workspace:
            folder = self._workspace.certificates / self._gold / self._question / "looks"
            write_atomically(
                folder / f"{look.at:%Y%m%dT%H%M%S}-{digest(look)[:8]}.json", encode(look) + b"\n"
            )

    def _read(self) -> None:
        if self._workspace and self._workspace.certificates.is_dir():
            folders = (gold / self._question for gold in sorted(self._workspace.certificates.iterdir()))
            found = {folder.parent.name: _looks_in(folder) for folder in folders if folder.is_dir()}
            self.looks, self.elsewhere = found.pop(self._gold, []), list(found.values())


def _looks_in(folder: Path) -> list[Look]:
    looks = [_decode(read_text(path), path) for path in sorted(folder.glob("looks/*.json"))]
    return [*_looks_of_version_1(folder), *sorted(looks, key=lambda look: look.at)]


def _decode(text: str, path: Path) -> Look:
    try:
        return decode_stored(
            text, Look, version=FORMAT_VERSION, file=path, upgrades={1: _result_for_each_judge}
        )
    except InputError as error:
        if error.__cause__:  # and not a later version
            error.remedy = "Restore it from version control: it records an attempt, and cannot be made again."
        raise


def _result_for_each_judge(look: dict[str, Any]) -> None:
    look["results"] = {name: f"{look['results']} {at}" for at, name in enumerate(sorted(look["judges"]))}


class _Issued(Struct):
    fingerprint: str
    decision: str


def _looks_of_version_1(folder: Path) -> list[Look]:
    """Version 1 kept all looks in one file, so both sides of a git conflict in it count.

    It did not store their decisions, so those are taken from the certificates.
    """
    path = folder / "looks.jsonl"
    if not path.is_file():
        return []
    lines = [line for line in read_text(path).splitlines() if line.strip()]
    looks = [_decode(line, path) for line in lines if not line.startswith(_CONFLICT_MARKS)]
    certified = set()
    for file in folder.glob("*.json"):
        with suppress(InputError):
            issued = decode_stored(read_text(file), _Issued, version=FORMAT_VERSION, file=file)
            if issued.decision == "certified":
                certified.add(issued.fingerprint)
    for at, look in reversed(list(enumerate(looks))):
        if look.split != "dev":
            looks[at] = replace(
                look, certified={n: True for n, judge in look.judges.items() if judge in certified}
            )
            certified -= set(look.judges.values())
    return looks
