import numpy as np
import pytest

from support.coverage import LEAST_COVERAGE, TRIALS, coverage, seeded
from voirdire.stats.bounds import Proportion
from voirdire.stats.confusion import transferred_difference, transferred_mean, transferred_win_rate
from voirdire.stats.correction import rogan_gladen
from voirdire.stats.means import Answers, corrected_mean, corrected_share, corrected_shares, raw_mean

STARS = [1, 2, 3, 4, 5]
WINS = [0, 0.5, 1]

# The chance of each answer, in a row for each label.
GENEROUS = np.array(
    [
        [0.60, 0.30, 0.10, 0.00, 0.00],
        [0.05, 0.55, 0.30, 0.10, 0.00],
        [0.00, 0.05, 0.55, 0.35, 0.05],
        [0.00, 0.00, 0.05, 0.60, 0.35],
        [0.00, 0.00, 0.00, 0.10, 0.90],
    ]
)
POOR = np.full((5, 5), 0.15) + 0.25 * np.eye(5)
FOLLOWS_POSITION = np.array([[0.52, 0.42, 0.06], [0.25, 0.50, 0.25], [0.06, 0.42, 0.52]])
THREE_CLASSES = np.array([[0.92, 0.05, 0.03], [0.10, 0.85, 0.05], [0.25, 0.10, 0.65]])


def tables(random, shares, judge, size):
    """Trials by labels by answers."""
    joint = np.asarray(shares)[:, None] * judge
    return random.multinomial(size, joint.ravel(), TRIALS).reshape(TRIALS, *joint.shape)


def from_table(table, rest, worth, **options):
    labels, said = np.divmod(np.repeat(np.arange(table.size), table.ravel()), len(worth))
    run = Answers((table.sum(axis=0) + rest).tolist())
    return corrected_mean(np.take(worth, said), np.take(worth, labels), run, worth, **options)


def test_the_corrected_mean_matches_a_worked_example():
    table = np.zeros((5, 5), dtype=int)
    for said, label, times in [(2, 1, 5), (3, 3, 10), (4, 3, 10), (4, 4, 10), (5, 4, 5), (5, 5, 10)]:
        table[label - 1, said - 1] = times
    found = from_table(table, [50, 100, 200, 300, 300], STARS)
    assert (found.value, found.high - found.value) == pytest.approx((3.345, 0.170173), abs=1e-6)


def test_the_win_rate_matches_a_worked_example():
    found = from_table(np.array([[12, 2, 2], [3, 3, 4], [2, 2, 20]]).T, [250, 200, 500], WINS, pad=1)
    assert (found.value, found.high - found.value) == pytest.approx((0.623612, 0.108544), abs=1e-6)


def test_a_mean_is_not_corrected_on_under_30_labels():
    found = corrected_mean([3] * 29, [3] * 29, Answers([0, 0, 99, 0, 0]), STARS)
    assert found.value is None
    assert "29" in found.note


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shares", "judge", "worth", "pad", "size"),
    [
        ([0.1, 0.15, 0.3, 0.3, 0.15], GENEROUS, STARS, 2, 50),
        ([0.02, 0.03, 0.05, 0.3, 0.6], GENEROUS, STARS, 2, 50),
        ([0.2] * 5, POOR, STARS, 2, 100),
        ([0.2, 0.2, 0.6], FOLLOWS_POSITION, WINS, 1, 50),
    ],
)
def test_the_corrected_mean_covers(shares, judge, worth, pad, size):
    random = seeded()
    rests = tables(random, shares, judge, 1000).sum(axis=1)
    samples = zip(tables(random, shares, judge, size), rests, strict=True)
    found = [from_table(table, rest, worth, pad=pad) for table, rest in samples]
    assert coverage(found, np.dot(shares, worth)) >= LEAST_COVERAGE


