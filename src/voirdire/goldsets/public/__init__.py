"""Loaders turn a publisher's files into items, votes and recorded verdicts."""

from msgspec import Struct

from voirdire.goldsets.model import Item, Recording, Vote

Files = dict[str, bytes]
"""Contents by path in the publisher's repository."""


class Contents(Struct, frozen=True):
    items: list[Item]
    votes: list[Vote]
    recordings: list[Recording] = []


# A card's `loader`, and the function of this package that takes `Files` and returns `Contents`.
LOADERS = {
    "ab-redial": "ab_redial:load",
    "abc-eval": "abc_eval:load",
    "agentprocess": "agentprocess:load",
    "agentrx": "agentrx:load",
    "cebab-aspects": "alt_test:load_aspects",
    "crs-arena": "crs_arena:load",
    "mt-bench": "alt_test:load_pairs",
    "mtrag": "mtrag:load",
    "star": "star:load",
    "star-booking": "star:load_bookings",
}


def file_named(files: Files, ending: str) -> bytes:
    return next(content for path, content in files.items() if path.endswith(ending))
