"""What every task does on a worker: check that it is fit for the run, and hand back errors as values."""

import asyncio
import sys
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
from distributed import get_worker

from voirdire.encoding import encode
from voirdire.errors import InputError, VoirdireError
from voirdire.evaluate.cluster.shared_state import open_link
from voirdire.llm.client import ModelClient
from voirdire.workspace import Workspace

SAME_EVERYWHERE = "The scheduler and the workers need the same files, at the same paths, as this command."

Keep = Callable[[Any], object]
Task = Callable[[ModelClient, Keep], Awaitable[None]]
"""It is sent to a worker, and gives each result to its second argument."""

_VERSION = metadata.version("voirdire")
_imported: dict[str, tuple[Path, int | None]] = {}


@dataclass(frozen=True)
class Orders:
    workspace: Workspace
    concurrency: int
    budget: float | None
    run: str = field(default_factory=lambda: uuid.uuid4().hex)
    version: str = _VERSION


def compute(function: Callable[[], object], orders: Orders) -> tuple[object, VoirdireError | None]:
    """The result, or the error that prevented it."""
    try:
        check_fitness(orders)
        return function(), None
    except VoirdireError as error:
        return None, error
    finally:
        _note_imports()


def carry_out(task: Task, orders: Orders) -> tuple[bytes, VoirdireError | None]:
    """The results as a JSON list, and the error that cut it short, if one did."""
    results: list[object] = []

    async def work() -> None:
        worker = get_worker()
        async with (
            open_link(orders.run, worker.scheduler.address, worker.connection_args) as link,
            ModelClient(orders.workspace, budget=orders.budget, shared=link) as models,
        ):
            await task(models, results.append)

    _, error = compute(lambda: asyncio.run(work()), orders)
    return encode(results), error


@lru_cache(maxsize=16)
def check_fitness(orders: Orders) -> None:
    """Once for each run, on the scheduler and on each worker."""
    if orders.version != _VERSION:
        cause = f"part of the cluster has voirdire {_VERSION}, and this is {orders.version}."
        raise InputError(cause, "Install one version everywhere.")
    if not orders.workspace.root.is_dir():
        raise InputError("part of the cluster cannot see it.", SAME_EVERYWHERE, file=orders.workspace.root)
    # A fingerprint is of the file, so it cannot tell that an older judge or agent is still in memory.
    for name, (file, changed_at) in _imported.copy().items():
        if _changed_at(file) != changed_at:
            cause = f"a worker imported '{name}' before its last change, and would run the old code."
            raise InputError(cause, "Restart the workers.", file=file)


def check_sendable(value: object, name: str) -> None:
    try:
        cloudpickle.dumps(value)
    except Exception as error:
        raise InputError(f"{name} cannot be sent to workers: {error}.", "Name it as module:name.") from None


def _note_imports() -> None:
    for name, module in sys.modules.copy().items():
        if name not in _imported and isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str):
            _imported[name] = Path(file), _changed_at(Path(file))


def _changed_at(file: Path) -> int | None:
    with suppress(OSError):
        return file.stat().st_mtime_ns
    return None
