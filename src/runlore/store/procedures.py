"""Procedures."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from runlore.model.episode import Procedure
from runlore.store.records import Page, Paging, Records
from runlore.store.schema import procedures
from runlore.store.session import TENANT, Reader

PROCEDURES = Records(procedures, Procedure)
get = PROCEDURES.get
get_many = PROCEDURES.get_many
save = PROCEDURES.save
remove = PROCEDURES.remove

_c = procedures.c


class Outline(NamedTuple):
    """As much of a procedure as matching needs."""

    id: str
    family: str
    general: bool
    path: tuple[str, ...]


def outlines(db: Reader, scope: str) -> list[Outline]:
    query = sa.select(_c.id, _c.family, _c.general, _c.path)
    query = query.where(_c.tenant == TENANT, _c.scope == scope).order_by(_c.arrival)
    return list(map(Outline._make, db.run(query)))


def page(db: Reader, paging: Paging, scopes: Collection[str]) -> Page[Procedure]:
    return PROCEDURES.page(db, paging, _c.scope.in_(scopes))


def count(db: Reader, scopes: Collection[str]) -> int:
    return PROCEDURES.count(db, _c.scope.in_(scopes))
