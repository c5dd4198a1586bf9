import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact, norm, t

from voirdire.stats.estimate import Estimate
from voirdire.stats.significance import fall_p_value, least_fall_p_value, p_value_of

counts = st.integers(1, 60).flatmap(lambda tries: st.tuples(st.integers(0, tries), st.just(tries)))


@pytest.mark.slow
@given(counts, counts)
def test_a_fall_is_tested_as_scipy_does(before, after):
    table = [[hits, tries - hits] for hits, tries in (before, after)]
    assert fall_p_value(before, after) == pytest.approx(fisher_exact(table, alternative="greater").pvalue)
    assert least_fall_p_value(before, after) <= fall_p_value(before, after)


@pytest.mark.parametrize("value", [-3.0, -1.0, 2.5])
@pytest.mark.parametrize(("freedom", "law"), [(None, norm()), (4, t(4))])
def test_an_interval_gives_back_its_p_value(value, freedom, law):
    interval = Estimate(value, value - law.ppf(0.975), value + law.ppf(0.975))
    assert p_value_of(interval, degrees_of_freedom=freedom) == pytest.approx(law.sf(abs(value)))


def test_a_chance_of_exactly_one_in_twenty_reaches_the_usual_level():
    assert fall_p_value((3, 3), (0, 3)) == fall_p_value((1, 1), (0, 19)) == 0.05
