"""Memories of every kind, and the tombstones that they leave."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

import sqlalchemy as sa

from runlore.model.memory import Kind, Layer, Memory, Status
from runlore.model.records import RetiredTurn
from runlore.model.scopes import CONVENTIONS
from runlore.model.vectors import Embedding
from runlore.store import vectors
from runlore.store.records import Page, Paging, Records
from runlore.store.schema import memories, retired_turns, tombstones
from runlore.store.session import IDS, TENANT, Reader, Writer

# Embeddings by the text that they were made from.
Embeddings = Mapping[str, Embedding | None]

MEMORIES = Records(memories, Memory)
RETIRED_TURNS = Records(retired_turns, RetiredTurn)
get = MEMORIES.get
get_many = MEMORIES.get_many

_c = memories.c
NEEDS_NO_VECTORS = ""
# What a caller means by "a memory": a Workspace entry is shown as the memory that it made.
_LISTED = _c.kind.in_([Kind.FACT, Kind.TURN, Kind.OBSERVATION, Kind.CONVENTION]) | (
    (_c.kind == Kind.ENTRY) & (_c.layer == Layer.SESSION)
)
_UPDATE = memories.update().where(_c.tenant == TENANT, _c.id == sa.bindparam("this_id"))
_BY_DIGESTS = MEMORIES.select.where(_c.digest.in_(IDS))
_TWIN = MEMORIES.select.where(_c.digest == sa.bindparam("digest"))
_TOMBSTONES = (tombstones.c.tenant == TENANT) & tombstones.c.id.in_(IDS)


def add(tx: Writer, new: Sequence[Memory], embeddings: Embeddings | None = None) -> None:
    """Store records whole. The worker embeds any that need vectors and are given none."""
    rows, embedded = [], []
    for memory in new:
        embedding = (embeddings or {}).get(memory.content) if memory.searchable else None
        if embedding:
            embedded.append((memory, embedding))
        model = embedding.model if embedding and embedding.complete else None
        model = model if memory.searchable else NEEDS_NO_VECTORS
        rows.append({**MEMORIES.row(memory), "changed": tx.sequence, "embedded_with": model})
        tx.touched.add(memory.scope)
    tx.put(memories, rows)
    vectors.add(tx, embedded)


def rewrite(tx: Writer, changed: Sequence[Memory], embeddings: Embeddings | None = None) -> None:
    """Store records whose text, or whose need of vectors, is not what it was."""
    vectors.remove(tx, [memory.id for memory in changed])
    add(tx, changed, embeddings)


def update(tx: Writer, *changed: Memory) -> None:
    """Store records whose text and vectors stay as they are."""
    rows = []
    for memory in changed:
        row = MEMORIES.row(memory) | {"changed": tx.sequence}
        row["this_tenant"], row["this_id"] = row.pop("tenant"), row.pop("id")
        del row["content"]
        rows.append(row)
        tx.touched.add(memory.scope)
    if rows:
        tx.connection.execute(_UPDATE, rows)


def remove(tx: Writer, gone: Collection[Memory]) -> None:
    ids = [memory.id for memory in gone]
    vectors.remove(tx, ids)
    MEMORIES.remove(tx, ids)
    tx.put(tombstones, [{"id": m.id, "scope": m.scope, "changed": tx.sequence} for m in gone])
    tx.touched.update(memory.scope for memory in gone)


def buried(db: Reader, ids: Iterable[str]) -> set[str]:
    return {row.id for row in db.run_for(ids, sa.select(tombstones.c.id).where(_TOMBSTONES))}


def retired(db: Reader, owner: str, turn_ids: Iterable[str]) -> dict[str, RetiredTurn]:
    query = RETIRED_TURNS.select.where(
        retired_turns.c.owner == owner, retired_turns.c.turn_id.in_(IDS)
    )
    return {turn.turn_id: turn for turn in RETIRED_TURNS.read(db.run_for(turn_ids, query))}


def unretire(tx: Writer, owner: str, turn_ids: Iterable[str]) -> None:
    mine = (retired_turns.c.owner == owner) & retired_turns.c.turn_id.in_(IDS)
    tx.run_for(turn_ids, RETIRED_TURNS.delete.where(mine))


def copies(db: Reader, turn_ids: Iterable[str]) -> list[Memory]:
    """Every owner's copies of turns or observations, in every scope."""
    found = MEMORIES.read(db.run_for(turn_ids, _BY_DIGESTS))
    return [memory for memory in found if memory.kind is not Kind.FACT]


