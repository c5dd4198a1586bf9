"""The three detectors on model-written conversations: faults, and near misses that must not be flagged.

    python benchmarks/accuracy/scripted.py [--split dev|test] [--list]

Each file under scripts/ is read by its own detector. scripts/README.md says how the sets were used.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, get_args

from voirdire.conversations.model import Conversation, Message
from voirdire.judges.base import overall
from voirdire.judges.detector import DETECTORS
from voirdire.judges.detectors.embeddings import Embeddings
from voirdire.stats.bounds import Proportion
from voirdire.verdicts import Verdict


class Script(NamedTuple):
    detector: str
    is_fault: bool
    conversation: Conversation


def scripts(split: str) -> Iterator[Script]:
    """A script is a title, and then a turn on each line, with `|` between the user and the assistant."""
    for detector in DETECTORS:
        text = (Path(__file__).parent / "scripts" / split / f"{detector}.txt").read_text(encoding="utf-8")
        for title, *turns in (block.splitlines() for block in text.strip().split("\n\n")):
            said = (
                pair for turn in turns for pair in zip(("user", "assistant"), turn.split(" | "), strict=True)
            )
            messages = tuple(Message(role, words) for role, words in said)
            yield Script(
                detector, title.startswith("# fault"), Conversation(title.removeprefix("# "), messages)
            )


def judged(split: str, embeddings: Embeddings) -> list[tuple[Script, Verdict]]:
    return [
        (script, overall(DETECTORS[script.detector](embeddings=embeddings)(script.conversation)))
        for script in scripts(split)
    ]


def flagged(results: list[tuple[Script, Verdict]], *, faults: bool, detector: str = "") -> Proportion:
    flags = [v.outcome == "fail" for s, v in results if s.is_fault == faults and detector in s.detector]
    return Proportion.of(sum(flags), len(flags))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--split", default="dev", choices=["dev", "test"])
    parser.add_argument("--list", action="store_true", help="list the mistakes")
    options = parser.parse_args()
    for embeddings in get_args(Embeddings):
        results = judged(options.split, embeddings)
        for detector in (*DETECTORS, ""):
            found, false = (flagged(results, faults=faults, detector=detector) for faults in (True, False))
            print(
                f"{embeddings:8}{detector or 'all':18} finds {found.successes} of {found.count},"
                f" {found.estimate().as_percent()}; flags {false.successes} of {false.count} near misses"
            )
        for script, verdict in results if options.list else ():
            if script.is_fault != (verdict.outcome == "fail"):
                print(f"  {script.detector}, {script.conversation.id}. {verdict.reason}")
