from typing import Annotated

from typer import Argument, Option

from voirdire.cli import options
from voirdire.errors import InputError


def command(
    conversation_id: Annotated[str, Argument(metavar="ID", help="The conversation.")],
    release: Annotated[
        str | None, Option(metavar="TAG", help="By default, the latest release that has it.")
    ] = None,
    suite: Annotated[
        str | None, Option("--suite", metavar="NAME", help="Where the release was run with several.")
    ] = None,
    served: Annotated[
        str | None, Option(metavar="SUITE", help="Look in the traffic that this suite's service has stored.")
    ] = None,
    gold: Annotated[
        str | None, Option(metavar="NAME", help="Open this gold set's item, with its votes and no verdict.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Print one conversation, with its verdicts beside the turns, or a gold item with its votes."""
    from voirdire.cli.conversation_view import print_conversation
    from voirdire.cli.item_view import print_item, set_that_holds
    from voirdire.evaluate.store import find_conversation
    from voirdire.workspace import Workspace

    if gold:
        if release or suite or served:
            raise InputError("--gold opens a gold item, so it cannot go with --release, --suite or --served.")
        print_item(conversation_id, gold, json=json)
        return
    good: float | None
    if served:
        from voirdire.online.served import find_served

        conversation, scored, gated = find_served(conversation_id, served, Workspace.at())
        release, good = None, gated.definition.good_turn_score
    else:
        try:
            conversation, scored, run = find_conversation(conversation_id, Workspace.at(), release, suite)
        except InputError as error:
            # A run's own file is named only where it is damaged.
            if release or suite or error.file or not (gold := set_that_holds(conversation_id)):
                raise
            print_item(conversation_id, gold, json=json)
            return
        release, good = run.release, run.turns.good_turn_score if run.turns else None
    print_conversation(conversation, scored, release=release, good_turn_score=good, json=json)
