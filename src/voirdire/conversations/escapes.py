"""`json.dumps` writes each letter outside ASCII as an escape, which neither people nor models read."""

import json
import re

_HOLDS_JSON = re.compile(r'\A\s*["\[{]|[{\[]\s*\\?"')
_ESCAPE = re.compile(
    r"(?<!\\)(\\+)u(?:(d[89ab][0-9a-f]{2})\1u(d[c-f][0-9a-f]{2})|((?!00[0-9]|d[89a-f])[0-9a-f]{4}))", re.I
)


def with_letters(text: str) -> str:
    """JSON text with those escapes as the letters that they stand for, and otherwise as it was."""
    if "\\u" not in text or not _HOLDS_JSON.search(text):
        return text
    is_nested = '\\"' in text  # JSON within JSON doubles each backslash

    def letter(escape: re.Match[str]) -> str:
        slashes, *codes = escape.groups()
        if len(slashes) % 2 == 0 and not is_nested:
            return escape[0]
        decoded: str = json.loads('"' + "".join(f"\\u{code}" for code in codes if code) + '"')
        return slashes[:-1] + decoded if len(slashes) % 2 else decoded

    return _ESCAPE.sub(letter, text)
