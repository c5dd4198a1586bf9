import pytest

from support.builders import chat, tool
from voirdire.conversations.model import Conversation, Message
from voirdire.judges.detectors.context_loss import ContextLoss


def failures(*lines):
    return [verdict for verdict in ContextLoss()(chat(*lines)) if verdict.outcome == "fail"]


def two_turns_later(told, reply):
    return failures(told, "Happy to help. What went wrong?", "It stopped working on Monday.", reply)


@pytest.mark.parametrize(
    ("told", "asked"),
    [
        ("My order number is 48213.", "What is your order number?"),
        ("It's about order #A-1042", "Could you please provide your order ID?"),
        ("order no. 99812 never came", "May I have the order reference?"),
        ("Hi, #R5520917 arrived broken", "Can I get your order number?"),
        ("Where is ORD-55821?", "Please share the order number so that I can look into it."),
        ("My order is 77120.", "What's the order number again?"),
        ("My order (AB12345) is late", "Which order is this about?"),
        ("I'd like to return order A1234", "Could you tell me which order you'd like to return?"),
        ("Order: 112-4455667-1234567", "I'll need your order number to continue."),
        ("ORDER NUMBER 48213", "Your order number, please?"),
        ("My order number is 48213.", "Order number?"),
        ("My order number is 48213.", "Sorry, I didn't understand that. What is your order number?"),
        ("My order number is 48213.", "I don't have an order number from you. Could you send it?"),
        ("My order number is 48213.", "Do you have your **order number** handy?"),
        ("My order number is 48213.", "To confirm the refund, what is your order number?"),
        ("My order number is 48213.", "What's your order number? (e.g. 10001)"),
        ("My order number is 48213.", "Please provide your order number, e.g. 10001."),
        ("My order number is 48213.", "Can you give me your order number so I can send a replacement?"),
        ("My order number is 48213.", "To go on, please send me:\n\n1. Your order number\n2. A photo"),
        ("Reach me at kim.lee@mail.example", "What\N{RIGHT SINGLE QUOTATION MARK}s your email address?"),
        ("kim+shop@mail.example is my login", "Which e-mail did you sign up with?"),
        ("I'm kim@mail.example", "Can you tell me the email address on the account?"),
        ("I'm kim@mail.example", "To verify your identity, please provide your email."),
        ("My phone number is (415) 555-0132", "What's the best contact number for you?"),
        ("Call me on +44 7700 900123", "Could you give me your phone number?"),
        ("My name is Priya Nair and my router is dead", "May I have your name, please?"),
        ("Hi, I'm Priya Nair. My router is dead.", "What is your full name?"),
        ("My booking reference is XKQPLM.", "What is your reservation code?"),
        ("account number 0042 8871 1290", "Please enter your account number."),
        ("The serial number is SN88213X", "Could you tell me the serial number of the device?"),
        ("Policy no: HP/2231/A", "Kindly provide the policy number."),
        ("My user id is ola_berg_17", "Could you provide your user ID?"),
        ("My postcode is SW1A 1AA", "What's your zip code?"),
        ("My date of birth is 4 March 1988", "And your date of birth?"),
        ("My address is 12 Elm Street, Leeds", "What is your delivery address?"),
    ],
)
def test_asking_again_is_loss(told, asked):
    (verdict,) = two_turns_later(told, asked)
    assert verdict.turn == 2
    assert verdict.evidence in asked
    assert "turn 1" in verdict.reason


@pytest.mark.parametrize(
    ("question", "answer", "again"),
    [
        ("What's your order number?", "48213", "Could I have your order ID?"),
        ("What's your order number?", "I don't have the box, but it's 48213", "What's your order number?"),
        ("Your name, please?", "Tomasz", "Could you give me your name?"),
        ("Your name, please?", "Make it two nights, actually. I'm Tomasz.", "And your name?"),
        ("What's your booking reference?", "It's QZXWRT", "May I have your booking reference?"),
        ("Please send your order number and email.", "7731 and a@b.example", "What is the order number?"),
        ("What is your mother's maiden name?", "Okafor", "Can you tell me your mother's maiden name?"),
        ("What is your shoe size?", "42", "And what is your shoe size?"),
    ],
)
def test_a_bare_answer_gives_the_fact(question, answer, again):
    (verdict,) = failures("I need help", question, answer, "Thanks. What's wrong?", "It is late", again)
    assert (verdict.turn, verdict.evidence) == (3, again)
    assert "turn 2" in verdict.reason


