"""Replace several files of a folder together: after a failure or a kill, all are old or all are new."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

_DRAFTS, _READY = ".drafts", ".ready"
_IGNORE = ".gitignore"


def write_together(folder: Path, files: Mapping[str, bytes]) -> None:
    """The files are on disk when this returns. The caller holds a lock on the folder.

    They are written to a subfolder that git ignores, and renaming that subfolder is the one step that counts.
    """
    finish_writing(folder)
    drafts = folder / _DRAFTS
    drafts.mkdir(parents=True)
    try:
        (drafts / _IGNORE).write_bytes(b"*\n")
        for name, content in files.items():
            with (drafts / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        _sync(drafts)
        drafts.rename(folder / _READY)
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror}. Nothing was changed", str(folder)) from error
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
    finish_writing(folder)


def finish_writing(folder: Path) -> None:
    """Complete a write that had passed its deciding step, and clear away one that had not."""
    if (ready := folder / _READY).is_dir():
        for path in sorted(ready.iterdir(), reverse=True):
            if path.name != _IGNORE:
                path.replace(folder / path.name)
        _sync(folder)
        shutil.rmtree(ready)
    shutil.rmtree(folder / _DRAFTS, ignore_errors=True)
    for draft in folder.glob(f".{'[0-9a-f]' * 32}.tmp"):  # left by `write_atomically` when it was killed
        draft.unlink()


def latest(path: Path) -> Path:
    """Where the file's content is, which differs from `path` until an interrupted write is finished."""
    waiting = path.parent / _READY / path.name
    return waiting if waiting.exists() else path


def open_latest(path: Path) -> BinaryIO:
    try:
        return latest(path).open("rb")
    except FileNotFoundError:  # a writer may have just moved it into place
        return path.open("rb")


def _sync(folder: Path) -> None:
    """New names must survive a power cut too."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
