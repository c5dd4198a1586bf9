import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from voirdire.cli import options
from voirdire.cli.gold import Name
from voirdire.cli.output import print_json, say, suggest_next


def command(
    name: Name,
    out: Annotated[
        Path,
        Option(
            metavar="PATH", help="A .csv, .tsv, .xlsx or .jsonl file, or a folder for a Hugging Face dataset."
        ),
    ],
    json: options.Json = False,
) -> None:
    """Write a gold set's votes as a spreadsheet, or all of it as JSONL or a dataset."""
    from voirdire.goldsets.exporting import export_gold

    exported = export_gold(name, out)
    if json:
        print_json(exported)
    else:
        say(f"Wrote {exported.votes:,} votes on {exported.items:,} items to {exported.path}.")
        suggest_next(f"voirdire gold show {shlex.quote(name)}")
