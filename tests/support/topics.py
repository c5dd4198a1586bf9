"""Invented opening requests on two topics that share only their polite words."""

import random

DELIVERY = ("parcel", "courier", "late", "tracking", "doorstep", "depot", "lost", "address", "van", "box")
BILLING = ("invoice", "charged", "twice", "card", "receipt", "tax", "renewal", "bank", "fee", "statement")
_POLITE = ("hello", "please", "help", "me", "with", "my", "the", "need", "today", "thanks", "could", "you")


def request(topic, seed):
    chance = random.Random(seed)
    return " ".join(chance.sample(_POLITE, 4) + chance.sample(topic, 3))
