"""Count verdicts against labels."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from voirdire.calibrate.measuring import Judged
from voirdire.calibrate.on_scale import Scores, scores_of
from voirdire.scales.base import Scale
from voirdire.scales.kinds import read_scale
from voirdire.scales.yes_no import YES_NO, Class
from voirdire.stats.bounds import Proportion
from voirdire.stats.significance import fall_p_value


class Counts(Struct, frozen=True):
    """`tp`, `fp`, `fn` and `tn` count answered items that have a label."""

    tp: int
    fp: int
    fn: int
    tn: int
    abstained: int
    errors: int
    undecided: int
    """Items whose votes are tied or all unsure. They are in no other count."""
    undecided_positive: int
    """Those of them that the judge put in the certified class."""
    precision: Proportion
    recall: Proportion
    """Of all gold positives, so that abstaining or failing costs recall."""
    false_positive_rate: Proportion
    """Of all gold negatives."""
    score: Proportion | None = None
    """Precision with undecided items: a tie is half right, and unsure is wrong. Version 1 lacks it."""
    groups: int = 0
    on_scale: Scores | None = None
    """For ratings, classes and pairs. Then `score` is the mean score, and what is about two classes is 0."""

    @property
    def scale(self) -> Scale:
        return read_scale(self.on_scale.scale) if self.on_scale else YES_NO

    @property
    def gated(self) -> Proportion:
        """What the bound is taken on. Where ties were not told from unsure, both count as wrong."""
        if self.score is not None:
            return self.score
        known, count = self.precision, self.precision.count + self.undecided_positive
        return Proportion(known.successes, count, known.effective_count * count / (known.count or 1))

    @property
    def labelled(self) -> int:
        if self.on_scale:
            return self.on_scale.committed.count
        return self.recall.count + self.false_positive_rate.count

    @property
    def error_rate(self) -> float | None:
        return self.errors / self.labelled if self.labelled else None

    @property
    def coverage(self) -> float | None:
        if self.on_scale:
            return self.on_scale.committed.value
        return (self.tp + self.fp + self.fn + self.tn) / self.labelled if self.labelled else None

    @property
    def strict_precision(self) -> float | None:
        """With every undecided item counted against the judge."""
        return Proportion.of(self.tp, self.precision.count + self.undecided_positive).value


def group_table(judged: Sequence[Judged], positive: Class = "pass") -> np.ndarray:
    """A row per group: tp, fp, fn, tn, unanswered positives, unanswered negatives."""
    groups: dict[str, int] = {}
    cells = []
    for each in judged:
        if each.label.answer is not None:
            row = groups.setdefault(each.label.item.group, len(groups))
            said = 0 if each.verdict.outcome == positive else 2 if each.verdict.answered else 4
            cells.append(6 * row + said + (each.label.answer != positive))
    return np.bincount(np.array(cells, dtype=int), minlength=6 * len(groups)).reshape(-1, 6)


def count(judged: Sequence[Judged], positive: Class = "pass") -> Counts:
    tp, fp, fn, tn, missed_positives, missed_negatives = group_table(judged, positive).T
    undecided = [each.verdict.outcome for each in judged if each.label.answer is None]
    errors = sum(each.verdict.outcome == "error" for each in judged) - undecided.count("error")
    return Counts(
        tp=int(tp.sum()),
        fp=int(fp.sum()),
        fn=int(fn.sum()),
        tn=int(tn.sum()),
        abstained=int((missed_positives + missed_negatives).sum()) - errors,
        errors=errors,
        undecided=len(undecided),
        undecided_positive=undecided.count(positive),
        precision=Proportion.over_groups(tp, tp + fp),
        recall=Proportion.over_groups(tp, tp + fn + missed_positives),
        false_positive_rate=Proportion.over_groups(fp, fp + tn + missed_negatives),
        score=_score([each for each in judged if each.verdict.outcome == positive], positive),
        groups=len({each.label.item.group for each in judged}),
    )


def count_on_scale(judged: Sequence[Judged], scale: Scale) -> Counts:
    scores, outcomes = scores_of(judged, scale), Counter(each.verdict.outcome for each in judged)
    return replace(
        count([]),
        abstained=outcomes["abstain"],
        errors=outcomes["error"],
        score=scores.mean,
        groups=len({each.label.item.group for each in judged}),
        on_scale=scores,
    )


def _score(judged: Sequence[Judged], said: Class) -> Proportion:
    sizes = Counter(each.label.item.group for each in judged)
    sums = dict.fromkeys(sizes, 0.0)
    for each in judged:
        sums[each.label.item.group] += YES_NO.score(said, each.label.deciding)
    return Proportion.over_groups(list(sums.values()), list(sizes.values()))


def chance_p_value(counts: Counts) -> float | None:
    """Fisher's one-sided test that the judge says "positive" more on gold positives than on negatives."""
    rows = (counts.recall, counts.false_positive_rate)
    if not all(row.count for row in rows):
        return None
    # Items of one group tend to share both verdict and label, so each row counts for its effective size.
    sizes = [math.floor(row.effective_count) for row in rows]
    hits = [round((row.value or 0) * size) for row, size in zip(rows, sizes, strict=True)]
    return fall_p_value(*zip(hits, sizes, strict=True))
