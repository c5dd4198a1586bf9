"""What the clients of one run have in common: its limits, its cache and its account."""

from typing import Protocol

from voirdire.llm.cache import Cache
from voirdire.llm.completions import Reply
from voirdire.llm.limits import Limits
from voirdire.llm.shutdowns import remember_shutdowns
from voirdire.llm.usage import Usage, UsageByName
from voirdire.workspace import Workspace


class Shared(Protocol):
    """Workers on several hosts each pass these on to one `Local`."""

    async def acquire(self, reserve: float) -> int:
        """Wait for room for a request that may cost `reserve` dollars, and return a ticket."""

    async def release(self, ticket: int, spent: float, rate_limited: bool) -> None: ...

    async def get(self, key: bytes) -> Reply | None: ...

    async def put(self, key: bytes, reply: Reply) -> None: ...

    def count(self, name: str, usage: Usage) -> None: ...


class Local(Limits):
    def __init__(self, workspace: Workspace, concurrency: int, budget: float | None = None) -> None:
        super().__init__(concurrency, budget)
        self._workspace = workspace
        self.cache = Cache(workspace)
        self.usage = UsageByName()

    async def get(self, key: bytes) -> Reply | None:
        return self.cache.get(key)

    async def put(self, key: bytes, reply: Reply) -> None:
        self.cache.put(key, reply)

    def count(self, name: str, usage: Usage) -> None:
        self.usage.add(name, usage)
        if usage.shutdowns:
            remember_shutdowns(self._workspace, usage.shutdowns)
