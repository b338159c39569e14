"""Reading and changing the settings of a workspace and of the tenant."""

from collections.abc import Mapping
from typing import Any

from pydantic.alias_generators import to_camel

from runlore.memory import policy
from runlore.memory.service import Service
from runlore.memory.write.threads import schedule
from runlore.model.access import Caller, Capability
from runlore.model.scopes import org_scope, workspace_scope
from runlore.store import audit, episodes, scopes
from runlore.wire.base import ById, Nothing, Request
from runlore.wire.settings import (
    PatchTenantSettings,
    PatchWorkspaceSettings,
    TenantSettings,
    WorkspaceSettings,
)


def get_workspace_settings(service: Service, caller: Caller, request: ById) -> WorkspaceSettings:
    """Read a workspace's settings. Needs `memory:read` or `tenant:admin`."""
    caller.require(Capability.READ, Capability.ADMIN)
    scope = caller.require_scope(workspace_scope(request.id))
    with service.store.read(caller.tenant) as db:
        return policy.workspace_settings(db, scope)


def patch_workspace_settings(
    service: Service, caller: Caller, request: PatchWorkspaceSettings
) -> WorkspaceSettings:
    """Merge changes into a workspace's settings. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    scope, patch = caller.require_scope(workspace_scope(request.id)), _patch(request)
    with service.store.write(caller.tenant) as tx:
        changes = policy.merged(scopes.settings(tx, scope), patch)
        settings = policy.over_defaults(changes)
        scopes.save_settings(tx, scope, changes)
        for episode in episodes.open_in(tx, scope) if "consolidation" in patch else ():
            schedule(tx, episode)
        audit.record(tx, caller, "settings.change", scope, patch=patch)
    return settings


def get_tenant_settings(service: Service, caller: Caller, request: Nothing) -> TenantSettings:
    """Read the tenant's settings. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    with service.store.read(caller.tenant) as db:
        return policy.tenant_settings(db)


def patch_tenant_settings(
    service: Service, caller: Caller, request: PatchTenantSettings
) -> TenantSettings:
    """Merge changes into the tenant's settings. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    patch = _patch(request)
    with service.store.write(caller.tenant) as tx:
        changes = policy.merged(scopes.tenant_settings(tx), patch)
        settings = TenantSettings.parse(changes)
        scopes.save_tenant_settings(tx, changes)
        for episode in episodes.all_open(tx) if "conversations" in patch else ():
            schedule(tx, episode)
        audit.record(tx, caller, "settings.change", org_scope(caller.tenant), patch=patch)
    return settings


def _patch(request: Request) -> dict[str, Any]:
    """With one spelling for each name, so that a change meets what it changes."""
    patch = request.model_dump(exclude_unset=True, exclude={"id"})
    categories = patch.get("semanticCategories")
    patch = _camel(patch)
    if categories:
        patch["semanticCategories"] = {k.strip().lower(): v for k, v in categories.items()}
    return patch


def _camel(tree: Mapping[str, Any]) -> dict[str, Any]:
    return {to_camel(k): _camel(v) if isinstance(v, Mapping) else v for k, v in tree.items()}
