import json
from collections import Counter
from math import comb

import numpy as np
import pytest
from scipy.stats import ttest_rel

from support.coverage import LEAST_COVERAGE, TRIALS, at_most, beta_rates, coverage, over_trials, seeded
from voirdire.stats.repeats import paired_difference, pass_k, success_rate, within_scenario_variance


def test_pass_k_matches_the_published_tau_bench_figures(shared):
    path = next((shared / "gold/mirror/sierra-research").rglob("gpt-4o-airline.json"))
    successes, runs = Counter(), Counter()
    for run in json.loads(path.read_bytes()):
        successes[run["task_id"]] += run["reward"] == 1
        runs[run["task_id"]] += 1
    found = pass_k(list(successes.values()), list(runs.values()))
    assert [estimate.value for estimate in found] == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=5e-4)


def test_every_scenario_counts_once_and_k_stops_at_the_fewest_runs():
    successes, runs = [3, 1, 8, 0], [3, 4, 10, 0]
    expected = [np.mean([comb(c, k) / comb(n, k) for c, n in [(3, 3), (1, 4), (8, 10)]]) for k in (1, 2, 3)]
    assert [estimate.value for estimate in pass_k(successes, runs)] == pytest.approx(expected)
    assert success_rate(successes, runs) == pass_k(successes, runs)[0]


def test_within_scenario_variance_is_the_mean_sample_variance():
    outcomes = [[1, 1, 1], [1, 0, 0, 0], [1, 0]]
    expected = np.mean([np.var(runs, ddof=1) for runs in outcomes])
    assert within_scenario_variance([3, 1, 1, 1], [3, 4, 2, 1]).value == pytest.approx(expected)


@pytest.mark.parametrize("statistic", [pass_k, success_rate, within_scenario_variance])
def test_variants_of_one_scenario_add_no_certainty(statistic):
    successes, runs = [4, 4, 2, 0], [4, 4, 4, 4]
    assert statistic(successes * 2, runs * 2, groups=list("abcdabcd")) == statistic(successes, runs)


def test_too_little_is_undefined():
    assert pass_k([0], [0]) == []
    for found in (success_rate([], []), within_scenario_variance([1], [1]), paired_difference([0], [1])):
        assert found.value is None
        assert found.note


@pytest.mark.usefixtures("few_replicates")
@pytest.mark.parametrize(
    ("scenarios", "mean", "correlation"), [(10, 0.6, 0.5), (10, 0.95, 0.8), (40, 0.1, 0.2)]
)
def test_rates_and_variance_cover(scenarios, mean, correlation):
    random = seeded()
    successes = np.sort(random.binomial(2, beta_rates(random, mean, correlation, (TRIALS, scenarios))))
    runs = [2] * scenarios
    within = mean * (1 - mean) * (1 - correlation)
    found = over_trials(lambda hits: (*pass_k(hits, runs), within_scenario_variance(hits, runs)), successes)
    for estimates, truth in zip(zip(*found, strict=True), (mean, mean - within, within), strict=True):
        assert coverage(estimates, truth) >= LEAST_COVERAGE


def test_with_many_scenarios_the_paired_interval_is_the_t_interval():
    before = seeded().random(400) / 2
    after = before + seeded(1).random(400) / 2
    expected = ttest_rel(after, before).confidence_interval()
    assert paired_difference(before, after).limits()[1:] == pytest.approx(tuple(expected), abs=0.003)


def test_scenarios_that_all_agree_do_not_give_certainty():
    assert paired_difference([1] * 10, [1] * 10).limits() == pytest.approx((0, -0.3, 0.3), abs=0.01)
    assert paired_difference([0] * 10, [1] * 10).limits() == pytest.approx((1, 0.7, 1), abs=0.01)
    assert paired_difference([0, 0], [1, 1]).low < 0


def compared(random, before, after, repeats):
    rates = np.stack([random.binomial(repeats, chances) / repeats for chances in (before, after)], axis=1)
    return over_trials(lambda pair: paired_difference(*pair), rates)


@pytest.mark.slow
@pytest.mark.parametrize(("scenarios", "repeats"), [(4, 1), (10, 1), (10, 8), (50, 4)])
def test_equal_releases_are_called_different_at_most_5_percent_of_the_time(scenarios, repeats):
    random = seeded()
    rates = beta_rates(random, 0.6, 0.3, (TRIALS, scenarios))
    assert 1 - coverage(compared(random, rates, rates, repeats), 0) <= at_most(0.05)


@pytest.mark.slow
@pytest.mark.parametrize(("scenarios", "broken"), [(10, 0.1), (10, 0.28), (10, 0.5), (10, 0.85), (50, 0.06)])
def test_the_paired_interval_covers_when_a_fault_breaks_some_scenarios_outright(scenarios, broken):
    random = seeded()
    before = beta_rates(random, 0.95, 0.3, (TRIALS, scenarios))
    after = before * (random.random(before.shape) > broken)
    assert coverage(compared(random, before, after, 4), -0.95 * broken) >= LEAST_COVERAGE


@pytest.mark.slow
def test_a_gain_across_ten_scenarios_is_covered_and_usually_found():
    random = seeded()
    before = beta_rates(random, 0.5, 0.2, (TRIALS, 10))
    found = compared(random, before, before + (1 - before) / 2, 8)
    assert coverage(found, 0.25) >= LEAST_COVERAGE
    assert np.mean([estimate.low > 0 for estimate in found]) > 0.75
