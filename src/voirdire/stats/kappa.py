"""Cohen's kappa for any number of answers, with quadratic weights where they are in order."""

from collections.abc import Hashable, Sequence

import numpy as np

from voirdire.stats.estimate import Estimate
from voirdire.stats.resampling import Bootstrap, typical_size


def weighted_kappa(
    first: Sequence[int], second: Sequence[int], groups: Sequence[Hashable], *, size: int, ordered: bool
) -> Estimate:
    """Between two sides' answers on the same items, each numbered from 0 to `size` - 1 (Cohen 1968).

    The interval is approximate. It describes, and no certificate rests on it.
    """
    if not len(first):
        return Estimate.undefined("no item has both answers")
    gaps = np.subtract.outer(np.arange(size), np.arange(size))
    distance = gaps**2 if ordered else (gaps != 0).astype(int)
    row_of: dict[Hashable, int] = {}
    rows = np.array([row_of.setdefault(group, len(row_of)) for group in groups])
    # For each group: how often each side gave each answer, and then the distance between them.
    table = np.zeros((len(row_of), 2 * size + 1))
    np.add.at(table, (rows, np.asarray(first)), 1)
    np.add.at(table, (rows, np.asarray(second) + size), 1)
    table[:, -1] = np.bincount(rows, distance[first, second])

    def kappa(totals: np.ndarray) -> np.ndarray:
        one, other = totals[..., :size], totals[..., size:-1]
        return np.asarray(1 - one.sum(axis=-1) * totals[..., -1] / ((one @ distance) * other).sum(axis=-1))

    ends = (distance == distance.max()).any(axis=0)
    imagined = np.sqrt(typical_size(np.bincount(rows)))
    spread = np.tile(ends / ends.sum() * imagined, 2)
    return Bootstrap(table).estimate(
        kappa,
        worst=[*spread, distance.max() * imagined],
        best=[*spread, 0],
        if_undefined="every answer is the same",
    )
