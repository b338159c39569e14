"""The memories of one scope and group, searchable in memory by vector, words and date.

Each memory has a slot, and each of its passages a row. Both are only ever appended; a removal
blanks them, and the shelf is packed again once it is mostly blanks.
"""

import sys
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import islice

import numpy as np

from runlore.index.candidates import (
    DAYS_IN_ALL,
    DAYS_TO_TELL,
    NEWEST,
    NOBODY,
    Candidates,
    Indices,
    Keep,
    Probe,
)
from runlore.index.columns import best, runs, with_room
from runlore.index.threads import Threads
from runlore.index.vectors import VectorIndex, dots
from runlore.index.words import Matches, WordIndex
from runlore.language.passages import all_spans
from runlore.language.terms import terms
from runlore.language.traits import traits_of
from runlore.model.memory import WRITER_ROLES, Memory
from runlore.model.vectors import Embedding, Vector

_FIRST_ROW, _ROWS, _TRAITS = range(3)
_BYTES_A_MEMORY = 1_300
_BYTES_WHEN_EMPTY = 3_000
_BLANKS_ALLOWED = 256
# The answer to one of the best matches can come several messages later.
_FOLLOWED, _FOLLOWING = 6, 3
# What `neighbours` reads of a text and of the postings, so that its cost stays flat.
NEIGHBOURS_READ = 2_000
_POSTINGS = 4_000


