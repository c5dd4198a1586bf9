"""A judge whose true precision is below the floor is certified at most 5% of the time."""

import math
from datetime import UTC, datetime
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import voirdire
from support.worlds import MARKER_JUDGE, cases, store
from voirdire.calibrate.attempts import Attempt, Look, Tally
from voirdire.calibrate.counting import Counts, chance_p_value, count
from voirdire.calibrate.measuring import Judged
from voirdire.calibrate.policy import Policy
from voirdire.calibrate.rules import Evidence, Rung, decide
from voirdire.calibrate.selective import at_threshold, choose_thresholds
from voirdire.calibrate.sequential.claims import Bet, Walk, bets_on
from voirdire.calibrate.sequential.design import TwoQueueDesign
from voirdire.encoding import encode
from voirdire.goldsets.model import GoldSet, Item, Label, Vote
from voirdire.goldsets.storing import store_gold
from voirdire.judges.selection import Selection
from voirdire.stats.bounds import Proportion
from voirdire.stats.sequential import MOST_LABELS, cost, log_evidence_path
from voirdire.verdicts import Verdict

pytestmark = pytest.mark.slow

TRIALS = 2000
LIMIT = 0.05 + 3 * math.sqrt(0.05 * 0.95 / TRIALS)
POLICY, STRICT = Policy(), Policy(strict_attempts=True)


def is_certified(ladder, rivals=None, looks=1, policy=POLICY, attempt=None):
    evidence = Evidence(
        ladder, rivals or {}, "test", looks, ["human"], None, False, attempt=attempt or Attempt()
    )
    return decide(evidence, policy).status == "certified"


def rung(precision):
    """Every rule but the bound holds, which is the worst case."""
    tp, fp = precision.successes, precision.count - precision.successes
    counts = Counts(tp, fp, 0, 500, 0, 0, 0, 0, precision, Proportion.of(tp, tp), Proportion.of(fp, fp + 500))
    return Rung(None, counts, 0.0)


def test_one_judge_just_under_the_floor():
    right = np.random.default_rng(1).binomial(100, 0.79, TRIALS)
    assert np.mean(right >= 80) > 0.4  # the measured value alone
    assert 0.01 < np.mean([is_certified([rung(Proportion.of(n, 100))]) for n in right]) <= 0.05


def test_ten_such_judges_tried_together():
    alone, together = [], []
    for right in np.random.default_rng(2).binomial(100, 0.79, (TRIALS, 10)):
        best, *others = (Proportion.of(n, 100) for n in sorted(right, reverse=True))
        alone.append(is_certified([rung(best)]))
        together.append(is_certified([rung(best)], dict(enumerate(others))))
    assert np.mean(alone) > 0.2
    assert np.mean(together) <= 0.05


@pytest.mark.parametrize(
    ("sizes", "correlation", "limit"),
    [([5] * 40, 0.6, 0.05), ([40] * 8, 0.2, LIMIT), ([100, 60, *[4] * 20], 0.3, LIMIT)],
)
def test_correlated_runs_of_one_task(sizes, correlation, limit):
    rng, weight = np.random.default_rng(3), (1 - correlation) / correlation
    right = rng.binomial(sizes, rng.beta(0.8 * weight, 0.2 * weight, (TRIALS, len(sizes))))
    assert np.mean([is_certified([rung(Proportion.of(row.sum(), sum(sizes)))]) for row in right]) > 0.12
    assert np.mean([is_certified([rung(Proportion.over_groups(row, sizes))]) for row in right]) <= limit


def test_always_pass_on_gold_that_is_mostly_resolved():
    for tp in np.unique(np.random.default_rng(4).binomial(300, 0.9, TRIALS)).tolist():
        fp = 300 - tp
        counts = Counts(
            tp, fp, 0, 0, 0, 0, 0, 0, Proportion.of(tp, 300), Proportion.of(tp, tp), Proportion.of(fp, fp)
        )
        assert not is_certified([Rung(None, counts, chance_p_value(counts))])
    assert Proportion.of(270, 300).lower_bound() > 0.86


def attempts_while_failing(times):
    """As the record counts them, for judges that each show something new and are not certified."""
    now = datetime.now(UTC)
    looks = [
        Look(
            version=2,
            at=now,
            split="test",
            judges={"j": f"{n}"},
            results={"j": f"{n}"},
            certified={"j": False},
        )
        for n in range(times)
    ]
    return [Tally(looks).attempt_of(f"{n}") for n in range(times)]


