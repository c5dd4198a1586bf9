"""What has been sent where, so that an export goes on where it stopped and sends nothing twice."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from voirdire.encoding import digest
from voirdire.exports.records import Record
from voirdire.workspace import Workspace
from voirdire.workspace.database import open_database, storage_errors, transaction

VERSION = 1

_SCHEMA = """
CREATE TABLE sent (
    target TEXT NOT NULL, id TEXT NOT NULL, content TEXT NOT NULL, PRIMARY KEY (target, id)
) WITHOUT ROWID
"""


class Ledger:
    def __init__(self, path: Path, target: str) -> None:
        self._database = open_database(path, schema=_SCHEMA, version=VERSION)
        self._target = target

    def has(self, record: Record) -> bool:
        query = "SELECT 1 FROM sent WHERE target = ? AND id = ? AND content = ?"
        return bool(self._database.execute(query, self._row(record)).fetchall())

    def add(self, records: Sequence[Record]) -> None:
        with transaction(self._database):
            self._database.executemany(
                "INSERT OR REPLACE INTO sent VALUES (?, ?, ?)", map(self._row, records)
            )

    def close(self) -> None:
        self._database.close()

    def _row(self, record: Record) -> tuple[str, str, str]:
        return self._target, record.id, digest(record)


@contextmanager
def open_ledger(workspace: Workspace, target: object) -> Iterator[Ledger]:
    """Only a digest of `target` is stored, so it may hold a key."""
    path = workspace.state_folder() / "exports.sqlite"
    with storage_errors(path), closing(Ledger(path, digest(target))) as ledger:
        yield ledger
