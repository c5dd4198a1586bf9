"""Conversations whose true rating, class and preference are known by construction, and judges of them."""

import json

from support.builders import chat
from support.coverage import seeded
from voirdire.goldsets.card import Card, QuestionCard
from voirdire.goldsets.model import Item, Vote
from voirdire.goldsets.storing import store_gold
from voirdire.scales.kinds import read_scale

TOPICS = ["billing", "delivery", "other"]
SCALES = {"helpful": "1-5", "topic": TOPICS, "polite": "yes-no"}
FACTS = "import json\n\ndef facts(conversation):\n    return json.loads(conversation.messages[-1].text)\n"


def traffic(size, *, seed=0, stars=(0.15, 0.2, 0.3, 0.2, 0.15), topics=(0.45, 0.35, 0.2), generous=0.25):
    """Each reply states the truth, and what a judge that errs upwards, and towards billing, makes of it."""
    random, found = seeded(seed), []
    for number in range(size):
        helpful, topic = int(random.choice(5, p=stars)) + 1, TOPICS[random.choice(3, p=topics)]
        truth = {"helpful": helpful, "topic": topic, "polite": "pass" if random.random() < 0.6 else "fail"}
        seen = {
            "helpful": min(helpful + int(random.random() < generous), 5),
            "topic": "billing" if random.random() < 0.1 else topic,
            "polite": "yes" if truth["polite"] == "pass" else "no",
        }
        name = f"{seed}-{number}"
        found.append(chat(f"Order {name}?", json.dumps({"truth": truth, "seen": seen}), id=name, **truth))
    return found


def label(name, conversations, questions=SCALES, raters=("ann",)):
    votes = [
        Vote.on(read_scale(SCALES[question]), it.id, it.metadata[question], rater=rater, question=question)
        for it in conversations
        for question in questions
        for rater in raters
    ]
    cards = {
        question: QuestionCard(scale=None if question == "polite" else SCALES[question])
        for question in questions
    }
    items = [Item(it.id, it.id, it, "random") for it in conversations]
    store_gold(name, items, votes, questions=cards, card=Card(dev_share=0))


def write_judge(write, name, question, answer="facts(conversation)['seen'][QUESTION]"):
    """A Python judge that states no scale."""
    module = f"rated_{name}_{abs(hash((question, answer)))}"
    body = answer.replace("QUESTION", repr(question))
    write(f"{module}.py", f"{FACTS}\ndef judge(conversation):\n    return {body}\n")
    write(f"judges/{name}.yaml", f"kind: python\nfunction: {module}:judge\nquestion: {question}\n")
