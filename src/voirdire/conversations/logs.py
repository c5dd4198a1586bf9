"""Read conversations from wherever they are."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from voirdire.conversations.caveats import warnings_about
from voirdire.conversations.dialects.roles import check_speakers
from voirdire.conversations.formats import format_named, recognise
from voirdire.conversations.formats.base import Item, Part
from voirdire.conversations.formats.columns import check_meanings
from voirdire.conversations.fragments import RECORDS_SAMPLED, FragmentWatch, refusal
from voirdire.conversations.identity import Identities
from voirdire.conversations.keys import conversation_of, loose_id
from voirdire.conversations.model import Conversation
from voirdire.conversations.options import ReadOptions
from voirdire.conversations.parts import Parts, join_parts
from voirdire.conversations.plain import to_record
from voirdire.conversations.records import LeftUnread, Record
from voirdire.conversations.selection import Selection
from voirdire.conversations.sources import Sources, expand, source_records
from voirdire.conversations.spans.grouping import Grouping, ReadTraces, read_traces
from voirdire.conversations.spans.joining import as_fragment
from voirdire.conversations.spans.model import Span
from voirdire.conversations.summary import ReadSummary
from voirdire.encoding import digest
from voirdire.errors import InputError
from voirdire.tables.words import label_word
from voirdire.workspace.database import storage_errors

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Logs", "Sources", "items_of", "read", "read_records"]

_DEFAULTS = ReadOptions()
_MOST_ERRORS_SHOWN = 5
_REVIEWS = ("accept", "reject", "ignore", "accepted", "rejected", "approve", "approved")
_ALREADY_READ = (Conversation, Span, Part, InputError)


class Logs:
    """The conversations in some logs. Iterating streams them, and then `summary` is complete.

    With `whole`, logs that look like fragments of conversations are refused as soon as that is known.
    """

    def __init__(self, sources: Sources, options: ReadOptions = _DEFAULTS, *, whole: bool = False) -> None:
        check_speakers(options.speakers)
        check_meanings(dict(options.columns))
        if options.format:
            format_named(options.format)
        if options.reconstruct and options.single_turn:
            raise InputError("--reconstruct and --single-turn contradict each other.", "Choose one.")
        self._sources = expand(sources)
        self._options = options
        self._whole = whole
        self.summary = ReadSummary()

    def __iter__(self) -> Iterator[Conversation]:
        return self._through(_records_of, read_traces)

    def _through(
        self, records_of: Callable[[list[Any], ReadOptions], Iterable[Record]], traces: ReadTraces
    ) -> Iterator[Conversation]:
        """The two steps that need no other record can be done elsewhere, as on a cluster."""
        self.summary = ReadSummary(files=sum(isinstance(source, Path) for source in self._sources))
        records = records_of(self._sources, self._options)
        return read_records(records, self._options, self.summary, whole=self._whole, traces=traces)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each conversation, with a column for each key of its metadata."""
        import pandas as pd

        return pd.DataFrame([c.metadata | to_record(replace(c, metadata={})) for c in self])


def read(*sources: Sources, **options: Any) -> Logs:
    """The conversations in files, folders, globs, DataFrames or data sets. `options` are `ReadOptions`."""
    return Logs(list(sources), ReadOptions(**options))


def _records_of(sources: list[Any], options: ReadOptions) -> Iterator[Record]:
    return (record for source in sources for record in source_records(source, options))


def read_records(
    records: Iterable[Record],
    options: ReadOptions,
    summary: ReadSummary,
    *,
    whole: bool = False,
    traces: ReadTraces = read_traces,
) -> Iterator[Conversation]:
    """The conversations in any records, such as those of one part of a file. Counts go to `summary`."""
    selection, only_labels = Selection(options.where), True
    # With no name, SQLite keeps what fits in memory and the rest in a file that it has already unlinked.
    with (
        storage_errors(Path(tempfile.gettempdir())),
        closing(sqlite3.connect("", check_same_thread=False)) as spill,
    ):
        for conversation in _Reading(spill, options, summary, whole).conversations(records, traces):
            if options.where and not selection.keeps(conversation.metadata):
                summary.filtered_out += 1
            else:
                summary.count(conversation)
                only_labels = only_labels and _replies_are_labels(conversation)
                yield conversation
    summary.warnings += warnings_about(summary.caveats)
    if summary.skipped:
        summary.warnings.append(f"Records that could not be read, and were skipped: {summary.skipped:,}.")
    if summary.filtered_out and not summary.conversations:
        raise selection.nothing_matched()
    if not summary.conversations:
        raise InputError("the logs hold no conversations.", " ".join(summary.warnings) or None)
    if not summary.assistant_messages + summary.tool_calls:
        summary.warnings.append("The assistant says nothing. If it should, see --speaker and --column.")
    elif only_labels and not summary.tool_calls:
        summary.warnings.append(
            "Every reply is a word such as yes or reject. If they are labels, see --column."
        )
    elif not summary.user_messages:
        summary.warnings.append("The user says nothing. If they should, see --speaker and --column.")
    elif summary.conversations == summary.user_messages + summary.assistant_messages > summary.user_messages:
        summary.warnings.append("Each conversation is one message. If the id is a message's, see --group-by.")


