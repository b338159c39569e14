"""Keeping the search tables in step with the memories, within each write's own transaction."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa
from pgvector import HalfVector

from runlore.language.passages import split_passages
from runlore.language.terms import terms
from runlore.language.traits import traits_of
from runlore.model.memory import WRITER_ROLES, Kind, Layer, Memory
from runlore.model.shelves import KINDS, Group, ShelfKey
from runlore.model.vectors import Embedding
from runlore.store import feed, memories, vectors
from runlore.store.search.schema import lexeme, number, passages, shelf_number, space_number
from runlore.store.search.tallies import Changes
from runlore.store.session import Writer, batched

_INSERT = passages.insert()
_DELETE = sa.text("""
    DELETE FROM search_passages WHERE tenant = :this_tenant AND memory_id = ANY(:ids)
    RETURNING shelf, space, place, speaker, tsvector_to_array(lexemes), halfvec_send(vector)
""")


def follow(tx: Writer) -> None:
    """Call it last in a transaction."""
    reshelve(tx, [id for scope in tx.touched for id in feed.written_by(tx, scope)])


def reshelve(tx: Writer, ids: Iterable[str]) -> None:
    """Make the search tables say of these memories what the store says now."""
    for some in batched(dict.fromkeys(ids)):
        changes = Changes()
        for *known, vector in tx.run(_DELETE, ids=some):
            shelf, space, place, speaker, lexemes = known
            values = HalfVector.from_binary(vector).to_numpy() if vector else None
            changes.count(-1, shelf, space, place, speaker, lexemes, values)
        found = [memory for memory in memories.get_many(tx, some).values() if memory.searchable]
        embeddings = vectors.read(tx, [memory.id for memory in found])
        rows = [
            row
            for memory in found
            for key in _shelves_of(memory)
            for row in _rows(shelf_number(key), memory, embeddings.get(memory.id), changes)
        ]
        if rows:
            tx.connection.execute(_INSERT, rows)
        changes.save(tx)


def _shelves_of(memory: Memory) -> Iterator[ShelfKey]:
    for group in (group for group, kinds in KINDS.items() if memory.kind in kinds):
        scope = None if group is Group.DECISIONS else memory.scope
        run_id = memory.run_id if memory.layer is Layer.SESSION and group is Group.SESSION else None
        key = ShelfKey(memory.tenant, scope, group, run_id)
        if key.holds(memory):
            yield key


def _rows(
    shelf: int, memory: Memory, embedding: Embedding | None, changes: Changes
) -> Iterator[dict[str, Any]]:
    embedded: Sequence[Any] = list(embedding.vectors.astype(np.float16)) if embedding else []
    space = embedding and space_number(shelf, embedding.model, embedding.vectors.shape[1])
    for place, (start, end) in enumerate(_spans(memory, embedding)):
        repeats = Counter(terms(memory.content[start:end]))
        lexemes = {lexeme(shelf, term): count for term, count in repeats.items()}
        vector = embedded[place] if place < len(embedded) else None
        row: dict[str, Any] = {
            "tenant": memory.tenant,
            "memory_id": memory.id,
            "place": place,
            "shelf": shelf,
            "span_start": start,
            "span_end": end,
            "arrival": memory.arrival,
            "valid_from": memory.valid_from,
            "day": memory.valid_from.toordinal(),
            "traits": None if place else traits_of(memory.content),
            "thread": None if place else _thread(shelf, memory),
            "speaker": None if place else _named_speaker(memory),
            "length": repeats.total(),
            "lexemes": " ".join(f"{name}:{count}" for name, count in lexemes.items()),
            "space": None if vector is None else space,
            "vector": vector,
        }
        changes.count(+1, shelf, row["space"], place, row["speaker"], lexemes, vector)
        yield row


def _spans(memory: Memory, embedding: Embedding | None) -> list[tuple[int, int]]:
    """Passages that have no vector yet are still found by their words."""
    spans = list(embedding.spans) if embedding else []
    if not spans or spans[-1][1]:
        spans += split_passages(memory.content, spans[-1][1] if spans else 0)
    return spans


def _thread(shelf: int, memory: Memory) -> int | None:
    if memory.kind is not Kind.TURN:
        return None
    return number(str(shelf), memory.owner, memory.agent_id, memory.run_id)


def _named_speaker(memory: Memory) -> str | None:
    nobody = not memory.role or memory.by_machine or memory.role.casefold() in WRITER_ROLES
    return None if nobody else memory.role
