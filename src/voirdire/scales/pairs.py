"""Two conversations as one item, so that a pair is stored, sampled and judged as any other is."""

from msgspec.structs import replace

from voirdire.conversations.model import Conversation


def pair(a: Conversation, b: Conversation, *, id: str | None = None) -> Conversation:
    """Side A is the pair's own messages and metadata, and side B is its `other`."""
    return replace(a, id=id or f"{a.id} vs {b.id}", other=b)


def sides(both: Conversation) -> tuple[Conversation, Conversation]:
    if both.other is None:
        raise ValueError("the question compares two conversations, and this is only one")
    return replace(both, other=None), both.other


def swapped(both: Conversation) -> Conversation:
    a, b = sides(both)
    return pair(b, a, id=both.id)
