"""One item of a gold set, with its labels and votes."""

from msgspec import Struct

from voirdire.conversations.model import Conversation
from voirdire.errors import InputError, suggest
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.model import GoldSet, Split, Vote
from voirdire.verdicts import Value
from voirdire.viewable import Viewable
from voirdire.workspace import Workspace


class Settled(Struct, frozen=True):
    question: str
    turn: int | None
    label: Value | None


class LabelledItem(Viewable, Struct, frozen=True):
    id: str
    gold: str
    split: Split
    labels: list[Settled]
    votes: list[Vote]
    conversation: Conversation | None


def labelled_item(item_id: str, gold: GoldSet) -> LabelledItem:
    if (item := gold.items.get(item_id)) is None:
        raise InputError(f"the gold set '{gold.name}' has no item '{item_id}'.", suggest(item_id, gold.items))
    labels = [
        Settled(question, label.turn, label.given)
        for question in gold.questions
        for label in gold.labels(question)
        if label.item.id == item_id
    ]
    votes = [vote for vote in gold.votes if vote.item == item_id]
    return LabelledItem(item_id, gold.name, gold.split_of(item), labels, votes, item.conversation)


def set_that_holds(item: str, workspace: Workspace) -> str | None:
    """The first of the workspace's own gold sets to have it. A public one is never downloaded for this."""
    cards = workspace.definitions("gold set", builtin=False)
    return next((name for name, card in cards.items() if item in LocalSet(card, workspace).items()), None)
