"""Which question a sample is drawn for, and whether its conversations suit that question's scale."""

from collections.abc import Iterable

from voirdire.errors import InputError
from voirdire.goldsets.local import LocalSet
from voirdire.goldsets.model import Item
from voirdire.questions import Question
from voirdire.scales.base import Scale
from voirdire.verdicts import RESOLVED


def on_card(local: LocalSet) -> dict[str, Question]:
    card = local.card()
    return {name: entry.question(name) for name, entry in card.questions.items()} if card else {}


def question_on(scale: Scale | None, name: str, local: LocalSet) -> Question | None:
    if scale is None:
        return None
    known = on_card(local)
    if name == RESOLVED:  # It is always yes or no, so here it means that none was named.
        name = next((each.name for each in known.values() if each.scale == scale), scale.default_question)
    if name in known and known[name].scale != scale:
        cause = f"already gives '{name}' the scale {known[name].scale}."
        raise InputError(cause, "Name another --question.", file=local.card_file)
    return known.get(name) or Question(name, scale=scale)


def check_pairs(question: Question, items: Iterable[Item]) -> None:
    for item in items:
        if item.conversation and bool(item.conversation.other) != question.scale.paired:
            if question.scale.paired:
                remedy = (
                    "Give lines with conversation_a and conversation_b, as compare releases --pairs writes."
                )
                raise InputError(
                    f"'{question.name}' compares two conversations, and '{item.id}' is one.", remedy
                )
            raise InputError(f"'{item.id}' is a pair of conversations.", "Add --pairwise.")
