import pytest

from voirdire.judges.detectors.text import sentences, terms


@pytest.mark.parametrize(
    "forms",
    [
        "play plays playing played",
        "delay delayed late",
        "apply applied applies",
        "ship shipped shipping",
        "charge charged charges charging",
        "cancel cancelled canceled cancellation",
        "address addresses",
        "delivery delivered deliveries",
        "fee fees price",
    ],
)
def test_the_forms_of_a_word_are_one_term(forms):
    assert len(terms(forms)) == 1


def test_an_abbreviation_or_a_price_does_not_end_a_sentence():
    assert sentences("Dr. Obi paid $3.50 for order no. 12. Why?") == [
        "Dr. Obi paid $3.50 for order no. 12.",
        "Why?",
    ]
