import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated

from typer import Option

from voirdire.cli import options
from voirdire.cli.gold import Name
from voirdire.cli.output import print_json, say, suggest_next


def command(
    name: Name,
    question: Annotated[
        list[str] | None, Option(metavar="NAME", help="Ask only this question; may be repeated.")
    ] = None,
    votes: Annotated[
        int, Option(min=1, metavar="N", help="Ask for at least this many votes on every item.")
    ] = 1,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free one.")] = 8765,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name by which raters reach this machine.")
    ] = None,
    hold: Annotated[
        float, Option(min=0, metavar="MINUTES", help="How long an idle rater's item is kept from others.")
    ] = 10,
    budget: Annotated[
        float | None,
        Option(min=0, metavar="USD", help="What a judge may spend to read more of the set's pool."),
    ] = None,
    revoke_links: Annotated[
        bool, Option("--revoke-links", help="Stop the links of earlier starts from working.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Serve the page on which people label a gold set and adjudicate its disputes."""
    from voirdire.calibrate.draws import is_audit_set
    from voirdire.goldsets.local import LocalSet
    from voirdire.goldsets.pool import has_pool
    from voirdire.labelling.links import Role
    from voirdire.labelling.serving import label_gold
    from voirdire.workspace import Workspace

    def print_links(links: Mapping[Role, str]) -> None:
        if json:
            print_json(links)
        else:
            say(f"Labelling '{name}'. Each vote is saved as it is given; Ctrl-C stops.", style="bold")
            print(f"\nFor raters:\n  {links['rater']}")
            print(
                f"For the lead (it shows progress, disputes and the raters' votes):\n  {links['adjudicator']}"
            )
        sys.stdout.flush()

    with suppress(KeyboardInterrupt):
        label_gold(
            name,
            questions=question or (),
            votes=votes,
            hold_minutes=hold,
            budget=budget,
            host=host,
            port=port,
            allowed_hosts=allow_host or (),
            revoke_links=revoke_links,
            ready=print_links,
        )
    if not json:
        following = "certify --gold" if has_pool(LocalSet.named(name, None)) else "gold show"
        is_audit = is_audit_set(name, Workspace.at())
        suggest_next("voirdire status" if is_audit else f"voirdire {following} {shlex.quote(name)}")
