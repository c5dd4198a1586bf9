"""The list of one person's votes, from which any can be opened again."""

from collections import defaultdict

from voirdire.goldsets.history import Event, history_of
from voirdire.labelling.forms import Person
from voirdire.labelling.live_set import LiveSet
from voirdire.labelling.messages import OwnAnswer, OwnVote
from voirdire.labelling.questionnaire import Questionnaire

_OPENING_CHARACTERS = 140


def in_order_of_voting(live: LiveSet, questionnaire: Questionnaire, person: Person) -> dict[str, list[Event]]:
    """Each item with the times that it was saved. A change moves none, and imported votes come first."""
    events = defaultdict(list)
    for event in history_of(live.local, person.name):
        if event.adjudication == person.adjudicates:
            events[event.item].append(event)
    voted = live.voted_by(person.name, person.adjudicates, questionnaire.controls)
    items = [*sorted(voted.difference(events)), *(item for item in events if item in voted)]
    return {item: events[item] for item in items if live.gold.items[item].conversation}


def own_votes(live: LiveSet, questionnaire: Questionnaire, person: Person) -> list[OwnVote]:
    """The latest first."""
    listed = []
    for item, events in reversed(in_order_of_voting(live, questionnaire, person).items()):
        own = person.own(live.votes_on(item))
        votes = {(vote.question, vote.turn): vote for vote in own}
        form = questionnaire.form_of(own, questionnaire.in_order(votes))
        answers = []
        for question, turn in form.targets:
            chosen = questionnaire.control(question, item, person).choice_of(votes[question, turn])
            asked = f"{question}, turn {turn}" if turn else question
            answers.append(OwnAnswer(asked, chosen.label, chosen.tone))
        opening = next((it.shown for it in live.conversation(item).messages if it.role == "user"), "")
        at, changed = events[-1].at if events else None, any(event.replaced for event in events)
        listed.append(
            OwnVote(item, opening[:_OPENING_CHARACTERS], answers, form.at_turn, form.note, at, changed)
        )
    return listed
