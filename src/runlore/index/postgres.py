"""A shelf that is searched in PostgreSQL. This process holds only its statistics."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
from numpy.typing import NDArray

from runlore.index.candidates import DAYS_TO_TELL, NEWEST, NOBODY, Candidates, Indices, Keep, Probe
from runlore.index.vectors import centre_of, dots, shortlist_for
from runlore.index.words import impact, rarity
from runlore.language.terms import terms
from runlore.model.memory import Memory
from runlore.model.shelves import ShelfKey
from runlore.model.vectors import Vector
from runlore.store import memories
from runlore.store.database import Store
from runlore.store.search import queries, tallies
from runlore.store.search.queries import Days, Link, Passage
from runlore.store.search.schema import lexeme, shelf_number, space_number
from runlore.store.search.tallies import Tally
from runlore.store.session import Reader, batched

# Gives the memories of so many passages, best first.
_Search = Callable[[int], list[str]]

_DAYS_IN_ALL = 1 << 22
# What `neighbours` reads of a text.
_OPENING = 2_000
_TERMS = 16
# A passage is scored if it holds one of the rarest terms, of which so many postings are read.
_POSTINGS = 4_000
# BM25 weighs a term that occurs once in inverse proportion to the passage's length plus this.
_SLACK = impact(1, 1) / (impact(1, 0) - impact(1, 1))


class PostgresShelf:
    """Safe to share between threads."""

    def __init__(
        self, store: Store, key: ShelfKey, model: str, by_space: Mapping[int, Tally]
    ) -> None:
        self._store = store
        self._key = key
        self._model = model
        self._by_space = by_space
        self._speakers = {name for tally in by_space.values() for name in tally.speakers}
        self.passages = sum(tally.passages for tally in by_space.values())
        self.nbytes = 1_000 + sum(tally.vector_sum.nbytes for tally in by_space.values())

    def __len__(self) -> int:
        return sum(tally.memories for tally in self._by_space.values())

    def speakers(self) -> Collection[str]:
        return self._speakers

    def neighbours(
        self, text: str, vector: Vector | None, limit: int, keep: Keep = bool
    ) -> list[tuple[Memory, float]]:
        """Of those kept, `limit` nearest by vector and `limit` best by words, nearest first."""
        with self._look(list(dict.fromkeys(terms(text[:_OPENING]))), vector) as look:
            searches = (partial(search, None) for search in (look.by_words, look.by_vector))
            found = look.read([id for each in searches for id in look.kept(each, limit, keep)])
            passages = look.passages([memory.id for memory in found])
        if not found:
            return []
        cosines = dots(np.atleast_2d(() if vector is None else vector), look.vectors(passages))[0]
        nearest = np.maximum.reduceat(cosines, _firsts(passages)).clip(max=1)
        return sorted(zip(found, nearest.tolist(), strict=True), key=lambda pair: -pair[1])

    def candidates(self, probe: Probe) -> Candidates | None:
        """The best by vector, by words and by date, with the turns on either side of them."""
        with self._look(probe.terms, probe.vector) as look:
            found = _search(look, probe)
            links = look.links(found)
            beside = {id for link in links.values() for id in (link.before, link.after) if id}
            links |= look.links(beside - found)
            kept = [memory for memory in look.read(found | beside) if probe.keep(memory)]
            kept.sort(key=lambda memory: memory.arrival)
            passages = look.passages([memory.id for memory in kept])
        embedded = self._by_space[look.space].memories if look.space else 0
        return _describe(look, kept, links, passages, len(self) - embedded) if kept else None

    @contextmanager
    def _look(self, wanted: Sequence[str], vector: Vector | None) -> Iterator["_Look"]:
        shelf = shelf_number(self._key)
        space = None if vector is None else space_number(shelf, self._model, len(vector))
        tally = self._by_space.get(space) if space else None
        with self._store.snapshot() as connection:
            look = _Look(Reader(connection, self._key.tenant), shelf, wanted, self.passages)
            if tally:
                look.space, look.vector = space, vector
                look.centre = centre_of(tally.vector_sum, tally.passages)
            yield look


class _Look:
    """One query's reads of one shelf, which all see the same state of it."""

    def __init__(self, db: Reader, shelf: int, wanted: Sequence[str], passages: int) -> None:
        self._db = db
        self._shelf = shelf
        self._memories: dict[str, Memory] = {}
        self.lexemes = [lexeme(shelf, term) for term in wanted]
        self._holding = np.array(tallies.holding(db, self.lexemes), np.intp)
        self.rarity = rarity(self._holding, max(passages, self._holding.max(initial=0)))
        # Left unset if the shelf has no vectors that compare with the query's.
        self.space: int | None = None
        self.vector: Vector | None = None
        self.centre = np.zeros(0, np.float32)

    def by_words(self, days: Days, count: int) -> list[str]:
        rarest = [at for at in self._holding.argsort(kind="stable") if self._holding[at]][:_TERMS]
        if not rarest:
            return []
        # A search that has to go deep, or within some days, cannot pass over the common terms.
        read = self._holding[rarest].cumsum()
        within_budget = (read <= max(_POSTINGS, 20 * count)).sum()
        leading = len(rarest) if days else max(within_budget, (read < count).sum() + 1)
        weights = {self.lexemes[at]: float(self.rarity[at]) for at in rarest}
        return queries.by_words(
            self._db, self._shelf, list(weights)[:leading], weights, _SLACK, days, count
        )

    def by_vector(self, days: Days, count: int) -> list[str]:
        if self.space is None or self.vector is None:
            return []
        shortlist = shortlist_for(count)
        away = self.vector - self.centre
        return queries.by_vector(
            self._db, self._shelf, self.space, self.vector, away, days, shortlist, count
        )

    def newest(self, count: int) -> list[str]:
        return queries.newest(self._db, self._shelf, count)

    def kept(self, search: _Search, count: int, keep: Keep) -> list[str]:
        """The best that are kept. It searches deeper until it has enough, or there are no more."""
        found: list[Memory] = []
        seen: set[str] = set()
        asked = 2 * count
        while True:
            ids = search(asked)
            for some in batched((id for id in dict.fromkeys(ids) if id not in seen), asked // 2):
                seen.update(some)
                fresh = [memory for memory in self.read(some) if keep(memory)]
                self._memories.update((memory.id, memory) for memory in fresh)
                found += fresh
                if len(found) >= count:
                    break
            if 2 * len(found) >= count or len(ids) < asked:
                return [memory.id for memory in found[:count]]
            asked *= 8

    def read(self, ids: Collection[str]) -> list[Memory]:
        new = memories.get_many(self._db, [id for id in ids if id not in self._memories])
        return [self._memories.get(id) or new[id] for id in dict.fromkeys(ids)]

    def links(self, ids: Collection[str]) -> dict[str, Link]:
        return queries.links(self._db, self._shelf, ids) if ids else {}

    def passages(self, ids: Sequence[str]) -> list[Passage]:
        return queries.passages(self._db, self._shelf, self.space, ids, set(self.lexemes))

    def vectors(self, passages: Sequence[Passage]) -> NDArray[np.float16]:
        values = np.zeros((len(passages), len(self.centre)), np.float16)
        for at, passage in enumerate(passages):
            if passage.vector is not None:
                values[at] = passage.vector
        return values


def _search(look: _Look, probe: Probe) -> set[str]:
    days = [(first, last + DAYS_TO_TELL) for first, last in probe.periods]
    found: set[str] = set()
    for search in (look.by_words, look.by_vector):
        found.update(look.kept(partial(search, None), probe.depth, probe.keep))
        if days:
            found.update(look.kept(partial(search, days), probe.depth // 3, probe.keep))
    found.update(look.kept(look.newest, max(NEWEST, probe.depth - len(found)), probe.keep))
    return found


def _firsts(passages: Sequence[Passage]) -> Indices:
    return np.flatnonzero([passage.traits is not None for passage in passages])


def _describe(
    look: _Look,
    kept: list[Memory],
    links: Mapping[str, Link],
    passages: Sequence[Passage],
    unembedded: int,
) -> Candidates:
    place: dict[str | None, int] = {memory.id: at for at, memory in enumerate(kept)}
    threads: dict[int, int] = {}
    before, after, thread = np.full((3, len(kept)), NOBODY, np.intp)
    for at, memory in enumerate(kept):
        if link := links.get(memory.id):
            before[at], after[at] = place.get(link.before, NOBODY), place.get(link.after, NOBODY)
            thread[at] = threads.setdefault(link.thread, len(threads))
    row = {name: at for at, name in enumerate(look.lexemes)}
    impacts = np.zeros((len(look.lexemes), len(passages)), np.float32)
    for at, passage in enumerate(passages):
        for name, repeats in passage.repeats.items():
            impacts[row[name], at] = impact(repeats, passage.length)
    day = np.array([memory.valid_from.toordinal() for memory in kept], np.intp)
    first_passage = _firsts(passages)
    return Candidates(
        memories=kept,
        before=before,
        after=after,
        sitting=thread * _DAYS_IN_ALL + day,
        day=day,
        traits=np.array([passages[at].traits for at in first_passage], np.intp),
        first_passage=first_passage,
        spans=np.array([(passage.start, passage.end) for passage in passages], np.int32),
        vectors=look.vectors(passages),
        impacts=impacts,
        rarity=look.rarity,
        centre=look.centre,
        unembedded=unembedded,
    )
