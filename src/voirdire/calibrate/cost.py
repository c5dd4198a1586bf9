"""What a judge costs."""

from collections.abc import Mapping

from voirdire.judges.base import Judge
from voirdire.judges.combined import Combined
from voirdire.llm.usage import Usage


def cost_per_1000(judge: Judge, conversations: int, usage: Mapping[str, Usage]) -> float | None:
    """US dollars for 1,000 conversations, with cached replies at their price. None if unknown."""
    total = sum(usage.values(), Usage())
    if total.cost is None or total.saved is None or not conversations or _was_paid_elsewhere(judge):
        return None
    return 1000 * (total.cost + total.saved) / conversations


def _was_paid_elsewhere(judge: Judge) -> bool:
    if isinstance(judge, Combined):
        return any(map(_was_paid_elsewhere, judge.members))
    return judge.is_billed_elsewhere or not judge.reads_transcript
