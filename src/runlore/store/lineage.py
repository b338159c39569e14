"""What was derived from what. Provenance and forgetting both read it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from runlore.model.lineage import Derivation, Drawn, Edge, Source
from runlore.model.memory import Kind
from runlore.store.prepared import Prepared
from runlore.store.records import Records
from runlore.store.schema import lineage, memories
from runlore.store.session import IDS, TENANT, Reader, Writer

EDGES = Records(lineage, Edge)

_c = lineage.c
# Sorted in Python: an ORDER BY tempts SQLite to choose the wrong index.
_WITH_ARRIVAL = EDGES.select.add_columns(_c.arrival)
_INTO = Prepared(_WITH_ARRIVAL.where(_c.derived_id.in_(IDS)))
_OUT_OF = Prepared(_WITH_ARRIVAL.where(_c.source_id.in_(IDS)))
_DRAWN_IN = Prepared(_WITH_ARRIVAL.where(_c.episode_id.in_(IDS)))
_THIS = (_c.tenant == TENANT) & (_c.derived_id == sa.bindparam("this_derived"))
_THIS_EDGE = _THIS & (_c.source_id == sa.bindparam("this_source"))
_CONFIRM = lineage.update().where(_THIS_EDGE)
_COUNT = sa.select(sa.func.count()).where(_THIS)
_SOURCE_IDS = Prepared(
    sa.select(_c.derived_id, _c.source_id, _c.derivation, _c.arrival)
    .add_columns(memories.c.kind, memories.c.digest)
    .join(memories, (memories.c.tenant == _c.tenant) & (memories.c.id == _c.source_id))
    .where(_c.tenant == TENANT, _c.derived_id.in_(IDS))
)
_STANDING = memories.c["id", "status", "valid_to", "superseded_by"]
_IS_FACT_DRAWN = (
    (memories.c.tenant == _c.tenant)
    & (memories.c.id == _c.derived_id)
    & (_c.derivation == sa.literal_column(f"'{Derivation.EXTRACTED}'"))
)
_FACTS_DRAWN = Prepared(
    sa.select(_c.source_id, *_STANDING)
    .join_from(lineage, memories, _IS_FACT_DRAWN)
    .where(_c.tenant == TENANT, _c.source_id.in_(IDS))
)
_own = lineage.alias("own")
_FACTS_BESIDE = Prepared(
    sa.select(_own.c.derived_id, *_STANDING)
    .join_from(_own, lineage, (_c.tenant == _own.c.tenant) & (_c.source_id == _own.c.source_id))
    .join(memories, _IS_FACT_DRAWN)
    .where(_own.c.tenant == TENANT, _own.c.derived_id.in_(IDS))
    .where(_own.c.derivation == sa.literal_column(f"'{Derivation.APPENDED}'"))
)


def add(tx: Writer, edges: Iterable[Edge]) -> None:
    tx.put(lineage, [{**EDGES.row(edge), "arrival": tx.arrival()} for edge in edges])


def confirm(tx: Writer, edge: Edge, episode_id: str) -> None:
    tx.run(
        _CONFIRM, this_derived=edge.derived_id, this_source=edge.source_id, episode_id=episode_id
    )


def _oldest_first(db: Reader, ids: Iterable[str], query: Prepared) -> list[Edge]:
    return EDGES.read(sorted(query.rows_for(db, ids), key=lambda row: row.arrival))


def into(db: Reader, derived_ids: Iterable[str]) -> list[Edge]:
    """The edges from their sources."""
    return _oldest_first(db, derived_ids, _INTO)


def out_of(db: Reader, source_ids: Iterable[str]) -> list[Edge]:
    """The edges to what was derived from them."""
    return _oldest_first(db, source_ids, _OUT_OF)


def drawn_in(db: Reader, episode_ids: Iterable[str]) -> list[Edge]:
    """The edges to the facts that these consolidations promoted."""
    return _oldest_first(db, episode_ids, _DRAWN_IN)


def last_arrivals(db: Reader, derived_ids: Iterable[str]) -> dict[str, int]:
    """When each one's newest source was added."""
    rows = sorted(_INTO.rows_for(db, derived_ids), key=lambda row: row.arrival)
    return defaultdict(int, {row.derived_id: row.arrival for row in rows})


def count_sources(db: Reader, derived_id: str) -> int:
    return int(db.run(_COUNT, this_derived=derived_id).scalar_one())


def sources_of(db: Reader, derived_ids: Iterable[str]) -> dict[str, list[Source]]:
    found = defaultdict(list)
    for row in sorted(_SOURCE_IDS.rows_for(db, derived_ids), key=lambda row: row.arrival):
        is_turn = row.kind in (Kind.TURN, Kind.OBSERVATION)
        found[row.derived_id].append(
            Source(row.digest if is_turn else row.source_id, row.derivation)
        )
    return found


def move(tx: Writer, derived_id: str, to: str) -> None:
    """Give one record's sources to another. The edges keep their order of arrival."""
    known = {edge.source_id for edge in into(tx, [to])}
    cut(tx, (edge for edge in into(tx, [derived_id]) if edge.source_id in known))
    tx.run(lineage.update().where(_THIS).values(derived_id=to), this_derived=derived_id)


def facts_drawn_from(db: Reader, source_ids: Iterable[str]) -> dict[str, list[Drawn]]:
    return _grouped(_FACTS_DRAWN.rows_for(db, source_ids))


def facts_beside(db: Reader, appended_ids: Iterable[str]) -> dict[str, list[Drawn]]:
    """For each appended memory, the facts that were drawn from its entries."""
    return _grouped(_FACTS_BESIDE.rows_for(db, appended_ids))


def _grouped(rows: Iterable[Sequence[Any]]) -> dict[str, list[Drawn]]:
    found: dict[str, list[Drawn]] = {}
    for id, *fact in rows:
        found.setdefault(id, []).append(Drawn(*fact))
    return found


def cut(tx: Writer, edges: Iterable[Edge]) -> None:
    for edge in edges:
        tx.run(
            lineage.delete().where(_THIS_EDGE),
            this_derived=edge.derived_id,
            this_source=edge.source_id,
        )


def remove_touching(tx: Writer, ids: Iterable[str]) -> None:
    ids = list(ids)
    for column in (_c.derived_id, _c.source_id):
        tx.run_for(ids, EDGES.delete.where(column.in_(IDS)))
