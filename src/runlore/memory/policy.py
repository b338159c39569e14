"""The settings in force: the defaults, under what an administrator changed."""

from collections.abc import Mapping
from typing import Any

from runlore.store import scopes
from runlore.store.session import Reader
from runlore.wire.settings import TenantSettings, WorkspaceSettings, default_categories


def merged(base: Mapping[str, Any], patch: Mapping[str, Any]) -> dict[str, Any]:
    """A JSON merge patch (RFC 7396): objects merge, a null removes, anything else replaces."""
    result = dict(base)
    for name, value in patch.items():
        if value is None:
            result.pop(name, None)
        elif isinstance(value, Mapping):
            before = result.get(name)
            result[name] = merged(before if isinstance(before, Mapping) else {}, value)
        else:
            result[name] = value
    return result


def over_defaults(changes: Mapping[str, Any]) -> WorkspaceSettings:
    return WorkspaceSettings.parse(merged({"semanticCategories": default_categories()}, changes))


def workspace_settings(db: Reader, scope: str) -> WorkspaceSettings:
    return over_defaults(scopes.settings(db, scope))


def tenant_settings(db: Reader) -> TenantSettings:
    return TenantSettings.parse(scopes.tenant_settings(db))
