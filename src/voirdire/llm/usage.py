"""What model calls took, and what answered them."""

from collections.abc import Mapping
from typing import TypeVar

from msgspec import Struct

from voirdire.llm.shutdowns import Shutdown
from voirdire.viewable import Viewable

Item = TypeVar("Item", str, Shutdown)


class Usage(Struct):
    """Add two with `+`, or many with `sum(usages, Usage())`."""

    calls: int = 0
    """Replies that were paid for, unusable ones included. In a dry run, those that would be."""
    cached: int = 0
    """Replies that came from the cache."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0.0
    """US dollars for `calls`, or None if a price is not known."""
    saved: float | None = 0.0
    """What the `cached` replies cost when they were bought, or None if that is not known."""
    retries: int = 0
    errors: int = 0
    """Questions that got no usable reply."""
    estimated: bool = False
    """Some tokens were estimated from characters: in a dry run, or where a server counts none."""
    models: tuple[str, ...] = ()
    """The model versions that answered, as their servers named them, cached replies included."""
    dropped: tuple[str, ...] = ()
    """Parameters that the server refused, so that replies were made without them."""
    shutdowns: tuple[Shutdown, ...] = ()
    """The dates that servers gave for retiring the models that were called."""
    is_unmetered: bool = False
    """The judge calls any model by itself, so its tokens and cost are not known and no budget holds it."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.cached + other.cached,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            _sum_if_known(self.cost, other.cost),
            _sum_if_known(self.saved, other.saved),
            self.retries + other.retries,
            self.errors + other.errors,
            self.estimated or other.estimated,
            _union(self.models, other.models),
            _union(self.dropped, other.dropped),
            _union(self.shutdowns, other.shutdowns),
            self.is_unmetered or other.is_unmetered,
        )


class UsageByName(dict[str, Usage]):
    """Of each judge, agent or simulator."""

    def add(self, name: str, usage: Usage) -> None:
        self[name] = self[name] + usage if name in self else usage


def _sum_if_known(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first + second


def _union(first: tuple[Item, ...], second: tuple[Item, ...]) -> tuple[Item, ...]:
    return first if first == second or not second else tuple(sorted(set(first + second)))


class DryRun(Viewable, Struct, frozen=True, kw_only=True):
    """What the calls that are not yet cached would take, without retries."""

    dry_run: bool = True
    total: Usage
    usage: dict[str, Usage]
    """By judge."""

    @classmethod
    def of(cls, usage: Mapping[str, Usage]) -> "DryRun":
        return cls(total=sum(usage.values(), Usage()), usage=dict(usage))
