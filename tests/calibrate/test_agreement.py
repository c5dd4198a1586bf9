import csv

import pytest
from sklearn.metrics import cohen_kappa_score

from support.coverage import seeded
from voirdire.calibrate.agreement import rater_agreement
from voirdire.encoding import to_builtins
from voirdire.goldsets.loading import load_gold
from voirdire.goldsets.model import GoldSet, Item, Vote
from voirdire.questions import Question

ANSWERS = {"y": "pass", "n": "fail", "?": "unsure"}


def gold_of(votes, **options):
    return GoldSet("made-up", {vote.item: Item(vote.item, vote.item) for vote in votes}, votes, **options)


def cast(**answers):
    """One letter per item for each rater: y, n, ? or - for no vote."""
    return [
        Vote(f"i{item:03}", ANSWERS[letter], rater)
        for rater, letters in answers.items()
        for item, letter in enumerate(letters)
        if letter != "-"
    ]


@pytest.mark.slow
def test_ab_redial_has_its_known_alphas(shared, workspace):
    found = rater_agreement(load_gold("ab-redial"))
    assert (found.krippendorff_alpha, found.ordinal_alpha) == pytest.approx((0.2841, 0.3145), abs=5e-5)
    assert found.compared == 200
    assert sum(dispute.label is None for dispute in found.disputed) == 11


def test_agent_reward_bench_has_its_known_agreement(shared):
    answers = {"Successful": "pass", "Unsuccessful": "fail"}
    with next((shared / "gold/mirror/McGill-NLP").rglob("annotations.csv")).open(encoding="utf-8") as file:
        votes = [
            Vote(
                f"{row['benchmark']}/{row['task_id']}/{row['model_name']}",
                answers.get(row["trajectory_success"], "unsure"),
                row["annotator_name"].strip(),
            )
            for row in csv.DictReader(file)
        ]
    found = rater_agreement(gold_of(votes))
    assert (found.compared, len(found.disputed)) == (105, 105 - 93)
    assert (found.pairwise_agreement, found.krippendorff_alpha) == pytest.approx((93 / 105, 0.7564), abs=5e-5)


def test_each_pair_has_cohens_kappa_on_the_items_that_both_decided():
    ann, bo = ("".join(seeded(seed).choice(list("yyn"), 60)) for seed in (1, 2))
    found = rater_agreement(gold_of(cast(ann=ann + "y?", bo=bo + "-n", cy="-" * 62 + "y")))
    [pair] = found.pairs
    assert (pair.raters, pair.items, found.raters) == (("ann", "bo"), 60, 3)
    assert pair.cohen_kappa.value == pytest.approx(cohen_kappa_score(list(ann), list(bo)))
    assert pair.agreement == pytest.approx(found.pairwise_agreement)


def test_each_rater_is_scored_against_the_majority_of_the_others():
    found = rater_agreement(gold_of(cast(ann="yyyy?y", bo="yynnyy", cy="yynnyn")))
    ann = found.per_rater[0]
    assert (ann.rater, ann.votes, ann.unsure, ann.pass_rate, ann.compared) == ("ann", 6, 1, 1.0, 5)
    assert (ann.against_others.precision.value, ann.against_others.recall.value) == (0.5, 2 / 3)
    assert (found.ceiling.precision.value, found.ceiling.recall.value) == (8 / 10, 8 / 10)


def test_the_ceiling_of_a_detectors_question_is_for_fail():
    gold = gold_of(
        cast(ann="yyyyn", bo="yyynn"), questions={"resolved": Question("resolved", certified_class="fail")}
    )
    assert rater_agreement(gold).ceiling.precision.value == 2 / 3


@pytest.mark.parametrize(
    "votes",
    [[], cast(ann="ynyn"), cast(ann="ynyn") * 2, cast(ann="yn--", bo="--yn"), cast(ann="yn", bo="??")],
    ids=["no votes", "one rater", "one rater twice", "no overlap", "the other is unsure"],
)
def test_without_two_definite_opinions_it_is_not_measurable(votes):
    found = rater_agreement(gold_of(votes))
    assert (found.krippendorff_alpha, found.gwet_ac1, found.ceiling, found.pairs) == (None, None, None, [])
    assert "not measurable" in found.note
    assert to_builtins(found)["intervals"]["fleiss_kappa"]["value"] is None


def test_votes_without_names_give_coefficients_and_a_ceiling_but_no_pairs():
    votes = cast(ann="yyynnn", bo="yynnny")
    named, unnamed = (rater_agreement(gold_of(v)) for v in (votes, [Vote(v.item, v.answer) for v in votes]))
    assert (unnamed.intervals, unnamed.ceiling) == (named.intervals, named.ceiling)
    assert (unnamed.raters, unnamed.pairs, unnamed.per_rater) == (0, [], [])


def test_an_adjudication_settles_a_dispute_and_leaves_agreement_alone():
    votes = cast(ann="yyyn", bo="ynnn", cy="yy-n")
    before = rater_agreement(gold_of(votes))
    after = rater_agreement(gold_of([*votes, Vote("i002", "fail", "dee", adjudication=True)]))
    assert after.intervals == before.intervals
    assert [(d.item, d.label, d.adjudicated) for d in after.disputed] == [
        ("i002", "fail", True),
        ("i001", "pass", False),
    ]


def test_an_unsure_midpoint_still_counts_as_a_rating():
    ratings = {"a": (1, 1), "b": (2, 3), "c": (3, 3), "d": (2, 2)}
    answers = {1: "fail", 2: "unsure", 3: "pass"}
    votes = [Vote(item, answers[r], rating=r) for item, pair in ratings.items() for r in pair]
    found = rater_agreement(gold_of(votes))
    assert (found.krippendorff_alpha, found.unsure_votes) == (1, 3)
    assert found.ordinal_alpha == pytest.approx(1 - 7 * 2 * 9 / (2 * (6 * 2.5**2 + 9 * 9 + 6 * 5.5**2)))
