"""The one order in which raters are asked, with every judge's open queues mixed so that it tells nothing."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from voirdire.encoding import hash_fraction
from voirdire.goldsets.pool import Key, Unit

_SHARE_OF_MAIN_QUEUES = 0.75


@dataclass
class Stream:
    """An open queue, from its first unlabelled unit."""

    units: Sequence[Unit]
    main: bool
    at: int = 0

    def pass_over(self, done: Container[Key]) -> bool:
        """Move past the units that are `done`, and say whether any remains."""
        while self.at < len(self.units) and self.units[self.at].key in done:
            self.at += 1
        return self.at < len(self.units)

    @property
    def head(self) -> Unit:
        return self.units[self.at]


def mixed(
    streams: Sequence[Stream], dev: Stream, done: set[Key], *, dev_share: float, seed: int
) -> Iterator[Unit]:
    """It adds each unit to `done`. Taking the first of several judges' queues lets them share the most."""
    while live := [stream for stream in streams if stream.pass_over(done)]:
        luck = hash_fraction(str(len(done)), purpose=f"mix {seed}")
        main = luck >= dev_share + (1 - dev_share) * (1 - _SHARE_OF_MAIN_QUEUES)
        if luck < dev_share and dev.pass_over(done):
            unit = dev.head
        else:
            unit = min(stream.head for stream in [s for s in live if s.main == main] or live)
        done.add(unit.key)
        yield unit
