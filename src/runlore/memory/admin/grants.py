"""Which users see which shared scopes."""

from dataclasses import replace

from runlore.memory.service import Service
from runlore.model.access import Caller, Capability, Grant
from runlore.model.errors import Forbidden, NotFound
from runlore.model.scopes import GRANTABLE_KINDS, kind_of
from runlore.store import audit, keys
from runlore.wire import access as wire


def grant(service: Service, caller: Caller, request: wire.CreateGrant) -> wire.Granted:
    """Let a user see a `team:` or `project:` scope. Safe to repeat. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    user, scope = request.user_id, request.scope_id
    if kind_of(scope) not in GRANTABLE_KINDS:
        raise Forbidden(
            "scope_id: only team: and project: scopes can be granted. A user: scope is personal,"
            " and everyone sees the org: scope.",
            code="scope_not_delegable",
        )
    with service.store.write(caller.tenant) as tx:
        before = keys.find_grants(tx, user=user, scope=scope)
        new = Grant(
            tenant=tx.tenant,
            user_id=user,
            scope=scope,
            role=request.role,
            created_at=tx.now,
            arrival=tx.arrival(),
        )
        saved = replace(before[0], role=request.role) if before else new
        keys.GRANTS.save(tx, saved)
        audit.record(tx, caller, "grant.create", scope, userId=user)
    note = "It holds from the user's next request."
    return wire.Granted(membership=_membership(saved), created=not before, note=note)


def list_grants(service: Service, caller: Caller, request: wire.ListGrants) -> wire.Memberships:
    """List grants, of one user or one scope if named. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    with service.store.read(caller.tenant) as db:
        found = keys.find_grants(db, user=request.user_id, scope=request.scope_id)
    return wire.Memberships(memberships=[_membership(each) for each in found], total=len(found))


def revoke_grant(service: Service, caller: Caller, request: wire.RevokeGrant) -> wire.GrantRevoked:
    """Take a grant away. What the user wrote in the scope stays. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    user, scope = request.user_id, request.scope_id
    with service.store.write(caller.tenant) as tx:
        if not keys.remove_grants(tx, user=user, scope=scope):
            raise NotFound(f"The user {user!r} has no grant of {scope!r}.")
        audit.record(tx, caller, "grant.revoke", scope, userId=user)
    note = "It holds from the user's next request. What they wrote there stays."
    return wire.GrantRevoked(removed=True, note=note)


def _membership(grant: Grant) -> wire.Membership:
    return wire.Membership(
        id=grant.arrival,
        org_id=grant.tenant,
        user_id=grant.user_id,
        scope_id=grant.scope,
        role=grant.role,
        created_at=grant.created_at,
    )