def any_is_certified(right, sizes, attempts, policy=POLICY):
    @cache
    def passes(successes, size, attempt):
        return is_certified([rung(Proportion.of(successes, size))], policy=policy, attempt=attempt)

    return np.mean([any(map(passes, row, sizes, attempts)) for row in right.tolist()])


def test_five_looks_while_adding_labels():
    right, sizes = (
        np.random.default_rng(5).binomial(100, 0.8, (TRIALS, 5)).cumsum(axis=1),
        range(100, 600, 100),
    )
    assert any_is_certified(right, sizes, [Attempt()] * 5) > 0.11
    assert any_is_certified(right, sizes, attempts_while_failing(5)) <= 0.07
    assert any_is_certified(right, sizes, attempts_while_failing(5), STRICT) <= 0.05


@pytest.mark.parametrize(("judges", "uncounted"), [(5, 0.18), (20, 0.55)])
def test_judges_tried_in_separate_calls(judges, uncounted):
    right, sizes = np.random.default_rng(7).binomial(100, 0.8, (TRIALS, judges)), [100] * judges
    assert any_is_certified(right, sizes, [Attempt()] * judges) > uncounted
    assert any_is_certified(right, sizes, attempts_while_failing(judges)) <= 0.10
    assert any_is_certified(right, sizes, attempts_while_failing(judges), STRICT) <= 0.05


def passes_with_votes(ballots, chances, passes=200):
    """The share of trials certified, and the share that dropping the undecided items would certify."""
    ids = [f"{kind} {n}" for kind in range(len(ballots)) for n in range(passes)]
    votes = [Vote(id, answer, f"r{r}") for id in ids for r, answer in enumerate(ballots[int(id[0])])]
    labels = {each.item.id: each for each in GoldSet("g", {id: Item(id, id) for id in ids}, votes).labels()}
    of_kind = [
        [Judged(labels[id], Verdict("pass")) for id in ids if int(id[0]) == k] for k in range(len(ballots))
    ]
    others = [Judged(LABELS[n, "fail"], Verdict("fail")) for n in range(20)]

    @cache
    def decided(*drawn):
        counts = count(
            [*others, *(each for kind, n in zip(of_kind, drawn, strict=True) for each in kind[:n])]
        )
        return is_certified([Rung(None, counts, 0.0)]), is_certified([rung(counts.precision)])

    return np.mean(
        [decided(*row) for row in np.random.default_rng(8).multinomial(passes, chances, TRIALS).tolist()],
        axis=0,
    )


def test_raters_tie_on_passes_that_are_coin_flips_to_them():
    # 30% of passes are coin flips, 65% are right and 5% wrong, so one rater agrees with 0.80.
    ballots = [("pass", "pass"), ("pass", "fail"), ("fail", "fail")]
    counted, dropped = passes_with_votes(ballots, [0.725, 0.15, 0.125])
    assert (counted <= 0.05, dropped > 0.45) == (True, True)


def test_raters_are_unsure_more_often_of_its_mistakes():
    counted, dropped = passes_with_votes([("pass",), ("unsure",), ("fail",)], [0.776, 0.064, 0.16])
    assert (counted <= 0.05, dropped > 0.17) == (True, True)


def test_a_judge_that_is_unrelated_to_labels_that_come_in_groups():
    rng, shape = np.random.default_rng(9), (TRIALS, 100)
    resolved = rng.binomial(5, rng.beta(0.92 / 4, 0.08 / 4, shape))
    passing = rng.beta(0.7 / 4, 0.3 / 4, shape)
    certified = []
    for positives, tp, fp in zip(
        resolved, rng.binomial(resolved, passing), rng.binomial(5 - resolved, passing), strict=True
    ):
        shares = [
            Proportion.over_groups(*pair) for pair in ((tp, tp + fp), (tp, positives), (fp, 5 - positives))
        ]
        cells = [int(cell.sum()) for cell in (tp, fp, positives - tp, 5 - positives - fp)]
        grouped = Counts(*cells, 0, 0, 0, 0, *shares)
        alone = Counts(
            *cells, 0, 0, 0, 0, shares[0], *(Proportion.of(s.successes, s.count) for s in shares[1:])
        )
        certified.append([is_certified([Rung(None, grouped, chance_p_value(c))]) for c in (grouped, alone)])
    with_groups, without = np.mean(certified, axis=0)
    assert (with_groups <= 0.05, without > 0.12) == (True, True)


