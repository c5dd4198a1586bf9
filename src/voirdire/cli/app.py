"""The `voirdire` command: which commands there are, and how errors become exit statuses."""

import errno
import functools
import gc
import importlib
from collections.abc import Callable
from typing import Annotated, Any

import typer

from voirdire.cli.output import replace_what_cannot_be_printed, warn
from voirdire.errors import StoppedError, VoirdireError

# Each is a module of this package with a function called `command`.
COMMANDS = (
    "demo",
    "init",
    "read",
    "gold.list",
    "gold.show",
    "gold.import_",
    "gold.export",
    "gold.sample",
    "gold.label",
    "gold.adjudicate",
    "certify",
    "switch_model",
    "explain",
    "align",
    "train",
    "search",
    "plan",
    "run",
    "simulate",
    "show",
    "discover",
    "compare.judges",
    "compare.releases",
    "report",
    "export",
    "serve",
    "status",
    "audit",
    "schema",
)
GROUPS = {
    "gold": "List, inspect, import, sample and label gold sets.",
    "compare": "Decide between two judges or two releases.",
}


def _reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(**options: Any) -> None:
        try:
            command(**options)
        except VoirdireError as error:
            warn(f"{'Stopped' if isinstance(error, StoppedError) else 'Error'}: {error}")
            raise typer.Exit(error.exit_status) from None
        except KeyboardInterrupt:
            warn("Stopped: interrupted. What was paid for is kept, and the same command resumes.")
            raise typer.Exit(StoppedError.exit_status) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            warn(f"Error: {error.filename or 'the system'}: {error.strerror or error}.")
            full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            raise typer.Exit((StoppedError if full else VoirdireError).exit_status) from None

    return guarded


def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", is_eager=True)] = False,
) -> None:
    if version:
        from importlib import metadata

        typer.echo(f"voirdire {metadata.version('voirdire')}")
        raise typer.Exit


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Certify LLM judges against human labels, run the gated suite, publish the report.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        callback=_options,
        invoke_without_command=True,
    )
    groups = {name: typer.Typer(help=text, no_args_is_help=True) for name, text in GROUPS.items()}
    for path in COMMANDS:
        group, _, name = path.rpartition(".")
        command = importlib.import_module(f"voirdire.cli.{path}").command
        groups.get(group, app).command(name.rstrip("_").replace("_", "-"))(_reporting_errors(command))
    for name, commands in groups.items():
        app.add_typer(commands, name=name)
    return app


def main() -> None:
    replace_what_cannot_be_printed()
    try:
        build_app()(prog_name="voirdire")
    finally:
        gc.freeze()  # Spares the exit half a second of collecting what the system is about to free.