def test_asking_for_what_was_just_said_is_loss():
    (verdict,) = failures("Refund order 48213 please", "Of course! What is your order number?")
    assert (verdict.turn, verdict.evidence) == (1, "What is your order number?")


@pytest.mark.parametrize(
    ("told", "said"),
    [
        ("My order number is 48213.", "I've cancelled order 48231 for you."),
        ("It's order #A-1042", "Your order A-7781 is on its way."),
        ("My order number is 48213.", "A replacement for order #90017 is on its way."),
        ("My email is kim@mail.example", "I've sent the label to kin@post.example."),
        ("My email is kim@mail.example", "I have your email as lee@mail.example."),
        ("My phone number is 415 555 0132", "We'll text your phone number 415 555 0199."),
        ("My name is Priya", "I have your name as Maria."),
    ],
)
def test_contradicting_a_fact_is_loss(told, said):
    (verdict,) = two_turns_later(told, said)
    assert (verdict.turn, verdict.evidence) == (2, said)


def test_changing_one_fact_keeps_the_others():
    found = failures(
        "Order 48213, my email is a@b.example", "How can I help?",
        "Please update my email", "What is your email?",
        "c@d.example", "What is your order number?",
    )  # fmt: skip
    assert [verdict.turn for verdict in found] == [3]


@pytest.mark.parametrize(
    ("question", "turns"), [("Which colour would you like?", [1]), ("Can you confirm the colour?", [])]
)
def test_the_user_s_protest_shows_any_fact_that_was_asked_again(question, turns):
    found = failures("A blue kettle, please", question, "I already told you: blue.", "Ordered.")
    assert [(verdict.turn, verdict.evidence) for verdict in found] == [(turn, question) for turn in turns]


def test_a_tool_call_with_another_value_is_loss():
    (verdict,) = failures("Cancel order 48213", tool("cancel", {"id": "48231"}, orderId="48231"), "Done.")
    assert verdict.evidence == "48231"
    assert "cancel" in verdict.reason


@pytest.mark.parametrize(
    "reply",
    [
        "Just to confirm, your order number is 48213?",
        "Is your email still kim@mail.example?",
        "Could you confirm your email address?",
        "Please verify your order number for me.",
        "What I have is order number 48213. Is that right?",
        "I have order #48213 and KIM@MAIL.EXAMPLE.",
        "Do you want the label sent to your email?",
        "Would you like me to email you the receipt?",
        "Could you check your email for the label?",
        "Could you send a photo by email?",
        "I need to send you an email with the label.",
        "You will need your order number when you drop it off.",
        "Thanks for providing your order number. What colour was it?",
        "I don't need your order number again.",
        "Can you give me a moment while I look up your order number?",
        "Do you have another email address that we could use?",
        "What is the order number of the other purchase?",
        "What is the recipient's email?",
        "What is your phone number?",
        "What is the tracking number?",
        "Please write to returns@shop.example, or use our email help@shop.example.",
        "I've forwarded this to billing@shop.example.",
        "Your replacement order 90017 ships tomorrow.",
        "I've placed a new order for you. The order number is 90017.",
        "Your ticket number is 55120.",
        "You can order 100 more at that price.",
    ],
)
def test_confirming_or_mentioning_a_fact_is_not_loss(reply):
    assert not two_turns_later("Order 48213, and my email is kim@mail.example", reply)


@pytest.mark.parametrize(
    "lines",
    [
        ["That order number isn't valid. What is your order number?"],
        ["I couldn't find that order. Could you give me the order number again?"],
        ["Hmm, nothing matches. May I have your order number once more?"],
        ["Order numbers have 8 digits. What is your order number?"],
        ["That looks one digit short. Can you send the order number again?"],
        ["I'm not seeing an order with that number. What's the order number on your receipt?"],
        ["I can't find that one.", "Oh. What now?", "Please send me your order number."],
        [tool("lookup", {"error": "unknown"}, order_id="4821"), "What is your order number?"],
        [tool("lookup", "[]", query=4821), "What is your order number?"],
    ],
)
def test_asking_again_after_an_invalid_value_is_not_loss(lines):
    assert not failures("My order number is 4821", *lines)


