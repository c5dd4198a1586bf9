"""What a decision rests on. Code reads `code`, and people read `text`."""

import math
from typing import Literal

from msgspec import Struct

Status = Literal["certified", "inconclusive", "rejected"]

ReasonCode = Literal[
    "cleared",
    "precision",
    "bound",
    "more_labels",
    "more_groups",
    "too_close",
    "given_up",
    "exhausted",
    "recall",
    "errors",
    "chance",
    "constant",
    "unanswered",
    "critical",
    "alt_test",
    "stands_in",
    "probe",
    "label_source",
    "noisy_gold",
    "would_pass",
    "dev",
    "learned",
]


class Reason(Struct, frozen=True):
    code: ReasonCode
    text: str


class Finding(Struct, frozen=True):
    """What the labels say of a judge's accuracy. With no failure and no shortfall, it is good enough."""

    failures: list[Reason]
    shortfall: list[Reason] = []
    """What more labels might mend."""
    notes: list[Reason] = []
    """What it passed on, or what would settle it."""
    labels_needed: int | None = None


def error_failures(errors: int, asked: int, cap: float) -> list[Reason]:
    failed = f"It failed on {errors:,} of {asked:,} items, over the cap of {100 * cap:g}%."
    return [Reason("errors", failed)] if asked and errors / asked > cap else []


def below(value: float, limit: float) -> str:
    """`value` to three places, without rounding it up to the limit that it misses."""
    return f"{value if round(value, 3) < limit else math.floor(value * 1000) / 1000:.3f}"
