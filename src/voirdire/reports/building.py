"""Gather a release's runs, certificates and predecessors into a report."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

from msgspec.structs import replace

from voirdire.errors import InputError, suggest
from voirdire.evaluate.comparison import baseline_for, obstacle_in
from voirdire.evaluate.failure import Failure
from voirdire.evaluate.question.change import corrected_as
from voirdire.evaluate.release_rules import check_release
from voirdire.evaluate.status import statuses_after
from voirdire.evaluate.store import all_runs
from voirdire.evaluate.summary import UNTAGGED, RunSummary
from voirdire.reports.certificates import Reference, examinations, read_certificates
from voirdire.reports.history import Release, counterpart, earlier_releases, known_releases
from voirdire.reports.losses import lost_at_the_gate, lost_outside_the_gate, revoked_since
from voirdire.reports.model import Report, TrendPoint
from voirdire.reports.modes import modes_of
from voirdire.reports.privacy import without_quotes
from voirdire.reports.sampling import Source
from voirdire.workspace import Workspace

_RELEASES_IN_TREND = 12


def build_report(
    release: str,
    runs: Sequence[RunSummary],
    workspace: Workspace,
    *,
    against: str | None = None,
    transcripts: bool = True,
    sources: Sequence[Source] = (),
) -> Report:
    """It reads the workspace and writes nothing. With no run, it is a report of the certificates alone."""
    certificates, notes = read_certificates(workspace)
    if not runs and not certificates:
        remedy = "Earn one: voirdire certify JUDGE --gold NAME"
        raise InputError(f"there is no certificate to report in {workspace.root}.", remedy)
    releases = known_releases(workspace, remaking=release)
    dated = min((run.finished_at for run in runs), default=None) or max(c.issued_at for c in certificates)
    if release in releases and release != UNTAGGED:
        dated = min(dated, releases[release].dated)
    earlier = earlier_releases(release, dated, releases)
    history = [_predecessors(run, runs, earlier, workspace) for run in runs]
    if against is None:
        baselines, pairs = (
            earlier,
            [(baseline_for(run, each), run) for run, each in zip(runs, history, strict=True)],
        )
    else:
        baselines = [_named_baseline(against, release, runs, releases)]
        pairs = [(counterpart(run, baselines[0], runs), run) for run in runs]

    comparisons, failures = check_release(pairs)
    last_report = next((each.report for each in reversed(baselines) if each.report), None)
    references = [Reference.of_run(run) for run in runs] or [Reference.of_today(certificates, workspace)]
    lost = [loss for before, run in pairs for loss in lost_at_the_gate(run, before, certificates)]
    lost += [loss for each in references for loss in lost_outside_the_gate(certificates, each, last_report)]
    status = [each for run in runs for each in statuses_after(run, workspace)]
    lost += [loss for run in runs for loss in revoked_since(run, status)]
    report = Report(
        release=release,
        dated=dated,
        voirdire_version=version("voirdire"),
        quotes_transcripts=True,
        runs=list(runs),
        comparisons=comparisons,
        failures=[*failures, *_nothing_gated(runs, baselines)],
        lost_certificates=list({(each.judge, each.gold, each.question): each for each in lost}.values()),
        trend=[point for run, each in zip(runs, history, strict=True) for point in _trend(run, each)],
        examinations=examinations(certificates, references),
        policy=None if runs else references[0].policy.model_dump(),
        status=status,
        notes=[*_passed_over(release, runs, workspace), *_no_longer_checked(pairs, baselines), *notes],
    )
    modes = [found for source in sources for found in modes_of(source, transcripts=transcripts)]
    return replace(report if transcripts else without_quotes(report), modes=modes)


def _predecessors(
    run: RunSummary, runs: Sequence[RunSummary], earlier: Sequence[Release], workspace: Workspace
) -> list[RunSummary]:
    """Its suite's runs in earlier releases, or else those of a suite that it is a new name or a copy of."""
    if same := [release.runs[run.series] for release in earlier if run.series in release.runs]:
        return same
    others = filter(None, (counterpart(run, release, runs) for release in earlier))
    suites = workspace.definitions("suite")
    return [other for other in others if other.suite not in suites or _share_a_scorer(other, run)]


