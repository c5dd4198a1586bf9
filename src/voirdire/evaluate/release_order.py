"""Which releases came before another."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import cmp_to_key

from voirdire.evaluate.summary import UNTAGGED

_ORDERED_TAGS = (re.compile(r"[vV]?\d{1,5}(\.\d{1,5})*"), re.compile(r"\d{4}-\d\d-\d\d"))
_PULL_REQUEST = re.compile(r"(refs/)?(pr|mr|pull|(pull|merge)[-_ ]?requests?)[-_/ #!.]*\d|\d+/merge$", re.I)


def releases_before(current: str, dates: Mapping[str, datetime]) -> list[str]:
    """Oldest first. A pull request was never released, so nothing is compared with one unless it is named."""

    def order(*tags: str) -> int:
        """By tag where both are versions or dates, since an old release may be run late. Else by time."""
        ordered = any(all(map(form.fullmatch, tags)) for form in _ORDERED_TAGS)
        first, second = (
            ([int(number) for number in re.findall(r"\d+", tag)] if ordered else [], dates[tag])
            for tag in tags
        )
        return (first > second) - (first < second)

    released = (tag for tag in dates if tag != UNTAGGED and not _PULL_REQUEST.match(tag))
    earlier = [tag for tag in released if order(tag, current) < 0]
    return sorted(sorted(earlier, key=dates.__getitem__), key=cmp_to_key(order))
