"""Score conversations on workers, with the judges that the coordinator's gate ruled on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from threading import get_ident

import msgspec

from voirdire.conversations.model import Conversation
from voirdire.encoding import encode
from voirdire.errors import InputError
from voirdire.evaluate.cluster.coordinator import Cluster, batched
from voirdire.evaluate.cluster.worker import SAME_EVERYWHERE, Keep
from voirdire.evaluate.gated_suite import GatedSuite
from voirdire.evaluate.scored import Scored
from voirdire.evaluate.scorer import OnScored, Scorer
from voirdire.judges.base import Context, Judge
from voirdire.judges.kinds import load_judge
from voirdire.llm.client import ModelClient
from voirdire.verdicts import Verdict

_FEWEST_PER_TASK, _MOST_PER_TASK = 8, 1000
_MOST_BYTES_PER_TASK = 4 * 2**20
_TASKS_PER_THREAD = 8
_ROUNDS_OF_CALLS_PER_TASK = 4

_decode_conversations = msgspec.json.Decoder(Conversation).decode_lines
_decode_results = msgspec.json.Decoder(list[tuple[int, Scored]]).decode


@dataclass(frozen=True)
class _Brief:
    run: str
    suite: GatedSuite = field(compare=False)
    """Without its gold sets, and with a `_Named` for each judge."""


class _Named(Judge):
    """A judge as it travels: by name, since each worker loads its own."""

    def __init__(self, name: str, parts: dict[str, str]) -> None:
        self.name = name
        self.parts = parts

    def describe(self) -> Mapping[str, object]:
        return self.parts

    async def __call__(self, conversation: Conversation, context: Context) -> Sequence[Verdict]:
        raise NotImplementedError


class _Entry(msgspec.Struct, gc=False):
    position: int
    conversation: Conversation
    encoded: bytes


async def score_on_workers(
    cluster: Cluster, conversations: Iterable[Conversation], suite: GatedSuite, on_scored: OnScored
) -> None:
    named = _names_in_suite(suite)
    bare = suite.with_gates(lambda gate: replace(gate, gold=None))
    brief = _Brief(cluster.orders.run, bare.with_judges(lambda judge: _Named(named[judge.name], judge.parts)))
    concurrency = cluster.orders.concurrency

    # A task with a model opens its own connections, and ends with some of them idle.
    fewest = _ROUNDS_OF_CALLS_PER_TASK * concurrency if suite.calls_model else _FEWEST_PER_TASK

    def share_of_a_task(entry: _Entry) -> float:
        """Tasks grow with the run, so a short one is spread out too, and all threads end together."""
        size = max(fewest, min(entry.position // (_TASKS_PER_THREAD * cluster.threads), _MOST_PER_TASK))
        return max(1 / size, len(entry.encoded) / _MOST_BYTES_PER_TASK)

    def take(batch: list[_Entry], results: bytes) -> None:
        for index, scored in _decode_results(results):
            on_scored(batch[index].position, batch[index].conversation, scored)

    entries = (_Entry(position, each, encode(each)) for position, each in enumerate(conversations))
    await cluster.share_out(
        (
            partial(_score, brief, b"\n".join(entry.encoded for entry in batch), concurrency),
            partial(take, batch),
        )
        for batch in batched(entries, share_of_a_task, room=1)
    )


def _names_in_suite(suite: GatedSuite) -> dict[str, str]:
    """A suite may name a judge by the path of its file, and a worker has another current folder."""
    names = [*suite.definition.turns, *suite.definition.diagnose]
    for asked in suite.definition.asked.values():
        names += [*asked.judges, *asked.fallback, *asked.advisory]
    paths = {name: suite.workspace.find("judge", name) for name in names}
    return {path.stem: name if name == path.stem else str(path) for name, path in paths.items()}


async def _score(brief: _Brief, encoded: bytes, concurrency: int, models: ModelClient, keep: Keep) -> None:
    await _scorer(brief, get_ident()).score_all(
        _decode_conversations(encoded),
        Context(models),
        lambda index, _, scored: keep((index, scored)),
        limit=concurrency,
    )


@lru_cache(maxsize=64)
def _scorer(brief: _Brief, thread: int) -> Scorer:
    """One for each run and thread."""
    return Scorer(brief.suite.with_judges(lambda judge: _load(judge.name, judge.parts, brief.suite)))


def _load(name: str, parts: dict[str, str], suite: GatedSuite) -> Judge:
    judge = load_judge(name, suite.workspace, questions=suite.labelled.values())
    if changed := [part for part in parts | judge.parts if parts.get(part) != judge.parts.get(part)]:
        cause = f"a worker's judge '{name}' differs from the gate's in its {' and '.join(changed)}."
        raise InputError(cause, f"Edit no judge while a run is under way. {SAME_EVERYWHERE}")
    return judge
