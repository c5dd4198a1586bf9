import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from voirdire.cli import options
from voirdire.cli.output import print_json, say, suggest_next


def command(
    release: Annotated[str | None, Option(metavar="TAG", help="Draw from this release's run.")] = None,
    served: Annotated[
        str | None, Option(metavar="SUITE", help="Draw from the traffic that this suite served instead.")
    ] = None,
    since: Annotated[str | None, Option(metavar="TIME", help="With --served; 7d by default.")] = None,
    suite: Annotated[str | None, Option(metavar="NAME", help="With --release: which suite's run.")] = None,
    question: Annotated[str | None, Option(metavar="NAME", help="By default the first gated one.")] = None,
    size: Annotated[
        int | None, Option(min=1, metavar="N", help="By default 10, or 40 in doubt, or 100 for a rate.")
    ] = None,
    for_rate: Annotated[
        bool, Option("--for-rate", help="Draw whatever the verdict, so that the labels correct the rate.")
    ] = False,
    out: Annotated[Path | None, Option(metavar="PATH", help="Write a .xlsx or .csv to fill in.")] = None,
    json: options.Json = False,
) -> None:
    """Draw a few of a judge's verdicts for people to check. Their labels can revoke its certificate."""
    from voirdire.monitoring.auditing import audit

    drawn = audit(
        release=release,
        served=served,
        since=since,
        suite=suite,
        question=question,
        size=size,
        for_rate=for_rate,
        out=out,
    )
    if json:
        print_json(drawn)
        return
    what = "at random" if drawn.for_rate else f"of {drawn.judge}'s verdicts"
    say(f"{drawn.name}: drew {drawn.drawn:,} {what} from {drawn.drawn_from}.", style="bold")
    waiting = f"{drawn.waiting:,} of them need a label. Label them in order, and skip none."
    say(waiting if drawn.waiting else "All of them have a label already.", indent=2)
    if drawn.for_rate and release:
        say("Then run the release again, and its rate is corrected with them.", indent=2)
    following = ["import", str(drawn.sheet), "--name", drawn.name] if drawn.sheet else ["label", drawn.name]
    suggest_next(f"voirdire gold {shlex.join(following)}" if drawn.waiting else "voirdire status")