def test_its_mistakes_on_test_become_examples(write):
    store("mine", cases(400, sensitivity=1, false_positives=0.7))
    gold = voirdire.load_gold("mine")
    wrong = [
        e.item.id
        for e in gold.labels(split="test")
        if (e.answer, e.item.conversation.messages[-1].text) == ("fail", "SORTED")
    ]
    write("judges/marker.yaml", MARKER_JUDGE)
    write("judges/seen.json", encode(Selection(gold="mine", items=wrong, transcripts=[])))
    write("judges/taught.yaml", "kind: cascade\nstages: [marker]\nselected_on: seen.json")
    [found] = voirdire.certify("taught", gold="mine")
    assert (found.precision, found.decision, found.reason_codes) == (1, "rejected", ["learned"])


def test_ten_conversations_are_imported_ten_times(write):
    write("judges/marker.yaml", MARKER_JUDGE)
    ten = cases(10, sensitivity=1, false_positives=0)
    items = {f"{c.conversation.id}-{n}": c for c in ten for n in range(10)}
    votes = [Vote(id, "pass" if c.resolved else "fail") for id, c in items.items()]
    store_gold("mine", [Item(id, id, c.conversation) for id, c in items.items()], votes)
    [found] = voirdire.certify("marker", gold="mine", split="all")
    assert found.decision == "inconclusive"
    assert (found.effective_count, "90 items repeat" in found.warnings[0]) == (5, True)


@pytest.mark.parametrize("name", ["mine", "renamed"])
def test_the_items_that_it_was_picked_on_come_back_as_test(write, name):
    for judge in "ab":
        write(f"judges/{judge}.yaml", f"{MARKER_JUDGE}revision: {judge}")
    store("mine", cases(400))
    voirdire.certify("a", "b", gold="mine", split="dev")
    assert voirdire.certify("a", gold="mine")[0].decision == "certified"
    store(name, cases(400))
    write(f"goldsets/{name}/card.yaml", "dev_share: 0")
    assert voirdire.certify("a", gold=name)[0].reason_codes == ["learned"]


def walk_of(passes, others=(1,) * 10, pass_rate=0.5):
    design, passing = TwoQueueDesign("pass"), round(2000 * pass_rate)
    [first], [second] = design.queues_of(Verdict("pass")), design.queues_of(Verdict("fail"))
    walk = Walk(claims=[], read=2000, queued={first: passing, second: 2000 - passing}, errors=0)
    pairs = zip(design.claims(walk, POLICY), (passes, others), strict=True)
    return replace(walk, claims=[replace(claim, scores=scores) for claim, scores in pairs])


def status_of(walk, attempt=None, policy=POLICY):
    evidence = Evidence([rung(Proportion.of(0, 0))], {}, "test", 1, ["human"], None, False)
    return decide(replace(evidence, walk=walk, attempt=attempt or Attempt()), policy).status


def is_ever_certified(walk, attempt=None, policy=POLICY):
    """Looking after every label, and going on even after being told to give up."""
    bets = bets_on(walk, attempt or Attempt(), policy)
    stopped = [bet.stopped() for bet in bets]
    if any(
        Bet(claim, b.floor, b.threshold).standing != "cleared" for claim, b in zip(stopped, bets, strict=True)
    ):
        return False  # as the rules would say, without the cost of wording it
    stopped = [replace(claim, scores=list(claim.scores)) for claim in stopped]
    return status_of(replace(walk, claims=stopped), attempt, policy) == "certified"


@pytest.mark.parametrize("chances", [(0.2, 0, 0.8), (0.125, 0.15, 0.725)], ids=["right or wrong", "ties"])
def test_unlimited_looks_at_a_judge_at_the_floor(chances):
    scores = np.random.default_rng(10).choice([0, 0.5, 1], (TRIALS, MOST_LABELS), p=chances)
    assert 0.03 < np.mean([is_ever_certified(walk_of(row)) for row in scores]) <= LIMIT


def test_the_exact_chance_with_unlimited_looks_and_ten_versions():
    def any_passes(policy, versions):
        chances = [cost(0.8, 0.8, each.threshold(policy)).chance for each in attempts_while_failing(versions)]
        return 1 - np.prod(1 - np.array(chances))

    # Each version has labels of its own, which gives luck the most room.
    assert any_passes(POLICY, 1) <= 0.05
    assert (any_passes(POLICY, 10), any_passes(STRICT, 10)) == pytest.approx((0.084, 0.041), abs=0.002)


