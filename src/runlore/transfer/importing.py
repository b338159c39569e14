"""Importing another tool's file. It is read twice, so that a bad one stores nothing."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from runlore.language.screening import screen
from runlore.model.errors import InvalidInput
from runlore.transfer.readers import read_file
from runlore.transfer.records import Note, Skipped, Turn
from runlore.transfer.report import Report, remark
from runlore.transfer.times import Calendar
from runlore.wire.imports import ImportedNote, ImportedTurn

if TYPE_CHECKING:
    from runlore import Client, Memory

# Takes how much is done, and the total.
Progress = Callable[[int, int], None]

# A request is kept to a few seconds of embedding, and to what is embedded while it waits.
ITEMS_A_REQUEST = 100
CHARACTERS_A_REQUEST = 100_000
# The turns of conversations that are mixed together wait for each other, up to so much.
_MOST_WAITING = 10_000
_MOST_WAITING_CHARACTERS = 8_000_000

_Item = ImportedTurn | ImportedNote


@dataclass
class _Batch:
    # None for notes.
    session: str | None
    items: list[_Item] = field(default_factory=list)
    characters: int = 0

    @property
    def full(self) -> bool:
        return len(self.items) >= ITEMS_A_REQUEST or self.characters >= CHARACTERS_A_REQUEST


class FileImport:
    """Making one reads the whole file, and raises InvalidInput if it cannot be imported."""

    def __init__(self, path: Path, format: str | None, calendar: Calendar, report: Report) -> None:
        self._path, self._format, self._calendar, self._report = path, format, calendar, report
        self._sizes: Counter[str | None] = Counter()
        for session, item in self._items(report):
            if session is not None and session not in self._sizes:
                report.count("conversation")
            report.count("note" if session is None else "turn")
            self._sizes[session] += 1
            if report.dry_run and screen(item.text):
                report.quarantined += 1
        if not self._sizes:
            first = next((f" {s.where[0]}: {s.why}." for s in report.skipped), "")
            raise InvalidInput(f"{path.name} holds nothing to import.{first}")

    def send(self, memory: "Memory | Client", progress: Progress) -> None:
        unsent, sent, total = self._sizes.copy(), 0, self._sizes.total()
        for batch in self._batches():
            unsent[batch.session] -= len(batch.items)
            done = memory.import_records(
                scope=self._report.scope,
                notes=batch.items if batch.session is None else (),
                turns=() if batch.session is None else batch.items,
                session_id=batch.session,
                finished=unsent[batch.session] <= 0,
            )
            self._report.add(done)
            sent += len(batch.items)
            progress(sent, total)

    def _batches(self) -> Iterator[_Batch]:
        unread = self._sizes.copy()
        waiting: dict[str | None, _Batch] = {}
        items = characters = 0
        # What is to be said of the file is in the report already.
        for session, item in self._items(self._report.model_copy(deep=True)):
            batch = waiting.setdefault(session, _Batch(session))
            batch.items.append(item)
            batch.characters += len(item.text)
            unread[session] -= 1
            items, characters = items + 1, characters + len(item.text)
            if batch.full or not unread[session]:
                items, characters = items - len(batch.items), characters - batch.characters
                yield waiting.pop(session)
            elif items > _MOST_WAITING or characters > _MOST_WAITING_CHARACTERS:
                yield from waiting.values()
                waiting, items, characters = {}, 0, 0
        yield from waiting.values()

    def _items(self, report: Report) -> Iterator[tuple[str | None, _Item]]:
        """Each turn with its session, and each note with None."""
        for record in read_file(self._path, self._format):
            if isinstance(record, Skipped):
                remark(report.skipped, record.where, record.why, lost=record.lost)
                continue
            at = self._calendar.time_of(record)
            try:
                item = _as_sent(record, {"text": record.text, "occurred_at": at})
            except InvalidInput as error:
                remark(report.skipped, record.where, error.message.rstrip("."))
                continue
            if at is None and record.timestamp is not None:
                where = f"{record.where} ({str(record.timestamp)[:40]!r})"
                remark(report.undated, where, "a time that names no day; ISO 8601 always works")
            yield (record.session if isinstance(record, Turn) else None), item


def _as_sent(record: Turn | Note, fields: dict[str, object]) -> _Item:
    if isinstance(record, Turn):
        return ImportedTurn.parse({**fields, "role": record.role})
    return ImportedNote.parse({**fields, "type": record.type, "metadata": record.metadata})
