"""A file's bytes, gzipped or not, within limits that are checked before the work is done."""

import gzip
import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, BinaryIO

from msgspec import Struct

from voirdire.errors import InputError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MAX_EXPANSION = 500
"""How many times its own size a gzip file may unpack to, beyond the size of one line."""
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
BUFFER_BYTES = 2**16

_UNUSUAL_EXPANSION = 50
_OPENING_BRACE = ord("{")
_BLANK_LINES = re.compile(rb"(?:\s++|\xef\xbb\xbf)*+")


class _Unpacked(io.RawIOBase):
    """A gzip stream that refuses to expand without bound."""

    def __init__(self, packed: Any, allowance: int, *, looks_ahead: bool) -> None:
        self._packed = packed
        self._allowance = allowance
        self._start = packed.tell() if looks_ahead and packed.seekable() else None
        self._size: int | None = None
        self._packed_bytes = self._bytes = 0
        self._file = gzip.GzipFile(fileobj=_Counted(self._read_packed))  # type: ignore[call-overload]

    def _read_packed(self, size: int) -> bytes:
        content: bytes = self._packed.read(min(size, 1024 + self._packed_bytes))  # so the ratio shows early
        self._packed_bytes += len(content)
        return content

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        size: int = self._file.readinto(buffer)
        self._bytes += size
        if self._bytes > self._allowance + MAX_EXPANSION * self._packed_bytes:
            raise InputError(f"unpacks to more than {MAX_EXPANSION} times its size.", "Unpack it first.")
        if self._bytes > _UNUSUAL_EXPANSION * self._packed_bytes:
            self.size()  # unpacking is far quicker than parsing, so see first how it ends
        return size

    def size(self, enough: float = float("inf")) -> int:
        """The unpacked size, counted no further than `enough`. It is 0 for a pipe."""
        if self._size is None and self._start is not None:
            place = self._packed.tell()
            self._packed.seek(self._start)
            ahead, self._size = _Unpacked(self._packed, self._allowance, looks_ahead=False), 0
            while self._size <= enough and (chunk := ahead.read(16 * BUFFER_BYTES)):
                self._size += len(chunk)
            self._packed.seek(place)
        return self._size or 0


class _Counted(Struct):
    read: Any


def opened(stream: BinaryIO, allowance: int) -> Any:
    """A buffered reader of the stream's content. `allowance` is what any gzip file may unpack to."""
    reader = io.BufferedReader(stream, BUFFER_BYTES)  # type: ignore[type-var]
    if reader.peek(2).startswith(b"\x1f\x8b"):
        return io.BufferedReader(_Unpacked(reader, allowance, looks_ahead=True), BUFFER_BYTES)
    return reader


def read_within(reader: Any, limit: int, start: bytes = b"") -> bytes | None:
    """`start` and the rest of a reader, or None if that is over the limit. A file is measured first."""
    if isinstance(raw := getattr(reader, "raw", None), _Unpacked):
        size = raw.size(limit)
    elif reader.seekable():
        place, size = reader.tell(), reader.seek(0, io.SEEK_END)
        reader.seek(place)
    else:
        size = 0
    if size > limit:
        return None
    content = io.BytesIO()
    content.write(start)
    while chunk := reader.read(16 * BUFFER_BYTES):
        if content.tell() + content.write(chunk) > limit:
            return None
    return content.getvalue()


def numbered_lines(reader: Any, longest: int) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank. Of one that is too long, only the start."""
    number = blanks = 0
    while line := reader.readline(longest + 1):
        number += 1
        if line[0] == _OPENING_BRACE:
            blanks = 0
            yield number, line
        elif (content := line.removeprefix(BYTE_ORDER_MARK)) and not content.isspace():
            blanks = 0
            yield number, content  # files that were joined have a mark on any line
        elif (blanks := blanks + 1) > 8 and line.endswith(b"\n") and hasattr(reader, "peek"):
            ahead = reader.peek(BUFFER_BYTES)  # a run of blank lines is passed over at once
            end = ahead.rfind(b"\n", 0, _BLANK_LINES.match(ahead).end()) + 1  # type: ignore[union-attr]
            number += reader.read(end).count(b"\n")
        while len(line) > longest and not line.endswith(b"\n"):
            line = reader.readline(longest + 1)
