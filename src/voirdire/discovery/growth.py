"""Which modes grew: an earlier release's failures are sorted by the same marks."""

from collections.abc import Sequence

from voirdire.discovery.cases import Cases
from voirdire.discovery.finding import Group, sort_failures
from voirdire.discovery.model import Growth
from voirdire.evaluate.store import Run, stored_runs
from voirdire.stats.bounds import Proportion, holm
from voirdire.stats.significance import fall_p_value
from voirdire.workspace import Workspace

_ALPHA = 0.05


def run_before(run: Run, workspace: Workspace) -> Run | None:
    """Of the last release that was run with the same suite."""
    now = run.summary
    earlier = (
        other
        for other in reversed(stored_runs(workspace))
        if other.summary.series == now.series and other.summary.finished_at < now.finished_at
    )
    return next((other for other in earlier if other.summary.release != now.release), None)


def obstacle_to_growth(before: Run, run: Run, question: str) -> str | None:
    old, new = before.questions.get(question), run.questions[question]
    if old is None or not old.is_sound or not new.is_sound:
        return f"one of the two has no sound result on '{question}'"
    if before.summary.kind != run.summary.kind:
        return "one is a run of logs, and the other a simulation"
    if old.basis.fingerprint != new.basis.fingerprint or bool(old.withdrawn) != bool(new.withdrawn):
        return "other scorers decided what failed"
    return None


def growth_of(groups: Sequence[Group], cases: Cases, before: Cases) -> list[Growth]:
    counts = list(map(len, sort_failures(before, [group.mark for group in groups])))
    p_values = [
        fall_p_value((len(group.members), cases.count), (count, before.count))
        for group, count in zip(groups, counts, strict=True)
    ]
    return [
        Growth(count, Proportion.of(count, before.count).estimate(), p_value <= _ALPHA)
        for count, p_value in zip(counts, holm(p_values), strict=True)
    ]
