"""What votes on `resolved` say about the first failing turn."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from voirdire.verdicts import FIRST_FAILURE, RESOLVED

if TYPE_CHECKING:
    from voirdire.goldsets.model import Vote


def implied_votes(votes: Sequence["Vote"]) -> list["Vote"]:
    """Whoever calls a conversation resolved, and marks no turn in it, says that no turn failed.

    "Not resolved" says nothing by itself, since a goal can be missed with no mistake. But an adjudicator
    who says so sides with the raters who marked a turn.
    """
    stated = [vote for vote in votes if vote.question == FIRST_FAILURE]
    answered = {(vote.item, vote.rater) for vote in stated if not vote.adjudication}
    marks: dict[str, Counter[int]] = defaultdict(Counter)
    for vote in stated:
        if vote.answer == "fail" and vote.at_turn:
            marks[vote.item][vote.at_turn] += 1
    outcomes = [replace(v, question=FIRST_FAILURE, note="") for v in votes if v.question == RESOLVED]
    implied = [
        vote
        for vote in outcomes
        if vote.answer == "pass" and not vote.adjudication and (vote.item, vote.rater) not in answered
    ]
    deciding = {vote.item: vote for vote in outcomes if vote.adjudication}
    # An adjudicator's mark goes when their answer is overruled.
    overruled = {(v.item, v.rater) for v in outcomes if v.adjudication and v.rater != deciding[v.item].rater}
    settled = {vote.item for vote in stated if vote.adjudication and (vote.item, vote.rater) not in overruled}
    for item, latest in deciding.items():
        if item not in settled and latest.answer == "pass":
            implied.append(latest)
        elif item not in settled and latest.answer == "fail" and (named := marks[item]):
            implied.append(replace(latest, at_turn=max(sorted(named), key=named.__getitem__)))
    return implied
