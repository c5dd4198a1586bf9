"""What model calls cost on each UTC day, kept across restarts."""

import sqlite3
from datetime import UTC, datetime

from voirdire.errors import StoppedError
from voirdire.llm.shared import Local
from voirdire.llm.usage import Usage
from voirdire.workspace import Workspace


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def spent_today(database: sqlite3.Connection) -> tuple[float, int]:
    """The dollars, and the number of calls whose price is not known."""
    row = database.execute("SELECT dollars, unpriced FROM spending WHERE day = ?", (today(),)).fetchone()
    return (row[0], row[1]) if row else (0.0, 0)


class DailyAccount(Local):
    def __init__(
        self, database: sqlite3.Connection, workspace: Workspace, concurrency: int, budget: float | None
    ) -> None:
        super().__init__(workspace, concurrency, budget)
        self._database = database

    async def acquire(self, reserve: float) -> int:
        self.spent = spent_today(self._database)[0]
        try:
            return await super().acquire(reserve)
        except StoppedError:
            cause = f"today's budget of ${self._budget:g} is spent."
            raise StoppedError(
                cause, "Judges go on at midnight UTC, or when daily_budget is raised."
            ) from None

    async def release(self, ticket: int, spent: float, rate_limited: bool) -> None:
        await super().release(ticket, spent, rate_limited)
        if spent:
            self._add(spent, 0)

    def count(self, name: str, usage: Usage) -> None:
        super().count(name, usage)
        if usage.cost is None:
            self._add(0, usage.calls)

    def _add(self, dollars: float, unpriced: int) -> None:
        self._database.execute(
            "INSERT INTO spending VALUES (:day, :dollars, :unpriced)"
            " ON CONFLICT DO UPDATE SET dollars = dollars + :dollars, unpriced = unpriced + :unpriced",
            {"day": today(), "dollars": dollars, "unpriced": unpriced},
        )
