import pytest

from voirdire.scales.kinds import read_scale
from voirdire.verdicts import Verdict

STARS, TOPIC, PAIR, YES_NO = EVERY = [
    read_scale(written) for written in ("1-5", ["Billing", "Late order", "unknown"], "pairwise", "yes-no")
]


@pytest.mark.parametrize("scale", EVERY)
def test_every_scale_reads_what_it_writes_and_offers(scale):
    assert read_scale(scale.written) == scale
    assert [choice.value for choice in scale.choices()] == list(scale.values)
    assert [scale.parse(str(value)) for value in scale.values] == list(scale.values)
    replies = [scale.read_reply(word) for word in scale.reply_schema()["enum"]]
    assert {reply.given for reply in replies} == {None, *scale.values}
    assert Verdict("abstain") in replies
    assert scale.read_reply("17 bananas").outcome == "error"


@pytest.mark.parametrize("scale", EVERY)
def test_every_score_is_from_0_to_1_and_no_vote_earns_nothing(scale):
    for said in scale.constants():
        assert (scale.score(said, [said]), scale.score(said, [])) == (1, 0)
        assert all(0 <= scale.score(said, [vote]) < 1 for vote in scale.values if vote != said)


@pytest.mark.parametrize("cell", ["4", " 4.0", "4,0", "4/5", "4 out of 5", "4 Stars", "4 - Good", "4 (good)"])
def test_a_rating_is_read_as_people_write_it(cell):
    assert STARS.parse(cell) == 4


@pytest.mark.parametrize("cell", ["0", "6", "3.5", "4/10", "4-5", "4 or 5", "4+", "good", "", "-4"])
def test_a_doubtful_rating_is_not_guessed_at(cell):
    assert STARS.parse(cell) is None


def test_a_class_is_matched_apart_from_case_and_wins_over_unsure():
    assert [TOPIC.parse(cell) for cell in ("BILLING", "late_order", "Unknown")] == list(TOPIC.values)
    assert TOPIC.read_reply("unknown") == Verdict("value", value="unknown")


def test_scores_are_averaged_over_votes_but_yes_or_no_goes_by_the_majority():
    assert STARS.score(4, [4, 5, 1]) == 0.5
    assert PAIR.score("a", ["a", "tie", "b", "b"]) == 0.375
    assert YES_NO.score("pass", ["pass", "pass", "fail"]) == 1
    assert YES_NO.score("pass", ["pass", "fail"]) == 0.5


def test_a_label_is_the_median_rating_or_the_commonest_class():
    assert [STARS.settle(votes) for votes in ([1, 4, 5], [3, 5], [3, 4], [])] == [4, 4, None, None]
    assert [PAIR.settle(votes) for votes in (["a", "a", "tie"], ["a", "b"], [])] == ["a", None, None]


@pytest.mark.parametrize("written", ["5-1", "0-1", "0-100", "stars", ["a"], ["a", "A"], "a,,b"])
def test_a_faulty_scale_is_refused(written):
    with pytest.raises(ValueError, match=r"rating|scale|classes"):
        read_scale(written)
