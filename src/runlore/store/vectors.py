"""The vectors of each memory's passages."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np
import sqlalchemy as sa

from runlore.model.memory import Memory
from runlore.model.vectors import Embedding
from runlore.store.schema import vectors
from runlore.store.session import IDS, TENANT, Reader, Writer

_STORED_AS = np.dtype("<f2")
_OF_MEMORIES = (vectors.c.tenant == TENANT) & vectors.c.memory_id.in_(IDS)
_READ = (
    sa.select(*vectors.c["memory_id", "span_start", "span_end", "model", "vector"])
    .where(_OF_MEMORIES)
    .order_by(vectors.c.memory_id, vectors.c.span_start, vectors.c.span_end)
)
_DELETE = vectors.delete().where(_OF_MEMORIES)


def read(db: Reader, ids: Iterable[str], model: str | None = None) -> dict[str, Embedding]:
    """Given a model, others' vectors are passed over, since they cannot be compared."""
    found = {}
    for id, group in groupby(db.run_for(ids, _READ), key=lambda row: row[0]):
        rows = list(group)
        if model not in (None, rows[0].model):
            continue
        values = np.frombuffer(b"".join(row.vector for row in rows), _STORED_AS)
        spans = tuple((row.span_start, row.span_end) for row in rows)
        found[id] = Embedding(
            rows[0].model, spans, values.astype(np.float32).reshape(len(rows), -1)
        )
    return found


def add(tx: Writer, embedded: Iterable[tuple[Memory, Embedding]]) -> None:
    rows = [
        {
            "memory_id": memory.id,
            "scope": memory.scope,
            "span_start": start,
            "span_end": end,
            "model": embedding.model,
            "vector": vector.astype(_STORED_AS).tobytes(),
        }
        for memory, embedding in embedded
        for (start, end), vector in zip(embedding.spans, embedding.vectors, strict=True)
    ]
    tx.put(vectors, rows)


def remove(tx: Writer, ids: Iterable[str]) -> None:
    tx.run_for(ids, _DELETE)
