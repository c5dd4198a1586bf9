import numpy as np
import pytest

from support.coverage import LEAST_COVERAGE, at_most, coverage, grouped_counts, over_trials, seeded
from voirdire.stats.noninferiority import growth_to_settle, non_inferiority


def independent(*counts):
    return np.repeat(np.eye(8, dtype=int), counts, axis=0)


def simulated(shares, groups, size=1, correlation=0):
    tables = grouped_counts(seeded(), shares, groups=groups, size=size, correlation=correlation)
    return over_trials(lambda table: non_inferiority(table, margin=0.05), tables)


def test_the_recall_interval_matches_a_published_one_for_matched_pairs():
    # Agresti, Categorical Data Analysis, 10.1: 794, 150, 86 and 570 pairs give -0.06 to -0.02.
    found = non_inferiority(independent(794, 150, 86, 570, 50, 0, 0, 500), margin=0.05)
    assert found.recall_change.limits() == pytest.approx((-0.04, -0.0587, -0.0213), abs=0.002)
    assert found.precision_change.value == pytest.approx(880 / 930 - 944 / 994)


def test_no_difference_on_few_items_is_not_no_worse():
    few = independent(20, 0, 0, 2, 2, 0, 0, 20)
    assert non_inferiority(few, margin=0.05).decision == "more labels"
    times, leaning = growth_to_settle(few, margin=0.05)
    assert leaning == "replace"
    assert non_inferiority(np.tile(few, (int(times) + 1, 1)), margin=0.05).decision == "replace"
    assert non_inferiority(np.tile(few, (int(times) - 1, 1)), margin=0.05).decision == "more labels"


def test_copies_in_one_group_are_not_more_labels():
    assert non_inferiority(independent(20, 0, 0, 2, 2, 0, 0, 20) * 10, margin=0.05).decision == "more labels"


@pytest.mark.parametrize("counts", [(150, 50, 0, 0, 0, 20, 0, 180), (180, 0, 20, 0, 10, 0, 50, 140)])
def test_a_loss_in_either_precision_or_recall_keeps_the_current_judge(counts):
    assert non_inferiority(independent(*counts), margin=0.05).decision == "keep"


def test_a_loss_within_the_margin_is_accepted_even_when_it_is_certain():
    found = non_inferiority(independent(1950, 40, 0, 10, 100, 0, 0, 1900), margin=0.05)
    assert (found.recall_change.high < 0, found.decision) == (True, "replace")


def test_a_judge_that_never_says_yes_cannot_replace_one_or_be_shown_replaceable():
    assert non_inferiority(independent(0, 80, 0, 20, 0, 5, 0, 95), margin=0.05).decision == "keep"
    assert growth_to_settle(independent(0, 0, 0, 50, 0, 0, 0, 50), margin=0.05) is None


@pytest.mark.slow
@pytest.mark.usefixtures("few_replicates")
@pytest.mark.parametrize("design", [(100, 1, 0), (30, 5, 0.6)])
def test_equally_good_judges_are_called_different_at_most_5_percent_of_the_time(design):
    found = simulated([0.3, 0.08, 0.08, 0.04, 0.03, 0.06, 0.06, 0.35], *design)
    assert np.mean([result.decision == "keep" for result in found]) <= at_most(0.05)
    assert coverage([result.precision_change for result in found], 0) >= LEAST_COVERAGE
    assert coverage([result.recall_change for result in found], 0) >= LEAST_COVERAGE


@pytest.mark.slow
@pytest.mark.usefixtures("few_replicates")
@pytest.mark.parametrize("design", [(150, 1, 0), (70, 5, 0.9)])
def test_a_judge_worse_by_the_margin_seldom_replaces_one(design):
    found = simulated([0.759, 0.0405, 0.0005, 1e-9, 0.01, 0.01, 1e-9, 0.18 - 2e-9], *design)
    assert np.mean([result.decision == "replace" for result in found]) <= at_most(0.025)
    assert coverage([result.recall_change for result in found], -0.05) >= LEAST_COVERAGE