class Shelf:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._clear()

    def _clear(self) -> None:
        self._slot_of: dict[str, int] = {}
        self._memories: dict[int, Memory] = {}
        self._slots = np.zeros((0, 3), np.intp)
        self._slot_count = self._row_count = self._live_rows = self._text_bytes = 0
        self._unembedded: set[int] = set()
        self._owner = np.zeros(0, np.intp)
        # Zero for a blank row.
        self._day = np.zeros(0, np.int32)
        self._spans = np.zeros((0, 2), np.int32)
        self._words = WordIndex()
        self._vectors = VectorIndex()
        self._threads = Threads(self._memories.__getitem__)
        self._speakers: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._slot_of)

    @property
    def nbytes(self) -> int:
        """An estimate."""
        records = _BYTES_WHEN_EMPTY + _BYTES_A_MEMORY * len(self) + self._text_bytes
        return records + self._words.nbytes + self._vectors.nbytes

    def get(self, id: str) -> Memory | None:
        with self._lock:
            return self._memories.get(self._slot_of.get(id, NOBODY))

    def memories(self) -> list[Memory]:
        with self._lock:
            return list(self._memories.values())

    def speakers(self) -> Collection[str]:
        with self._lock:
            return tuple(self._speakers)

    def put(self, memory: Memory, embedding: Embedding | None) -> None:
        """Insert or replace. Passages that have no vector yet are still found by their words."""
        spans = all_spans(memory.content, embedding.spans if embedding else ())
        passages = [terms(memory.content[start:end]) for start, end in spans]
        with self._lock:
            self._remove(memory.id)
            self._add(memory, spans, passages, embedding.vectors if embedding else None)

    def remove(self, id: str) -> None:
        with self._lock:
            self._remove(id)

    def neighbours(
        self, text: str, vector: Vector | None, limit: int, keep: Keep = bool
    ) -> list[tuple[Memory, float]]:
        """Of those kept, `limit` nearest by vector and `limit` best by words, nearest first."""
        wanted = terms(text[:NEIGHBOURS_READ])
        with self._lock:
            matches = self._words.matches(self._words.rarest(wanted, _POSTINGS))
            matching, scores = matches.scores(self._row_count)
            rows = self._kept_rows(lambda count: matching[best(scores, count)], limit, keep)
            if vector is not None:
                by_vector = self._kept_rows(partial(self._vectors.nearest, vector), limit, keep)
                rows = np.concatenate([rows, by_vector])
            if not len(rows):
                return []
            stored = self._vectors.comparable(vector, rows)
            cosines = dots(np.atleast_2d(() if vector is None else vector), stored)[0]
            order = best(cosines, len(rows))
            found: dict[int, float] = {}
            for slot, cosine in zip(self._owner[rows[order]], cosines[order], strict=True):
                found.setdefault(int(slot), min(float(cosine), 1.0))
            return [(self._memories[slot], cosine) for slot, cosine in found.items()]

    def _kept_rows(self, search: Callable[[int], Indices], count: int, keep: Keep) -> Indices:
        """The best rows that are kept. It searches deeper until it has enough, or all."""
        asked = count
        while True:
            rows = search(asked)
            kept = rows[[keep(self._memories[slot]) for slot in self._owner[rows].tolist()]]
            if len(kept) >= count or len(rows) < asked:
                return kept[:count]
            asked *= 8

    def candidates(self, probe: Probe) -> Candidates | None:
        """The best by vector, by words and by date, with the turns on either side of them."""
        with self._lock:
            if not self._memories:
                return None
            matches = self._words.matches(probe.terms)
            few = len(self._memories) <= 2 * probe.depth
            slots = self._kept(self._memories, probe) if few else self._search(probe, matches)
            return self._describe(slots, probe, matches) if slots else None

    def _kept(self, slots: Iterable[int], probe: Probe) -> list[int]:
        memories, keep = self._memories, probe.keep
        return [slot for slot in slots if keep(memories[slot])]

    def _search(self, probe: Probe, matches: Matches) -> list[int]:
        """Slots, in rising order."""
        matching, scores = matches.scores(self._row_count)

        def by_words(count: int, among: Indices | None) -> Indices:
            if among is None:
                return matching[best(scores, count)]
            allowed = np.isin(matching, among, kind="table")
            return matching[allowed][best(scores[allowed], count)]

        def by_vector(count: int, among: Indices | None) -> Indices:
            if probe.vector is None:
                return matching[:0]
            return self._vectors.nearest(probe.vector, count, among)

        found: set[int] = set()
        leaders: list[int] = []
        kept_rows = None
        dated = self._rows_within(probe.periods) if probe.periods else None
        for search in (by_words, by_vector):
            slots = self._owners(search, probe.depth, None)
            kept = self._kept(slots, probe)
            if 2 * len(kept) < len(slots):
                if kept_rows is None:
                    kept_rows = self._rows_of(self._slots[self._kept(self._memories, probe)])[0]
                kept = self._owners(search, probe.depth, kept_rows)
            found.update(kept)
            leaders += kept[:_FOLLOWED]
            if dated is not None and len(dated):
                found.update(self._kept(self._owners(search, probe.depth // 3, dated), probe))
        newest = (slot for slot, memory in reversed(self._memories.items()) if probe.keep(memory))
        found.update(islice(newest, max(NEWEST, probe.depth - len(found))))
        beside = set(self._threads.links(list(found))[:, :2].ravel().tolist())
        beside.update(self._threads.following(leaders, _FOLLOWING))
        return sorted([*found, *self._kept(beside - found - {NOBODY}, probe)])

    def _rows_of(self, columns: Indices) -> tuple[Indices, Indices]:
        """The rows of some slots, and where each slot's begin among them."""
        if self._live_rows == len(self):
            return columns[:, _FIRST_ROW], np.arange(len(columns))
        return runs(columns[:, _FIRST_ROW], columns[:, _ROWS])

    def _owners(
        self, search: Callable[[int, Indices | None], Indices], count: int, among: Indices | None
    ) -> list[int]:
        """The slots of the best rows. One long text cannot take every place."""
        asked = count if self._live_rows == len(self) else 2 * count
        while True:
            rows = search(asked, among)
            slots = list(dict.fromkeys(self._owner[rows].tolist()))
            if 2 * len(slots) >= count or len(rows) < asked:
                return slots[:count]
            asked *= 8

    def _rows_within(self, periods: Sequence[tuple[int, int]]) -> Indices:
        days = self._day[: self._row_count]
        within = np.zeros(len(days), np.bool_)
        for first, last in periods:
            within |= (days >= first) & (days <= last + DAYS_TO_TELL)
        return within.nonzero()[0]

    def _describe(self, kept: list[int], probe: Probe, matches: Matches) -> Candidates:
        slots = np.array(kept)
        columns = self._slots.take(slots, axis=0)
        rows, first_passage = self._rows_of(columns)
        links = self._threads.links(slots)
        places = slots.searchsorted(links[:, :2])
        beside = np.where(slots.take(places, mode="clip") == links[:, :2], places, NOBODY)
        day = self._day[columns[:, _FIRST_ROW]].astype(np.intp)
        return Candidates(
            memories=list(map(self._memories.__getitem__, kept)),
            before=beside[:, 0],
            after=beside[:, 1],
            sitting=links[:, 2] * DAYS_IN_ALL + day,
            day=day,
            traits=columns[:, _TRAITS],
            first_passage=first_passage,
            spans=self._spans.take(rows, axis=0),
            vectors=self._vectors.comparable(probe.vector, rows),
            impacts=matches.table(rows, self._row_count),
            rarity=matches.rarity,
            centre=self._vectors.centre(),
            unembedded=len(self._unembedded),
        )

    def _add(
        self,
        memory: Memory,
        spans: Sequence[Sequence[int]],
        passages: Sequence[Sequence[str]],
        vectors: Vector | None,
    ) -> None:
        slot, first, end = self._slot_count, self._row_count, self._row_count + len(spans)
        self._slot_count, self._row_count = slot + 1, end
        self._slots = with_room(self._slots, slot + 1)
        self._owner = with_room(self._owner, end)
        self._day = with_room(self._day, end)
        self._spans = with_room(self._spans, end)
        self._slots[slot] = (first, len(spans), traits_of(memory.content))
        self._owner[first:end] = slot
        self._day[first:end] = memory.valid_from.toordinal()
        self._spans[first:end] = spans
        for row, passage in enumerate(passages, first):
            self._words.add(row, passage)
        if vectors is not None and len(vectors):
            self._vectors.add(first, vectors)
        else:
            self._unembedded.add(slot)
        self._slot_of[memory.id], self._memories[slot] = slot, memory
        self._threads.add(slot, memory)
        self._count(memory, len(spans), +1)

    def _remove(self, id: str) -> None:
        if (slot := self._slot_of.pop(id, None)) is None:
            return
        memory = self._memories[slot]
        first, count, _ = self._slots[slot].tolist()
        for row, (start, end) in enumerate(self._spans[first : first + count].tolist(), first):
            self._words.remove(row, terms(memory.content[start:end]))
        self._vectors.take(first, first + count)
        self._unembedded.discard(slot)
        self._day[first : first + count] = 0
        self._threads.remove(slot, memory)
        del self._memories[slot]
        self._count(memory, count, -1)
        if not self._memories or self._row_count > 2 * self._live_rows + _BLANKS_ALLOWED:
            self._pack()

    def _count(self, memory: Memory, rows: int, sign: int) -> None:
        self._live_rows += sign * rows
        self._text_bytes += sign * sys.getsizeof(memory.content)
        if memory.role and not memory.by_machine and memory.role.casefold() not in WRITER_ROLES:
            self._speakers[memory.role] += sign
            if not self._speakers[memory.role]:
                del self._speakers[memory.role]

    def _pack(self) -> None:
        memories, slots, old_spans, vectors = (
            self._memories,
            self._slots,
            self._spans,
            self._vectors,
        )
        self._clear()
        for slot, memory in memories.items():
            first, count, _ = slots[slot].tolist()
            spans = old_spans[first : first + count].tolist()
            passages = [terms(memory.content[start:end]) for start, end in spans]
            self._add(memory, spans, passages, vectors.read(first, first + count))