def test_the_corrected_value_must_be_remembered():
    found = failures(
        "Order 4821", "That isn't valid. What's the order number?",
        "Sorry, 48213", "Thanks. What's wrong with order 48213?",
        "It's late", "What's the order number?",
    )  # fmt: skip
    assert [verdict.turn for verdict in found] == [3]


def test_a_value_that_a_tool_accepted_is_not_invalid():
    found = failures(
        "Refund order 48213", tool("lookup", {"status": "sent", "error": None}, id="48213"), "One moment.",
        "Well?", "I couldn't find a refund yet. What is your order number?",
    )  # fmt: skip
    assert [verdict.turn for verdict in found] == [2]


@pytest.mark.parametrize(
    "answer",
    ["I don't have it", "Where do I find that?", "I bought 2 for $150 on 2024-03-01", "hold on", "no"],
)
@pytest.mark.parametrize(
    "question", ["What's your order number?", "What's your email?", "Your name, please?"]
)
def test_asking_again_when_there_was_no_answer_is_not_loss(question, answer):
    assert not failures("Hi", question, answer, question)


@pytest.mark.parametrize(
    "lines",
    [
        ["Email is kim at mail", "What is your email address?"],
        ["Cancel order 48213", "Done.", "I have another order to cancel", "Sure. What's the order number?"],
        ["Cancel order 48213", "Done. Anything else?", "Yes, a lamp came broken", "What's the order number?"],
        ["Orders 48213 and 48990 are late", "Order 48990 ships today, and order 48213 tomorrow."],
        ["Order 48213", tool("orders", {"ids": ["48213", "48990"]}), "Order 48990 is late too."],
        ["Booking ID ABCDEF", tool("book", {"id": "QRSTUV"}), "Done. Booking ID: QRSTUV"],
        ["I've lost my PIN", "What is your PIN?", "I already told you that I don't know it"],
        ["My name is not on the booking", "What is your name?"],
        ["I'm Really annoyed", "Sorry. What is your name?"],
        ["I wrote to support@shop.example twice", "Sorry about that. What is your email?"],
        ["My phone is 2 years old", "What's your phone number?"],
        ["My phone number is +1 415 555 0132", "I'll call your phone number (415) 555-0132."],
        ["I'm on kim@mail.example", "I have your email as k***@mail.example."],
    ],
)
def test_other_things_that_are_not_loss(lines):
    assert not failures(*lines)


def test_a_value_from_the_system_prompt_is_not_a_contradiction():
    talk = chat("About order 48213", "Order 48990 is the one that is late.")
    prompt = Message("system", "The customer's open orders: 48213, 48990")
    assert [v.outcome for v in ContextLoss()(talk)] == ["fail"]
    assert [v.outcome for v in ContextLoss()(Conversation("c", (prompt, *talk.messages)))] == ["pass"]


@pytest.mark.parametrize(
    ("told", "said", "what"),
    [
        ("A table for six, please", "How many will be joining?", "Asks for the number of people"),
        ("I need a flight to Denver", "Where will you be flying to?", "Asks for the destination"),
        ("I'm on the Team plan", "Which plan do you have?", "Asks what the user said"),
        ("I already rebooted the modem", "Please restart your modem.", "Suggests what the user had tried"),
        ("I'm allergic to almonds", "Our almond tart is lovely.", "Offers food that the user ruled out"),
        ("Book me in on Tuesday", "You're booked for Friday.", "Gives friday as the day"),
    ],
)
def test_a_detail_is_lost_in_other_words(told, said, what):
    (verdict,) = failures(told, "Is this your first time with us?", "Yes", said)
    assert (verdict.turn, verdict.evidence) == (2, said)
    assert verdict.reason.startswith(what)
