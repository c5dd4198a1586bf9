"""A suite that gates resolution, a policy and the tone of each turn. All labels are by construction."""

import random
from contextlib import contextmanager

import voirdire
from support.builders import chat
from support.endpoint import Endpoint
from voirdire import Verdict
from voirdire.goldsets.model import Item, Vote
from voirdire.goldsets.storing import store_gold

SUITE = """
resolution: {gold: mine, judges: [both]}
questions:
  policy: {gold: mine, judges: [both]}
  polite: {gold: mine, judges: [tone], fallback: [no-shouting]}
"""
QUESTIONS = {"resolved": "Was it resolved?", "policy": "Was the policy kept?"}


def talks(count, prefix="t", *, resolved=0.6, kept=0.7, polite=0.7):
    """Exact shares in a seeded order. Each has two turns, and `polite` is the share with no rude one."""
    order = random.Random(prefix)
    ranks = zip(*(order.sample(range(count), count) for _ in range(3)), strict=True)
    return [
        chat(
            "I need help with my order.",
            "Gladly." if third < polite * count else "RUDE!",
            f"It is {prefix}{n}.",
            ("SORTED" if first < resolved * count else "STUCK") + " BREACH" * (second >= kept * count),
            id=f"{prefix}{n}",
        )
        for n, (first, second, third) in enumerate(ranks)
    ]


def tone(conversation):
    return [
        Verdict("fail" if "RUDE" in turn.reply_text else "pass", turn=turn.number)
        for turn in conversation.turns()
    ]


def answer_both(request):
    return {
        "resolved_reason": "",
        "resolved_verdict": "yes" if "SORTED" in request.last else "no",
        "policy_reason": "",
        "policy_verdict": "no" if "BREACH" in request.last else "yes",
    }


def _votes(talk):
    last = talk.messages[-1].text
    yield Vote(talk.id, "pass" if "SORTED" in last else "fail")
    yield Vote(talk.id, "fail" if "BREACH" in last else "pass", question="policy")
    yield from (Vote(talk.id, each.outcome, question="polite", turn=each.turn) for each in tone(talk))


@contextmanager
def three_certified_questions(write, name="s"):
    """Yields the endpoint behind the judge `both`."""
    labelled = talks(100, "g", resolved=0.5, kept=0.5, polite=0.5)
    store_gold("mine", [Item(t.id, t.id, t) for t in labelled], [v for t in labelled for v in _votes(t)])
    write(f"evaluate/{name}.yaml", SUITE)
    write(
        "judges/tone.yaml",
        "kind: python\nquestion: polite\nlevel: turn\nfunction: support.three_questions:tone",
    )
    write(
        "judges/no-shouting.yaml", "kind: check\nquestion: polite\npasses_when: {not: {assistant_says: '!'}}"
    )
    with Endpoint(answer_both) as endpoint:
        write("judges/both.yaml", endpoint.judge_yaml(questions=QUESTIONS))
        voirdire.certify("both", gold="mine")
        voirdire.certify("tone", gold="mine")
        endpoint.requests.clear()
        yield endpoint
