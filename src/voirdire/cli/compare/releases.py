import shlex
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from voirdire.cli import options
from voirdire.cli.output import heading, print_json, say, suggest_next, table, warn

if TYPE_CHECKING:
    from voirdire.evaluate.comparison import ReleaseComparison

_MOST_SCENARIOS_LISTED = 5


def command(
    before: Annotated[str, Argument(metavar="A", help="The earlier release.")],
    after: Annotated[str, Argument(metavar="B", help="The later release.")],
    kind: Annotated[
        Literal["logs", "simulation"] | None, Option(help="Only these runs, where the releases have both.")
    ] = None,
    suite: Annotated[
        str | None, Option("--suite", metavar="NAME", help="Only the runs of this suite.")
    ] = None,
    require_better: Annotated[bool, Option("--require-better", help="Also exit 1 on 'cannot tell'.")] = False,
    json: options.Json = False,
) -> None:
    """Is B better than A, worse, or is it too early to tell? Exits 1 if it is worse or breaks a rule."""
    from voirdire.reports.comparing import compare_releases

    result = compare_releases(before, after, kind=kind, suite=suite)
    if json:
        print_json(result)
        for failure in result.failures:
            warn(failure.text)
    else:
        _print_all(result)
        suggest_next(f"voirdire report --release {shlex.quote(after)}")
    is_broken = any(failure.rule != "unchecked" for failure in result.failures)
    if is_broken or (require_better and result.decision != "better"):
        raise Exit(1)


def _print_all(result: "ReleaseComparison") -> None:
    comparisons = [result, *result.others]
    decision = "worse" if any(each.decision == "worse" for each in comparisons) else result.decision
    if decision == "cannot tell":
        say(f"Cannot tell yet whether {result.after} differs from {result.before}.", style="bold")
    else:
        say(f"{result.after} is {decision} than {result.before}.", style="bold")
    for failure in result.failures:
        say(failure.text, indent=2)
    for comparison in comparisons:
        _print_comparison(comparison, f"{comparison.kind}, suite {comparison.suite}" if result.others else "")


def _print_comparison(comparison: "ReleaseComparison", run: str) -> None:
    for question, change in comparison.questions.items():
        heading(f"{question}{f' ({run})' if run else ''}: {change.decision}")
        rows = [
            (comparison.before, change.as_text(change.before_rate)),
            (comparison.after, change.as_text(change.after_rate)),
            ("difference", change.difference_text),
        ]
        kind = "corrected" if change.corrected else "raw"
        if change.after_rate.value is not None or not change.shares:
            table(["release", f"{kind} {change.figure} (95% interval)"], rows, left=2)
        if change.shares and not change.is_rating:
            shares = [(name, share.as_points()) for name, share in change.shares.items()]
            table(["class", f"change in its {kind} share"], shares, left=2)
        say(" ".join(change.reasons), indent=2)
    if doubtful := [fall for fall in comparison.scenarios if not fall.beyond_chance]:
        heading("Scenarios that fell, but by no more than chance could explain")
    for fall in doubtful[:_MOST_SCENARIOS_LISTED]:
        would_tell = f" About {fall.repeats_needed} repeats would tell." if fall.repeats_needed else ""
        say(f"{fall.scenario}: {fall.as_text()}.{would_tell}", indent=2)
