"""What aligning gives back."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from voirdire.llm.usage import Usage
from voirdire.stats.estimate import Estimate
from voirdire.verdicts import Outcome
from voirdire.viewable import Viewable

if TYPE_CHECKING:
    import pandas as pd


class Standing(Struct, frozen=True):
    """Of one prompt, on the dev labels that were held out."""

    precision: Estimate
    recall: Estimate
    chance: float
    """Of being certified at the next attempt on test."""
    chance_with_more_labels: float
    """The same if test had 400 labels, where it has fewer."""


class Change(Struct, frozen=True):
    """A held-out label on which the two prompts differ."""

    item: str
    turn: int | None
    label: Outcome
    before: Outcome
    after: Outcome
    reason: str
    """The new judge's."""


class Alignment(Viewable, Struct, frozen=True, kw_only=True):
    original: str
    judge: str | None = None
    """None if no prompt beat the original on the labels that it learned from. Then nothing is written."""
    path: Path | None = None
    gold: str
    question: str
    written_by: str
    """The model that wrote the prompts."""
    rounds: int
    learned_from: int
    held_out: int
    """Dev labels that neither the writer nor the choice of prompt saw. The figures below are on these."""
    gained: bool = False
    """The new prompt is nearer to what the gate needs."""
    may_be_luck: bool = False
    """It is, but the interval of neither change lies above zero."""
    before: Standing
    after: Standing | None = None
    precision_change: Estimate | None = None
    recall_change: Estimate | None = None
    mended: list[Change] = []
    made: list[Change] = []
    diff: str = ""
    """Of the prompt, in unified form."""
    usage: dict[str, Usage]
    warnings: list[str]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each mistake that was mended or made."""
        import pandas as pd
        from msgspec.structs import astuple

        rows = [(kind, *astuple(each)) for kind in ("mended", "made") for each in getattr(self, kind)]
        return pd.DataFrame(rows, columns=["mistake", *Change.__struct_fields__])
