"""Load a gold set by name, whether it is public or local."""

from collections.abc import Iterable

from voirdire.errors import InputError
from voirdire.goldsets.cache import public_contents
from voirdire.goldsets.card import Card, QuestionCard, read_card
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.model import GoldSet, Vote
from voirdire.goldsets.pool import has_pool
from voirdire.goldsets.public import Contents
from voirdire.questions import default_question
from voirdire.verdicts import RESOLVED
from voirdire.workspace import Workspace, WorkspaceLike
from voirdire.workspace.folders import latest


def load_gold(name: str, *, workspace: WorkspaceLike = None) -> GoldSet:
    """A gold set of the workspace, or a public one, which is downloaded on first use.

    Args:
        name: Its name.
        workspace: Its folder. By default, the one that holds the current folder.

    Example:
        >>> labels = voirdire.load_gold("shop").to_frame()
    """
    workspace = Workspace.at(workspace)
    path = workspace.find("gold set", name)
    card = read_card(latest(path))
    contents = public_contents(card.download) if card.download else _local_contents(LocalSet(path, workspace))
    return GoldSet(
        path.parent.name,
        {item.id: item for item in contents.items},
        contents.votes,
        {
            question: entry.question(question)
            for question, entry in questions_of(card, contents.votes).items()
        },
        contents.recordings,
        card.dev_share,
        card.credit(),
        pooled=has_pool(LocalSet(path, workspace)),
    )


def questions_of(card: Card, votes: Iterable[Vote]) -> dict[str, QuestionCard]:
    """The card's questions, and then any others that have votes."""
    questions = dict(card.questions)
    for vote in votes:
        if vote.question not in questions:
            question = default_question(vote.question, per_turn=vote.turn is not None)
            questions[vote.question] = QuestionCard.of(question)
    if not card.questions and (RESOLVED in questions or not questions):
        return {RESOLVED: QuestionCard()} | questions  # the main one, wherever its votes come
    return questions


def _local_contents(local: LocalSet) -> Contents:
    votes = local.votes()  # first: a writer adds an item before any vote on it
    items = local.items()
    if orphan := next((vote for vote in votes if vote.item not in items), None):
        cause = f"has a vote on '{orphan.item}', which is not in items.jsonl."
        raise InputError(cause, "Restore the item, or remove its votes.", file=local.card_file.parent)
    unique: dict[object, Vote] = {}
    for number, vote in enumerate(votes):  # a merge in git can leave one rater's vote twice
        if unique.setdefault(vote.ballot if vote.rater and not vote.adjudication else number, vote) != vote:
            cause = f"has two different votes by '{vote.rater}' on '{vote.item}'."
            raise InputError(cause, "Keep one.", file=local.card_file.with_name("votes.jsonl"))
    return Contents(list(items.values()), list(unique.values()), local.recordings())
