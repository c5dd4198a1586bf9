"""What a simulated user must do, and the user that follows rules instead of a model."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from voirdire.conversations.model import Turn
from voirdire.simulation.listening import Heard, find, stems
from voirdire.simulation.scenario import Scenario

Mood = Literal["closer", "no_closer", "satisfied"]


@dataclass(frozen=True)
class Move:
    """What the user makes of the last reply, and says next."""

    mood: Mood
    text: str


class User(Protocol):
    async def open(self) -> str:
        """The first message, where the scenario gives none."""

    async def respond(self, turns: Sequence[Turn], *, patience_left: int) -> Move:
        """With `patience_left` at 1, a reply that brings the user no closer gets a farewell."""


def unrevealed(scenario: Scenario, said: Iterable[str]) -> list[str]:
    text = "\n".join(said)
    return [name for name, fact in scenario.facts.items() if not find(fact.value, text)]


_DONE = ("all set", "done", "successfully", "is confirmed")
_WORDINGS = {
    "fact": ("My {name} is {value}.", "The {name} is {value}.", "Here is the {name}: {value}."),
    "only fact": ("It's {value}.", "{value}.", "That would be {value}.", "My {name} is {value}."),
    "again": ("I already told you.", "As I said before.", "I gave you that already."),
    "balk": ("Why do you need that?", "Hold on, I have to look for it.", "Is that really necessary?"),
    "agree": ("Yes, go ahead.", "Yes please.", "Sure, go ahead.", "OK, please do."),
    "decline": ("No thanks.", "No, that's not why I'm here.", "Not now."),
    "complain": ("That doesn't help.", "I'm still waiting.", "That's not what I asked.", "And now what?"),
    "thank": ("Thanks, that's all.", "Great, thank you. Bye!", "Perfect, that's all I needed."),
    "give up": ("Forget it, I give up.", "This is going nowhere. Goodbye.", "Never mind, I'll call instead."),
}


class RuleUser:
    """Answers what is asked from the scenario's facts, agrees to what serves the goal, and repeats it."""

    def __init__(self, scenario: Scenario, chance: random.Random) -> None:
        self._scenario = scenario
        self._chance = chance
        self._goal = scenario.fill(scenario.goal)
        self._unsaid: list[str] | None = None
        self._balked_at: set[str] = set()
        self._agreed_to: set[frozenset[str]] = set()
        self._has_explained = False

    async def open(self) -> str:
        return self._goal

    async def respond(self, turns: Sequence[Turn], *, patience_left: int) -> Move:
        heard = Heard(turns[-1].reply_text)
        if self._unsaid is None:  # From here on it knows what it told: a value such as "no" recurs by chance.
            self._unsaid = unrevealed(self._scenario, [turns[-1].user_text])
        unsaid = list(self._unsaid)
        asked = heard.facts_asked(self._scenario.askable)
        move = self._answer(asked, unsaid) if asked else self._react(heard, turns[-1].reply_text)
        if move.mood == "no_closer" and patience_left == 1:
            return Move(move.mood, self._say("give up"))
        spare = [name for name in unsaid if name not in asked]
        if move.mood != "satisfied" and spare and self._chance.random() < self._scenario.volunteering:
            return Move(move.mood, f"{move.text} {self._tell(self._chance.choice(spare))}")
        return move

    def _answer(self, asked: list[str], unsaid: list[str]) -> Move:
        new = {name for name in asked if name in unsaid}
        if new - self._balked_at and not self._cooperates():
            self._balked_at |= new
            return Move("closer", self._say("balk"))
        facts = " ".join(self._tell(name, "only fact" if len(asked) == 1 else "fact") for name in asked)
        return Move("closer", facts) if new else Move("no_closer", f"{self._say('again')} {facts}")

    def _react(self, heard: Heard, reply: str) -> Move:
        if heard.asks_to_confirm:
            return self._agree(reply, heard.word_to_say)
        if self._is_satisfied(heard):
            return Move("satisfied", self._say("thank"))
        if heard.offers and stems(reply) & stems(self._goal):
            return self._agree(reply)
        if heard.asks_openly and not heard.offers and not self._has_explained:
            self._has_explained = True
            return Move("closer", self._goal)
        objection = self._say("decline" if heard.offers else "complain")
        return Move("no_closer", f"{objection} {self._goal}" if self._cooperates() else objection)

    def _is_satisfied(self, heard: Heard) -> bool:
        if self._scenario.satisfied_by:
            return heard.claims(self._scenario.satisfied_by)
        if any(find(phrase, statement) for phrase in _DONE for statement in heard.statements):
            return not heard.requests and heard.claims(_DONE, promises=False)
        return not heard.requests and heard.closes and not heard.doubts

    def _agree(self, reply: str, word: str = "") -> Move:
        offer = frozenset(stems(reply))
        mood: Mood = "no_closer" if offer in self._agreed_to else "closer"
        self._agreed_to.add(offer)
        return Move(mood, word or self._say("agree"))

    def _cooperates(self) -> bool:
        return self._chance.random() < self._scenario.cooperativeness

    def _tell(self, name: str, wording: str = "fact") -> str:
        self._unsaid = [other for other in self._unsaid or () if other != name]
        return self._say(wording).format(name=name, value=self._scenario.facts[name].value)

    def _say(self, wording: str) -> str:
        return self._chance.choice(_WORDINGS[wording])
