"""Sentences, and the words in them that carry meaning."""

import re
from functools import lru_cache

import snowballstemmer

from voirdire.conversations.model import ToolCall
from voirdire.encoding import encode
from voirdire.judges.detectors.vocabulary import EMPTY, FILLER, SYNONYMS

_MAX_QUOTATION = 300
_WORD = re.compile(r"\w{1,60}(?:'\w+)?")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[MD]r\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\bno\.)\s+|\n|(?<=[。！？])")  # noqa: RUF001
_TOKEN = re.compile(r"\w[\w@.:/+-]*")
_SPECIFIC = re.compile(r"[\d@]|^[A-Z]{6}\b")


def cues(*patterns: str) -> re.Pattern[str]:
    """Finds any of the phrases, as whole words, in text that has been through `fold`."""
    return re.compile(rf"\b(?:{'|'.join(patterns)})(?!\w)")


def plain(text: str) -> str:
    return text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def fold(text: str) -> str:
    return plain(text).lower().replace("*", "")


def is_filler(word: str) -> bool:
    return word.partition("'")[0] in FILLER or word.endswith("n't")


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def quote(text: str) -> str:
    """The start of `text`, letter for letter."""
    return text.strip()[:_MAX_QUOTATION]


def call_text(call: ToolCall) -> str:
    arguments = call.arguments if isinstance(call.arguments, str) else encode(call.arguments or {}).decode()
    return f"{call.name} {arguments}"


@lru_cache(maxsize=256)
def terms(text: str) -> frozenset[str]:
    """The stems of the words that say what `text` is about, with synonyms merged."""
    return frozenset(filter(None, map(_term, _WORD.findall(fold(text)))))


def wording(text: str) -> frozenset[str]:
    """The stems of all but the emptiest words, which tell "where did you" from "when will I"."""
    return frozenset(map(_stem, re.findall(r"\w{2,60}|\bi\b", fold(text)))) - EMPTY


def specifics(text: str) -> frozenset[str]:
    """The numbers, codes, dates and addresses in `text`."""
    return frozenset(word.rstrip(".:/+-").lower() for word in filter(_SPECIFIC.search, _TOKEN.findall(text)))


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))  # A stemmer cannot be shared by threads.


_MEANINGS = {_stem(word): _stem(group[0]) for group in SYNONYMS for word in group}


@lru_cache(maxsize=50_000)
def _term(word: str) -> str:
    base = word.partition("'")[0]
    if is_filler(word) or (len(base) < 2 and not base.isdigit()):
        return ""
    stem = base if any(map(str.isdigit, base)) else _stem(base)
    return _MEANINGS.get(stem, stem)


PROCEDURE = terms(
    "check wait problem detail team process work case request matter concern review update soon further step"
    " best important priority bother hang tight sort feel experience value care assure rest suggest recommend"
    " order account system record longer pull load fix rephrase different catch"
)
"""Words of any support talk. A reply made of these alone only plays for time."""
