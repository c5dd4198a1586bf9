"""Write a release's calibration report."""

from collections.abc import Iterable

from voirdire.encoding import pretty_json
from voirdire.errors import InputError, suggest
from voirdire.evaluate.store import Run, stored_runs
from voirdire.evaluate.summary import RunSummary
from voirdire.reports.building import build_report
from voirdire.reports.history import known_releases, place_in_report, report_folder
from voirdire.reports.html import html_pieces
from voirdire.reports.junit import render_junit
from voirdire.reports.markdown import render_markdown
from voirdire.reports.model import Report
from voirdire.reports.modes import discoveries_in
from voirdire.reports.sampling import Source
from voirdire.workspace import Workspace, WorkspaceLike
from voirdire.workspace.files import write_atomically


def report(
    release: str,
    *,
    against: str | None = None,
    transcripts: bool = True,
    certificates_only: bool = False,
    workspace: WorkspaceLike = None,
) -> Report:
    """Write a release's report as HTML, Markdown, JSON and JUnit XML.

    Args:
        release: Its tag.
        against: Compare with this release, and not the previous one.
        transcripts: False leaves out all that could quote a conversation.
        certificates_only: For a release that has no run.
        workspace: Its folder. By default, the one that holds the current folder.

    Example:
        >>> passed = voirdire.report("1.4").passed
    """
    place = Workspace.at(workspace)
    runs = _runs_to_report(release, place, certificates_only=certificates_only)
    summaries = [run.summary for run in runs]
    sources = [Source(run, _show_options(run.summary, summaries), discoveries_in(run)) for run in runs]
    built = build_report(release, summaries, place, against=against, transcripts=transcripts, sources=sources)
    files: dict[str, str | Iterable[bytes]] = {
        "report.html": map(str.encode, html_pieces(built, sources)),
        "report.md": render_markdown(built),
        "junit.xml": render_junit(built),
        "report.json": pretty_json(built),
    }
    for name, content in files.items():
        write_atomically(report_folder(place, release) / name, content)
    return built


def _show_options(run: RunSummary, runs: list[RunSummary]) -> list[str]:
    has_several = len({each.suite for each in runs if each.kind == run.kind}) > 1
    return ["--release", run.release, *(["--suite", run.suite] if has_several else [])]


def _runs_to_report(release: str, workspace: Workspace, *, certificates_only: bool) -> list[Run]:
    if not release.strip():
        raise InputError("the release's tag is empty.", "Give one, such as --release 1.4.")
    runs = sorted(stored_runs(workspace, release), key=lambda run: place_in_report(run.summary))
    if runs and not certificates_only:
        return runs
    known = known_releases(workspace, remaking=release)
    has_run = release in known and bool(known[release].runs)
    if certificates_only and has_run:
        cause = f"the release '{release}' has a run, which a report of the certificates alone would hide."
        raise InputError(cause, "Leave out --certificates-only, or give another tag.")
    if certificates_only:
        return []
    make_one = f"Make a run with: voirdire run LOGS --suite NAME --release {release}"
    if has_run:
        cause = f"the release '{release}' has a report, but its run is not stored in {workspace.root}."
        raise InputError(cause, make_one)
    others = known.keys() - {release}
    remedy = f"{suggest(release, others) if others else make_one}\nFor no run, add --certificates-only."
    raise InputError(f"there is no run of the release '{release}' in {workspace.root}.", remedy)
