import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from voirdire.stats.resampling import Bootstrap, typical_size


def share(table):
    return Bootstrap(table).estimate(
        lambda totals: totals[..., 0] / totals[..., 1], worst=[0, 1], best=[1, 1], if_undefined="empty"
    )


@pytest.mark.parametrize(("successes", "count"), [(0, 20), (20, 20), (7, 10), (80, 100)])
def test_a_plain_proportion_gets_the_clopper_pearson_interval(successes, count):
    found = share([[1, 1]] * successes + [[0, 1]] * (count - successes))
    assert (found.low, found.high) == pytest.approx(
        proportion_confint(successes, count, method="beta"), abs=0.015
    )


@pytest.mark.slow
def test_the_result_is_the_same_each_time_and_in_any_order_of_groups():
    table = np.column_stack([np.arange(1200) / 1200, np.ones(1200)])
    assert share(table) == share(table)
    assert share(table).limits() == pytest.approx(share(table[::-1]).limits())
    assert share(table).high - share(table).low == pytest.approx(2 * 1.96 / np.sqrt(12 * 1200), rel=0.1)


def test_nothing_to_count_is_undefined():
    assert (share([[0, 0]]).value, share([[0, 0]]).note) == (None, "empty")


def test_the_typical_size_is_that_of_the_average_items_group():
    assert typical_size(np.array([1, 1, 0, 8])) == 6.6
