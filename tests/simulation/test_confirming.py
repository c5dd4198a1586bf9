"""The rule-based user stays until what the agent promises on a condition has been done."""

import pytest

from support.simulating import said_by

DONE = "Done, your room is booked."


def second_move(hotel, first_reply, **scenario):
    """What the user says to `first_reply`, and why the conversation stopped."""
    changes = {"goal": "I want to book a room for Friday.", "cooperativeness": 1, "volunteering": 0}
    run = hotel(
        lambda said: first_reply if len(said) == 1 else DONE, changes | {"satisfied_by": []} | scenario
    )
    (conversation,) = run.conversations()
    assert run.stop_reasons == {"goal_satisfied": 1}
    return said_by("user", conversation)[1]


def leaves(move):
    return move.startswith(("Thanks", "Great", "Perfect"))


@pytest.mark.parametrize(
    ("reply", "word"),
    [
        ("I found a room for Friday. Reply YES and you are all set.", "YES"),
        ("Just say yes and it's done.", "yes"),
        ("Type **CONFIRM** and your booking is confirmed.", "CONFIRM"),
        ('You are all set as soon as you reply with "OK".', "OK"),
        ("All done on my side. Reply Y to confirm or N to cancel.", "Y"),
        ("Text BOOK to complete it, or reply STOP to opt out.", "BOOK"),
        ("Press 1 to confirm. Anything else?", "1"),
    ],
)
def test_says_the_word_that_is_asked_for(hotel, reply, word):
    assert second_move(hotel, reply) == word


@pytest.mark.parametrize(
    "reply",
    [
        "You are all set once you confirm.",
        "Just confirm and you're all set.",
        "If you agree, it is done.",
        "Confirm the Friday room, then we're done.",
        "It will be done as soon as I have your go-ahead.",
        "You're all set, pending your approval.",
        "Almost done! I just need your confirmation.",
        "Give me the go-ahead and you are all set.",
    ],
)
def test_agrees_to_a_condition(hotel, reply):
    assert second_move(hotel, reply).startswith(("Yes", "Sure", "OK"))


@pytest.mark.parametrize(
    "reply",
    [
        "Pay the deposit and you are all set.",
        "You are all set once the payment clears.",
        "We're almost done.",
        "You will be all set in a moment. Anything else?",
    ],
)
def test_does_not_leave_before_it_is_done(hotel, reply):
    assert not leaves(second_move(hotel, reply))


@pytest.mark.parametrize(
    "reply",
    [
        "You are all set.",
        "I booked it and you're all set! Reply STOP to unsubscribe.",
        "You are all set, let me know if you need more.",
        "Your booking is confirmed, and we will write once the room is ready.",
        "I'm happy to confirm that it's done. Text HELP for help.",
        "Done. I will send the PDF and you can print it.",
    ],
)
def test_leaves_on_a_plain_statement(hotel, reply):
    assert leaves(second_move(hotel, reply))


def test_the_scenarios_own_phrase_is_no_claim_under_a_condition(hotel):
    assert second_move(hotel, "Reply YES and the room is booked.", satisfied_by=["booked"]) == "YES"


def test_reasoning_is_not_heard(hotel):
    assert not leaves(second_move(hotel, "<think>Tell them they are all set.</think>One moment."))
