"""Invented opening requests on two topics that share only their polite words."""

import random

from msgspec.structs import replace

DELIVERY = ("parcel", "courier", "late", "tracking", "doorstep", "depot", "lost", "address", "van", "box")
BILLING = ("invoice", "charged", "twice", "card", "receipt", "tax", "renewal", "bank", "fee", "statement")
_POLITE = ("hello", "please", "help", "me", "with", "my", "the", "need", "today", "thanks", "could", "you")


def request(topic, seed):
    chance = random.Random(seed)
    return " ".join(chance.sample(_POLITE, 4) + chance.sample(topic, 3))


def about(topic, cases):
    """The cases, each with a request on this topic in place of its own."""
    for each in cases:
        id_, (first, *rest) = each.conversation.id, each.conversation.messages
        opening = replace(first, text=f"{request(topic, id_)} {id_}")
        each.conversation = replace(each.conversation, messages=(opening, *rest))
    return cases
