"""How often each detector flags a STAR conversation that its user called resolved, on the test split.

    python benchmarks/accuracy/resolved.py [--list] [--minilm]

A flag here is not always wrong: a conversation can go in a circle and still end well.
"""

import sys

from voirdire.goldsets.loading import load_gold
from voirdire.goldsets.model import Item
from voirdire.judges.base import overall
from voirdire.judges.detector import DETECTORS
from voirdire.judges.detectors.embeddings import Embeddings
from voirdire.stats.bounds import Proportion
from voirdire.verdicts import Verdict


def resolved() -> list[Item]:
    return [label.item for label in load_gold("star").labels(split="test") if label.answer == "pass"]


def verdicts_of(name: str, embeddings: Embeddings = "lexical") -> dict[str, Verdict]:
    detector = DETECTORS[name](embeddings=embeddings)
    return {item.id: overall(detector(item.conversation)) for item in resolved()}


if __name__ == "__main__":
    for name in DETECTORS:
        verdicts = verdicts_of(name, "minilm" if "--minilm" in sys.argv else "lexical")
        flagged = {id: verdict for id, verdict in verdicts.items() if verdict.outcome == "fail"}
        share = Proportion.of(len(flagged), len(verdicts)).estimate()
        print(f"{name:19}{len(flagged):4} of {len(verdicts):,}: {share.as_percent()}")
        for id, verdict in flagged.items() if "--list" in sys.argv else ():
            print(f"  {id}, turn {verdict.at_turn}: {verdict.reason} {verdict.evidence!r}")
