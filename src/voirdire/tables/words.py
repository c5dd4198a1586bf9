"""The words that people and tools write for a label or a verdict."""

import unicodedata
from functools import lru_cache
from typing import Literal

from voirdire.tables.cells import cell_text, number

Word = Literal["pass", "fail", "unsure", "blank"]

KNOWN_WORDS = "yes/no, y/n, true/false, 1/0, pass/fail, resolved/unresolved, unsure, or nothing"
"""For the remedy of an error."""

_SPELLINGS: dict[Word, str] = {
    "pass": "yes,y,true,t,1,pass,passed,resolved,solved,success,successful,good,ok,correct,✓,✔,✅,👍",
    "fail": "no,n,false,f,0,fail,failed,unresolved,not resolved,unsolved,not solved,failure,"
    "unsuccessful,bad,not ok,incorrect,✗,✘,❌,👎",
    "unsure": "unsure,not sure,unclear,uncertain,unknown,undecided,undetermined,abstain,maybe,"
    "can't tell,cannot tell,don't know,?",
    "blank": ",-,n/a,na,#n/a,nan,null,none,skip,skipped",
}
_TYPOGRAPHY = str.maketrans(
    {
        "_": " ",
        "-": " ",
        "\N{EN DASH}": " ",
        "\N{EM DASH}": " ",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
        "\N{VARIATION SELECTOR-16}": "",
    }
)


@lru_cache(maxsize=1024)
def word_key(cell: str) -> str:
    """A cell without what does not change its meaning: case, spacing, a full stop, how a number is spelt."""
    text = unicodedata.normalize("NFKC", cell).casefold().strip().rstrip(".!") or cell
    if (value := number(text)) is not None:
        return cell_text(value)  # -1 is not 1
    return " ".join(text.translate(_TYPOGRAPHY).split())


_WORDS = {word_key(text): word for word, texts in _SPELLINGS.items() for text in texts.split(",")}


def label_word(cell: str) -> Word | None:
    """What a cell says, or None if it is no known word. A blank is no vote."""
    return _WORDS.get(word_key(cell))
