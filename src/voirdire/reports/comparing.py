"""Compare two releases, from their stored runs or their committed reports."""

from msgspec.structs import replace

from voirdire.errors import InputError, suggest
from voirdire.evaluate.comparison import ReleaseComparison
from voirdire.evaluate.release_rules import check_release
from voirdire.evaluate.summary import RunKind
from voirdire.reports.history import Release, counterpart, known_releases
from voirdire.workspace import Workspace, WorkspaceLike


def compare_releases(
    before: str,
    after: str,
    *,
    kind: RunKind | None = None,
    suite: str | None = None,
    workspace: WorkspaceLike = None,
) -> ReleaseComparison:
    """Is the release `after` better than `before`, worse, or is it too early to tell?

    Runs of the same kind and suite are compared. The result is that of the logs if there are any, with the
    comparisons of further runs in `others`, and the `failures` of all. `kind` and `suite` choose among them.
    """
    place = Workspace.at(workspace)
    releases = known_releases(place, only=(before, after))
    earlier, later = (_with_runs(tag, releases, place) for tag in (before, after))
    runs = later.ordered_runs()
    comparisons, failures = check_release([(counterpart(run, earlier, runs), run) for run in runs])

    def is_wanted(run_kind: RunKind, run_suite: str) -> bool:
        return kind in (None, run_kind) and suite in (None, run_suite)

    if not (wanted := [each for each in comparisons if is_wanted(each.kind, each.suite)]):
        what = {None: "kind of run", "logs": "run of logs", "simulation": "simulation"}[kind]
        which = f" of the suite '{suite}'" if suite else ""
        cause = f"the releases '{before}' and '{after}' have no {what}{which} in common."
        raise InputError(cause, "Logs are compared with logs, and a simulation with a simulation.")
    failures = [each for each in failures if is_wanted(each.kind, each.suite)]
    return replace(wanted[0], others=wanted[1:], failures=failures)


def _with_runs(tag: str, releases: dict[str, Release], workspace: Workspace) -> Release:
    if tag in releases and releases[tag].runs:
        return releases[tag]
    known = [name for name, release in known_releases(workspace).items() if release.runs]
    remedy = suggest(tag, known) if known else f"Make one: voirdire run LOGS --suite NAME --release {tag}"
    raise InputError(f"there is no run of the release '{tag}' in {workspace.root}.", remedy)