def twin(db: Reader, fact: Memory) -> Memory | None:
    """Another fact with the same text, scope and status."""
    same_text = MEMORIES.read(db.run(_TWIN, digest=fact.digest))
    # An archive chooses its turns' digests, so an equal one is no proof of kind or scope.
    alike = (m for m in same_text if (m.kind, m.scope) == (fact.kind, fact.scope))
    return next((m for m in alike if m.status is fact.status and m.id != fact.id), None)


def superseded_by(db: Reader, ids: Iterable[str]) -> list[Memory]:
    return MEMORIES.read(db.run_for(ids, MEMORIES.select.where(_c.superseded_by.in_(IDS))))


def ids_in(db: Reader, scope: str) -> list[str]:
    return list(db.run(sa.select(_c.id).where(_c.tenant == TENANT, _c.scope == scope)).scalars())


def fact_ids(db: Reader, scope: str, statuses: Collection[Status]) -> list[str]:
    """In the order of their arrival."""
    facts = (_c.kind == Kind.FACT) & _c.status.in_(statuses)
    query = sa.select(_c.id).where(_c.tenant == TENANT, _c.scope == scope, facts)
    return list(db.run(query.order_by(_c.arrival)).scalars())


def not_embedded_with(db: Reader, model: str, *, or_at_all: bool) -> list[str]:
    other: sa.ColumnElement[bool] = _c.embedded_with.not_in([model, NEEDS_NO_VECTORS])
    if or_at_all:
        other |= _c.embedded_with.is_(None)
    return list(db.run(sa.select(_c.id).where(_c.tenant == TENANT, other)).scalars())


def scopes_of(db: Reader, owner: str) -> dict[str, int]:
    """How many entries, turns and observations a user has in each scope."""
    sources = _c.kind.in_([Kind.ENTRY, Kind.TURN, Kind.OBSERVATION])
    query = sa.select(_c.scope, sa.func.count()).where(_c.tenant == TENANT, _c.owner == owner)
    return {row[0]: row[1] for row in db.run(query.where(sources).group_by(_c.scope))}


def _listed(
    status: Status, scopes: Collection[str] | None, type: str | None = None
) -> list[sa.ColumnElement[bool]]:
    """`scopes` of None means all but the conventions."""
    where = [_LISTED, _c.status == status]
    where.append(_c.scope != CONVENTIONS if scopes is None else _c.scope.in_(scopes))
    if status is not Status.QUARANTINED and status is not Status.REJECTED:
        where += [_c.kind != Kind.ENTRY, ~_c.promoted]
    return [*where, _c.type == type] if type else where


def page(
    db: Reader,
    paging: Paging,
    status: Status,
    scopes: Collection[str] | None,
    *,
    type: str | None = None,
    screened: bool = False,
    owner: str | None = None,
    agent_id: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> Page[Memory]:
    """`screened` lets in what the screen held, which only a reviewer may read."""
    where = _listed(status, scopes, type)
    where += [
        column == name for column, name in ((_c.owner, owner), (_c.agent_id, agent_id)) if name
    ]
    where += [_c.valid_from >= since] if since else []
    where += [_c.valid_from <= until] if until else []
    return MEMORIES.page(db, paging, *where, *(() if screened else [_c.reason.is_(None)]))


def count(db: Reader, status: Status, scopes: Collection[str] | None) -> int:
    return MEMORIES.count(db, *_listed(status, scopes))


_WAITING_CONVENTION = (_c.status == Status.CANDIDATE) & (_c.scope == CONVENTIONS)


def conventions_waiting_since(db: Reader, moment: datetime) -> list[Memory]:
    return MEMORIES.where(db, _WAITING_CONVENTION, _c.created_at <= moment)
