from typing import Annotated

from typer import Argument, Option

from voirdire.cli import options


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
    json: options.Json = False,
) -> None:
    """Print one conversation, with its verdicts beside the turns."""
    from voirdire.cli.conversation_view import print_conversation
    from voirdire.evaluate.store import find_conversation
    from voirdire.workspace import Workspace

    good: float | None
    if served:
        from voirdire.online.served import find_served

        conversation, scored, gated = find_served(conversation_id, served, Workspace.at())
        release, good = None, gated.definition.good_turn_score
    else:
        conversation, scored, run = find_conversation(conversation_id, Workspace.at(), release, suite)
        release, good = run.release, run.turns.good_turn_score if run.turns else None
    print_conversation(conversation, scored, release=release, good_turn_score=good, json=json)
