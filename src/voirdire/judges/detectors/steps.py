"""What a turn is about, and what it does to a goal: opens one, works on one, or settles one."""

import re
from typing import NamedTuple

from voirdire.conversations.model import Turn
from voirdire.judges.detectors import moves
from voirdire.judges.detectors.embeddings import Embeddings, Meaning
from voirdire.judges.detectors.text import cues, fold, is_filler, sentences, terms

# Words that come up whatever the subject is.
_ANY_SUBJECT = terms(
    "name full number id email phone code problem detail check wait change find send time day week month year"
    " morning afternoon evening tomorrow yesterday monday tuesday wednesday thursday friday saturday sunday"
    " hour first last next new two three question request confirm start continue proceed success successfully"
    " choose available call customer service support ready set put keep love best better correct instead pm"
)
_PARTICULAR = re.compile(r"(?<!\S)\S{1,64}@\S{1,255}|\b(?:name's|name is) \w+(?: \w+)?|\b\w{0,40}\d\w*")

_OF_THE_USER = {
    "thanks": cues(
        r"thanks?|thx|cheers|perfect|got it|that (?:works|worked|helps|helped|fixed|did it|explains|answers)",
        r"(?:works|working|fixed) now|it work(?:s|ed)|makes sense|good to know",
    ),
    "gives up": cues(
        r"never ?mind|(?<!not )(?<!n't )forget (?:it|that|about)|scratch that|changed my mind|instead",
        r"on second thoughts?|leave it|actually,? no|you know what",
    ),
    "complains": cues(
        moves.DENIES.pattern,
        r"wrong\w*|broke\w*|missing|lost|late|slow|error|crash\w*|charged|twice|still|stolen|report|dispute",
        r"cancel\w*|refund|return|replace\w*|exchange|change|update|move|fix|correct\w*|close|stop|reset",
    ),
    "seeks advice": cues(
        r"help me|should i|recommend|suggest|ideas?|advice|plan\w* an?|organi[sz]\w+|explain"
    ),
    "inquires": cues(
        r"know|tell me|wondering|explain|(?:^|(?<=[.!,] ))(?:wh\w+|how|do|does|is|are|has|can i)"
    ),
    "wishes": cues(
        r"i(?:'m| am| was|'d)?(?: \w+)? (?:need|want\w*|wanna|like|looking|trying)|help me|\w+(?=\?)",
        r"^(?:hi|hello|hey|also|please|book|reserve|cancel|change|find|search|check|show|tell|get|give|send)",
    ),
    "gives a figure": cues(
        r"\w*\d\w*|one|two|three|four|five|six|seven|eight|nine|ten|\w+day|tomorrow|tonight|noon|now",
        r"remember|forg[eo]t\w*|know|have",
    ),
}
_OF_THE_REPLY = {
    "invites": moves.INVITES_GOAL,
    "asks a figure": cues(r"(?:number|id|pin|code|date|when|what time|how (?:many|much|long))[^.?]{0,80}\?$"),
    "settles": cues(
        moves.OFFERS_MORE.pattern,
        r"(?:not|\w+n't) (?:eligible|possible|able to|allowed|available)|unable to|can(?:not|'t)|no longer",
        r"we don't|i'm afraid|will (?:be|arrive|reach|email|call|come)",
    ),
}
_NEW_SUBJECT = cues(
    r"by the way|btw|speaking of|that reminds me|while (?:you're|you are|i have you|i'm)",
    r"did you know|have you (?:heard|seen|considered|thought)|(?:you be|are you) interested|unrelated",
)
_PUTS_OFF = cues(
    r"let me|i(?:'ll| will| can(?!'t))|we(?:'ll| will)|(?:a|one) (?:moment|second)|looking into|before",
    r"sorry|apolog\w+|i understand|frustrat\w+",
)
# An instruction starts with its verb.
_INSTRUCTION = cues(r"(?:then |now |first,? )?(?!\w+(?:s|ing|ed)\b)(\w+) (?:the|an?|your|it|that|on|off)|try")


class Step(NamedTuple):
    """A turn, as the drift model sees it."""

    turn: Turn
    user: Meaning
    reply: Meaning
    whole: Meaning
    moves: set[str]


def read_step(turn: Turn, embeddings: Embeddings) -> Step:
    user, reply = fold(turn.user_text), fold(turn.reply_text).strip()
    asked, replied = _subject(user), _subject(reply)
    verbs = (_INSTRUCTION.match(part.removeprefix("please ")) for part in sentences(reply))
    done, instructs = moves.reports_done(reply), any(v and not is_filler(v[1] or "") for v in verbs)
    made = {
        **{move: cue.search(user) for move, cue in _OF_THE_USER.items()},
        **{move: cue.search(reply) or (move == "settles" and done) for move, cue in _OF_THE_REPLY.items()},
        "digresses": _NEW_SUBJECT.search(f"{user} {reply}"),
        "acts": any(message.tool_calls for message in turn.messages),
        "instructs": instructs,
        "remarks": not (instructs or done or all(map(moves.is_request, replied))),
        "answers": reply and not any(cue(reply) for cue in (moves.is_request, _PUTS_OFF.search)),
    }
    texts = (" ".join(parts) for parts in (asked, replied, asked + replied))
    of_user, of_reply, whole = (Meaning.of(text, embeddings, _ANY_SUBJECT) for text in texts)
    return Step(turn, of_user, of_reply, whole, {move for move, found in made.items() if found})


def _subject(folded: str) -> list[str]:
    """The sentences that say what is being talked about."""
    parts = sentences(_PARTICULAR.sub("", folded))
    return [part for part in parts if terms(part) - _ANY_SUBJECT and not moves.PLEASANTRY.search(part)]
