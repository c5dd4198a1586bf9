"""Train a judge on 1,000 verdicts of another, and certify it and its cascade on `star-booking`.

    python benchmarks/accuracy/taught.py [--any-task]

The teacher is a rule, and no LLM: some tool result confirms the booking. The traffic is the STAR dialogues
that involve a booking task and are not in the gold set, so most have several tasks or no questionnaire.
With --any-task it is the labelled dialogues on other tasks. The test split was used once for each.
"""

import argparse
import tempfile
from pathlib import Path

import msgspec
import platformdirs

import voirdire
from voirdire.goldsets.card import read_card
from voirdire.goldsets.download import fetch
from voirdire.goldsets.public.star import BOOKING_TASKS, _messages
from voirdire.workspace import Workspace

RULE = """
def judge(conversation):
    results = " ".join(message.text for message in conversation.messages if message.role == "tool").lower()
    return "confirmed" in results or "successful" in results
"""


def booking_traffic(folder: Path) -> list[voirdire.Conversation]:
    card = read_card(Workspace.at(folder).find("gold set", "star-booking"))
    files = fetch(card.download, platformdirs.user_cache_path("voirdire") / "downloads")
    return [
        voirdire.Conversation(str(dialogue["DialogueID"]), messages)
        for dialogue in map(msgspec.json.decode, files.values())
        if BOOKING_TASKS & {each["Task"] for each in dialogue["Scenario"]["WizardCapabilities"]}
        and len(messages := tuple(_messages(dialogue["Events"]))) > 1
    ]


def main(folder: Path, *, any_task: bool) -> None:
    (folder / "judges").mkdir()
    (folder / "rule.py").write_text(RULE)
    (folder / "judges" / "rule.yaml").write_text("kind: python\nfunction: rule:judge\n")
    where = {"gold": "star-booking", "workspace": folder}
    others = voirdire.load_gold("star", workspace=folder).items.values() if any_task else ()
    traffic = [item.conversation for item in others] or booking_traffic(folder)
    [teacher] = voirdire.certify("rule", **where)
    training = voirdire.train("words", teacher="rule", logs=traffic, **where)
    print(f"{training.labels:,} verdicts. {training.taught}", *training.warnings)
    for found in (teacher, *voirdire.certify("words", "words-cascade", **where)):
        figures = f"precision {found.precision:.3f}, bound {found.bound:.3f}, recall {found.recall:.3f}"
        print(f"{found.judge}: {found.decision}, {figures}, {found.gold.labels} labels, by {found.stages}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--any-task", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), any_task=parser.parse_args().any_task)
