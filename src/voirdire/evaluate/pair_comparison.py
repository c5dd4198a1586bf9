"""Add a judge of pairs to the comparison of two releases."""

from os import PathLike
from pathlib import Path

from msgspec.structs import replace

from voirdire.errors import InputError
from voirdire.evaluate.comparison import ReleaseComparison
from voirdire.evaluate.failure import Failure
from voirdire.evaluate.head_to_head import admit, head_to_head
from voirdire.evaluate.pairing import Pairing
from voirdire.evaluate.store import Run, load_run
from voirdire.llm.client import ModelClient
from voirdire.workspace import Workspace


def with_pairs(
    comparison: ReleaseComparison,
    workspace: Workspace,
    *,
    judge: str | None,
    gold: str | None,
    question: str | None,
    pairs: str | PathLike[str] | None,
    concurrency: int,
    budget: float | None,
) -> ReleaseComparison:
    """Write the pairs to the file `pairs`, have `judge` compare them, or both. A loss fails the release."""
    if not judge and (gold or question):
        raise InputError("--gold and --question say where a judge of pairs was certified.", "Add --judge.")
    if not judge and pairs is None:
        return comparison
    admitted = admit(judge, gold, question, workspace) if judge else None
    pairing = Pairing(*(_stored(tag, comparison, workspace) for tag in (comparison.before, comparison.after)))
    if pairs is not None:
        pairing.write(Path(pairs))
    if admitted is None:
        return comparison
    models = ModelClient(workspace, concurrency=concurrency, budget=budget)
    found = head_to_head(pairing, admitted, models, concurrency=concurrency)
    decisions, failures = {comparison.decision, found.decision}, list(comparison.failures)
    if found.decision == "worse":
        rate = found.win_rate.as_percent()
        text = f"{comparison.after} loses to {comparison.before}, with a win rate of {rate}."
        failures.append(Failure("regression", comparison.kind, comparison.suite, found.question, text))
    return replace(
        comparison,
        decision="worse" if "worse" in decisions else "better" if "better" in decisions else "cannot tell",
        failures=failures,
        head_to_head=found,
    )


def _stored(release: str, comparison: ReleaseComparison, workspace: Workspace) -> Run:
    """A committed report is not enough, since it does not hold the conversations."""
    run = load_run(release, kind=comparison.kind, suite=comparison.suite, workspace=workspace)
    if not run.summary.complete:
        raise InputError(f"the run of '{release}' stopped early.", "Run it again to finish it.")
    return run
