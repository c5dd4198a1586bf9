"""Print a gold item with its votes.

No verdict is shown. Beside a test label it would use that label up, and items that were picked one by one
cannot be left out of a later certificate without flattering it.
"""

import shlex
from itertools import groupby

from voirdire.cli.conversation_view import print_message
from voirdire.cli.output import heading, print_json, say, suggest_next
from voirdire.conversations.plain import to_record
from voirdire.errors import InputError, suggest
from voirdire.goldsets.loading import load_gold
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.model import Label, Vote
from voirdire.workspace import Workspace


def set_that_holds(item: str) -> str | None:
    """The first of the workspace's own gold sets to have it. A public one is never downloaded for this."""
    workspace = Workspace.at()
    cards = workspace.definitions("gold set", builtin=False)
    return next((name for name, card in cards.items() if item in LocalSet(card, workspace).items()), None)


def print_item(item_id: str, gold_name: str, *, json: bool) -> None:
    gold = load_gold(gold_name)
    if (item := gold.items.get(item_id)) is None:
        raise InputError(f"the gold set '{gold.name}' has no item '{item_id}'.", suggest(item_id, gold.items))
    votes = [vote for vote in gold.votes if vote.item == item_id]
    labels = [(q, label) for q in gold.questions for label in gold.labels(q) if label.item.id == item_id]
    conversation, split = item.conversation, gold.split_of(item)
    if json:
        settled = [{"question": q, "turn": label.turn, "label": label.given} for q, label in labels]
        found = {"gold": gold.name, "split": split, "labels": settled, "votes": votes}
        print_json((to_record(conversation) if conversation else {"id": item_id}) | found)
        return

    say(f"{item_id} in the gold set {gold.name}, split {split}.", style="bold")
    for question, label in labels:
        _print_label(question, label, [v for v in votes if (v.question, v.turn) == (question, label.turn)])
    if not labels:
        say("It has no vote yet.")
    if conversation is None:
        say("It has no transcript. To add one, import the labels again with --logs.")
    else:
        numbered = zip(conversation.turn_numbers(), conversation.messages, strict=True)
        for turn, messages in groupby(numbered, key=lambda pair: pair[0]):
            heading(f"Turn {turn}" if turn else "Before turn 1")
            for _, message in messages:
                print_message(message)
        if conversation.other:
            heading("That is side A of a pair. Side B")
            for message in conversation.other.messages:
                print_message(message)
    suggest_next(f"voirdire explain JUDGE --gold {shlex.quote(gold.name)}")


def _print_label(question: str, label: Label, votes: list[Vote]) -> None:
    where = f", turn {label.turn}" if label.turn else ""
    say(f"{question}{where}: {'undecided' if label.given is None else label.given}")
    for vote in votes:
        facts = [
            "unsure" if vote.given is None else str(vote.given),
            f"at turn {vote.at_turn}" if vote.at_turn else "",
            "as adjudicator" if vote.adjudication else "",
            {"model": "model-labelled", "environment": "by construction"}.get(vote.source, ""),
        ]
        say(f"{vote.rater or 'A rater'}: {', '.join(filter(None, facts))}. {vote.note}".strip(), indent=2)
