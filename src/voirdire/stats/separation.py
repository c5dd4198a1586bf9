"""Can two samples of short texts be told apart? A classifier two-sample test (Lopez-Paz and Oquab 2017).

The classifier is ridge regression on TF-IDF, in NumPy, because importing scikit-learn would double a short
run's time.
"""

import math
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

Words = frozenset[str]

_FOLDS = 5
_RIDGE = 3.0
_MOST_WORDS = 3000
_LEAST_AREA = 0.62
# Folds share their training data, so the area varies about 1.3 times as much as Mann-Whitney's does.
_STANDARD_ERRORS = 3.5


@dataclass(frozen=True)
class Separation:
    area: float
    """Under the ROC curve, on texts that the classifier had not seen: 0.5 if alike, 1 if wholly apart."""
    threshold: float
    """The area that neither chance nor a trifling difference explains."""
    scores: np.ndarray
    """For each text of the second sample, how unlike the first sample it is."""


def separate(first: Sequence[Words], second: Sequence[Words]) -> Separation:
    # At this size more threads only wait for each other, which took four times the CPU.
    with threadpool_limits(1, "blas"):
        return _cross_validated(first, second)


def _cross_validated(first: Sequence[Words], second: Sequence[Words]) -> Separation:
    features = _tf_idf([*first, *second])
    similarity = (features @ features.T).astype(float)
    is_second = np.arange(len(features)) >= len(first)
    folds = np.array([*_folds(first), *_folds(second)])
    scores, wins, pairs = np.zeros(len(features)), 0.0, 0
    for fold in range(_FOLDS):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        if len(set(is_second[train])) == 2:
            target = is_second[train] - is_second[train].mean()
            # The added 1 is an intercept.
            system = similarity[np.ix_(train, train)] + 1 + _RIDGE * np.eye(len(train))
            scores[test] = (similarity[np.ix_(test, train)] + 1) @ np.linalg.solve(system, target)
        # Each fold has a classifier of its own, so scores are compared only within it.
        gaps = np.subtract.outer(scores[test[is_second[test]]], scores[test[~is_second[test]]]).round(6)
        wins += float((gaps > 0).sum() + (gaps == 0).sum() / 2)
        pairs += gaps.size
    error = math.sqrt((1 / len(first) + 1 / len(second)) / 12)
    threshold = max(_LEAST_AREA, 0.5 + _STANDARD_ERRORS * error)
    return Separation(wins / pairs if pairs else 0.5, threshold, scores[is_second])


def _folds(texts: Sequence[Words]) -> Iterator[int]:
    """A text that is in both samples shares a fold with its twin, which would else teach the wrong answer."""
    seen: Counter[Words] = Counter()
    for words in texts:
        seen[words] += 1
        yield (zlib.crc32(" ".join(sorted(words)).encode()) + seen[words]) % _FOLDS


def _tf_idf(texts: Sequence[Words]) -> np.ndarray:
    counts = Counter(word for words in texts for word in words)
    shared = sorted((word for word in counts if counts[word] > 1), key=lambda word: (-counts[word], word))
    columns = {word: column for column, word in enumerate(shared[:_MOST_WORDS])}
    features = np.zeros((len(texts), len(columns)), dtype=np.float32)
    for row, words in enumerate(texts):
        features[row, [columns[word] for word in words if word in columns]] = 1
    features *= np.log((1 + len(texts)) / (1 + features.sum(axis=0))) + 1
    features /= np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-9)
    return features
