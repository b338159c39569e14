"""Who is calling, and which scopes they see. It is worked out anew for every request."""

from dataclasses import replace

from runlore.access import tokens
from runlore.access.keys import KEY_PREFIX, hash_secret
from runlore.model.access import Caller, Capability, Key
from runlore.model.scopes import org_scope, user_scope, workspace_scope
from runlore.store import keys, scopes
from runlore.store.database import Store
from runlore.store.session import Reader

_DELEGABLE = frozenset({Capability.READ, Capability.WRITE})


def authenticate(store: Store, credential: str) -> Caller:
    if not credential.startswith(KEY_PREFIX):
        return caller_of(store, tokens.read(store, credential, "access"))
    return holder_of_key(store, credential)


def holder_of_key(store: Store, secret: str) -> Caller:
    with store.connect() as connection:
        key, grants = keys.by_secret(connection, hash_secret(secret)) or (None, frozenset())
    return _holder_of(key, grants)


def caller_of(store: Store, claims: tokens.Claims) -> Caller:
    with store.read(claims.org_id) as db:
        key = keys.KEYS.get(db, claims.key_id)
        holder = _holder_of(key, keys.granted(db, key.user_id) if key else frozenset())
    return replace(act_as(store, holder, claims.user_id), session_id=claims.session_id)


def local_caller(store: Store, tenant: str, user: str) -> Caller:
    """A program that opens the store itself can do anything, so it needs no key."""
    with store.read(tenant) as db:
        return Caller(
            tenant=tenant,
            user=user,
            capabilities=frozenset(Capability),
            workspaces=None,
            grants=keys.granted(db, user),
        )


def act_as(store: Store, caller: Caller, user: str) -> Caller:
    """Another user has only their own scopes, and at most the right to read and write."""
    if user == caller.user:
        return caller
    caller.require(Capability.IMPERSONATE)
    with store.read(caller.tenant) as db:
        return replace(
            caller,
            user=user,
            capabilities=caller.capabilities & _DELEGABLE,
            workspaces=frozenset(),
            grants=keys.granted(db, user),
        )


def visible_scopes(db: Reader, caller: Caller, only: str | None = None) -> list[str]:
    """`only` narrows them to one that the caller named, and must see."""
    if only:
        return [caller.require_scope(only)]
    if caller.workspaces is None:
        workspaces = set(scopes.workspaces(db))
    else:
        workspaces = {workspace_scope(name) for name in caller.workspaces}
    return sorted({user_scope(caller.user), org_scope(caller.tenant), *caller.grants, *workspaces})


def _holder_of(key: Key | None, grants: frozenset[str]) -> Caller:
    if key is None or key.revoked_at:
        raise tokens.unknown_credential()
    return Caller(
        tenant=key.tenant,
        user=key.user_id,
        capabilities=frozenset(map(Capability, key.capabilities)),
        workspaces=None if key.workspaces is None else frozenset(key.workspaces),
        grants=grants,
        key_id=key.id,
    )
