"""Have a judge read more of the pool, while raters go on, when it has no verdicts left to label."""

import threading
from collections.abc import Sequence

from voirdire.calibrate.sequential.labelling import PoolLabelling
from voirdire.concurrency import run_blocking
from voirdire.errors import VoirdireError
from voirdire.labelling.pooling import PoolRequest
from voirdire.llm.client import ModelClient
from voirdire.llm.usage import Usage

_CALLS_AT_ONCE = 8


class ReadingOn:
    """A judge that calls a model reads on only within `budget`, in US dollars, and without one not at all."""

    def __init__(self, budget: float | None) -> None:
        self._budget = budget
        self._thread = threading.Thread()
        self._reading: str | None = None
        self._stopped: dict[str, str] = {}
        """Why each of these judges is not asked again."""

    def start(self, labelling: PoolLabelling, judges: Sequence[str]) -> None:
        waiting = [judge for judge in judges if judge not in self._stopped]
        if waiting and not self._thread.is_alive():
            self._reading = waiting[0]
            self._thread = threading.Thread(target=self._run, args=(labelling, waiting[0]), daemon=True)
            self._thread.start()

    def remark(self, judge: str) -> str:
        return (
            "The judge is reading more of the pool."
            if judge == self._reading
            else self._stopped.get(judge, "")
        )

    def _run(self, labelling: PoolLabelling, name: str) -> None:
        try:
            run_blocking(self._read(labelling, name))
        except (VoirdireError, OSError) as error:
            self._stopped[name] = f"The judge could not read more of the pool: {error}"
        finally:
            self._reading = None

    async def _read(self, labelling: PoolLabelling, name: str) -> None:
        request = PoolRequest.checked(labelling.local, [name], labelling.question, None, None)
        [judge] = request.family
        # An edited judge is a new attempt, and it is for the lead to spend one.
        is_edited = judge.fingerprint != labelling.queues[name].reading.fingerprint
        if is_edited or (judge.calls_model and self._budget is None):
            self._stopped[name] = ""
            return
        judging = request.judging(labelling.pool, concurrency=_CALLS_AT_ONCE, stop_on_outage=True)
        budget = self._budget if judge.calls_model else None
        if budget is not None:
            self._budget = 0  # what a failure on the way has spent is not known
        async with ModelClient(
            labelling.local.workspace, concurrency=_CALLS_AT_ONCE, budget=budget
        ) as models:
            while await judging.read_on(models, only_if_low=True):
                pass
        if budget is not None and (spent := sum(judging.total_usage().values(), Usage()).cost) is not None:
            self._budget = max(0, budget - spent)
