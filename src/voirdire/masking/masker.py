"""Put stand-ins in every text of a value, whatever its fields are.

A check may spell out an address or a number. It must then find the stand-in as it would have the value.
"""

import re
import string
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from voirdire.encoding import encode
from voirdire.masking import addresses_and_keys, numbers, stand_ins
from voirdire.masking.stand_ins import Detector, Found, digits_of

Value = TypeVar("Value")

BUILT_IN = (*addresses_and_keys.DETECTORS, *numbers.DETECTORS)
"""Where two find the same text, the first wins."""

# What joins messages and spans to each other, and what the reader wrote.
_NOT_TEXT = frozenset(
    {
        "id",
        "call_id",
        "trace",
        "parent",
        "conversation",
        "response",
        "previous_response",
        "role",
        "kind",
        "caveats",
    }
    | {"start", "end", "time", "revision"}
)
_FOLDED = bytes.maketrans(
    (string.ascii_uppercase + string.digits).encode(), (string.ascii_lowercase + "0" * 10).encode()
)
_IN_A_WORD = bytes.maketrans((string.ascii_letters + string.digits + "_-").encode(), b"a" * 64)
_SEPARATORS = b" -./()"
_DISGUISED = re.compile(
    r'\\(?<!\\\\)\\*+(?:[nrt"]|u(?!00[c-fC-F]|0[1-5])[0-9a-fA-F]{4})|[\xa0\u2009\u202f\u2010-\u2013\uff01-\uff5e]'
)
_JSON_KEY, _JSON_END = re.compile(r'(\\*") ?:[ \[]*\Z'), re.compile(r"\s*[,}\]]")
_ENDING = re.compile(r"\b(end(?:ing|s) (?:in|with) )(\d{4})\b")
_ANY_ENDING = re.compile(_ENDING.pattern.removeprefix(r"\b").encode())
_SHORTEST_REPEATED, _MOST_REPEATED = 4, 200

_ADDRESS = re.compile(r"((?:[\w-]|\\?[.+])*)@((?:[\w-]+\\?\.)+[A-Za-z]+)")
# The end of a pattern for any address, which lists endings or limits their length.
_ANY_ADDRESS = re.compile(r"(@[^@ ]{1,80}?\\\.)(\[[A-Za-z-]+\]\{\d(?:,\d)?\}|\((?:\?:)?[a-z|]+\))")
_NUMBER = re.compile(r"(?<![\w{,\[\\-])(?:[A-Z]{2}|\\\+|\\\()?\d(?:(?:\\[ ().-]|[ .-]){0,3}\d){6,}(?![\d}])")


@dataclass(frozen=True)
class Masker:
    detectors: Sequence[Detector] = BUILT_IN
    keep: frozenset[str] = frozenset()
    """Kinds that stay."""
    allow: Sequence[re.Pattern[str]] = ()
    """Values that stay."""
    drop: Sequence[str] = ()
    """Fields of metadata, as dotted paths with wildcards."""

    def mask(self, value: Value, counts: dict[str, int] | None = None, *, whole: bool = True) -> Value:
        """`value` itself, if it holds nothing to mask. What was replaced is added to `counts`, by kind.

        In a `whole` conversation, a value that is known for a detail in one place is masked in all. The parts
        of one are masked without that, since a message must come out the same in each part that repeats it.
        """
        # An id often looks like a long number, and has rules of its own.
        name = getattr(value, "id", "") if whole else ""
        content = _content(replace(value, id="") if name and isinstance(value, Struct) else value)
        detectors = _that_could_find(self.detectors, content)
        if not (detectors or self.drop or "@" in name or "+" in name):
            return value
        work = _Work(self, detectors, {} if counts is None else counts)
        masked: Value = work.walk(value, "")
        has_endings = work.endings and _ANY_ENDING.search(content)
        if whole and (work.words or has_endings or not work.doubted.isdisjoint(work.known)):
            work.is_second, work.said = True, ""
            masked = work.walk(masked, "")
        return work.with_id(masked, name) if name else masked

    def masked_id(self, name: str, key: str | None = None) -> str:
        """An id is masked if it holds an address or an international number, or its `key` says so."""
        if key and numbers.is_written_number(name) and self.mask({key: name}) != {key: name}:
            return id_stand_in(name)
        if "@" not in name and "+" not in name:
            return name
        detectors = [
            it
            for it in self.detectors
            if it.find in (addresses_and_keys.emails, numbers.international_phones)
        ]
        masked = _Work(self, detectors, {}).text(name, "")
        return masked if masked == name or "@" in masked else stand_ins.unique(masked, name)

    def spellings(self, key: str, value: str) -> set[str]:
        """A value of metadata, and what it is in a conversation that is masked already."""
        (masked,) = Masker(self.detectors).mask({key: value}).values()
        return {value, masked}


def id_stand_in(name: str) -> str:
    """What this id became if it was masked, so that labels and commands may give the real one."""
    if (masked := Masker().masked_id(name)) != name or not numbers.is_written_number(name):
        return masked
    return stand_ins.unique(stand_ins.with_digits(name, stand_ins.number(digits_of(name))), name)


