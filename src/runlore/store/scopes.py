"""Tenants and scopes: their settings, and when they last changed."""

from collections.abc import Iterable, Mapping
from typing import Any

import sqlalchemy as sa

from runlore.store.prepared import Prepared
from runlore.store.schema import scopes, tenants
from runlore.store.session import IDS, TENANT, Reader, Writer

_OURS = scopes.c.tenant == TENANT
_THIS = _OURS & (scopes.c.scope == sa.bindparam("this_scope"))
_CHANGED = Prepared(sa.select(*scopes.c["scope", "changed"]).where(_OURS, scopes.c.scope.in_(IDS)))
_SETTINGS = sa.select(scopes.c.settings).where(_THIS)
_UPDATE = scopes.update().where(_THIS)
_NAMES = sa.select(scopes.c.scope).where(_OURS).order_by(scopes.c.scope)
_BETWEEN = Prepared(
    _NAMES.where(scopes.c.scope > sa.bindparam("low"), scopes.c.scope < sa.bindparam("high"))
)
_WORKSPACES = _NAMES.where(scopes.c.scope.like("project:%"))
_TENANT = tenants.select().where(tenants.c.tenant == TENANT)


def changed(db: Reader, names: Iterable[str]) -> dict[str, int]:
    """The sequence of each scope's last change. A scope never written to is absent."""
    return {row.scope: row.changed for row in _CHANGED.rows_for(db, names)}


def mark_changed(tx: Writer) -> None:
    for scope in tx.touched:
        _set(tx, scope, changed=tx.sequence)


def names(db: Reader) -> list[str]:
    return list(db.run(_NAMES).scalars())


def workspaces(db: Reader) -> list[str]:
    """Their scopes, which may be few among very many users'."""
    if db.connection.dialect.name != "sqlite":
        return list(db.run(_WORKSPACES).scalars())
    # SQLite's LIKE uses no index, but it orders text by bytes, where ";" is next after ":".
    return [row.scope for row in _BETWEEN.rows(db, low="project:", high="project;")]


def settings(db: Reader, scope: str) -> dict[str, Any]:
    return db.run(_SETTINGS, this_scope=scope).scalar() or {}


def save_settings(tx: Writer, scope: str, values: Mapping[str, Any]) -> None:
    _set(tx, scope, settings=values)


def _set(tx: Writer, scope: str, **values: Any) -> None:
    if not tx.run(_UPDATE, this_scope=scope, **values).rowcount:
        tx.put(scopes, [{"scope": scope, "changed": 0, "settings": {}, **values}])


def tenant_names(connection: sa.Connection) -> list[str]:
    return list(connection.execute(sa.select(tenants.c.tenant)).scalars())


def everywhere(connection: sa.Connection) -> list[tuple[str, str]]:
    """Each tenant with each of its scopes."""
    query = sa.select(*scopes.c["tenant", "scope"]).order_by(scopes.c.tenant, scopes.c.scope)
    return [(tenant, scope) for tenant, scope in connection.execute(query)]


def tenant_sequence(db: Reader) -> int:
    return int(db.run(_TENANT).one().sequence)


def restored(db: Reader) -> int:
    """The sequence at which a backup was last restored, or 0."""
    return db.run(_TENANT).one().restored or 0


def tenant_settings(db: Reader) -> dict[str, Any]:
    return dict(db.run(_TENANT).one().settings)


def save_tenant_settings(tx: Writer, values: Mapping[str, Any]) -> None:
    tx.run(tenants.update().where(tenants.c.tenant == TENANT).values(settings=values))


def token_secret(db: Reader) -> str | None:
    row = db.run(_TENANT).first()
    return row.token_secret if row else None
