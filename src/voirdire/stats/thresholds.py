"""Choose the score at which a judge's verdict turns."""

import numpy as np
from numpy.typing import ArrayLike


def best_threshold(
    scores: ArrayLike, truths: ArrayLike, *, precision_floor: float, recall_floor: float
) -> float | None:
    """The cut above which to say "positive", or None if the scores or the truths are all the same.

    `truths` is 1 for a positive, 0 for a negative and 1/2 for a tie. A judge must clear both floors and beat
    chance, so this takes the cut whose weakest margin of the three, in standard errors, is widest.
    """
    levels, level_of = np.unique(np.asarray(scores, dtype=float), return_inverse=True)
    actual = np.asarray(truths, dtype=float)
    if len(levels) < 2 or not np.ptp(actual):
        return None
    positives, count = actual.sum(), len(actual)
    said = count - np.bincount(level_of).cumsum()[:-1]
    hits = positives - np.bincount(level_of, actual).cumsum()[:-1]

    def margin(out_of: ArrayLike, floor: float) -> np.ndarray:
        floor = min(max(floor, 0.01), 0.99)
        return np.asarray(
            (hits - np.multiply(out_of, floor)) / np.sqrt(np.multiply(out_of, floor * (1 - floor)))
        )

    over_chance = margin(said, positives / count) / np.sqrt(1 - said / count)
    margins = np.array([margin(said, precision_floor), margin(positives, recall_floor), over_chance])
    best = np.lexsort((margins.sum(axis=0), margins.min(axis=0).round(9)))[-1]
    return float((levels[best] + levels[best + 1]) / 2)
