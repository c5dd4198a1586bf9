import numpy as np
import pytest
from scipy.stats import beta
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from support.coverage import LEAST_COVERAGE, TRIALS, at_most, coverage, seeded
from voirdire.stats.bounds import Proportion
from voirdire.stats.correction import (
    corrected_difference,
    difference,
    lowest_base_rate,
    precision_at,
    prediction_powered,
    rogan_gladen,
)
from voirdire.stats.estimate import Estimate

of = Proportion.of


def drawn(random, rate, count):
    return [of(successes, count) for successes in random.binomial(count, rate, TRIALS)]


def raw_rate(truth, sensitivity, specificity):
    return truth * sensitivity + (1 - truth) * (1 - specificity)


def rms_error(estimates, truth):
    return np.sqrt(np.mean([(estimate.value - truth) ** 2 for estimate in estimates]))


@pytest.mark.parametrize(
    ("raw", "sensitivity", "specificity", "published"),
    [
        ((4060, 11284), (178, 179), (358, 359), (0.349, 0.372)),
        ((51, 2971), (32, 33), (20, 20), (0, 0.053)),
        ((712, 11862), (8, 10), (12, 12), (0, 0.147)),
        ((51, 509), (23, 41), (187, 195), (0.037, 0.195)),
    ],
)
def test_the_interval_matches_lang_and_reiczigels_examples(raw, sensitivity, specificity, published):
    found = rogan_gladen(of(*raw), sensitivity=of(*sensitivity), specificity=of(*specificity))
    assert (found.low, found.high) == pytest.approx(published, abs=5e-4)


def test_a_raw_54_percent_is_a_true_40():
    found = rogan_gladen(of(5400, 10_000), sensitivity=of(90, 100), specificity=of(70, 100))
    assert (found.value, found.note) == (pytest.approx(0.4), None)


@pytest.mark.parametrize(
    ("sensitivity", "specificity", "why"),
    [
        (of(5500, 10_000), of(5500, 10_000), "near chance"),
        (of(2, 3), of(2, 3), "near chance"),
        (of(100, 100), of(0, 100), "near chance"),
        (of(10, 100), of(10, 100), "near chance"),
        (of(90, 100), of(0, 0), "needs both"),
    ],
)
def test_error_rates_that_cannot_be_divided_by_are_refused(sensitivity, specificity, why):
    rates = {"sensitivity": sensitivity, "specificity": specificity}
    for found in (rogan_gladen(of(50, 100), **rates), corrected_difference(Estimate(0.1, 0, 0.2), **rates)):
        assert found.value is None
        assert why in found.note


@pytest.mark.parametrize(("passes", "edge"), [(0, 0), (5000, 1)])
def test_a_raw_rate_that_the_error_rates_cannot_produce_gets_a_warning_and_a_real_interval(passes, edge):
    found = rogan_gladen(of(passes, 5000), sensitivity=of(400, 500), specificity=of(350, 500))
    assert found.value == edge
    assert found.high - found.low > 0.05
    assert "do not carry over" in found.note


@pytest.mark.parametrize(
    ("truth", "sensitivity", "specificity", "labels", "run"),
    [
        (0.4, 0.9, 0.7, 150, 20_000),
        (0.4, 0.9, 0.7, 20, 50),
        (0.02, 0.9, 0.98, 50, 5000),
        (0.97, 0.98, 0.8, 40, 5000),
        (0.8, 0.6, 0.9, 60, 1000),
    ],
)
def test_rogan_gladen_covers(truth, sensitivity, specificity, labels, run):
    random = seeded()
    samples = zip(
        drawn(random, raw_rate(truth, sensitivity, specificity), run),
        drawn(random, sensitivity, labels),
        drawn(random, specificity, labels),
        strict=True,
    )
    found = [rogan_gladen(raw, sensitivity=se, specificity=sp) for raw, se, sp in samples]
    assert coverage(found, truth) >= LEAST_COVERAGE