def ids_by_spelling(ids: Iterable[str]) -> dict[str, str]:
    """Each id that a person gave, under itself and under its stand-in."""
    return {spelling: name for name in ids for spelling in (id_stand_in(name), name)}


@dataclass
class _Work:
    """The masking of one value."""

    masker: Masker
    detectors: Sequence[Detector]
    counts: dict[str, int]
    known: dict[str, str] = field(default_factory=dict)
    """The kinds of the numbers that are details, by the end of their stand-ins."""
    doubted: set[str] = field(default_factory=set)
    """The same of the numbers that nothing showed to be."""
    words: dict[str, str] = field(default_factory=dict)
    """The stand-ins of passwords and names, which only their context gives away."""
    endings: dict[str, str] = field(default_factory=dict)
    """The last four digits of each number, and of its stand-in."""
    is_second: bool = False
    said: str = ""
    """The last message that a question could be in."""

    def walk(self, value: Any, before: str) -> Any:
        if type(value) is str:
            return self.text(value, before)
        if isinstance(value, Struct):
            return self._struct(value)
        if isinstance(value, dict):
            lead = before[-30:-1] + " " if before.endswith("=") else ""
            # A help desk's custom fields come as a list of names with values.
            names = {"value": value.get("key") or value.get("name") or "value"} if "value" in value else {}
            return {
                self.walk(key, ""): self.walk(it, f"{lead}{names.get(key, key)}=")
                for key, it in value.items()
            }
        if isinstance(value, list | tuple):
            items = [self.walk(item, before) for item in value]
            return items if isinstance(value, list) else tuple(items)
        least = 100 if "cv" in before.lower() else 10**5  # A card's security code is short.
        if type(value) in (int, float) and least <= value < 10**19 and value == int(value):
            masked = self.text(digits := str(int(value)), before)
            return (
                value
                if masked == digits
                else int(masked)
                if masked.isdecimal() and masked[0] != "0"
                else masked
            )
        return value

    def _struct(self, value: Struct) -> Struct:
        changes = {}
        for name, old in zip(value.__struct_fields__, astuple(value), strict=True):
            if not old or name in _NOT_TEXT:
                continue
            if name == "text" and (role := getattr(value, "role", None)):
                new = self.text(old, self.said if role == "user" else "")
                self.said = new if role == "assistant" else self.said
            elif name == "metadata" and self.masker.drop:
                new = self.walk(_without(old, self.masker.drop, ""), "")
            elif (
                type(old) is str
                or self.is_second
                or self.masker.drop
                or _that_could_find(self.detectors, _content(old))
            ):
                new = self.walk(old, "")
            else:  # Often only a time in the metadata looked like a number.
                continue
            if new is not old and new != old:
                changes[name] = new
        return replace(value, **changes) if changes else value

    def text(self, text: str, before: str, *, again: bool = True) -> str:
        if self.is_second:  # First, since a number may read otherwise beside a stand-in.
            text = self._with_known_words(text)
        key = before.encode(errors="replace") if before.endswith("=") else b""
        if detectors := _that_could_find(self.detectors, key + _bytes(text)):
            view, found = _undisguised(text), []
            for detector in detectors:
                if new := list(detector.find(view, before)):
                    found += [self._settled(it, view[it.start : it.end]) for it in new]
                    view = _spliced(
                        view, [Found(a, b, kind, "\n" * (b - a)) for a, b, kind, _ in new if kind]
                    )
            text = _spliced(text, self._counted(text, filter(None, found)))
            if again and any(found) and not all(found):  # Beside a stand-in, a number may read otherwise.
                return self.text(text, before, again=False)
        return self._with_known_endings(text) if self.is_second else text

    def _settled(self, found: Found, real: str) -> Found | None:
        """None if the text stays."""
        kind, is_number = found.kind, found.kind in ("", "phone", "card", "bank")
        if is_number:
            end = digits_of(found.stand_in)[-7:].lstrip("0")
            if not kind and not (kind := self.known.get(end, "") if self.is_second else ""):
                self.doubted.add(end)
                return None
        if kind in self.masker.keep or any(allowed.fullmatch(real) for allowed in self.masker.allow):
            return None
        if is_number and len(end) >= _SHORTEST_REPEATED:
            self.known[end] = kind
            if (last := digits_of(real)[-4:]) != end[-4:]:
                self.endings[last] = end[-4:]
        if real == found.stand_in:
            return None
        is_found_anyway, is_a_word = is_number or kind == "email", real.isalpha() and real.islower()
        if (
            not (is_found_anyway or is_a_word)
            and len(real) >= _SHORTEST_REPEATED
            and len(self.words) < _MOST_REPEATED
        ):
            self.words[real] = found.stand_in
        return Found(found.start, found.end, kind, found.stand_in)

    def _counted(self, text: str, found: Iterable[Found]) -> list[Found]:
        kept: list[Found] = []
        for it in sorted(found, key=lambda it: (it.start, -it.end)):
            if kept and it.start < kept[-1].end:
                continue
            self.counts[it.kind] = self.counts.get(it.kind, 0) + 1
            # JSON has no number that starts with a zero, or has letters.
            key = _JSON_END.match(text, it.end) and _JSON_KEY.search(text, max(it.start - 12, 0), it.start)
            is_quoted = key and (it.stand_in[0] == "0" or not it.stand_in.isdecimal())
            kept.append(it._replace(stand_in=f"{key[1]}{it.stand_in}{key[1]}") if key and is_quoted else it)
        return kept

    def _with_known_words(self, text: str) -> str:
        for real, stand_in in self.words.items():
            if real in text:
                text = re.sub(rf"(?<!\w){re.escape(real)}(?!\w)", stand_in.replace("\\", r"\\"), text)
        return text

    def _with_known_endings(self, text: str) -> str:
        if self.endings and "end" in text:
            text = _ENDING.sub(lambda it: it[1] + self.endings.get(it[2], it[2]), text)
        return text

    def with_id(self, masked: Value, name: str) -> Value:
        new = self.masker.masked_id(name)
        if new == name and self.known and numbers.is_written_number(name):
            is_known = stand_ins.number(digits_of(name))[-7:].lstrip("0") in self.known
            new = id_stand_in(name) if is_known else name
        return replace(masked, id=new) if new != name and isinstance(masked, Struct) else masked


