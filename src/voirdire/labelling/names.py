"""Keep one person from becoming two raters."""

import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

_ALIKE = 0.75


def as_known(typed: str, known: Iterable[str]) -> str:
    """The known spelling of a name that differs only in case or spacing, or else the name as typed."""
    tidy, names = " ".join(typed.split()), list(known)
    return typed if typed in names else next((n for n in names if _folded(n) == _folded(tidy)), tidy)


def similar(name: str, known: Iterable[str]) -> list[str]:
    """Known names that may be the same person's: with an accent, a slip, a surname or an initial."""
    return [other for other in known if other != name and _alike(_words(name), _words(other))]


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _words(name: str) -> list[str]:
    letters = (
        c for c in unicodedata.normalize("NFKD", name.partition("@")[0]) if not unicodedata.combining(c)
    )
    return "".join(c if c.isalnum() else " " for c in letters).casefold().split()


def _alike(one: list[str], other: list[str]) -> bool:
    short, long = sorted(("".join(one), "".join(other)), key=len)
    return bool(short) and (
        long.startswith(short)
        or set(one) <= set(other)
        or set(other) <= set(one)
        or SequenceMatcher(None, short, long).ratio() >= _ALIKE
    )