@pytest.mark.slow
@pytest.mark.parametrize(("groups", "correlation"), [(40, 0.3), (100, 0.6)])
def test_rogan_gladen_covers_when_the_judge_is_lenient_on_whole_groups(groups, correlation):
    random, total = seeded(), 1 / correlation - 1
    leniency = random.integers(500, size=(TRIALS, groups))
    found_by, passed_by = (
        beta.ppf((np.arange(500) + 0.5) / 500, mean * total, (1 - mean) * total)[leniency]
        for mean in (0.8, 0.25)
    )
    positives = random.binomial(5, 0.5, (TRIALS, groups))
    tp, tn = random.binomial(positives, found_by), random.binomial(5 - positives, 1 - passed_by)
    found = [
        rogan_gladen(
            raw,
            sensitivity=Proportion.over_groups(tp[trial], positives[trial]),
            specificity=Proportion.over_groups(tn[trial], 5 - positives[trial]),
        )
        for trial, raw in enumerate(drawn(random, raw_rate(0.5, 0.8, 0.75), 20_000))
    ]
    assert coverage(found, 0.5) >= LEAST_COVERAGE


def powered(truth, sensitivity, specificity, labels, rest):
    random = seeded()
    positive, negative = truth * np.array([sensitivity, 1 - sensitivity]), (1 - truth)
    shares = [positive[0], negative * (1 - specificity), positive[1], negative * specificity]
    tables = random.multinomial(labels, shares, TRIALS).tolist()
    others = drawn(random, raw_rate(truth, sensitivity, specificity), rest)
    return [
        prediction_powered(tp=tp, fp=fp, fn=fn, tn=tn, rest=other)
        for (tp, fp, fn, tn), other in zip(tables, others, strict=True)
    ]


def test_ppi_matches_its_definition_on_single_items():
    counts = (1080, 540, 120, 1260)
    label, said = np.repeat([1, 0, 1, 0], counts), np.repeat([1, 1, 0, 0], counts)
    rest = np.repeat([1, 0], (11_000, 9000))
    weight = np.cov(label, said, ddof=0)[0, 1] / ((1 + 3000 / 20_000) * said.var())
    value = (label - weight * said).mean() + weight * rest.mean()
    reach = 1.96 * np.sqrt((label - weight * said).var() / 3000 + (weight * rest).var() / 20_000)
    found = prediction_powered(tp=1080, fp=540, fn=120, tn=1260, rest=of(11_000, 20_000))
    assert found.value == pytest.approx(value)
    assert (found.low, found.high) == pytest.approx((value - reach, value + reach), abs=reach / 40)


def test_a_lopsided_sample_does_not_pull_ppi_away_from_a_judge_that_made_no_mistake():
    found = prediction_powered(tp=146, fp=0, fn=0, tn=16, rest=of(1506, 1849))
    assert found.value == pytest.approx((146 + 1506) / (162 + 1849))
    assert found.low < 0.815 < found.high


def test_ppi_beats_the_labels_alone():
    assert rms_error(powered(0.4, 0.9, 0.7, 300, 20_000), 0.4) == pytest.approx(0.023, abs=0.001)


@pytest.mark.parametrize("rest", [of(0, 0), of(500, 500)])
def test_ppi_is_the_labels_alone_when_the_verdicts_tell_nothing(rest):
    found = prediction_powered(tp=30, fp=20, fn=0, tn=0, rest=rest)
    assert found.limits() == pytest.approx((0.6, *proportion_confint(30, 50, method="agresti_coull")))
    assert prediction_powered(tp=0, fp=0, fn=0, tn=0, rest=rest).value is None


@pytest.mark.parametrize(
    ("truth", "sensitivity", "specificity", "labels", "rest"),
    [
        (0.4, 0.9, 0.7, 300, 20_000),
        (0.4, 0.9, 0.7, 15, 1000),
        (0.5, 0.98, 0.98, 30, 20_000),
        (0.5, 0.85, 1.0, 40, 20_000),
        (0.97, 0.95, 0.6, 50, 5000),
        (0.03, 0.9, 0.99, 60, 40),
        (0.6, 0.3, 0.3, 50, 1000),
        (0.9, 0.99, 0.5, 40, 5000),
        (0.85, 0.95, 0.9, 100, 0),
        (0.7, 0.8, 0.9, 8, 5000),
    ],
)
def test_ppi_covers(truth, sensitivity, specificity, labels, rest):
    assert coverage(powered(truth, sensitivity, specificity, labels, rest), truth) >= LEAST_COVERAGE


