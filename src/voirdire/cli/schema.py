import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

from voirdire.cli import options
from voirdire.cli.output import print_json, say, suggest_next, table


def command(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to write them.")] = Path("schemas"),
    json: options.Json = False,
) -> None:
    """Write JSON Schemas of the definitions, for your editor."""
    from voirdire.editor_schemas import write_schemas

    written = {path.as_posix(): files for path, files in write_schemas(folder).items()}
    if json:
        print_json(written)
        return
    table(["schema", "describes"], written.items(), left=2)
    say("\nTo use them, set your editor's yaml.schemas to what the next command prints.")
    suggest_next(shlex.join(["voirdire", "schema", str(folder), "--json"]))
