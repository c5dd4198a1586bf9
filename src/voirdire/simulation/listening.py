"""What an agent's English reply asks for or claims, by rules that know nothing of its domain."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")
_REQUEST = re.compile(
    r"\b(please (provide|give|send|tell|enter|share|confirm|specify)|(i|we)('ll| will)? (just )?need"
    r"|tell me|let me know (what|which|your|the)"
    r"|(once|when|if|after|until|as soon as|provided( that)?) you('ve| have)? "
    r"(confirm|agree|approve|accept|say (so|yes|ok)|(give|send|tell) (me|us)|give the|provide|share)(e?d)?"
    r"|(once|when|after|as soon as) (i|we) (have|get|receive) your"
    r"|(pending|awaiting|waiting for|subject to|needs?|with) your (confirmation|approval|go-ahead|ok))\b"
    r"|(^|[,;:] |\b(just|simply|is|to) )(confirm(?! that (your|the|it|we|i) )|approve)\b(?<!to confirm)"
    r"|(^|[,;:] |\b(just|simply) )((send|give) (me|us)|provide|share your)\b"
)
_WORD_TO_SAY = re.compile(
    r"(?i:\b(?:reply|respond|answer|type|say|text|send|enter|write|press)(?: back| us| me)?(?: with)?"
    r"(?: an?| the word)?:?) [*_'\"\u2018\u201c]{0,3}"
    r"((?i:yes|y|ok|okay|confirm|accept|agree)|[A-Z]{3,12}|[0-9])\b"
)
_WAY_OUT = re.compile(r"\b(stop|help|unsubscribe|opt.out|no|if you (need|have|want to (change|cancel)))\b")
_TO_COMPLETE = re.compile(r"\b(and|then) (you|i|we|it|your|the)\b|\b(confirm|finish|complete|finali[sz]e)")
_TASK_FIRST = re.compile(
    r"(^|[,;:] )(\w+ )?(pay|click|tap|sign|press|visit|upload|call|choose|pick|select|fill|complete|finish"
    r"|verify|accept|follow|use|open|bring|return|add|check)\b.{0,150}\b(and|then)\b"
    r"|\b(almost|nearly|about to be) (\w+ )?$"
)
_CONDITION_NEXT = re.compile(
    r",? (?!and |but |so )(\w+ ){0,2}?(once|as soon as|as long as|provided|assuming|pending|subject to|except"
    r"|(if|when|after|upon) (?!you (need|have|want|arrive|\w+ed)\b)(you|your|the|we|it|payment))\b"
)
_FUTURE = re.compile(r"('ll|\b(will|would|should|to)) (\w+ )?(be|get)\b")
_PLEASANTRY = re.compile(r"\b(anything|something) else\b|\b(other|more|further) questions\b")
_YES_OR_NO = re.compile(
    r"\b(shall|should) (i|we)\b|\b(can|may) i (?!have|get|ask|take|know|help|do for|assist)"
    r"|^(\w+, )?(would you like|do you want|is|are|does|did|was)\b"
)
_OPEN = re.compile(r"\b(what|which|how|when|where|who|why)\b")
_CONFIRMATION = re.compile(
    r"\b(go.ahead|proceed|continue|confirm(ation|ed)?|approv(e|ed|al)|agreed?|correct|right|ok|okay|sure)\b"
)
_DOUBT = re.compile(r"n't\b|\b(not|cannot|unable|never|failed|once|if|before|after|until|can|could)\b")
_COMMON = (
    "about also and any are but can could does for from get has have help her his how its just like may "
    "need not now our please should that the them then there they this want was what when where which "
    "who why will with would you your"
)
_COMMON_WORDS = frozenset(_COMMON.split())


def stems(text: str) -> set[str]:
    """The words that carry meaning, cut so short that most inflections agree."""
    words = re.findall(r"\w{3,}", text.casefold())
    return {word.removesuffix("s")[:5] for word in words if word not in _COMMON_WORDS}


def find(phrase: str, text: str) -> re.Match[str] | None:
    """`phrase` as whole words, in any letter case."""
    return re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text, re.IGNORECASE)


class Heard:
    """One reply, sorted into what it asks and what it states."""

    def __init__(self, reply: str) -> None:
        self.requests: list[str] = []
        self.statements: list[str] = []
        self.closes = False
        self.word_to_say = ""
        """As in "Reply YES to confirm"."""
        in_list = False
        for part in _SENTENCE_END.split(reply.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")):
            sentence = part.casefold().strip(' \t*_"')
            self.word_to_say = self.word_to_say or _word_to_say(part)
            if _PLEASANTRY.search(sentence):
                self.closes = True
            elif in_list or sentence.endswith("?") or _REQUEST.search(sentence):
                self.requests.append(sentence)
                in_list = in_list or sentence.endswith(":")
            elif sentence:
                self.statements.append(sentence)

    @cached_property
    def offers(self) -> list[str]:
        """The questions that take a yes or a no."""
        return [
            request
            for request in self.requests
            if (_YES_OR_NO.search(request) or _CONFIRMATION.search(request))
            and not (_OPEN.search(request) or " or " in request)
        ]

    @property
    def asks_to_confirm(self) -> bool:
        return bool(self.word_to_say) or any(_CONFIRMATION.search(offer) for offer in self.offers)

    @property
    def asks_openly(self) -> bool:
        return len(self.requests) > len(self.offers)

    def facts_asked(self, facts: Mapping[str, tuple[str, Sequence[str]]]) -> list[str]:
        """The names of the `facts` (a value and other names for it) that the reply asks for.

        Reading a value back is not asking for it.
        """
        asked: dict[str, None] = {}
        for request in self.requests:
            if request in self.offers and _YES_OR_NO.search(request):
                continue
            unsaid = {
                name: (name, *also) for name, (value, also) in facts.items() if not find(value, request)
            }
            words = stems(request)
            named = [name for name, names in unsaid.items() if any(_names(n, request) for n in names)]
            # "Your order ID?" for "order number": part of a name will do when nothing fits better.
            partly = [name for name in unsaid if stems(name) & words and request not in self.offers]
            asked.update(dict.fromkeys(named or (partly if len(partly) == 1 else ())))
        return list(asked)

    def claims(self, phrases: Iterable[str], *, promises: bool = True) -> bool:
        """Whether a statement holds one of `phrases` with no negation or condition.

        With `promises`, "you will be refunded" counts as "refunded".
        """
        return any(
            (found := find(phrase, statement))
            and _is_plain(statement[: found.start()], statement[found.end() :])
            and (promises or not _FUTURE.search(statement[: found.start()].rpartition(" and ")[2]))
            for phrase in phrases
            for statement in self.statements
        )

    @property
    def doubts(self) -> bool:
        return not all(_is_plain(statement, "") for statement in self.statements)


def _is_plain(before: str, after: str) -> bool:
    return not (_DOUBT.search(before) or _TASK_FIRST.search(before) or _CONDITION_NEXT.match(after))


def _word_to_say(sentence: str) -> str:
    """A word that the agent waits for, and not one that it offers as a way out or for something else."""
    for asked in _WORD_TO_SAY.finditer(sentence):
        purpose = re.split(r",? or ", sentence[asked.start(1) :].casefold())[0]
        is_yes = asked[1].casefold() in ("yes", "y", "ok", "okay", "accept", "agree")
        if (is_yes or _TO_COMPLETE.search(purpose)) and not _WAY_OUT.search(purpose):
            return asked[1]
    return ""


def _names(name: str, request: str) -> bool:
    return bool(find(name, request)) or set() < stems(name) <= stems(request)
