"""Group a judge's mistakes by the words of its reasons, with no model."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from voirdire.calibrate.measuring import Judged
from voirdire.judges.detectors.text import terms
from voirdire.verdicts import Outcome

_MOST_COMPARED = 2000
_FARTHEST = 0.7
"""The mean cosine distance up to which two groups are joined."""
_IN_EVERY_REASON = terms("assistant user agent customer conversation transcript")


class LikeReasons(Struct, frozen=True):
    verdict: Outcome
    reason: str
    """The one that is most like the others."""
    items: list[str]


def like_reasons(mistakes: Sequence[Judged]) -> list[LikeReasons]:
    """Groups of two or more mistakes with the same verdict, the largest first."""
    found = [
        LikeReasons(outcome, group[0].verdict.reason, [each.label.item.id for each in group])
        for outcome in dict.fromkeys(each.verdict.outcome for each in mistakes)
        for group in _groups([each for each in mistakes if each.verdict.outcome == outcome])
        if len(group) > 1
    ]
    return sorted(found, key=lambda group: -len(group.items))


def _groups(mistakes: Sequence[Judged]) -> list[list[Judged]]:
    by_words: dict[frozenset[str], list[Judged]] = defaultdict(list)
    for each in mistakes:
        if words := frozenset(filter(str.isalpha, terms(each.verdict.reason))) - _IN_EVERY_REASON:
            by_words[words].append(each)
    wordings = sorted(by_words, key=lambda words: -len(by_words[words]))[:_MOST_COMPARED]
    if len(wordings) < 2:
        return list(by_words.values())

    import numpy as np
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics.pairwise import cosine_distances

    distances = cosine_distances(TfidfVectorizer(analyzer=sorted).fit_transform(wordings))
    clustering = AgglomerativeClustering(
        None, metric="precomputed", linkage="average", distance_threshold=_FARTHEST
    ).fit(distances)
    groups = []
    for cluster in range(clustering.n_clusters_):
        members = np.flatnonzero(clustering.labels_ == cluster)
        central = np.argsort(distances[np.ix_(members, members)].sum(axis=1), kind="stable")
        groups.append([each for at in members[central] for each in by_words[wordings[at]]])
    return groups