def _that_could_find(detectors: Iterable[Detector], text: bytes) -> list[Detector]:
    """Each with only those of its signs that the text has, which makes the search of its parts quick."""
    folded = text.translate(_FOLDED)
    packed, able = folded.translate(None, _SEPARATORS), []
    has_number = packed.find(b"000000") >= 0
    for detector in detectors:
        _, signs, digits, word = detector
        if digits and not (has_number and packed.find(b"0" * digits) >= 0):
            continue
        if word and text.translate(_IN_A_WORD).find(b"a" * word) < 0:
            continue
        if len(signs) == 1:
            able += [detector] if folded.find(signs[0]) >= 0 else []
        elif present := [sign for sign in signs if folded.find(sign) >= 0]:
            able.append(Detector(detector.find, tuple(present), digits, word))
    return able


def _content(value: object) -> bytes:
    """All its texts at once."""
    try:
        content = encode(value)
    except (TypeError, UnicodeError):  # From Python, it may hold what JSON cannot.
        return _bytes(repr(value))
    return content if content.isascii() else _bytes(content.decode())


def _bytes(text: str) -> bytes:
    return (text if text.isascii() else _undisguised(text)).encode(errors="replace")


def _undisguised(text: str) -> str:
    """As long as `text`, with JSON's escapes blanked, and plain spaces, dashes and digits for their twins."""

    def plain(match: re.Match[str]) -> str:
        found = match[0]
        if len(found) == 1:
            return (
                chr(ord(found) - 0xFEE0)
                if found > "\uff00"
                else "-"
                if "\u2010" <= found <= "\u2013"
                else " "
            )
        if found.endswith('"'):
            return '"'.ljust(len(found))
        return ("+" if found.lower().endswith("u002b") else "").rjust(len(found), "\n")

    return text if text.isascii() and "\\" not in text else _DISGUISED.sub(plain, text)


def _spliced(text: str, found: Sequence[Found]) -> str:
    parts, at = [], 0
    for it in sorted(found):
        if it.start >= at:
            parts += [text[at : it.start], it.stand_in]
            at = it.end
    return "".join([*parts, text[at:]]) if parts else text


def _without(metadata: dict[str, Any], dropped: Sequence[str], path: str) -> dict[str, Any]:
    return {
        key: _without(value, dropped, f"{path}{key}.") if isinstance(value, dict) else value
        for key, value in metadata.items()
        if not any(fnmatchcase(f"{path}{key}.".casefold(), f"{it.casefold()}.*") for it in dropped)
    }


def spellings(value: object) -> list[object]:
    """The value, and what it may have become."""
    if type(value) not in (str, int):
        return [value]
    masked = Masker().spellings("phone", str(value)) | {Masker().mask(value)}
    return [value, *sorted(masked - {value, str(value)}, key=str)]


def or_stand_ins(pattern: str) -> str:
    """A regular expression that also takes the stand-in of each address, domain and number in it."""

    def address(found: re.Match[str]) -> str:
        name, domain = (part.replace("\\", "") for part in found.groups())
        if name[:1].isalnum() and not pattern[: found.start()].endswith("\\"):
            return _either(found[0], f"{name}@{domain}")
        host = stand_ins.email("", domain).partition("@")[2]
        return f"{found[1]}@(?:{found[2]}|{re.escape(host)})"

    wider = _NUMBER.sub(lambda it: _either(it[0], it[0].replace("\\", "")), pattern)
    wider = _ANY_ADDRESS.sub(r"\1(?:\2|example)", _ADDRESS.sub(address, wider))
    with suppress(re.error):
        return re.compile(wider).pattern
    return pattern


def _either(part: str, value: str) -> str:
    dot = r"\." if r"\." in part else "."
    others = [re.escape(str(it)).replace(r"\.", dot) for it in spellings(value)[1:]]
    return f"(?:{'|'.join([part, *others])})" if others else part
