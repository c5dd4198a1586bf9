from typing import Annotated, Literal

from typer import Option

from voirdire.cli import options
from voirdire.cli.output import print_json, say, suggest_next


def command(
    release: Annotated[str, Option("--release", metavar="TAG", help="The release whose run is sent.")],
    to: Annotated[
        str,
        Option(
            "--to",
            metavar="TARGET",
            help="A .csv, .xlsx or .parquet file; or mlflow, langfuse or otlp, with or without :URL.",
        ),
    ],
    suite: Annotated[
        str | None, Option("--suite", metavar="NAME", help="Which run, if the release has several.")
    ] = None,
    kind: Annotated[Literal["logs", "simulation"] | None, Option(help="Which run, if it has both.")] = None,
    trace_ids: Annotated[
        bool, Option("--trace-ids", help="For Langfuse: the conversations are traces, not sessions.")
    ] = False,
    again: Annotated[bool, Option("--again", help="Also send what an earlier export delivered.")] = False,
    json: options.Json = False,
) -> None:
    """Send a run's verdicts to a file, MLflow, Langfuse or an OTLP endpoint."""
    from shlex import quote

    from voirdire.exports.exporting import export

    done = export(release, to=to, suite=suite, kind=kind, trace_ids=trace_ids, again=again)
    if json:
        print_json(done)
        return
    say(f"Exported {done.sent:,} verdicts of release {release}, suite {done.suite}, to {done.to}.")
    if done.already_sent:
        say(f"{done.already_sent:,} were there already.")
    suggest_next(f"voirdire report --release {quote(release)}")
