"""Count words, also in scripts that put no spaces between them."""

import math
import re

# Rough lengths of a word, in characters. An exact count would need a dictionary of each language.
_CHARACTERS_PER_WORD = {
    "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff": 1.5,  # Chinese characters
    "\u3041-\u309f": 2,  # hiragana
    "\u30a1-\u30ff\uff66-\uff9f": 4,  # katakana
    "\u0e01-\u0eff": 4,  # Thai and Lao
    "\u0f00-\u109f\u1780-\u17ff": 5,  # Tibetan, Burmese and Khmer
}
_RUNS = [(re.compile(f"[{letters}]+"), length) for letters, length in _CHARACTERS_PER_WORD.items()]
_UNSPACED = re.compile(f"[{''.join(_CHARACTERS_PER_WORD)}]+")


def count_words(text: str) -> int:
    """What stands between spaces, and an estimate for Chinese, Japanese, Thai and the like."""
    if text.isascii() or not _UNSPACED.search(text):
        return len(text.split())
    others = sum(any(map(str.isalnum, piece)) for piece in _UNSPACED.sub(" ", text).split())
    return others + math.ceil(sum(sum(map(len, runs.findall(text))) / length for runs, length in _RUNS))