def test_the_difference_of_wilson_intervals_is_newcombes():
    before, after = (
        Estimate(k / n, *proportion_confint(k, n, method="wilson")) for k, n in [(48, 80), (56, 70)]
    )
    expected = confint_proportions_2indep(56, 70, 48, 80, method="newcomb")
    assert difference(before, after).limits() == pytest.approx((0.2, *expected))
    assert difference(Estimate.undefined("no labels"), after).note == "no labels"


@pytest.mark.parametrize(
    ("before", "after", "count"), [(0.6, 0.6, 2000), (0.5, 0.5, 20), (0.99, 0.9, 30), (0.01, 0.01, 100)]
)
def test_the_raw_difference_covers(before, after, count):
    random = seeded()
    pairs = zip(drawn(random, before, count), drawn(random, after, count), strict=True)
    assert coverage([difference(a.estimate(), b.estimate()) for a, b in pairs], after - before) >= 0.94


def test_the_difference_of_rates_corrected_with_separate_labels_covers():
    pairs = zip(powered(0.4, 0.9, 0.7, 100, 5000), powered(0.5, 0.9, 0.7, 60, 500)[::-1], strict=True)
    assert coverage([difference(*pair) for pair in pairs], 0.1) >= LEAST_COVERAGE


def changes(before, after, *, labels, run):
    random = seeded()
    samples = zip(
        *(drawn(random, raw_rate(truth, 0.9, 0.7), run) for truth in (before, after)),
        drawn(random, 0.9, labels),
        drawn(random, 0.7, labels),
        strict=True,
    )
    return [
        corrected_difference(difference(a.estimate(), b.estimate()), sensitivity=se, specificity=sp)
        for a, b, se, sp in samples
    ]


@pytest.mark.parametrize(
    ("before", "after", "labels", "run"),
    [(0.4, 0.45, 100, 20_000), (0.9, 0.2, 30, 20_000), (0.2, 0.9, 30, 40), (0.97, 0.99, 200, 300)],
)
def test_the_corrected_difference_covers(before, after, labels, run):
    assert coverage(changes(before, after, labels=labels, run=run), after - before) >= LEAST_COVERAGE


def test_equal_releases_are_called_different_at_most_5_percent_of_the_time():
    assert 1 - coverage(changes(0.4, 0.4, labels=100, run=5000), 0) <= at_most(0.05)


def test_error_that_two_releases_share_does_not_hide_a_change():
    rates = {"sensitivity": of(90, 100), "specificity": of(70, 100)}
    before, after = of(10_800, 20_000), of(11_400, 20_000)
    shared = corrected_difference(difference(before.estimate(), after.estimate()), **rates)
    as_if_independent = difference(rogan_gladen(before, **rates), rogan_gladen(after, **rates))
    assert shared.value == pytest.approx(as_if_independent.value) == pytest.approx(0.05)
    assert as_if_independent.low < 0 < shared.low


@pytest.mark.parametrize("raw", [(0.1, 0.0, 0.2), (0.0, 0.0, 0.0), (-0.1, -0.3, 0.05), (0.0, -0.1, 0.1)])
def test_correcting_a_difference_keeps_the_sign_of_each_limit(raw):
    found = corrected_difference(Estimate(*raw), sensitivity=of(18, 20), specificity=of(14, 20))
    assert np.sign(np.round(found.limits(), 9)).tolist() == np.sign(raw).tolist()


def test_precision_follows_the_base_rate():
    rates = {"sensitivity": 0.9, "false_positive_rate": 0.3}
    found = [precision_at(base_rate, **rates) for base_rate in (0.9, 0.7, 0.4, 0.2)]
    assert found == pytest.approx([0.964, 0.875, 0.667, 0.429], abs=5e-4)
    assert precision_at(lowest_base_rate(0.8, **rates), **rates) == pytest.approx(0.8)
    assert lowest_base_rate(0.8, sensitivity=0.5, false_positive_rate=0) == 0
    assert lowest_base_rate(0.8, sensitivity=0, false_positive_rate=0.1) is None
    assert precision_at(0, sensitivity=0.9, false_positive_rate=0) is None
