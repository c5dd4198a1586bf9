"""Whether a run is like one question's gold set, and which labels are a fair sample of it."""

from collections.abc import Mapping
from functools import lru_cache

from voirdire.calibrate.requests import RequestSample
from voirdire.calibrate.shift import Shift, check_shift
from voirdire.evaluate.question.gate import QuestionGate
from voirdire.evaluate.question.tally import QuestionTally
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.model import Item
from voirdire.goldsets.pool import PoolCard, read_pool, read_pool_card
from voirdire.workspace import Workspace


def shift_from_gold(run: RequestSample, gate: QuestionGate, workspace: Workspace) -> Shift | None:
    """None where there is no gold set with labels to have moved away from."""
    if gate.gold is None or not gate.judges or not (labels := gate.gold.labels(gate.name)):
        return None
    if gate.gold.pooled:  # Its labelled items were chosen by their verdicts.
        local = LocalSet(workspace.find("gold set", gate.gold.name), workspace)
        gold = _pool_requests(local, read_pool_card(local))
    else:
        gold = _requests({each.item.id: each.item for each in labels if each.item.selection != "purposive"})
    return check_shift(gold, run, gold=gate.gold.name)


@lru_cache(maxsize=16)
def _pool_requests(local: LocalSet, card: PoolCard) -> RequestSample:
    """The card is only a key: a pool is frozen, and the service asks again for each window."""
    return _requests(read_pool(local).items)


def _requests(items: Mapping[str, Item]) -> RequestSample:
    return RequestSample.of(item.conversation for item in items.values() if item.conversation)


def with_fair_labels(tally: QuestionTally, run: RequestSample, *, has_shifted: bool) -> QuestionTally:
    """Without the labels that stand for only a part of the run, such as the part that did not shift."""

    def are_unlike_the_run(labelled: RequestSample) -> bool:
        return check_shift(labelled, run, gold="").state == "shifted"

    gold, audit = tally.labelled_requests["gold"], tally.labelled_requests["audit"]
    if audit.requests() and are_unlike_the_run(audit):
        tally = tally.without_labels("audit")
    return tally.without_labels("gold") if has_shifted and are_unlike_the_run(gold) else tally
