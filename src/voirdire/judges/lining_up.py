"""Line a judge's verdicts up with the turns that they were wanted for."""

from collections.abc import Sequence

from voirdire.verdicts import Verdict

_TURN_NOT_JUDGED = Verdict("abstain", "The judge gave no verdict on this turn.")


def verdicts_at(turns: Sequence[int | None], verdicts: Sequence[Verdict]) -> list[Verdict]:
    """One for each of `turns`. A failed call fails every turn."""
    by_turn = {verdict.turn: verdict for verdict in reversed(verdicts)}
    whole = by_turn.get(None)
    otherwise = whole if whole and whole.outcome == "error" else _TURN_NOT_JUDGED
    return [by_turn.get(turn, otherwise) for turn in turns]
