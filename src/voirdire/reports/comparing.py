"""Compare two releases, from their stored runs or their committed reports."""

from os import PathLike

from msgspec.structs import replace

from voirdire.concurrency import DEFAULT_CONCURRENCY
from voirdire.errors import InputError, suggest
from voirdire.evaluate.comparison import ReleaseComparison
from voirdire.evaluate.failure import Failure
from voirdire.evaluate.pair_comparison import with_pairs
from voirdire.evaluate.release_rules import check_release
from voirdire.evaluate.summary import RunKind
from voirdire.reports.history import Release, counterpart, known_releases
from voirdire.reports.losses import lost_at_the_gate
from voirdire.reports.wording import loss
from voirdire.workspace import Workspace, WorkspaceLike


def compare_releases(
    before: str,
    after: str,
    *,
    kind: RunKind | None = None,
    suite: str | None = None,
    judge: str | None = None,
    gold: str | None = None,
    question: str | None = None,
    pairs: str | PathLike[str] | None = None,
    concurrency: int = DEFAULT_CONCURRENCY,
    budget: float | None = None,
    workspace: WorkspaceLike = None,
) -> ReleaseComparison:
    """Is the release `after` better than `before`, worse, or is it too early to tell?

    Runs of the same kind and suite are compared. The result is that of the logs if there are any, with the
    comparisons of further runs in `others`, and the `failures` of all.

    Args:
        before: The earlier release.
        after: The later release.
        kind: Compare only runs of `logs`, or only of a `simulation`.
        suite: Compare only the runs of this suite.
        judge: A certified judge of pairs, which compares the conversations that share an id or a scenario.
        gold: The gold set on which it was certified, if there are several.
        question: Its question there, if it has several.
        pairs: Write those pairs to this JSONL file, for `sample_gold` to draw from.
        concurrency: Model calls at once.
        budget: Stop once this many US dollars are spent.
        workspace: Its folder. By default, the one that holds the current folder.

    Example:
        >>> decision = voirdire.compare_releases("1.3", "1.4").decision
    """
    place = Workspace.at(workspace)
    releases = known_releases(place, only=(before, after))
    earlier, later = (_with_runs(tag, releases, place) for tag in (before, after))
    runs = later.ordered_runs()
    paired = [(counterpart(run, earlier, runs), run) for run in runs]
    comparisons, failures = check_release(paired)
    lost = [
        Failure("unchecked", *run.series, each.question, loss(each))
        for baseline, run in paired
        for each in lost_at_the_gate(run, baseline, ())
    ]
    failures = [*lost, *failures]

    def is_wanted(run_kind: RunKind, run_suite: str) -> bool:
        return kind in (None, run_kind) and suite in (None, run_suite)

    if not (wanted := [each for each in comparisons if is_wanted(each.kind, each.suite)]):
        what = {None: "kind of run", "logs": "run of logs", "simulation": "simulation"}[kind]
        which = f" of the suite '{suite}'" if suite else ""
        cause = f"the releases '{before}' and '{after}' have no {what}{which} in common."
        raise InputError(cause, "Logs are compared with logs, and a simulation with a simulation.")
    failures = [each for each in failures if is_wanted(each.kind, each.suite)]
    return with_pairs(
        replace(wanted[0], others=wanted[1:], failures=failures),
        place,
        judge=judge,
        gold=gold,
        question=question,
        pairs=pairs,
        concurrency=concurrency,
        budget=budget,
    )


def _with_runs(tag: str, releases: dict[str, Release], workspace: Workspace) -> Release:
    if tag in releases and releases[tag].runs:
        return releases[tag]
    known = [name for name, release in known_releases(workspace).items() if release.runs]
    remedy = suggest(tag, known) if known else f"Make one: voirdire run LOGS --suite NAME --release {tag}"
    raise InputError(f"there is no run of the release '{tag}' in {workspace.root}.", remedy)
