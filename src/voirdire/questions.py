"""A question about conversations: the unit of labels, certificates, the gate, runs and reports."""

from msgspec import Struct

from voirdire.errors import InputError
from voirdire.scales.base import Scale
from voirdire.scales.yes_no import YES_NO, Class
from voirdire.verdicts import FIRST_FAILURE, RESOLVED, Level, Value


class Question(Struct, frozen=True):
    name: str
    level: Level = "conversation"
    certified_class: Class = "pass"
    """For a yes/no question, the verdict whose precision is certified."""
    scale: Scale = YES_NO

    def vouches_for(self, said: Value) -> bool:
        """Whether a certificate on this question says anything of such an answer."""
        return said == self.certified_class if self.scale == YES_NO else self.scale.commits(said)

    def need_yes_or_no(self, what: str) -> None:
        if self.scale != YES_NO:
            cause = f"{what} is for yes/no questions, and '{self.name}' has the scale {self.scale}."
            raise InputError(cause, "To see a judge's confusion matrix on dev, use certify with --split dev.")


def default_question(name: str, *, per_turn: bool = False) -> Question:
    """Judges of any question but resolution look for faults, so their `fail` is what is certified."""
    level: Level = "turn" if per_turn else "location" if name == FIRST_FAILURE else "conversation"
    return Question(name, level, "pass" if name == RESOLVED else "fail")
