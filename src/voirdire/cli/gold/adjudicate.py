import shlex
from typing import Annotated

from typer import Argument, Option

from voirdire.cli import options
from voirdire.cli.gold import Name, print_disputes
from voirdire.cli.output import print_json, say, suggest_next


def command(
    name: Name,
    item: Annotated[str | None, Argument(metavar="[ID]", help="Without it, list what is unsettled.")] = None,
    label: Annotated[
        str,
        Argument(
            metavar="[LABEL]", help="pass, fail, unsure, or an answer on the scale.", show_default=False
        ),
    ] = "",
    rater: Annotated[str | None, Option(metavar="NAME", help="Who decides.")] = None,
    question: options.Question = None,
    turn: Annotated[
        int | None, Option(min=1, metavar="N", help="The labelled or first failing turn.")
    ] = None,
    note: Annotated[str, Option(metavar="TEXT", help="Why.")] = "",
    json: options.Json = False,
) -> None:
    """List the labels that raters left unsettled, or settle one. Their votes are kept."""
    from voirdire.labelling.adjudicating import adjudicate, open_disputes

    if item is not None:
        vote = adjudicate(name, item, label, rater=rater, question=question, turn=turn, note=note)
        if json:
            print_json(vote)
            return
        outcome = "stays unsettled" if vote.given is None else f"is settled as {vote.given}"
        say(f"'{item}' {outcome} on '{vote.question}'.")
        suggest_next(f"voirdire gold adjudicate {shlex.quote(name)}")
        return
    disputes = open_disputes(name, question=question)
    if json:
        print_json(disputes)
        return
    say(f"{name}: {len(disputes):,} unsettled.", style="bold")
    print_disputes(disputes)
    following = "adjudicate {} ID LABEL --rater NAME" if disputes else "show {}"
    suggest_next(f"voirdire gold {following.format(shlex.quote(name))}")
