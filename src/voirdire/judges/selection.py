"""The record of which labelled items a judge was fitted or selected on."""

from pathlib import Path

from msgspec import Struct

from voirdire.judges.base import Fitting
from voirdire.workspace.files import decode_stored, read_text

VERSION = 1


class Selection(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    gold: str
    """Empty for unlabelled traffic."""
    items: list[str]
    transcripts: list[str]
    """Digests, never the text."""

    def fitting(self) -> Fitting:
        return Fitting(self.gold, frozenset(self.items), frozenset(self.transcripts))


def read_selection(path: Path) -> Selection:
    return decode_stored(read_text(path), Selection, version=VERSION, file=path)
