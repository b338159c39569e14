"""Related memories and conflicts."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from runlore.model.lineage import Link
from runlore.model.memory import Memory, Status
from runlore.model.scopes import CONVENTIONS
from runlore.store import memories
from runlore.store.prepared import Prepared
from runlore.store.records import Page, Paging, Records
from runlore.store.schema import links
from runlore.store.session import IDS, Reader, Writer

LINKS = Records(links, Link)

_c = links.c
_OF = Prepared(LINKS.select.where(_c.memory_id.in_(IDS)))
_CONFLICTS_OF = Prepared(LINKS.select.where(_c.memory_id.in_(IDS), _c.conflict.is_not(None)))


def add(tx: Writer, memory: Memory, others: Iterable[tuple[Memory, str | None]]) -> None:
    """Link a memory both ways to others, each with the reason of a conflict or None.

    Nothing links to a candidate, since few may know of it.
    """
    rows = [
        {
            **LINKS.row(Link(near.id, far.id, far.scope, conflict)),
            "scope": near.scope,
            "arrival": tx.arrival(),
        }
        for other, conflict in others
        for near, far in ((memory, other), (other, memory))
        if far.status is not Status.CANDIDATE
    ]
    tx.put(links, rows)


def of(db: Reader, ids: Iterable[str]) -> dict[str, list[Link]]:
    found = defaultdict(list)
    for link in LINKS.read(_OF.rows_for(db, ids)):
        found[link.memory_id].append(link)
    return found


def conflicts_of(db: Reader, ids: Iterable[str]) -> list[Link]:
    return LINKS.read(_CONFLICTS_OF.rows_for(db, ids))


def standing_conflicts(db: Reader, ids: Iterable[str]) -> dict[str, list[Link]]:
    """Each memory's conflicts with memories that still stand."""
    disputes = conflicts_of(db, ids)
    others = memories.get_many(db, (link.other_id for link in disputes))
    found = defaultdict(list)
    for link in disputes:
        if link.other_id in others and others[link.other_id].status is Status.ACTIVE:
            found[link.memory_id].append(link)
    return found


def conflicts(db: Reader, paging: Paging, scopes: Collection[str]) -> Page[Link]:
    once = (_c.memory_id < _c.other_id) | (_c.other_scope == CONVENTIONS)
    return LINKS.page(db, paging, _c.scope.in_(scopes), _c.conflict.is_not(None), once)


def remove_between(tx: Writer, one: str, other: str) -> None:
    tx.run(LINKS.delete.where(_c.memory_id.in_([one, other]), _c.other_id.in_([one, other])))


def redirect(tx: Writer, merged: Memory, into: Memory) -> None:
    """Hand a merged fact's conflicts on, and leave a link from its id, which callers may hold."""
    own = [link for link in of(tx, [merged.id])[merged.id] if link.conflict]
    others = memories.get_many(tx, {link.other_id for link in own} - {into.id})
    pointing = LINKS.where(tx, _c.other_id == merged.id)
    earlier = memories.buried(tx, (link.memory_id for link in pointing))
    remove_touching(tx, [merged.id])
    add(tx, into, ((others[k.other_id], k.conflict) for k in own if k.other_id in others))
    rows = (LINKS.row(Link(id, into.id, into.scope)) for id in (merged.id, *earlier))
    tx.put(links, [{**row, "scope": into.scope, "arrival": tx.arrival()} for row in rows])


def follow(db: Reader, ids: Collection[str]) -> dict[str, Memory]:
    """The memory that each id names, or that it was merged into."""
    found = memories.get_many(db, ids)
    redirects = {id: each[0].other_id for id, each in of(db, set(ids) - found.keys()).items()}
    targets = memories.get_many(db, redirects.values())
    return found | {id: targets[to] for id, to in redirects.items() if to in targets}


def remove_touching(tx: Writer, ids: Iterable[str]) -> None:
    ids = list(ids)
    for column in (_c.memory_id, _c.other_id):
        tx.run_for(ids, LINKS.delete.where(column.in_(IDS)))
