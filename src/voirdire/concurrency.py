"""Run async work from ordinary code, a bounded number of items at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

DEFAULT_CONCURRENCY = 16
_ITEMS_BETWEEN_YIELDS = 256


def run_blocking(work: Coroutine[Any, Any, Result]) -> Result:
    """Run `work` to its end, also where an event loop is already running, as in a notebook."""
    if not _loop_is_running():
        # Python 3.11 ends by making a `repr` of the main task, whose result would hold every transcript.
        results: list[Result] = []

        async def keep_result() -> None:
            results.append(await work)

        asyncio.run(keep_result())
        return results[0]

    canceller: Future[Callable[[], object]] = Future()

    async def cancellable() -> Result:
        task, loop = asyncio.ensure_future(work), asyncio.get_running_loop()
        canceller.set_result(lambda: loop.call_soon_threadsafe(task.cancel))
        return await task

    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(asyncio.run, cancellable())
        try:
            return result.result()
        except KeyboardInterrupt:
            canceller.result()()
            raise


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


async def for_each(items: Iterable[Item], work: Callable[[Item], Awaitable[object]], *, limit: int) -> None:
    """Await `work` on every item, at most `limit` at once, reading `items` only as they are needed.

    After an exception no new item starts, but those under way finish, since they may be paid for.
    Then the first exception is raised.
    """
    remaining = enumerate(items, start=1)
    failures: list[Exception] = []

    async def worker() -> None:
        try:
            while not failures and (numbered := next(remaining, None)):
                await work(numbered[1])
                if numbered[0] % _ITEMS_BETWEEN_YIELDS == 0:
                    await asyncio.sleep(0)  # Work that never waits must still notice Ctrl-C.
        except Exception as error:
            failures.append(error)

    await asyncio.gather(*(worker() for _ in range(limit)))
    if failures:
        raise failures[0]
