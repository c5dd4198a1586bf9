import numpy as np
import pytest
from msgspec import structs
from statsmodels.stats.inter_rater import fleiss_kappa

from support.coverage import LEAST_COVERAGE, TRIALS, beta_rates, coverage, over_trials, seeded
from voirdire.stats.agreement import chance_corrected, krippendorff_alpha


def alone(votes):
    return np.arange(len(votes))


def test_alpha_matches_krippendorffs_example_with_missing_votes():
    # "Computing Krippendorff's Alpha-Reliability" (2011): the values that each of twelve units got.
    units = ["111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11", "3"]
    votes = [[unit.count(value) for value in "12345"] for unit in units]
    assert krippendorff_alpha(votes, alone(votes)).value == pytest.approx(0.743, abs=5e-4)
    assert krippendorff_alpha(votes, alone(votes), ordinal=True).value == pytest.approx(0.815, abs=5e-4)


def test_ac1_matches_gwets_example_where_kappa_collapses():
    # Gwet (2008): two raters agree on 118 of 125 items, all in one category.
    votes = [[2, 0]] * 118 + [[1, 1]] * 7
    found = chance_corrected(votes, alone(votes))
    assert found.pairwise_agreement.value == pytest.approx(0.944)
    assert found.gwet_ac1.value == pytest.approx(0.9408, abs=5e-5)
    assert found.fleiss_kappa.value == pytest.approx(-0.0288, abs=5e-5)


def test_fleiss_kappa_matches_statsmodels():
    votes = seeded().multinomial(5, seeded(1).dirichlet([1, 2, 1], 60))
    assert chance_corrected(votes, alone(votes)).fleiss_kappa.value == pytest.approx(fleiss_kappa(votes))


@pytest.mark.parametrize("votes", [[], [[1, 0], [0, 1]]])
def test_one_vote_an_item_is_not_measurable(votes):
    found = (krippendorff_alpha(votes, alone(votes)), *structs.astuple(chance_corrected(votes, alone(votes))))
    assert all(estimate.value is None and "not measurable" in estimate.note for estimate in found)


def test_votes_that_are_all_the_same_have_agreement_but_no_alpha():
    votes = [[3, 0]] * 10
    assert "every vote is the same" in krippendorff_alpha(votes, alone(votes)).note
    assert krippendorff_alpha([[3]] * 10, alone(votes), ordinal=True).value is None
    found = chance_corrected(votes, alone(votes))
    assert (found.pairwise_agreement.value, found.fleiss_kappa.value, found.gwet_ac1.value) == (1, None, 1)


@pytest.mark.slow
@pytest.mark.usefixtures("few_replicates")
@pytest.mark.parametrize(
    ("items", "size", "raters", "rate", "flip"),
    [(20, 1, 2, 0.5, 0.03), (60, 1, 3, 0.93, 0.05), (50, 5, 3, 0.6, 0.2)],
)
def test_every_interval_covers(items, size, raters, rate, flip):
    random = seeded()
    groups = np.arange(items) // size
    # Groups differ both in how often they pass and in how hard they are to rate.
    passes = random.random((TRIALS, items)) < beta_rates(random, rate, 0.5, (TRIALS, items))[:, groups]
    flips = flip * random.choice([0.25, 1.75], (TRIALS, items))[:, groups]
    yes = random.binomial(raters, np.where(passes, 1 - flips, flips))
    agreement = np.mean([1 - 2 * chance * (1 - chance) for chance in (0.25 * flip, 1.75 * flip)])
    share = rate * (1 - flip) + (1 - rate) * flip
    spread = 2 * share * (1 - share)
    kappa = 1 - (1 - agreement) / spread
    truths = (kappa, agreement, kappa, (agreement - spread) / (1 - spread))

    found = over_trials(
        lambda votes: (krippendorff_alpha(votes, groups), *structs.astuple(chance_corrected(votes, groups))),
        np.stack([yes, raters - yes], axis=-1),
    )
    for estimates, truth in zip(zip(*found, strict=True), truths, strict=True):
        assert coverage(estimates, truth) >= LEAST_COVERAGE


@pytest.mark.slow
@pytest.mark.usefixtures("few_replicates")
@pytest.mark.parametrize(("items", "copied"), [(20, 0.95), (40, 0.6)])
def test_the_ordinal_interval_covers(items, copied):
    # A rater copies the item's true rating or else draws one afresh, so alpha is copied^2 on any scale.
    random, scale = seeded(), np.array([0.15, 0.25, 0.6])
    true_rating = random.multinomial(1, scale, (TRIALS, items))
    votes = random.multinomial(3, copied * true_rating + (1 - copied) * scale)
    found = over_trials(lambda sample: krippendorff_alpha(sample, alone(sample), ordinal=True), votes)
    assert coverage(found, copied**2) >= LEAST_COVERAGE