def _share_a_scorer(before: RunSummary, run: RunSummary) -> bool:
    return any(
        old.basis.fingerprint == run.questions[old.question].basis.fingerprint
        for old in before.gated
        if old.is_sound and old.question in run.questions
    )


def _nothing_gated(runs: Sequence[RunSummary], baselines: Sequence[Release]) -> Iterator[Failure]:
    """As when the run of the suite that gates failed, and only that of another suite was stored."""
    if not runs or any(run.gated for run in runs):
        return
    before = (run for release in reversed(baselines) for run in release.ordered_runs())
    if last := next((run for run in before if any(each.is_sound for each in run.gated)), None):
        text = f"No run of this release gates a question, as the suite '{last.suite}' did in {last.release}."
        yield Failure("unchecked", *runs[0].series, last.gated[0].question, text)


def _named_baseline(
    against: str, release: str, runs: Sequence[RunSummary], releases: dict[str, Release]
) -> Release:
    if against == release:
        raise InputError(f"the release '{release}' cannot be compared with itself.", "Name an earlier one.")
    if against not in releases:
        remedy = suggest(against, releases.keys() - {release})
        raise InputError(f"there is no run or report of the release '{against}' to compare with.", remedy)
    if runs and not any(counterpart(run, releases[against], runs) for run in runs):
        cause = f"the releases '{against}' and '{release}' have no kind of run in common."
        raise InputError(cause, "Logs are compared with logs, and a simulation with a simulation.")
    return releases[against]


def _trend(run: RunSummary, earlier: Sequence[RunSummary]) -> Iterator[TrendPoint]:
    for latest in run.gated:
        results = ((each, each.questions.get(latest.question)) for each in (*earlier, run))
        sound = [(each, result) for each, result in results if result and not obstacle_in(each, result)]
        for each, result in sound[-_RELEASES_IN_TREND:]:
            point = TrendPoint(
                release=each.release,
                kind=each.kind,
                suite=run.suite,
                question=result.question,
                conversations=each.conversations,
                raw_rate=result.basis.passed_of_scored.estimate() if result.withdrawn else result.raw_rate,
                corrected_rate=corrected_as(latest, result),
                scorers=result.basis.scorers,
                fingerprint=result.basis.fingerprint,
            )
            then, now = result.on_scale, latest.on_scale
            if then is None and now is None:
                yield point
            elif then and now and then.mean and then.name == now.name:
                yield replace(
                    point,
                    raw_rate=then.mean.raw,
                    corrected_rate=then.mean.corrected,
                    figure=then.name,
                    ends=then.ends,
                )


def _passed_over(release: str, runs: Sequence[RunSummary], workspace: Workspace) -> Iterator[str]:
    stored = [each.summary for each in all_runs(workspace, release)]
    for run in runs:
        if any(each.series == run.series and each.finished_at > run.finished_at for each in stored):
            yield (
                f"A later run of the suite '{run.suite}' stopped early or had an outage. This report shows"
                f" the complete one of {run.finished_at:%Y-%m-%d %H:%M} UTC."
            )


def _no_longer_checked(
    pairs: Sequence[tuple[RunSummary | None, RunSummary]], baselines: Sequence[Release]
) -> Iterator[str]:
    matched = {run.series for pair in pairs for run in pair if run}
    for last in baselines[-1:] if pairs else ():
        for kind, suite in sorted(last.runs.keys() - matched):
            what = "run of logs" if kind == "logs" else "simulation"
            yield f"Release {last.tag} had a {what} with the suite '{suite}', and this release has none."
    for before, run in pairs:
        gated = {result.question for result in run.gated}
        for result in before.gated if before else ():
            if before and result.question not in gated:
                yield f"The question '{result.question}' was gated in {before.release}, and is not now."