@pytest.mark.slow
def test_it_covers_where_turns_go_together_and_the_judge_abstains_on_the_worst():
    random, found = seeded(), []
    for _ in range(TRIALS // 2):
        labels = np.clip(random.integers(1, 6, (100, 1)) + random.integers(-1, 2, (100, 4)), 1, 5)
        said = np.clip(labels + random.integers(0, 2, (100, 1)), 1, 5).astype(float)
        said[(labels == 1) & (random.random(labels.shape) < 0.5)] = np.nan
        run = Answers.over_groups((said[..., None] == STARS).sum(axis=1))
        groups = np.repeat(np.arange(20), 4)
        found.append(corrected_mean(said[:20].ravel(), labels[:20].ravel(), run, STARS, groups=groups))
    assert coverage(found, 3) >= LEAST_COVERAGE


@pytest.mark.slow
@pytest.mark.parametrize("size", [50, 300])
def test_corrected_shares_cover_and_sum_to_one(size):
    random, shares = seeded(), [0.6, 0.3, 0.1]
    rests = tables(random, shares, THREE_CLASSES, 1000).sum(axis=1)
    samples = zip(tables(random, shares, THREE_CLASSES, size), rests, strict=True)
    found = []
    for table, rest in samples:
        labels, said = np.divmod(np.repeat(np.arange(9), table.ravel()), 3)
        found.append(corrected_shares(said, np.eye(3)[labels], [*rest, 0]))
    assert sum(share.value for share in found[0]) == pytest.approx(1)
    for index, truth in enumerate(shares):
        assert coverage([each[index] for each in found], truth) >= LEAST_COVERAGE


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gold", "run", "judge", "worth"),
    [
        ([0.1, 0.15, 0.3, 0.3, 0.15], [0.3, 0.3, 0.2, 0.1, 0.1], GENEROUS, STARS),
        ([0.02, 0.05, 0.13, 0.3, 0.5], [0.1, 0.1, 0.2, 0.3, 0.3], GENEROUS, STARS),
        ([0.6, 0.3, 0.1], [0.3, 0.3, 0.4], THREE_CLASSES, [0, 0, 1]),
        ([0.4, 0.2, 0.4], [0.2, 0.2, 0.6], FOLLOWS_POSITION, WINS),
    ],
)
def test_the_transferred_mean_covers_a_run_unlike_the_gold_set(gold, run, judge, worth):
    random = seeded()
    samples = zip(tables(random, gold, judge, 150), tables(random, run, judge, 1000).sum(axis=1), strict=True)
    found = [transferred_mean(table, Answers(counts.tolist()), worth) for table, counts in samples]
    assert coverage(found, np.dot(run, worth)) >= LEAST_COVERAGE


@pytest.mark.slow
def test_a_corrected_share_covers_where_turns_go_together():
    random, found = seeded(), []
    for _ in range(TRIALS // 2):
        labels = random.random((300, 4)) < random.beta(0.6, 1.4, (300, 1))
        said = (labels ^ (random.random((300, 1)) < 0.15)).astype(int)
        rest, votes = [*np.bincount(said[40:].ravel()), 0], np.eye(2)[labels[:40].ravel().astype(int)]
        found.append(
            corrected_share([0, 1], said[:40].ravel(), votes, rest, groups=np.repeat(np.arange(40), 4))
        )
    assert coverage(found, 0.3) >= LEAST_COVERAGE


@pytest.mark.slow
def test_the_transferred_difference_covers():
    random, old, new = seeded(), [0.1, 0.15, 0.3, 0.3, 0.15], [0.2, 0.25, 0.3, 0.15, 0.1]
    runs = (
        map(Answers, tables(random, shares, GENEROUS, 1000).sum(axis=1).tolist()) for shares in (old, new)
    )
    found = [
        transferred_difference(*each, STARS)
        for each in zip(tables(random, old, GENEROUS, 150), *runs, strict=True)
    ]
    assert coverage(found, np.dot(new, STARS) - np.dot(old, STARS)) >= LEAST_COVERAGE


@pytest.mark.parametrize("shares", [[0.2, 0.2, 0.6], [0.4, 0.2, 0.4]])
def test_the_transferred_win_rate_covers(shares):
    random = seeded()
    runs = tables(random, shares, FOLLOWS_POSITION, 1000).sum(axis=1).tolist()
    samples = zip(tables(random, [0.4, 0.2, 0.4], FOLLOWS_POSITION, 150), runs, strict=True)
    found = [transferred_win_rate(table, raw_mean(Answers(counts), WINS)) for table, counts in samples]
    assert coverage(found, np.dot(shares, WINS)) >= LEAST_COVERAGE


def test_for_two_answers_it_is_rogan_and_gladens():
    of = Proportion.of
    theirs = rogan_gladen(of(540, 1000), sensitivity=of(90, 100), specificity=of(70, 100))
    ours = transferred_mean([[70, 30], [10, 90]], Answers([460, 540]), [0, 1])
    assert ours.value == pytest.approx(theirs.value)


def test_a_judge_at_chance_is_not_corrected_for():
    assert transferred_mean([[50, 50], [48, 52]], Answers([460, 540]), [0, 1]).value is None
    assert transferred_mean([[0, 50], [0, 50]], Answers([0, 540]), [0, 1]).value is None


@pytest.mark.parametrize("size", [10, 100])
def test_the_raw_mean_covers_lopsided_ratings(size):
    shares = [0.05, 0.0, 0.05, 0.1, 0.8]
    found = [raw_mean(Answers(row.tolist()), STARS) for row in seeded().multinomial(size, shares, TRIALS)]
    assert coverage(found, np.dot(shares, STARS)) >= LEAST_COVERAGE