def test_ten_versions_that_each_redraw_a_tenth_of_the_verdicts():
    rng, attempts = np.random.default_rng(11), attempts_while_failing(10)
    scores, certified = rng.random((TRIALS, 600)) < 0.8, np.zeros((2, TRIALS), dtype=bool)
    for attempt in attempts:
        for trial in np.flatnonzero(log_evidence_path(scores, 0.8).max(axis=1) >= math.log(20)):
            for row, policy in enumerate((POLICY, STRICT)):
                certified[row, trial] |= is_ever_certified(walk_of(scores[trial]), attempt, policy)
        scores = np.where(rng.random(scores.shape) < 0.1, rng.random(scores.shape) < 0.8, scores)
    default, strict = certified.mean(axis=1)
    assert (0.03 < default <= 0.10, strict <= 0.05) == (True, True)


@pytest.mark.parametrize(
    ("pass_rate", "right"), [(0.2, 1 - 0.2 * 0.95 / 0.8), (0.9, 0.05)], ids=["recall", "chance"]
)
def test_a_precise_judge_whose_recall_is_at_its_floor_or_that_has_no_skill(pass_rate, right):
    others = np.random.default_rng(12).random((TRIALS, MOST_LABELS)) < right
    assert np.mean([is_ever_certified(walk_of([1] * 22, row, pass_rate)) for row in others]) <= 0.05


POLICIES = st.builds(
    Policy,
    precision_floor=st.floats(0.5, 0.95),
    confidence=st.floats(0.8, 0.99),
    recall_floor=st.floats(0, 0.9),
    strict_attempts=st.booleans(),
)


SCORES = st.lists(st.sampled_from([1, 1, 1, 1, 1, 1, 0.5, 0]), max_size=40)


def stricter(one, other):
    keys = ("precision_floor", "confidence", "recall_floor", "strict_attempts")
    return Policy(**{key: max(getattr(one, key), getattr(other, key)) for key in keys})


@given(SCORES, SCORES, st.floats(0.05, 0.95), st.integers(1, 5), POLICIES, POLICIES)
def test_on_a_pool_nothing_that_is_worse_or_stricter_certifies_more(
    passes, others, pass_rate, number, policy, other
):
    def certified(passes=passes, number=number, policy=policy):
        walk = walk_of([*passes, *[1] * 80], [*others, *[1] * 80], pass_rate)
        return status_of(walk, Attempt(number), policy) == "certified"

    harder = [
        certified(passes=[0, *passes]),
        certified(number=number + 1),
        certified(policy=stricter(policy, other)),
    ]
    assert certified() >= max(harder)
    assert certified(passes=sorted(passes)) == certified()


@given(st.integers(1, 300), st.integers(0, 30), st.integers(1, 5), POLICIES, POLICIES)
def test_nothing_that_is_worse_or_stricter_certifies_more(right, wrong, attempt, policy, other):
    def certified(wrong=wrong, attempt=attempt, judges=1, policy=policy):
        ladder = [rung(Proportion.of(right, right + wrong))]
        return is_certified(ladder, policy=policy, attempt=Attempt(attempt, judges))

    harder = [certified(wrong=wrong + 1), certified(attempt=attempt + 1), certified(judges=3)]
    assert certified() >= max(*harder, certified(policy=stricter(policy, other)))


LABELS = {
    (n, answer): Label(Item(str(n), str(n)), None, answer, None, (), frozenset(["human"]), answer, (answer,))
    for n in range(200)
    for answer in ("pass", "fail")
}


def draw(rng, size, right_at):
    """Half of the verdicts are `pass`, at one of four confidences."""
    confidence = rng.choice([0.6, 0.7, 0.8, 0.9], size, p=[0.1, 0.1, 0.1, 0.7]).tolist()
    luck = rng.random(size).tolist()
    judged = []
    for n in range(size):
        said, other = ("pass", "fail") if n % 2 else ("fail", "pass")
        answer = said if luck[n] < right_at(confidence[n]) else other
        judged.append(Judged(LABELS[n, answer], Verdict(said, confidence=confidence[n])))
    return judged


def selective_trial(rng, right_at):
    dev, test = draw(rng, 40, right_at), draw(rng, 120, right_at)
    thresholds = choose_thresholds(dev, "pass", POLICY, test_size=len(test), family_size=1)
    return is_certified([Rung(level, count(at_threshold(level, test)), 0.0) for level in thresholds])


def test_selection_does_not_certify_a_judge_that_is_under_the_floor_at_every_confidence():
    rng = np.random.default_rng(6)
    assert np.mean([selective_trial(rng, lambda confidence: 0.799) for _ in range(TRIALS)]) <= 0.05
    assert np.mean([selective_trial(rng, lambda c: 0.99 if c == 0.9 else 0.5) for _ in range(50)]) > 0.6