def _replies_are_labels(conversation: Conversation) -> bool:
    replies = (message.shown for message in conversation.messages if message.role == "assistant")
    return all(len(it) < 20 and (it.lower() in _REVIEWS or label_word(it) is not None) for it in replies)


def _has_loose_id(record: Conversation) -> bool:
    return bool(record.metadata) and record.id == loose_id(record.metadata)


def items_of(value: Any, options: ReadOptions, formats: dict[str, int]) -> list[Item | InputError]:
    """What one record's value holds. It needs no other record, and adds to the counts in `formats`."""
    if isinstance(value, _ALREADY_READ):
        return [value]
    items: list[Item | InputError] = []
    try:
        for log_format, record in recognise(value, format_named(options.format) if options.format else None):
            try:
                items += log_format.read(record, options)
                formats[log_format.name] = formats.get(log_format.name, 0) + 1
            except InputError as error:
                items.append(error)
    except InputError as error:
        items.append(error)
    return items


class _Reading:
    """One pass. Whole conversations stream through, and spans and rows wait for the end of the input."""

    def __init__(
        self, spill: sqlite3.Connection, options: ReadOptions, summary: ReadSummary, whole: bool
    ) -> None:
        self._options = options
        self._summary = summary
        self._whole = whole
        self._grouping = Grouping(spill, options, summary)
        self._parts = Parts(spill)
        self._identities = Identities()
        self._watch = FragmentWatch()
        self._regroups = bool(options.group_by or options.reconstruct)
        self._fragments = Identities()

    def conversations(self, records: Iterable[Record], traces: ReadTraces) -> Iterator[Conversation]:
        streamed = self._streamed(records)
        head = list(islice(streamed, RECORDS_SAMPLED if self._whole else 0))
        if len(head) == RECORDS_SAMPLED:
            self._check_whole()
            yield from head
            head = []
        yield from streamed
        self._grouping.settle(traces)
        self._check_whole()
        yield from head
        for placed in self._parts:
            try:
                if not (joined := join_parts(placed)).messages:
                    self._summary.note(joined.caveats)
                elif admitted := self._identities.admit(joined):
                    yield admitted
            except InputError as error:
                self._reject(error, placed[0].file, placed[0].line)
        for conversation in self._grouping.conversations():
            try:
                if admitted := self._identities.admit(conversation):
                    yield admitted
            except InputError as error:
                self._reject(error, None, None)

    def _check_whole(self) -> None:
        if not self._options.single_turn:
            self._summary.fragments = self._summary.fragments or self._watch.reason()
        if self._whole and self._summary.fragments:
            raise refusal(self._summary.fragments)

    def _streamed(self, records: Iterable[Record]) -> Iterator[Conversation]:
        for record in records:
            for item in items_of(record.value, self._options, self._summary.formats):
                try:
                    if isinstance(item, InputError):
                        raise item
                    if conversation := self._route(item, record):
                        yield conversation
                except InputError as error:
                    self._reject(error, record.file, record.line)

    def _route(self, item: Item, record: Record) -> Conversation | None:
        if isinstance(item, Span):
            item.trace = item.trace or self._fragments.numbered(item.id)
            self._grouping.add_span(item)
        elif isinstance(item, Part):
            self._parts.add(item, record.file, record.line)
        elif self._regroups:
            self._regroup(item)
        else:
            return self._admit(item)
        return None

    def _admit(self, record: Conversation) -> Conversation | None:
        is_loose = _has_loose_id(record)
        try:
            conversation = self._identities.admit(record)
        except InputError:
            if not is_loose:
                raise
            conversation = self._identities.admit(replace(record, id=""))
        if conversation is None:
            self._summary.duplicates += 1
        elif conversation.messages:
            self._watch.see(conversation, had_id=bool(record.id) and not is_loose)
        return conversation

    def _regroup(self, record: Conversation) -> None:
        """Treat a record as a call or a turn. Its id may be its conversation's, and so not its own."""
        found = conversation_of(record.metadata | {"id": record.id}, self._options.group_by)
        if _has_loose_id(record):
            record = replace(record, id="")
        if self._options.group_by and not found:
            cause = f"has no '{self._options.group_by}' to group by."
            raise InputError(cause, f"Its fields are: {', '.join(['id', *record.metadata][:30])}.")
        if not found and record.id and self._fragments.admit(record) is None:
            self._summary.duplicates += 1
            return
        name = record.id or self._fragments.numbered(digest(replace(record, caveats={}))[:16])
        named = replace(record, id=name)
        self._grouping.add_fragment(as_fragment(named, found[1] if found else ""))

    def _reject(self, error: InputError, file: str | None, line: int | None) -> None:
        if error.file is None:
            error.file, error.line = file, line
        if isinstance(error, LeftUnread):
            self._summary.warnings.append(str(error))
            return
        if not self._options.skip_bad:
            if error.line is not None:
                error.remedy = f"{error.remedy or 'Fix it.'} Or add --skip-bad to go on without it."
            raise error
        self._summary.skipped += 1
        if self._summary.skipped <= _MOST_ERRORS_SHOWN:
            self._summary.warnings.append(f"Skipped {str(error).splitlines()[0]}")
