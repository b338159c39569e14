"""What an index reads in order to follow the store, and what still lacks vectors."""

from collections.abc import Iterable, Iterator, Sequence

import sqlalchemy as sa

from runlore.model.memory import Kind, Layer, Memory
from runlore.model.shelves import CONVENTION_TYPES, KINDS, Group, ShelfKey
from runlore.model.vectors import Embedding
from runlore.store import memories as stored
from runlore.store import vectors
from runlore.store.schema import memories, tombstones
from runlore.store.session import IDS, TENANT, Reader, Writer, batched

_c = memories.c
_WRITTEN = sa.union_all(
    sa.select(_c.id).where(
        _c.tenant == TENANT,
        _c.scope == sa.bindparam("scope"),
        # Naming every kind lets the index lead straight to the sequence.
        _c.kind.in_(list(Kind)),
        _c.changed == sa.bindparam("sequence"),
    ),
    sa.select(tombstones.c.id).where(
        tombstones.c.tenant == TENANT,
        tombstones.c.scope == sa.bindparam("scope"),
        tombstones.c.changed == sa.bindparam("sequence"),
    ),
)


def changed_since(
    db: Reader, key: ShelfKey, sequence: int, model: str
) -> Iterator[tuple[Memory, Embedding | None]]:
    """The group's records that were written after `sequence`, in their order of arrival."""
    where = [_c.tenant == TENANT, _c.kind.in_(KINDS[key.group]), _c.changed > sequence]
    where.append(_c.scope == key.scope if key.scope else _c.type.in_(CONVENTION_TYPES))
    if key.group is Group.SESSION:
        where += [_c.run_id == key.run_id, _c.layer == Layer.SESSION]
    rows = sorted(db.run(sa.select(_c.arrival, _c.id).where(*where)))
    for ids in batched(row.id for row in rows):
        found = stored.get_many(db, ids)
        embeddings = vectors.read(db, ids, model)
        yield from ((found[id], embeddings.get(id)) for id in ids if id in found)


def removed_since(db: Reader, key: ShelfKey, sequence: int) -> list[str]:
    where = [tombstones.c.tenant == TENANT, tombstones.c.changed > sequence]
    if key.scope:
        where.append(tombstones.c.scope == key.scope)
    return list(db.run(sa.select(tombstones.c.id).where(*where)).scalars())


def written_by(tx: Writer, scope: str) -> list[str]:
    """The ids of what this transaction stored, changed or removed in a scope."""
    return list(tx.run(_WRITTEN, scope=scope, sequence=tx.sequence).scalars())


def unembedded(connection: sa.Connection, limit: int) -> list[tuple[str, str]]:
    """Tenants and ids of records that were stored without all of their vectors."""
    query = sa.select(_c.tenant, _c.id).where(_c.embedded_with.is_(None)).limit(limit)
    return [(tenant, id) for tenant, id in connection.execute(query)]


def lacking_vectors(db: Reader, ids: Iterable[str]) -> list[str]:
    query = sa.select(_c.id, _c.embedded_with).where(_c.tenant == TENANT, _c.id.in_(IDS))
    return [id for id, model in db.run_for(ids, query) if model is None]


def attach(tx: Writer, embedded: Sequence[tuple[Memory, Embedding]]) -> None:
    """Give records their vectors, unless they were forgotten or reworded meanwhile."""
    now = stored.get_many(tx, [memory.id for memory, _ in embedded])
    same = [now[m.id] for m, _ in embedded if m.id in now and now[m.id].content == m.content]
    stored.rewrite(tx, same, {memory.content: embedding for memory, embedding in embedded})
