import numpy as np
import pytest
from msgspec import structs
from sklearn import metrics
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import proportion_confint

from support.coverage import LEAST_COVERAGE, coverage, grouped_counts, over_trials, seeded
from voirdire.stats.classification import class_metrics


def independent(*counts):
    return np.repeat(np.eye(6, dtype=int), counts, axis=0)


def test_values_match_scikit_learn_and_intervals_statsmodels():
    counts = (285, 21, 46, 306)
    truth, said = np.repeat([1, 0, 1, 0], counts), np.repeat([1, 1, 0, 0], counts)
    found = class_metrics(independent(*counts, 0, 0))
    assert found.precision.value == pytest.approx(metrics.precision_score(truth, said))
    assert found.recall.value == pytest.approx(metrics.recall_score(truth, said))
    assert found.specificity.value == pytest.approx(metrics.recall_score(truth, said, pos_label=0))
    assert found.f1.value == pytest.approx(metrics.f1_score(truth, said))
    assert found.kappa.value == pytest.approx(metrics.cohen_kappa_score(truth, said))
    assert found.precision.limits()[1:] == pytest.approx(proportion_confint(285, 306, method="beta"))
    kappa = cohens_kappa([[285, 21], [46, 306]])
    assert found.kappa.limits()[1:] == pytest.approx((kappa.kappa_low, kappa.kappa_upp), abs=0.008)


def test_unanswered_items_cost_recall_and_f1_but_not_precision_or_kappa():
    found = class_metrics(independent(30, 0, 0, 30, 30, 10))
    assert (found.precision.value, found.recall.value, found.specificity.value) == (1, 0.5, 0.75)
    assert (found.f1.value, found.kappa.value) == pytest.approx((2 / 3, 1))


def test_copies_of_an_item_in_one_group_add_no_certainty():
    single = independent(40, 10, 10, 40, 0, 0)
    for alone, copied in zip(*(structs.astuple(class_metrics(t)) for t in (single, single * 5)), strict=True):
        assert copied.limits() == pytest.approx(alone.limits(), abs=0.015)


def test_a_perfect_small_sample_does_not_claim_certainty():
    assert all(found.low < 0.85 for found in structs.astuple(class_metrics(independent(10, 0, 0, 10, 0, 0))))


def test_what_is_undefined_says_why():
    assert all(found.value is None and found.note for found in structs.astuple(class_metrics([])))
    never_passes = class_metrics(independent(0, 0, 5, 5, 0, 0))
    assert (never_passes.precision.value, never_passes.recall.value, never_passes.f1.value) == (None, 0, 0)
    assert class_metrics(independent(9, 0, 0, 0, 0, 0)).kappa.note == "every answer is the same"


@pytest.mark.slow
@pytest.mark.usefixtures("few_replicates")
@pytest.mark.parametrize(
    ("shares", "groups", "size", "correlation"),
    [
        ((0.4, 0.1, 0.1, 0.4), 30, 1, 0),
        ((0.48, 0.02, 0.02, 0.48), 20, 1, 0),
        ((0.03, 0.03, 0.02, 0.92), 100, 1, 0),
        ((0.4, 0.1, 0.1, 0.4), 10, 5, 0.6),
        ((0.4, 0.1, 0.1, 0.4), 6, 20, 0.3),
        ((0.05, 0.03, 0.03, 0.89), 30, 15, 0.3),
    ],
)
def test_every_interval_covers(shares, groups, size, correlation):
    tp, fp, fn, tn = shares
    chance = (tp + fp) * (tp + fn) + (tn + fn) * (tn + fp)
    truths = (
        tp / (tp + fp),
        tp / (tp + fn),
        tn / (tn + fp),
        2 * tp / (2 * tp + fp + fn),
        (tp + tn - chance) / (1 - chance),
    )
    tables = grouped_counts(seeded(), shares, groups=groups, size=size, correlation=correlation)
    found = over_trials(class_metrics, np.pad(tables, ((0, 0), (0, 0), (0, 2))))
    for estimates, truth in zip(zip(*map(structs.astuple, found), strict=True), truths, strict=True):
        assert coverage(estimates, truth) >= LEAST_COVERAGE
